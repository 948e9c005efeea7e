"""Dask arrays. Each chunk of a terrain is summarised, only summaries meet, and each is finished."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.graph_manipulation import bind

from . import _core, _profiles, _terrains
from ._heights import Heights, nodata_cells, result_type, with_mask_of
from ._options import Array, Call

# A summary follows its chunk's perimeter, so thinner chunks are merged first. They are then cut
# the other way, if they would hold more cells than this.
THINNEST = 256
LARGEST = 1 << 24
GROUP = 4
OBJECTS = np.empty((0, 0), object)


def refuse_to_gather(what: str, way_out: str = "") -> ValueError:
    return ValueError(
        f"{what} needs the whole array at once, and a Dask array is never gathered; "
        f"{way_out}call compute() first if it fits in memory"
    )


def prepared(call: Call, ground: Any) -> tuple[Call, Array]:
    """Checks now what would otherwise fail in every task. Also gives a chunk of the result."""
    if np.isnan(ground.shape).any():
        raise ValueError("the sizes of its chunks are unknown; call compute_chunk_sizes() first")
    empty = np.empty((0,) * ground.ndim, result_type(ground.dtype, call))
    nodata_cells(ground.dtype, call)
    given = {name: value for name, value in call.given.items() if name != "sinks"}
    rules = replace(call.rules, threads=call.rules.threads or 1)
    like = da.utils.meta_from_array(ground)
    return replace(call, rules=rules, given=given), with_mask_of(like, empty)


def run_on_profiles(call: Call, ground: Any) -> Any:
    axis = _profiles.axis_of(call, ground.ndim)
    if call.lists_features:
        raise refuse_to_gather(f"{call.verb}()")
    if ground.numblocks[axis] > 1:
        raise refuse_to_gather("a profile in several chunks", f"rechunk({{{axis}: -1}}), or ")
    for name in {"distance", "by"} & call.given.keys():
        if np.ndim(call.given[name]) > 1:
            raise refuse_to_gather(f"a {name}= for each profile")
    call, meta = prepared(call, ground)
    if call.verb != "drains":
        return ground.map_blocks(lambda chunk: _profiles.run(call, chunk), meta=meta)
    ones = (1,) * ground.ndim
    answers = ground.map_blocks(
        lambda chunk: np.full(ones, _profiles.run(call, chunk)), chunks=ones, meta=meta.astype(bool)
    )
    return bool(answers.all().compute())


def merged(sizes: Sequence[int]) -> list[int]:
    joined = [0]
    for size in sizes:
        if joined[-1] >= THINNEST:
            joined.append(0)
        joined[-1] += size
    return joined if joined[-1] else joined[:-1]


def working_chunks(chunks: Sequence[Sequence[int]]) -> tuple[tuple[int, ...], ...]:
    sides = sorted(map(merged, chunks), key=max)
    largest = max(LARGEST, max(chunks[0]) * max(chunks[1]))
    longest = max(largest // max(sides[0]), max(sides[0]))
    return tuple(
        tuple(
            min(longest, size - start) for size in merged(side) for start in range(0, size, longest)
        )
        for side in chunks
    )


def boxed(value: Any) -> Array:
    box = np.empty((1, 1), object)
    box[0, 0] = value
    return box


def join_group(summaries: Array) -> Array:
    summary, spills = _core.join(list(summaries.flat), summaries.shape[1])
    return boxed((summary, np.array(spills, object).reshape(summaries.shape)))


def summary_of_group(joined: Array) -> Array:
    return boxed(joined[0, 0][0])


def descend_group(joined: Array, levels: Array | None) -> Array:
    spills = joined[0, 0][1]
    parts = [_core.descend(one, b"" if levels is None else levels[0, 0]) for one in spills.flat]
    return np.array(parts, object).reshape(spills.shape)


def join(summaries: Any) -> Any:
    """From a summary in each chunk to the levels of its terminals, a group at a time."""
    groups = summaries.rechunk(GROUP, method="tasks")
    joined = groups.map_blocks(join_group, chunks=(1, 1), meta=OBJECTS)
    above = None if joined.size == 1 else join(joined.map_blocks(summary_of_group, meta=OBJECTS))
    levels = da.map_blocks(descend_group, joined, above, chunks=groups.chunks, meta=OBJECTS)
    return levels.rechunk(1, method="tasks")


def solve_chunk(
    chunk: Array,
    sinks: Array | None,
    *levels: Array,
    call: Call,
    blocks: tuple[int, int],
    block_id: tuple[int, int] = (0, 0),
) -> Array:
    """Its summary for the next round, or after the last round its result."""
    heights = Heights(chunk, call, whole=False)
    rules = replace(heights.rules, sinks=None if sinks is None else _terrains.sink_flags(sinks))
    row, column = block_id
    edges = [row == 0, row + 1 == blocks[0], column == 0, column + 1 == blocks[1]]
    known = [box[0, 0] for box in levels]
    if len(known) < _core.count_rounds(rules.walls, rules.only_sinks):
        return boxed(_core.summarise_block(heights.values, rules, edges, known))
    result = heights.room_for_result()
    stranded = _core.finish_block(heights.values, result, rules, edges, known)
    result = heights.restore(result)
    if call.verb == "drains":
        same = np.array_equal(result, np.ma.getdata(chunk), equal_nan=result.dtype.kind == "f")
        return np.full((1, 1), same and stranded == 0)
    return with_mask_of(chunk, result)


def run_on_terrain(call: Call, ground: Any) -> Any:
    if call.verb not in ("fill", "drains"):
        raise refuse_to_gather(f"{call.verb}()")
    if not call.rules.only_compares:
        raise refuse_to_gather("a slope" if call.rules.wants_slope else "max_depth=")
    sinks = da.asanyarray(call.given["sinks"]) if "sinks" in call.given else None
    call, meta = prepared(call, ground)
    if sinks is not None:
        _terrains.require_shape_of(ground, sinks)
    if ground.size == 0:
        return ground.copy() if call.verb == "fill" else True

    chunks = working_chunks(ground.chunks)
    inputs = [
        None if one is None else one.rechunk(chunks, method="tasks") for one in (ground, sinks)
    ]
    levels: list[Any] = []

    def each_chunk(**result: Any) -> Any:
        # Shared between the rounds, every chunk would be kept until the last. These are made again.
        own: Any = bind(inputs, levels[-1], seed=tokenize(levels[-1])) if levels else inputs
        return da.map_blocks(
            solve_chunk, *own, *levels, call=call, blocks=own[0].numblocks, **result
        )

    for _ in range(_core.count_rounds(call.rules.walls, call.rules.only_sinks)):
        levels.append(join(each_chunk(chunks=(1, 1), meta=OBJECTS, token="summarise")))
    if call.verb == "drains":
        return bool(each_chunk(chunks=(1, 1), meta=np.empty((0, 0), bool)).all().compute())
    return each_chunk(chunks=chunks, meta=meta, token="fill").rechunk(ground.chunks, method="tasks")
