"""Dask arrays. Each chunk of a terrain is summarised, only summaries meet, and each is finished."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.graph_manipulation import bind
from dask.highlevelgraph import HighLevelGraph

from . import _core, _profiles, _terrains
from ._heights import Heights, nodata_cells, result_type, with_mask_of
from ._lazy_channels import OBJECTS, boxed, with_channels_cut
from ._options import GRIDS, Array, Call

# A summary follows its chunk's perimeter, so thinner chunks are merged first. They are then cut
# the other way, if they would hold more cells than this.
THINNEST = 256
LARGEST = 1 << 24
GROUP = 4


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
    given = {name: value for name, value in call.given.items() if name not in GRIDS}
    rules = replace(call.rules, threads=call.rules.threads or 1)
    like = da.utils.meta_from_array(ground)
    return replace(call, rules=rules, given=given, warnings=[]), with_mask_of(like, empty)


def run_on_profiles(call: Call, ground: Any) -> Any:
    axis = _profiles.axis_of(call, ground.ndim)
    if call.lists_features:
        raise refuse_to_gather(f"{call.verb}()")
    if ground.numblocks[axis] > 1:
        raise refuse_to_gather("a profile in several chunks", f"rechunk({{{axis}: -1}}), or ")
    if "rain" in call.given:
        raise refuse_to_gather("a rain= for each value of a profile")
    for name in {"distance", "by", "flows_to"} & call.given.keys():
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


class Hub(_core.Hub):
    """Gathers the summaries of a round in one task, and travels from there to every chunk."""

    def __init__(self, call: Call, like: Array, shape: tuple[int, int], saved: bytes = b"") -> None:
        super().__init__(call.action, call.rules, like, *shape)
        self.recipe = (call, like, shape)
        if saved:
            self.load(saved)

    def __reduce__(self) -> Any:
        return Hub, (*self.recipe, self.save())


def gather(summaries: Array, before: Array) -> Array:
    hub = copy(before[0, 0])  # A task must not change its arguments.
    for (summary,) in summaries.flat:
        hub.add(summary)
    hub.end_round()
    return boxed(hub)


@dataclass(frozen=True)
class Place:
    """Where a chunk lies, and what it has been told. The library reads its fields by name."""

    edges: Sequence[bool]  # Which of its top, bottom, left and right are the terrain's.
    corner: Sequence[int]
    inside: Sequence[int]  # Its top, left, rows and columns, in the chunk with its halo.
    answers: Sequence[bytes]
    hub: Hub | None


@dataclass(frozen=True)
class Layout:
    chunks: tuple[tuple[int, ...], ...]
    halo: int
    wraps: bool

    def place(self, row: int, column: int, answers: Sequence[bytes], hub: Hub | None) -> Place:
        down, across = self.chunks
        edges = [row == 0, row + 1 == len(down), column == 0, column + 1 == len(across)]
        has_left = column > 0 or (self.wraps and len(across) > 1)
        inside = [self.halo * (row > 0), self.halo * has_left, down[row], across[column]]
        return Place(edges, [sum(down[:row]), sum(across[:column])], inside, answers, hub)

    def with_halo(self, grid: Any) -> Any:
        grid = grid.rechunk(self.chunks, method="tasks")
        depth = {axis: self.halo * (count > 1) for axis, count in enumerate(grid.numblocks)}
        boundary = {0: "none", 1: "periodic" if self.wraps and depth[1] else "none"}
        return da.overlap.overlap(grid, depth, boundary) if any(depth.values()) else grid


def at_least(least: int, sizes: Sequence[int]) -> tuple[int, ...]:
    """A halo can come only from the next chunk, so none may be thinner."""
    joined = [0]
    for size in sizes:
        if min(size, joined[-1]) >= max(least, 1):
            joined.append(0)
        joined[-1] += size
    return tuple(joined)


def solve_chunk(
    chunk: Array,
    sinks: Array | None,
    rain: Array | None,
    hub: Array | None,
    *answers: Array,
    call: Call,
    layout: Layout,
    is_last: bool,
    block_id: tuple[int, int] = (0, 0),
) -> Array:
    """Its summary for the next round, or after the last round its result."""
    heights = Heights(chunk, call, whole=False)
    rules = _terrains.with_grids(heights.rules, {"sinks": sinks, "rain": rain})
    known = [box[0, 0] for box in answers]
    place = layout.place(*block_id, known, None if hub is None else hub[0, 0])
    if not is_last:
        return boxed([_core.summarise_block(call.action, heights.values, rules, place)])
    top, left, rows, columns = place.inside
    inside = np.s_[top : top + rows, left : left + columns]
    result = None if call.verb == "drains" else np.empty((rows, columns), heights.values.dtype)
    drains, _ = _core.finish_block(call.action, heights.values, result, rules, place)
    if result is None:
        return np.full((1, 1), drains)
    return with_mask_of(chunk[inside], heights.restore(result, inside))


def run_on_terrain(call: Call, ground: Any) -> Any:
    if call.verb not in ("fill", "drains"):
        raise refuse_to_gather(f"{call.verb}()")
    if call.rules.limits is not None:
        raise refuse_to_gather("a least size of pools")
    if option := _core.needs_whole(call.action, call.rules):
        raise refuse_to_gather(f"{option}=")
    given = call
    call, meta = prepared(call, ground)
    grids = _terrains.beside(given, ground, da.asanyarray)
    if ground.size == 0:
        return ground.astype(meta.dtype) if call.verb == "fill" else True
    if (channels := grids.get("channels")) is not None:
        rules = _terrains.with_channels(call.rules, channels)
        if rules.channel_lines is not None or rules.channel_cells is not None:
            ground = with_channels_cut(replace(call, rules=rules), ground)

    call = replace(call, rules=replace(call.rules, shapes=_terrains.cell_shapes(call, len(ground))))
    halo = _core.halo(call.action, call.rules)
    chunks = tuple(at_least(halo, sizes) for sizes in working_chunks(ground.chunks))
    layout = Layout(chunks, halo, call.rules.wrap)
    inputs = [
        None if grid is None else layout.with_halo(grid)
        for grid in (ground, grids.get("sinks"), grids.get("rain"))
    ]
    answers: list[Any] = []
    hub: Any = None
    latest: Any = None

    def each_chunk(is_last: bool = False, **result: Any) -> Any:
        # Shared between the rounds, every chunk would be kept until the last. These are made again.
        own: Any = inputs if latest is None else bind(inputs, latest, seed=tokenize(latest))
        result = result or {"chunks": (1, 1), "meta": OBJECTS}
        return da.map_blocks(
            solve_chunk, *own, hub, *answers, call=call, layout=layout, is_last=is_last, **result
        )

    is_split = len(chunks[0]) * len(chunks[1]) > 1
    for _ in range(_core.count_rounds(call.action, call.rules) if is_split else 0):
        answers.append(latest := join(call, each_chunk()))
    if is_split and halo > 0:
        first = Hub(call, Heights(np.zeros((1, 1), ground.dtype), call).values, ground.shape)
        hub = da.from_array(boxed(first), 1, name=f"hub-{tokenize(call, ground)}", meta=OBJECTS)
        for _ in range(first.most_rounds()):
            summaries = each_chunk().rechunk(-1, method="tasks")
            hub = latest = da.map_blocks(gather, summaries, hub, chunks=(1, 1), meta=OBJECTS)
    if call.verb == "drains":
        return bool(each_chunk(True, chunks=(1, 1), meta=np.empty((0, 0), bool)).all().compute())
    return each_chunk(True, chunks=chunks, meta=meta).rechunk(ground.chunks, method="tasks")
