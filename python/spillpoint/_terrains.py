"""The verbs on a 2-D array in memory."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core, _rain
from ._heights import Heights, as_flags, with_mask_of
from ._options import GRIDS, MARKS, Array, Call, Kept, Rules
from ._records import Records, Shapes, as_curves, as_records, measures, place_names, table_of
from ._shapes import Drawing, is_shape


def cell_shapes(call: Call, rows: int) -> Array:
    if call.rules.shapes is not None:
        return call.rules.shapes
    # A transform gives the height as negative.
    sizes = np.abs(np.asarray(call.given.get("cell_size", 1), float))
    if sizes.shape not in ((), (2,), (rows, 2)) or not (np.isfinite(sizes) & (sizes > 0)).all():
        raise ValueError("cell_size= takes a size above 0, (width, height), or a pair for each row")
    sizes = np.broadcast_to(sizes, (rows if sizes.ndim == 2 else 1, 2))
    return np.ascontiguousarray(np.column_stack([sizes, sizes.prod(axis=1)]))


def beside(call: Call, ground: Any, as_array: Callable[[Any], Any]) -> dict[str, Any]:
    """The options that have a value for each cell. Channels may be a Drawing instead."""
    grids = {name: call.given[name] for name in GRIDS if name in call.given}
    for name, given in grids.items():
        if isinstance(given, Drawing):
            continue
        if name in MARKS and is_shape(given) and ground.size > 0:
            raise TypeError(f"shapes for {name}= need a DataArray, which says where the cells lie")
        if isinstance(given, str | os.PathLike):
            raise TypeError(f"{name}= takes no file; read it first, as with geopandas.read_file")
        grid = grids[name] = as_array(given)
        if grid.shape != ground.shape:
            raise ValueError(f"{name}= has the shape {grid.shape}, and the ground {ground.shape}")
        if grid.dtype.kind not in "biuf":
            raise TypeError(f"{name}= takes numbers or flags, not {grid.dtype}")
    return grids


def as_marks(grid: Array | None) -> Array | None:
    if grid is None:
        return None
    grid = np.ma.filled(grid, 0)
    return as_flags(grid if grid.dtype == bool else (grid != 0) & ~np.isnan(grid))


def with_channels(rules: Rules, channels: Any) -> Rules:
    """A mask may be a Dask array, of which only the marked cells are gathered."""
    if channels is None or isinstance(channels, Drawing):
        return replace(rules, channel_lines=channels)
    is_lazy = hasattr(channels, "map_blocks")
    marks: Any = channels.map_blocks(as_marks, dtype=np.uint8) if is_lazy else as_marks(channels)
    cells = np.asarray(np.flatnonzero(marks), np.uint64)
    return replace(rules, channel_cells=cells[None] if len(cells) else None)


def with_grids(rules: Rules, grids: Mapping[str, Any]) -> Rules:
    rain = grids.get("rain")
    return replace(
        with_channels(rules, grids.get("channels")),
        sinks=as_marks(grids.get("sinks")),
        barriers=as_marks(grids.get("barriers")),
        runoff=None if rain is None else _rain.as_runoff(rain),
    )


def run(call: Call, ground: Array) -> Any:
    grids = beside(call, ground, np.asanyarray)
    shapes = cell_shapes(call, len(ground))
    if call.kept is not None:
        return run_kept(
            call, call.kept, ground, with_grids(replace(call.rules, shapes=shapes), grids)
        )
    # A level fill is the same either way round, so Fortran order needs no copy.
    turns = call.verb in ("fill", "drains") and call.rules.only_compares and not call.rules.wrap
    turns = turns and abs(ground.strides[0]) < abs(ground.strides[1]) and "channels" not in grids
    heights = Heights(ground.T if turns else ground, call)
    grids = {name: grid.T for name, grid in grids.items()} if turns else grids
    rules = with_grids(replace(heights.rules, shapes=shapes), grids)

    if call.lists_features:
        call.warnings.extend(_core.likely_nodata(heights.values, rules))
        found = _core.terrain_records(call.action, heights.values, replace(rules, wants_ids=True))
        return list_features(call, found, ground.shape)
    out = call.given.get("out")
    if out is not None and any(np.may_share_memory(out, grid) for grid in grids.values()):
        out = None  # The library would overwrite what it has yet to read.
    room = out.T if turns and out is not None else out
    result = None if call.verb == "drains" else heights.room_for_result(room)
    rules = replace(rules, watches_nodata=True)
    drains, doubts = _core.finish_block(call.action, heights.values, result, rules, None)
    call.warnings.extend(doubts)
    if result is None:
        return drains
    result = heights.restore(result)
    return with_mask_of(ground, result.T if turns else result)


def run_kept(call: Call, kept: Kept, ground: Array, rules: Rules) -> Any:
    if kept.pools is None:
        kept.heights = Heights(ground, call)
        rules = replace(rules, nodata=kept.heights.rules.nodata, missing=kept.heights.rules.missing)
        call.warnings.extend(_core.likely_nodata(kept.heights.values, rules))
        kept.pools = _core.keep_terrain(kept.heights.values, rules)
        return None
    wants_ids = call.lists_features and ground.size > 0
    found = _rain.ask(call, kept.pools, kept.heights, replace(rules, wants_ids=wants_ids))
    if call.gives_grid:
        return with_mask_of(ground, found)
    return list_features(call, found, ground.shape) if call.lists_features else as_curves(found)


def list_features(call: Call, found: Mapping[str, Any], shape: tuple[int, ...]) -> Records:
    table = table_of(call, found)
    columns = measures(call, table, "area")
    for name, cells in zip(place_names(call), table.T[5:7].astype(np.int64), strict=True):
        columns[f"{name}_row"], columns[f"{name}_column"] = np.divmod(cells, shape[1])
    if call.carves and call.rules.has_channels:
        columns["channel"] = table[:, 9].astype(bool)
    records = as_records(call, columns, found)
    records.ids = found["ids"].reshape(shape)
    records._shapes = Shapes(
        records.ids, found["lines"], table[:, 7:9].astype(np.int64) if call.carves else None
    )
    return records
