"""Where does water stay (fill), and what is the least to cut so that it runs off (carve)?

A 1-D array is a profile, and a 2-D array a terrain. It may be a NumPy array or masked array, a
pandas Series or DataFrame, an xarray DataArray or a Dask array. `fill` and `drains` also take a
CuPy, PyTorch or JAX array on a GPU. The ground is never changed, unless it is given as `out` too.
"""

import inspect
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, Unpack, overload

from numpy.typing import ArrayLike

from . import _arrays, _core, _labelled, _overlays
from ._options import LIMITS, Array, Kept, Options, Verb, read_call
from ._records import Records

__all__ = ["Depressions", "Options", "Records", "carve", "cuts", "drains", "fill", "pools"]
__version__: str = _core.version

_Ground = TypeVar("_Ground")
_Function = TypeVar("_Function", bound=Callable[..., Any])


def _run(verb: Verb, z: Any, options: Mapping[str, Any], kept: Kept | None = None) -> Any:
    is_labelled = _arrays.is_a(z, "xarray", "DataArray")
    call = replace(read_call(verb, options), kept=kept)
    if not is_labelled:
        call = _overlays.with_overlays(call)
    if "out" in call.given:
        result = _arrays.run_into(call, z, call.given["out"])
    else:
        result = (_labelled.run if is_labelled else _arrays.run_on_plain)(call, z)
    for message in dict.fromkeys(call.warnings):
        warnings.warn(message, stacklevel=3)
    return result


def _with_options_in_its_help(function: _Function) -> _Function:
    function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions\n-------\n{inspect.getdoc(Options)}"
    return function


@overload
def fill(z: Sequence[Any], **options: Unpack[Options]) -> Array: ...
@overload
def fill(z: _Ground, **options: Unpack[Options]) -> _Ground: ...
@_with_options_in_its_help
def fill(z: Any, **options: Unpack[Options]) -> Any:
    """The lowest draining surface that is nowhere below `z`, as an array of the same kind.

    On a Dask array it is lazy, and has the same chunks. But a slope computes all except its last
    pass at once.

    >>> fill([3, 8, 7, 4, 6], depths=True)
    array([3, 4, 4, 4, 6])
    >>> fill([[5, 5, 5], [5, 1, 4], [5, 5, 5]])[1]
    array([5, 4, 4])
    >>> fill([9, 5, 1, 5, 9], rain=1)
    array([9., 5., 4., 5., 9.])
    """
    return _run("fill", z, options)


@overload
def carve(z: Sequence[Any], **options: Unpack[Options]) -> Array: ...
@overload
def carve(z: _Ground, **options: Unpack[Options]) -> _Ground: ...
@_with_options_in_its_help
def carve(z: Any, **options: Unpack[Options]) -> Any:
    """A draining surface that is nowhere above `z`, as an array of the same kind.

    It removes the least possible from a profile, and close to that from a terrain. On a Dask
    array it is as `fill`.

    >>> carve([10, 0, 9, 8])
    array([10,  0,  0,  0])
    >>> carve([4, 5, 1], distance=[0, 10, 20], min_slope=0.1)
    array([4., 3., 1.])
    """
    return _run("carve", z, options)


@_with_options_in_its_help
def drains(z: Any, **options: Unpack[Options]) -> bool:
    """Whether every cell has a path to an outlet that never rises.

    With `axis`, whether all the profiles do. A Dask array is computed, a few chunks at a time.

    >>> drains([9, 5, 5, 2]), drains([9, 5, 6, 2])
    (True, False)
    """
    return bool(_run("drains", z, options))


@_with_options_in_its_help
def pools(z: Any, **options: Unpack[Options]) -> Records:
    """A record for each pool that `fill` makes, largest first. `pandas.DataFrame` takes them.

    Each has `id`, `cells`, `level`, `max_depth`, `area` (on a profile, `length`), `volume`, and the
    places of its `lowest` point and its `spill` point. A `rain` adds `capacity`, `catchment_area`,
    `full_at`, `spills_to` and `overflow`, and `tree` adds `parent`. Id 0 stands for no pool.

    >>> pools([5, 1, 2, 4])[["cells", "level", "volume", "spill_index"]].tolist()
    [(2, 4.0, 5.0, 3)]
    """
    records: Records = _run("pools", z, options)
    return records


@_with_options_in_its_help
def cuts(z: Any, **options: Unpack[Options]) -> Records:
    """A record for each cut that `carve` makes, largest first. `pandas.DataFrame` takes them.

    Each has `id`, `cells`, `pit_height`, `max_depth`, `length`, `volume`, and the places of its
    `pit` and its `end`.

    >>> cuts([10, 0, 9, 8])[["cells", "volume", "pit_index"]].tolist()
    [(2, 17.0, 1)]
    """
    records: Records = _run("cuts", z, options)
    return records


class Depressions:
    """The tree of a ground's pools. It is built once, after which each rain is cheap.

    It takes the options of `fill`, but no slope, and keeps a copy of the heights.

    >>> ditch = Depressions([9, 4, 5, 0, 9])
    >>> ditch.fill(1.5), ditch.fill(3)
    (array([9. , 5. , 5. , 3.5, 9. ]), array([9., 6., 6., 6., 9.]))
    >>> ditch.pools(rain=1.5)[["volume", "capacity", "full_at"]].tolist()
    [(3.5, 5.0, 2.0), (1.0, 1.0, 1.0)]
    """

    def __init__(self, z: Any, **options: Unpack[Options]) -> None:
        if options.get("rain") is not None:
            raise ValueError("rain= is for the methods of Depressions, which can each take another")
        self._z, self._options, self._kept = z, options, Kept()
        _run("keep", z, options, self._kept)

    def _query(self, asked: Mapping[str, Any]) -> dict[str, Any]:
        for name in asked.keys() - {"rain", "tree", *LIMITS}:
            raise TypeError(f"{name}= is for Depressions itself, and not for its methods")
        return {**self._options, **asked}

    def fill(self, rain: float | str | ArrayLike | None = None) -> Any:
        """The ground with the water that stays after this rain, or after an endless one."""
        return _run("fill", self._z, self._query({"rain": rain}), self._kept)

    def pools(self, **query: Unpack[Options]) -> Records:
        """As `spillpoint.pools`, with `rain`, `tree`, `min_depth`, `min_area` and `min_volume`."""
        records: Records = _run("pools", self._z, self._query(query), self._kept)
        return records

    def curves(self, **query: Unpack[Options]) -> Array:
        """The stage-storage curves of those pools, as records of id, level, area and volume."""
        points: Array = _run("curves", self._z, self._query(query), self._kept)
        return points

    def wet_at(self) -> Any:
        """For each cell of a terrain, the least uniform rain that puts it under water, or NaN."""
        return _run("wet_at", self._z, self._options, self._kept)
