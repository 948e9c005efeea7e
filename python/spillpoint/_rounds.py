"""What passes between a verb's rounds on Dask: the joins of summaries, and hubs.

Summaries, answers and briefs are arrays of objects, with one item for each chunk of the terrain.
"""

from collections.abc import Callable, Mapping, Sequence
from copy import copy
from typing import Any

import dask.array as da
import numpy as np
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _core
from ._lazy_channels import OBJECTS, boxed
from ._options import Array, Call

GROUP = 4


def join_group(parts: Sequence[Array], columns: int) -> Array:
    """Like a chunk's summary, a group's is the first item in its box."""
    return boxed(_core.join([box[0, 0][0] for box in parts], columns))


def descend(group: Array, place: int, answer: Array | None) -> Array:
    of_group = b"" if answer is None else answer[0, 0]
    return boxed(_core.descend(group[0, 0][1][place], of_group))


def join(summaries: Any) -> Any:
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
        tasks[joined[node]] = (join_group, [joined[i] for i in parts], columns)
        for place, part in enumerate(parts):
            tasks[answers[part]] = (descend, joined[node], place, answers[node])
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=[summaries])
    return da.Array(graph, name, summaries.chunks, meta=OBJECTS)


class Hub(_core.Hub):
    """Gathers the summaries of all chunks. `like` has the type of their cells."""

    def __init__(
        self, call: Call, like: Array, chunks: Sequence[Sequence[int]], saved: bytes = b""
    ) -> None:
        tops, lefts = (np.cumsum([0, *sizes]).tolist() for sizes in chunks)
        super().__init__(call.action, call.rules, like, tops, lefts)
        self.recipe = (call, like, chunks)
        self.shape = (len(chunks[0]), len(chunks[1]))
        if saved:
            self.load(saved)

    def __reduce__(self) -> Any:
        return Hub, (*self.recipe, self.save())

    def as_array(self) -> Any:
        return da.from_array(boxed(self), 1, name=f"hub-{tokenize(self.recipe)}", meta=OBJECTS)

    def briefs(self) -> Array:
        briefs = np.empty(self.shape, object)
        for block, place in enumerate(np.ndindex(self.shape)):
            briefs[place] = self.brief(block)
        return briefs


def gather(summaries: Array, before: Array) -> Hub:
    hub: Hub = copy(before[0, 0])  # A task must not change its arguments.
    for block, (summary,) in enumerate(summaries.flat):
        hub.add(block, summary)
    hub.end_round()
    return hub


def in_one_chunk(summaries: Any) -> Any:
    """Gathering in tiers makes Dask take neighbours together, so it keeps few chunks for halos."""
    side = 1
    while side < max(summaries.shape):
        side *= 2
        summaries = summaries.rechunk(side, method="tasks")
    return summaries


def run_round(summaries: Any, hub: Any) -> Any:
    """Gives the hub after one more round. Both hubs are arrays of one chunk."""
    together = in_one_chunk(summaries)
    return da.map_blocks(
        lambda *both: boxed(gather(*both)), together, hub, chunks=(1, 1), meta=OBJECTS
    )


def brief_lazily(hub: Any, shape: tuple[int, int]) -> Any:
    briefs = da.map_blocks(lambda box: box[0, 0].briefs(), hub, chunks=shape, meta=OBJECTS)
    return briefs.rechunk(1, method="tasks")


def settle(hub: Hub, summarise: Callable[[Mapping[int, bytes]], Sequence[bytes]]) -> Any:
    """Runs the rounds of a hub that cannot tell their number in advance, and gives the briefs.

    The hub stays in this process, so a worker that stops takes nothing with it.
    """
    blocks = range(hub.shape[0] * hub.shape[1])
    while hub.needs_round():
        briefs = {block: hub.brief(block) for block in blocks if hub.is_due(block)}
        for block, summary in zip(briefs, summarise(briefs), strict=True):
            hub.add(block, summary)
        hub.end_round()
    return as_chunks(hub.briefs())


def as_chunks(packets: Array) -> Any:
    return da.from_array(packets, 1, name=f"packets-{tokenize(packets.tolist())}", meta=OBJECTS)
