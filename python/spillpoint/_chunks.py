"""Dask arrays. Each chunk of a terrain is summarised, only summaries meet, and each is finished."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.graph_manipulation import bind
from dask.highlevelgraph import HighLevelGraph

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
    return replace(call, rules=rules, given=given, warnings=[]), with_mask_of(like, empty)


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


def join_group(call: Call, parts: Sequence[Array], columns: int) -> Array:
    """Like a chunk's summary, a group's is the first item in its box."""
    return boxed(_core.join(call.action, call.rules, [box[0, 0][0] for box in parts], columns))


def descend(call: Call, group: Array, place: int, answer: Array | None) -> Array:
    of_group = b"" if answer is None else answer[0, 0]
    return boxed(_core.descend(call.action, call.rules, group[0, 0][1][place], of_group))


def join(call: Call, summaries: Any) -> Any:
    """From a summary in each chunk to its answer, up and down the library's join tree."""
    token = tokenize(summaries)
    name = f"answer-{token}"
    groups = _core.join_tree(summaries.numblocks[0], summaries.numblocks[1], GROUP)
    places = list(np.ndindex(summaries.numblocks))
    joined: list[Any] = [(summaries.name, *place) for place in places]
    joined += [(f"join-{token}", i) for i in range(len(groups))]
    answers: list[Any] = [(name, *place) for place in places]
    answers += [*((f"descend-{token}", i) for i in range(len(groups) - 1)), None]
    tasks: dict[Any, Any] = {}
    for node, (parts, columns) in enumerate(groups, len(places)):
        tasks[joined[node]] = (partial(join_group, call), [joined[i] for i in parts], columns)
        for place, part in enumerate(parts):
            tasks[answers[part]] = (partial(descend, call), joined[node], place, answers[node])
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[summaries])
    return da.Array(graph, name, summaries.chunks, meta=OBJECTS)


def solve_chunk(
    chunk: Array,
    sinks: Array | None,
    *answers: Array,
    call: Call,
    rounds: int,
    blocks: tuple[int, int],
    block_id: tuple[int, int] = (0, 0),
) -> Array:
    """Its summary for the next round, or after the last round its result."""
    heights = Heights(chunk, call, whole=False)
    rules = replace(heights.rules, sinks=None if sinks is None else _terrains.sink_flags(sinks))
    row, column = block_id
    edges = [row == 0, row + 1 == blocks[0], column == 0, column + 1 == blocks[1]]
    known = [box[0, 0] for box in answers]
    if len(known) < rounds:
        return boxed([_core.summarise_block(call.action, heights.values, rules, edges, known)])
    result = None if call.verb == "drains" else heights.room_for_result()
    drains, _ = _core.finish_block(call.action, heights.values, result, rules, edges, known)
    if result is None:
        return np.full((1, 1), drains)
    return with_mask_of(chunk, heights.restore(result))


def run_on_terrain(call: Call, ground: Any) -> Any:
    if call.verb not in ("fill", "drains"):
        raise refuse_to_gather(f"{call.verb}()")
    if option := _core.needs_whole(call.action, call.rules):
        raise refuse_to_gather(f"{option}=")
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
    blocks = (len(chunks[0]), len(chunks[1]))
    rounds = 0 if blocks == (1, 1) else _core.count_rounds(call.action, call.rules)
    answers: list[Any] = []

    def each_chunk(**result: Any) -> Any:
        # Shared between the rounds, every chunk would be kept until the last. These are made again.
        own: Any = bind(inputs, answers[-1], seed=tokenize(answers[-1])) if answers else inputs
        return da.map_blocks(
            solve_chunk, *own, *answers, call=call, rounds=rounds, blocks=blocks, **result
        )

    for _ in range(rounds):
        answers.append(join(call, each_chunk(chunks=(1, 1), meta=OBJECTS)))
    if call.verb == "drains":
        return bool(each_chunk(chunks=(1, 1), meta=np.empty((0, 0), bool)).all().compute())
    return each_chunk(chunks=chunks, meta=meta).rechunk(ground.chunks, method="tasks")
