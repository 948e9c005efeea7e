"""The verbs along one axis of an array in memory."""

import math
import numbers
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._heights import Heights, with_mask_of
from ._options import Array, Call
from ._records import as_records, measures, place_names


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
    entries: Array = np.asanyarray(call.given[name])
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


def section_width(call: Call) -> float:
    if "distance" in call.given:
        call.refuse({"cell_size"}, "and distance= both give the geometry; leave one out")
    width = call.given.get("cell_size", 1.0)
    if not isinstance(width, numbers.Real) or not 0 < float(width) < math.inf:
        raise ValueError(f"for a profile, cell_size= takes one size above 0, not {width!r}")
    return float(width)


def run(call: Call, ground: Array) -> Any:
    axis, width = axis_of(call, ground.ndim), section_width(call)
    distance, labels = (beside(call, name, ground, axis) for name in ("distance", "by"))
    heights = Heights(as_rows(ground, axis), call, least_size=4)
    step, max_depth = abs(call.rules.scale), call.rules.max_depth
    rules = replace(
        heights.rules,
        distance=None if distance is None else as_positions(distance),
        by=None if labels is None else number_labels(labels),
        min_slope=call.rules.min_slope * width / (step * call.rules.z_factor),
        max_depth=None if max_depth is None else _core.in_steps(max_depth, step),
    )

    call.warnings.extend(_core.likely_nodata(heights.values, heights.rules))
    if call.verb == "drains":
        return _core.profiles_drain(heights.values, rules)
    if call.lists_features:
        fields = np.frombuffer(_core.profile_features(call.carves, heights.values, rules))
        # The library counts a profile in stored values, and in sections of width 1.
        to_real = [1, rules.scale, step, width, step * rules.z_factor * width, 1, 1, 1]
        fields = fields.reshape(-1, 8) * to_real
        fields[:, 1] += rules.offset
        origins, ends, rows = fields.T[5:].astype(np.int64)
        columns = {"profile": rows} if ground.ndim > 1 else {}
        if labels is not None:
            columns["group"] = np.ma.getdata(labels)[rows % len(labels), origins]
        columns |= measures(call, fields, "length")
        for name, places in zip(place_names(call), (origins, ends), strict=True):
            columns[f"{name}_index"] = places
            x = rules.distance
            columns[f"{name}_distance"] = places * width if x is None else x[rows % len(x), places]
        return as_records(columns)
    result = heights.room_for_result()
    _core.solve_profiles(call.carves, heights.values, result, rules)
    result = heights.restore(result).reshape(np.moveaxis(ground, axis, -1).shape)
    return with_mask_of(ground, np.moveaxis(result, -1, axis))
