"""Dask arrays. Each chunk of a terrain is summarised, only summaries meet, and each is finished."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import dask
import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.graph_manipulation import bind

from . import _core, _profiles, _terrains
from ._heights import Heights, nodata_cells, result_type, with_mask_of
from ._lazy_channels import OBJECTS, boxed, with_channels_cut
from ._options import GRIDS, Array, Call
from ._rounds import Hub, as_chunks, brief_lazily, join, run_round, settle

# A summary follows its chunk's perimeter, so thinner chunks are merged first. They are then cut
# the other way, if they would hold more cells than this.
THINNEST = 256
LARGEST = 1 << 24

Step = Literal["join", "hub", "finish"]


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


@dataclass(frozen=True)
class Place:
    """Where a chunk lies, and what it has been told. The library reads its fields by name."""

    edges: Sequence[bool]  # Which of its top, bottom, left and right are the terrain's.
    corner: Sequence[int]
    inside: Sequence[int]  # Its top, left, rows and columns, in the chunk with its halo.
    answers: Sequence[bytes] = ()
    is_for_hub: bool = False
    brief: bytes = b""
    hub: Hub | None = None


@dataclass(frozen=True)
class Layout:
    chunks: tuple[tuple[int, ...], ...]
    halo: int
    wraps: bool

    def place(self, row: int, column: int) -> Place:
        down, across = self.chunks
        edges = [row == 0, row + 1 == len(down), column == 0, column + 1 == len(across)]
        has_left = column > 0 or (self.wraps and len(across) > 1)
        inside = [self.halo * (row > 0), self.halo * has_left, down[row], across[column]]
        return Place(edges, [sum(down[:row]), sum(across[:column])], inside)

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


def aligned(grain: int, sizes: Sequence[int]) -> Sequence[int]:
    """Makes every chunk begin at a multiple of the grain."""
    if all(size % grain == 0 for size in sizes[:-1]):
        return sizes
    side = -(-max(sizes) // grain) * grain
    return [min(side, sum(sizes) - start) for start in range(0, sum(sizes), side)]


def solve_chunk(
    chunk: Array,
    sinks: Array | None,
    rain: Array | None,
    from_hub: Array | None,
    *answers: Array,
    call: Call,
    layout: Layout,
    step: Step,
    block_id: tuple[int, int] = (0, 0),
) -> Array:
    """Its summary for the next round, or after the last round its result."""
    heights = Heights(chunk, call, whole=False)
    rules = _terrains.with_grids(heights.rules, {"sinks": sinks, "rain": rain})
    told = None if from_hub is None else from_hub[0, 0]
    place = replace(
        layout.place(*block_id),
        answers=[box[0, 0] for box in answers],
        is_for_hub=step == "hub",
        brief=told if isinstance(told, bytes) else b"",
        hub=told if isinstance(told, Hub) else None,
    )
    if step != "finish":
        return boxed([_core.summarise_block(call.action, heights.values, rules, place)])
    top, left, rows, columns = place.inside
    inside = np.s_[top : top + rows, left : left + columns]
    result = None if call.verb == "drains" else np.empty((rows, columns), heights.values.dtype)
    drains, _ = _core.finish_block(call.action, heights.values, result, rules, place)
    if result is None:
        return np.full((1, 1), drains)
    return with_mask_of(chunk[inside], heights.restore(result, inside))


class Rounds:
    """Takes a terrain's chunks through a verb's rounds, as src/terrain/rounds.hpp takes blocks."""

    def __init__(self, call: Call, ground: Any, grids: Mapping[str, Any]) -> None:
        joins, has_hub, shares_hub, halo, grain = _core.schedule(call.action, call.rules)
        chunks = tuple(
            at_least(halo, aligned(grain, sizes)) for sizes in working_chunks(ground.chunks)
        )
        self.call = call
        self.layout = Layout(chunks, halo, call.rules.wrap)
        self.grids = [ground, grids.get("sinks"), grids.get("rain")]
        self.answers: list[Any] = []
        self.from_hub: Any = None
        self.latest: Any = None
        if len(chunks[0]) * len(chunks[1]) == 1:
            return
        for _ in range(joins):
            self.latest = join(self.each_chunk("join"))
            self.answers.append(self.latest)
        if has_hub:
            like = Heights(np.zeros((1, 1), ground.dtype), call).values
            self.run_hub(Hub(call, like, chunks), shares_hub)

    def run_hub(self, hub: Hub, is_shared: bool) -> None:
        rounds = hub.most_rounds()
        if rounds is None:
            self.answers = [as_chunks(answer) for answer in dask.compute(*self.answers)]
            self.latest = None
            self.from_hub = settle(hub, self.summarise_now)
            return
        state = hub.as_array()
        self.from_hub = state if is_shared else as_chunks(hub.briefs())
        for _ in range(rounds):
            state = run_round(self.each_chunk("hub"), state)
            self.from_hub = self.latest = state if is_shared else brief_lazily(state, hub.shape)

    def inputs(self) -> list[Any]:
        grids: Any = self.grids
        if self.latest is not None:
            # Shared between rounds, every chunk would be kept until the last. These are made again.
            # Dask cannot copy the tasks that move cells between chunks, so those are added after.
            grids = bind(grids, self.latest, seed=tokenize(self.latest))
        return [None if grid is None else self.layout.with_halo(grid) for grid in grids]

    def each_chunk(self, step: Step, **result: Any) -> Any:
        return da.map_blocks(
            solve_chunk,
            *self.inputs(),
            self.from_hub,
            *self.answers,
            call=self.call,
            layout=self.layout,
            step=step,
            **(result or {"chunks": (1, 1), "meta": OBJECTS}),
        )

    def summarise_now(self, briefs: Mapping[int, bytes]) -> list[bytes]:
        """Computes the summaries of the chunks that have a brief."""
        solve = partial(solve_chunk, call=self.call, layout=self.layout, step="hub")
        grids = [None if grid is None else grid.to_delayed().ravel() for grid in self.inputs()]
        answers = [answer.to_delayed().ravel() for answer in self.answers]
        tasks = [
            dask.delayed(solve, pure=False)(
                *(None if grid is None else grid[block] for grid in grids),
                boxed(brief),
                *(answer[block] for answer in answers),
                block_id=divmod(block, len(self.layout.chunks[1])),
            )
            for block, brief in briefs.items()
        ]
        return [box[0, 0][0] for box in dask.compute(*tasks)]


def as_floats(chunk: Array, call: Call) -> Array:
    heights = Heights(chunk, call, whole=False)
    return with_mask_of(chunk, heights.restore(heights.values))


def run_on_terrain(call: Call, ground: Any) -> Any:
    if call.lists_features or call.kept is not None:
        raise refuse_to_gather(f"{call.verb}()")
    if call.rules.limits is not None:
        raise refuse_to_gather("a least size of pools")
    if option := _core.needs_whole(call.action, call.rules):
        raise refuse_to_gather(f"carve() with {option}=")
    given = call
    call, meta = prepared(call, ground)
    grids = _terrains.beside(given, ground, da.asanyarray)
    if ground.size == 0:
        return True if call.verb == "drains" else ground.astype(meta.dtype)
    call = replace(call, rules=replace(call.rules, shapes=_terrains.cell_shapes(call, len(ground))))
    if (channels := grids.get("channels")) is not None:
        rules = _terrains.with_channels(call.rules, channels)
        if rules.channel_lines is not None or rules.channel_cells is not None:
            if rules.strict or rules.min_slope:
                ground = ground.map_blocks(as_floats, call, meta=meta)
            ground = with_channels_cut(replace(call, rules=rules), ground)

    rounds = Rounds(call, ground, grids)
    if call.verb == "drains":
        verdicts = rounds.each_chunk("finish", chunks=(1, 1), meta=np.empty((0, 0), bool))
        return bool(verdicts.all().compute())
    result = rounds.each_chunk("finish", chunks=rounds.layout.chunks, meta=meta)
    return result.rechunk(ground.chunks, method="tasks")
