"""The verbs on a 2-D array in memory."""

from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._heights import Heights, as_flags, with_mask_of
from ._options import Array, Call
from ._records import as_records, measures, place_names


def cell_shapes(call: Call, rows: int) -> Array:
    if call.rules.shapes is not None:
        return call.rules.shapes
    # A transform gives the height as negative.
    sizes = np.abs(np.asarray(call.given.get("cell_size", 1), float))
    if sizes.shape not in ((), (2,), (rows, 2)) or not (np.isfinite(sizes) & (sizes > 0)).all():
        raise ValueError("cell_size= takes a size above 0, (width, height), or a pair for each row")
    sizes = np.broadcast_to(sizes, (rows if sizes.ndim == 2 else 1, 2))
    return np.ascontiguousarray(np.column_stack([sizes, sizes.prod(axis=1)]))


def require_shape_of(ground: Any, sinks: Any) -> None:
    if sinks.shape != ground.shape:
        raise ValueError(f"sinks= has the shape {sinks.shape}, and the ground {ground.shape}")
    if sinks.dtype.kind not in "biuf":
        raise TypeError(f"sinks= takes numbers or flags, not {sinks.dtype}")


def sink_flags(sinks: Array) -> Array:
    sinks = np.ma.filled(sinks, 0)
    return as_flags(sinks if sinks.dtype == bool else (sinks != 0) & ~np.isnan(sinks))


def run(call: Call, ground: Array) -> Any:
    sinks = np.asanyarray(call.given["sinks"]) if "sinks" in call.given else None
    if sinks is not None:
        require_shape_of(ground, sinks)
    shapes = cell_shapes(call, len(ground))
    # A level fill is the same either way round, so Fortran order needs no copy.
    turns = call.verb in ("fill", "drains") and call.rules.only_compares and not call.rules.wrap
    turns = turns and abs(ground.strides[0]) < abs(ground.strides[1])
    heights = Heights(ground.T if turns else ground, call)
    flags = None if sinks is None else sink_flags(sinks.T if turns else sinks)
    rules = replace(heights.rules, sinks=flags, shapes=shapes)

    if call.lists_features:
        call.warnings.extend(_core.likely_nodata(heights.values, rules))
        fields = np.frombuffer(_core.terrain_records(call.action, heights.values, rules))
        return list_features(call, fields.reshape(-1, 7), ground.shape[1])
    result = None if call.verb == "drains" else heights.room_for_result()
    rules = replace(rules, watches_nodata=True)
    drains, doubts = _core.finish_block(call.action, heights.values, result, rules, [True] * 4, [])
    call.warnings.extend(doubts)
    if result is None:
        return drains
    result = heights.restore(result)
    return with_mask_of(ground, result.T if turns else result)


def list_features(call: Call, fields: Array, width: int) -> Array:
    columns = measures(call, fields, "area")
    for name, cells in zip(place_names(call), fields.T[5:].astype(np.int64), strict=True):
        columns[f"{name}_row"], columns[f"{name}_column"] = np.divmod(cells, width)
    return as_records(columns)
