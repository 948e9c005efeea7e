"""Channels on a Dask array. Only their own cells meet in one task, which carves them."""

from dataclasses import replace
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize

from . import _core
from ._heights import Heights
from ._options import Array, Call

OBJECTS = np.empty((0, 0), object)


def boxed(value: Any) -> Array:
    box = np.empty((1, 1), object)
    box[0, 0] = value
    return box


def in_chunk(cells: Array, block_info: Any) -> tuple[Array, tuple[Array, Array]]:
    """Which of the cells lie in a chunk, and their rows and columns there."""
    (top, bottom), (left, right) = block_info[0]["array-location"]
    width = block_info[0]["shape"][1]
    near = np.arange(*np.searchsorted(cells, [top * width, bottom * width]))
    rows, columns = np.divmod(cells[near], width)
    inside = (columns >= left) & (columns < right)
    return near[inside], (rows[inside] - top, columns[inside] - left)


def gather(chunk: Array, cells: Array, block_info: Any = None) -> Array:
    own, places = in_chunk(cells[0, 0], block_info)
    return boxed((own, chunk[places]))


def carve(parts: Array, call: Call, shape: tuple[int, int]) -> Array:
    order = np.argsort(np.concatenate([own for own, _ in parts.flat]))
    heights = Heights(np.ma.hstack([z for _, z in parts.flat])[order][None], call, whole=False)
    result = heights.values.copy()
    _core.carve_channels(heights.values, result, heights.rules, *shape)
    return boxed(heights.restore(result)[0])


def lower(chunk: Array, cells: Array, heights: Array, block_info: Any = None) -> Array:
    own, places = in_chunk(cells[0, 0], block_info)
    lowered = chunk.copy() if len(own) else chunk
    if len(own):
        np.ma.getdata(lowered)[places] = heights[0, 0][own]
    return lowered


def with_channels_cut(call: Call, ground: Any) -> Any:
    """The call's rules hold the channels. If they have a slope, the ground must be of floats."""
    listed = _core.channel_cells(call.rules, *ground.shape).astype(np.int64)
    cells = da.from_array(boxed(listed), 1, name=f"channels-{tokenize(listed)}", meta=OBJECTS)
    parts = da.map_blocks(gather, ground, cells, chunks=(1, 1), meta=OBJECTS)
    heights = parts.rechunk(-1, method="tasks").map_blocks(
        carve,
        call=replace(call, rules=replace(call.rules, rain=None)),
        shape=ground.shape,
        chunks=(1, 1),
        meta=OBJECTS,
    )
    return da.map_blocks(lower, ground, cells, heights, meta=da.utils.meta_from_array(ground))
