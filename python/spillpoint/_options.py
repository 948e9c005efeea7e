"""The keywords that users give, and the checked rules that the library takes."""

import difflib
import math
import numbers
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core

Array = NDArray[Any]
Verb = Literal["fill", "carve", "drains", "pools", "cuts", "curves", "wet_at", "keep"]


class Shape(Protocol):
    @property
    def __geo_interface__(self) -> Mapping[str, Any]: ...


Marks = ArrayLike | Shape | Mapping[str, Any] | Sequence[Shape | Mapping[str, Any]]


class Options(TypedDict, total=False):
    """One that does not apply to the call or to the ground is an error. None is the default.

    nodata : number or numbers
        Values that mean missing, besides NaN and masked cells. They keep their bits.
    min_slope : float
        Every step toward an outlet falls by at least this, as height over distance. Integers
        of up to 16 bits then come out as float32, and wider ones as float64.
    z_factor : float
        Converts heights to the unit of distance, for slopes and volumes.
    cell_size : float, or for a terrain (width, height), or such a pair for each row
    max_depth : float
        Pits deeper than this are real: they become outlets and stay.
    depths : bool
        The values are measured downward. A DataArray with positive="down" implies it.
    fill_rest, fill_pits : bool, for carve and cuts
        Raise the ground where a limit forbids the cut; first raise one-cell pits.
    rain : float, str or array, for fill and pools
        Only this much rain: a depth in the heights' unit, one such as "50mm" or "2in", or a depth
        for each cell. Integers then come out as floats.
    tree : bool, for pools
        Lists every nested pool, with its `parent`.
    min_depth, min_area, min_volume : float, for pools, cuts and drains
        A pool or cut that falls short of any of these does not count.
    threads : int
        By default all cores, or one for each chunk of a Dask array. No result depends on it.
    out : NumPy array, for fill and carve of one
        Takes the result, and is returned. It has the result's shape and type, and may be the
        ground itself.

    For profiles:

    axis : int, or the name of a DataArray's dimension
        Makes an array of any shape many profiles.
    outlet : "first", "last" or "both"
        The open ends: by default both for fill and pools, and otherwise the last.
    distance : array
        Each value's position, rising or falling, with straight ground between.
    by : array
        A label for each value. Each label has a profile of its own.
    flows_to : array
        For each value, the label of the reach below its own, which makes a network of the
        profiles. At a mouth it is None, NaN or empty.
    column : name
        The heights in a DataFrame. `distance`, `by` (one or several) and `flows_to` then name
        columns too.

    For terrains:

    connectivity : 8 or 4
    holes : "outlet" or "wall"
        Whether missing cells that are not connected to the edge let water out.
    sinks : array, or beside a DataArray anything with __geo_interface__
        More outlets: an array's valid, non-zero cells, or the cells that shapes touch.
    channels : the same, but its shapes are lines
        Where water is known to pass. These cells are cut first, to drain to their lowest end.
    barriers : the same, for carve and cuts
        Cells that are never lowered, but by a channel.
    only_sinks : bool
        Nothing else is an outlet.
    strict : bool
        No level stretches: the least slope that the result's type can hold.
    max_cells : int, for carve and cuts
        One cut lowers at most this many cells.
    wrap : bool
        The left and right edges are neighbours, and not outlets.
    """

    nodata: float | Sequence[float] | None
    min_slope: float | None
    z_factor: float | None
    cell_size: ArrayLike | None
    max_depth: float | None
    depths: bool
    fill_rest: bool
    fill_pits: bool
    rain: float | str | ArrayLike | None
    tree: bool
    min_depth: float | None
    min_area: float | None
    min_volume: float | None
    threads: int | None
    axis: int | Hashable | None
    outlet: Literal["first", "last", "both"] | None
    distance: ArrayLike | Hashable | None
    by: ArrayLike | Hashable | Sequence[Hashable] | None
    flows_to: ArrayLike | Hashable | None
    column: Hashable | None
    connectivity: Literal[8, 4] | None
    holes: Literal["outlet", "wall"] | None
    sinks: Marks | None
    channels: Marks | None
    barriers: Marks | None
    only_sinks: bool
    strict: bool
    max_cells: int | None
    wrap: bool
    out: Array | None


FOR_PROFILES = {"axis", "outlet", "distance", "by", "flows_to"}
MARKS = ("sinks", "channels", "barriers")  # These may be shapes.
FOR_TERRAINS = {*MARKS, "connectivity", "holes", "only_sinks", "strict", "max_cells", "wrap"}
FLAGS = ("depths", "fill_rest", "fill_pits", "only_sinks", "strict", "wrap", "tree")
GRIDS = (*MARKS, "rain")  # These may have a value for each cell.
LIMITS = ("min_depth", "min_area", "min_volume")
OUTLETS = ("first", "last", "both")  # In the order of the C++ enum.


@dataclass(frozen=True)
class Rules:
    """Its arrays are 2-D. The library reads its fields by name."""

    depths: bool = False
    min_slope: float = 0.0
    z_factor: float = 1.0
    max_depth: float | None = None
    fill_rest: bool = False
    fill_pits: bool = False
    threads: int = 0
    outlet: int | None = None
    connectivity: int = 8
    walls: bool = False
    only_sinks: bool = False
    strict: bool = False
    max_cells: int | None = None
    wrap: bool = False
    watches_nodata: bool = False
    rain: float | None = None
    tree: bool = False
    limits: tuple[float, ...] | None = None
    wants_ids: bool = False
    wants_curves: bool = False
    has_channels: bool = False
    has_barriers: bool = False
    width: float = 1.0  # Of a profile's level sections.
    # A real height is the stored value times the scale, plus the offset.
    scale: float = 1.0
    offset: float = 0.0

    nodata: Array | None = None
    missing: Array | None = None
    sinks: Array | None = None
    shapes: Array | None = None  # A cell's width, height and area, once or for each row.
    distance: Array | None = None
    by: Array | None = None
    flows_to: Array | None = None
    barriers: Array | None = None
    channel_lines: Any = None  # A Drawing.
    channel_cells: Array | None = None  # Their indexes in order, in one row.
    runoff: Array | None = None  # What the rain is multiplied by.

    @property
    def wants_slope(self) -> bool:
        return self.strict or self.min_slope > 0

    @property
    def needs_floats(self) -> bool:
        return self.wants_slope or self.rain is not None

    @property
    def only_compares(self) -> bool:
        """Whether a fill depends on nothing but the order of the heights."""
        return not self.needs_floats and self.max_depth is None and self.limits is None


@dataclass
class Kept:
    """What a Depressions keeps from its first call, so that later ones need not read the ground."""

    pools: _core.KeptPools | None = None
    heights: Any = None
    geometry: tuple[Array | None, float, bool] | None = None


@dataclass(frozen=True)
class Call:
    verb: Verb
    rules: Rules
    given: Mapping[str, Any]
    tagged_nodata: Sequence[Any] = ()  # From a file's tags, which may name no cell.
    warnings: list[str] = field(default_factory=list)  # Its copies share this list.
    height_metres: float | None = None  # The length of the heights' unit, if that is known.
    kept: Kept | None = None

    @property
    def carves(self) -> bool:
        return self.verb in ("carve", "cuts")

    @property
    def action(self) -> int:
        """As in the C++ enum: fill, carve or check."""
        return 2 if self.verb == "drains" else int(self.carves)

    @property
    def lists_features(self) -> bool:
        return self.verb in ("pools", "cuts")

    @property
    def needs_geometry(self) -> bool:
        measures = self.lists_features or self.kept is not None or self.rules.rain is not None
        return measures or self.rules.min_slope > 0

    @property
    def gives_grid(self) -> bool:
        return self.verb in ("fill", "carve", "wet_at")

    def refuse(self, names: set[str], reason: str) -> None:
        if unfit := sorted(names & self.given.keys()):
            raise ValueError(f"{unfit[0]}= {reason}")


def read_call(verb: Verb, options: Mapping[str, Any]) -> Call:
    for name in options.keys() - Options.__annotations__.keys():
        hints = difflib.get_close_matches(name, Options.__annotations__, 1)
        raise TypeError(f"{verb}() has no option {name!r}" + "".join(f"; try {h}=" for h in hints))
    given = {
        name: v
        for name, v in options.items()
        if v is not None and not (name in FLAGS and v is False)
    }

    def take(name: str, kind: Any, holds: Callable[[Any], bool], wanted: str, default: Any) -> Any:
        value = given.get(name, default)
        if name in given and not (isinstance(value, kind) and holds(value)):
            error = ValueError if isinstance(value, kind) else TypeError
            raise error(f"{name}= takes {wanted}, not {value!r}")
        return value.item() if isinstance(value, np.generic) else value

    def flag(name: str) -> Any:
        return bool(take(name, (int, np.bool_), lambda v: v in (0, 1), "True or False", False))

    def choice(name: str, choices: Sequence[Any], default: Any) -> Any:
        return take(name, Hashable, lambda v: v in choices, f"one of {choices}", default)

    real, whole = numbers.Real, numbers.Integral
    outlet = choice("outlet", OUTLETS, None)
    limits = tuple(take(name, real, lambda v: v >= 0, "a number from 0", 0.0) for name in LIMITS)
    rain = given.get("rain")
    rules = Rules(
        # A rain with a unit, or for each cell, is read once the ground is known.
        rain=None if rain is None else float(rain) if isinstance(rain, real) else 1.0,
        limits=limits if given.keys() & LIMITS else None,
        **{name: flag(name) for name in FLAGS},
        min_slope=take("min_slope", real, lambda v: 0 <= v < math.inf, "a number from 0", 0.0),
        z_factor=take("z_factor", real, lambda v: 0 < v < math.inf, "a number above 0", 1.0),
        max_depth=take("max_depth", real, lambda v: v >= 0, "a number from 0", None),
        threads=take("threads", whole, lambda v: 0 <= v < 2**32, "a whole number", 0),
        max_cells=take("max_cells", whole, lambda v: 1 <= v < 2**64, "a whole number from 1", None),
        outlet=None if outlet is None else OUTLETS.index(outlet),
        connectivity=int(choice("connectivity", (8, 4), 8)),
        walls=choice("holes", ("outlet", "wall"), "outlet") == "wall",
        has_channels="channels" in given,
        has_barriers="barriers" in given,
    )
    call = Call(verb, rules, given)
    if verb in ("fill", "carve", "keep"):
        call.refuse({*LIMITS}, "is for pools, cuts and drains")
    if verb not in ("pools", "curves"):
        call.refuse({"tree"}, "is for pools")
    if verb not in ("fill", "carve"):
        call.refuse({"out"}, "is for the functions fill and carve")
    _core.check_options(call.action, rules, "sinks" in given)
    return call
