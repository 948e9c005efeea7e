"""The verbs along one axis of an array in memory."""

import math
import numbers
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core, _rain
from ._heights import Heights, with_mask_of
from ._options import OUTLETS, Array, Call, Kept
from ._records import as_curves, as_records, measures, place_names, table_of


def axis_of(call: Call, dimensions: int) -> int:
    axis = call.given.get("axis", 0)
    if not isinstance(axis, numbers.Integral) or not -dimensions <= int(axis) < dimensions:
        raise ValueError(f"axis={axis!r} is no axis of an array with {dimensions} dimensions")
    return int(axis) % dimensions


def as_rows(array: Array, axis: int) -> Array:
    moved = np.moveaxis(array, axis, -1)
    return moved.reshape(math.prod(moved.shape[:-1]), moved.shape[-1])


def beside(call: Call, name: str, ground: Array, axis: int) -> Array | None:
    """An option with an entry for each value: of one profile, or of them all."""
    if name not in call.given:
        return None
    given = call.given[name]
    entries: Array = np.asanyarray(given)
    # pandas gives integers with gaps as floats, in which two long labels can become one.
    was_whole = getattr(getattr(given, "dtype", None), "kind", "") in ("i", "u")
    if was_whole and entries.dtype.kind == "f" and name in ("by", "flows_to"):
        entries = (
            given.to_numpy(object, na_value=None) if (abs(entries) >= 2**53).any() else entries
        )
    if entries.shape == (ground.shape[axis],):
        return entries[None]
    if entries.shape != ground.shape:
        raise ValueError(f"{name}= has the shape {entries.shape}, and the ground {ground.shape}")
    return as_rows(entries, axis)


def as_positions(distance: Array) -> Array:
    if distance.dtype.kind not in "iuf":
        raise TypeError(f"distance= takes numbers, not {distance.dtype}")
    return np.require(np.ma.filled(distance.astype(float, copy=False), np.nan), float, ["C", "A"])


def number_labels(labels: Array) -> Array:
    """All labels that are NaN make one group, and so do all that are masked."""
    plain = np.ma.getdata(labels)
    if plain.dtype == object:
        seen: dict[Any, int] = {}
        keys = (
            None if isinstance(label, float) and label != label else label for label in plain.flat
        )
        codes = np.fromiter((seen.setdefault(key, len(seen)) for key in keys), np.int64)
    else:
        codes = np.unique(plain, return_inverse=True)[1]
    numbered = np.where(np.ma.getmask(labels), 0, codes.reshape(labels.shape) + 1)
    return np.ascontiguousarray(numbered, np.uint64)


def number_reaches(own: Array, below: Array) -> tuple[Array, Array]:
    """Numbers the labels of both alike. At a mouth, the one below is the library's no_reach."""
    numbers: dict[Any, int] = {}
    by = [numbers.setdefault(label, len(numbers)) for label in own.ravel().tolist()]

    def number(label: Any) -> int:
        # The text of pandas's NA is compared, since it is neither equal nor unequal to itself.
        if label is None or str(label) in ("", "<NA>") or label != label:
            return 2**64 - 1
        if label not in numbers:
            raise ValueError(f"flows_to= holds {label!r}, which is no label of by=")
        return numbers[label]

    flows_to = np.array([number(label) for label in below.ravel().tolist()], np.uint64)
    return np.array(by, np.uint64).reshape(own.shape), flows_to.reshape(below.shape)


def section_width(call: Call) -> float:
    if "distance" in call.given:
        call.refuse({"cell_size"}, "and distance= both give the geometry; leave one out")
    width = call.given.get("cell_size", 1.0)
    if not isinstance(width, numbers.Real) or not 0 < float(width) < math.inf:
        raise ValueError(f"for a profile, cell_size= takes one size above 0, not {width!r}")
    return float(width)


def run(call: Call, ground: Array) -> Any:
    axis = axis_of(call, ground.ndim)
    distance, labels, rain = (beside(call, n, ground, axis) for n in ("distance", "by", "rain"))
    kept = call.kept or Kept()
    by = flows_to = None
    if (below := beside(call, "flows_to", ground, axis)) is not None:
        if labels is None:
            raise ValueError("flows_to= needs by=, which names each value's own reach")
        by, flows_to = number_reaches(labels, below)
    elif labels is not None and not kept.pools:
        by = number_labels(labels)
    heights = kept.heights = kept.heights or Heights(as_rows(ground, axis), call, least_size=4)
    rules = replace(
        call.rules,
        nodata=heights.rules.nodata,
        missing=heights.rules.missing,
        width=section_width(call),
        distance=None if distance is None else as_positions(distance),
        by=by,
        flows_to=flows_to,
        runoff=None
        if rain is None
        else _rain.as_runoff(rain[[0] * len(heights.values)] if len(rain) == 1 else rain),
    )
    if kept.pools is None:
        call.warnings.extend(_core.likely_nodata(heights.values, heights.rules))
        if call.kept or rules.rain is not None or rules.tree:
            kept.pools = _core.keep_profiles(heights.values, rules)

    found: Any
    if call.verb == "keep":
        return None
    if kept.pools is not None:
        found = _rain.ask(call, kept.pools, heights, rules)
    elif call.verb == "drains" and rules.limits is None:
        return _core.profiles_drain(heights.values, rules)
    elif call.verb == "drains":
        rules = replace(
            rules, outlet=OUTLETS.index("last") if rules.outlet is None else rules.outlet
        )
        return len(_core.profile_records(False, heights.values, rules)["table"]) == 0
    elif call.lists_features:
        found = _core.profile_records(call.carves, heights.values, rules)
    else:
        found = heights.room_for_result()
        _core.solve_profiles(call.carves, heights.values, found, rules)
        found = heights.restore(found)

    if call.gives_grid:
        result = found.reshape(np.moveaxis(ground, axis, -1).shape)
        return with_mask_of(ground, np.moveaxis(result, -1, axis))
    if call.verb == "curves":
        return as_curves(found)
    table = table_of(call, found)
    rows, places = np.divmod(table.T[5:7].astype(np.int64), max(ground.shape[axis], 1))
    columns = {"profile": rows[0]} if ground.ndim > 1 else {}
    if labels is not None:
        columns["group"] = np.ma.getdata(labels)[rows[0] % len(labels), places[0]]
    columns |= measures(call, table, "length")
    for name, at in zip(place_names(call), places, strict=True):
        columns[f"{name}_index"] = at
        x = rules.distance
        columns[f"{name}_distance"] = at * rules.width if x is None else x[rows[0] % len(x), at]
    return as_records(call, columns, found)
