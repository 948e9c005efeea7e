"""Arrays on an NVIDIA GPU. CuPy compiles and launches the steps in _gpu_steps.cu."""

import functools
import sys
from pathlib import Path
from typing import Any

import numpy as np

from . import _core
from ._heights import Heights, nodata_cells, result_type
from ._options import Array, Call

DLPACK_CUDA = (2, 13)  # The kinds of device for a GPU's own memory, and for managed memory.
OPTIONS = {"nodata", "connectivity", "depths", "holes", "threads", "cell_size", "z_factor"}
THREADS_IN_BLOCK = 256

# These repeat what _gpu_steps.cu fixes.
STRIP = 8
MOST_CELLS = 2**31 - 1
CLASSES_OF_VALUE = 4096


def holds(array: Any) -> bool:
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack_device__"):
        return False
    try:
        return array.__dlpack_device__()[0] in DLPACK_CUDA
    except (BufferError, TypeError):  # It is spread over devices, or of a type that DLPack lacks.
        return False


def obstacle(call: Call, array: Any) -> str | None:
    """Why the GPU cannot answer this call, if it cannot."""
    if call.verb not in ("fill", "drains") or call.kept is not None:
        return "on a GPU there are only the functions fill and drains"
    if others := sorted(call.given.keys() - OPTIONS):
        return f"{others[0]}= does not work on a GPU"
    if call.rules.walls:
        return 'holes="wall" does not work on a GPU'
    if array.ndim != 2:
        return f"a GPU takes only terrains, which are 2-D, and the shape is {tuple(array.shape)}"
    if array.dtype.itemsize > 4:
        return f"a GPU takes cells of up to 32 bits, and not {array.dtype}"
    if array.shape[0] * array.shape[1] > MOST_CELLS:
        return f"a GPU takes up to {MOST_CELLS:,} cells"
    try:
        import cupy  # noqa: F401
    except ImportError:
        return "an array on a GPU needs CuPy, which the extra spillpoint[gpu] installs"
    return None


def on_host(call: Call, array: Any, reason: str) -> Array:
    """JAX lets NumPy copy its arrays, and programs rely on that. CuPy and PyTorch forbid it."""
    if not type(array).__module__.startswith("jax"):
        raise ValueError(f"{reason}; copy the array to the host first")
    call.warnings.append(f"{reason}, so the array was copied to the host")
    return np.asarray(array)


def run(call: Call, given: Any) -> Any:
    import cupy

    if isinstance(given, cupy.ndarray):
        return run_on_cupy(call, given)
    # PyTorch shares no array that records gradients.
    result = run_on_cupy(call, cupy.from_dlpack(getattr(given, "detach", lambda: given)()))
    if call.verb == "drains":
        return result
    if hasattr(given, "__array_namespace__"):
        return given.__array_namespace__().from_dlpack(result)
    return sys.modules["torch"].from_dlpack(result)


def run_on_cupy(call: Call, ground: Any) -> Any:
    result_type(ground.dtype, call)
    nodata = nodata_cells(ground.dtype, call)
    with ground.device:
        if ground.size == 0:
            return call.verb == "drains" or ground.copy()
        # A level fill is the same either way round, so Fortran order needs no copy.
        turns = ground.flags.f_contiguous and not ground.flags.c_contiguous
        basins = Basins(call, ground.T if turns else ground, nodata)
        result = basins.raise_cells(wants_result=call.verb == "fill")
        sample = Heights(basins.extreme_heights()[None], call)
    call.warnings.extend(_core.likely_nodata(sample.values, sample.rules))
    return result.T if turns and call.verb == "fill" else result


@functools.cache
def compiled_steps() -> Any:
    """CuPy compiles them at their first launch on each device, and keeps the binary on disk."""
    import cupy

    source = Path(__file__).with_name("_gpu_steps.cu").read_text("utf-8")
    return cupy.RawModule(code=source, options=("--std=c++17",))


def launch(step: str, count: int, *arguments: Any) -> None:
    """Runs a step once for each index below `count`. A number goes as 64 bits, and so does null."""
    words = tuple(np.uint64(a) if isinstance(a, int) else a for a in (count, *arguments))
    if count > 0:
        blocks = -(-count // THREADS_IN_BLOCK)
        compiled_steps().get_function(step)((blocks,), (THREADS_IN_BLOCK,), words)


def top_bits(values: Array) -> Array:
    size = values.itemsize
    return values.view(f"u{size}").astype(np.uint32) << np.uint32(32 - 8 * size)


class Basins:
    """The basin of each cell of a terrain on the device, and the level of each basin."""

    def __init__(self, call: Call, ground: Any, nodata: Array) -> None:
        import cupy

        self._cupy = cupy
        self._cells = cupy.ascontiguousarray(ground)
        kind = ground.dtype.kind
        fields = [  # Those of the struct Ground.
            *ground.shape,
            ground.dtype.itemsize,
            top_bits(np.array([np.inf], ground.dtype))[0] if kind == "f" else 0,
            2**31 if kind in "if" else 0,
            2**32 - 1 if call.rules.depths != (call.rules.scale < 0) else 0,
            0xFF if call.rules.connectivity == 8 else 0x55,
            len(nodata),
        ]
        # Adding zero turns a negative zero into the positive one.
        missing = top_bits(nodata + np.zeros_like(nodata))
        described = cupy.asarray(np.concatenate([np.array(fields, np.uint32), missing]))
        self._ground = (described, described[len(fields) :], self._cells)
        self._links = cupy.empty(ground.shape, np.uint32)
        self._extremes = cupy.full((CLASSES_OF_VALUE, 2), 2**32 - 1, np.uint32)
        self._levels = self._find_levels()

    def _descend(self) -> tuple[int, Any]:
        """Returns the number of pits, and the passes."""
        rows, columns = self._cells.shape
        strips = -(-rows // STRIP) * columns
        capacity = strips  # This is enough for terrain, but not for noise.
        while True:
            passes = self._cupy.empty((capacity, 3), np.uint32)
            counts = self._cupy.zeros(2, np.uint64)
            launch("descend", strips, *self._ground, self._links, passes, capacity, counts)
            pits, found = counts.get().tolist()
            if found <= capacity:
                return pits, passes[:found]
            capacity = found

    def _jump(self, links: Any) -> None:
        while True:
            is_unfinished = self._cupy.zeros(1, np.uint32)
            launch("jump", links.size, links, is_unfinished)
            if not is_unfinished.get()[0]:
                return

    def _find_levels(self) -> Any:
        cupy = self._cupy
        inner_groups, passes = self._descend()
        links = self._links
        self._jump(links)
        rounds = []
        while inner_groups > 0:
            groups = inner_groups + 1  # The outside is a group too.
            exits = cupy.full(groups, 2**64 - 1, np.uint64)
            kept, counts = cupy.empty(passes.shape, np.uint32), cupy.zeros(2, np.uint64)
            launch("rename_passes", len(passes), passes, links, kept, exits, counts)
            links = cupy.empty(groups, np.uint32)
            launch("hook", groups, exits, links, counts)
            self._jump(links)
            inner_groups, left = counts.get().tolist()
            passes = kept[:left]
            rounds.append((exits, links))
        levels = cupy.zeros(1, np.uint32)
        for exits, links in reversed(rounds):
            launch("settle", links.size, exits, links, levels)
            levels = links
        return levels

    def raise_cells(self, wants_result: bool) -> Any:
        """The filled terrain, or else whether it drains. This uses up the links."""
        cupy, cells = self._cupy, self._cells
        if not wants_result:
            result = 0
        elif cells.dtype.itemsize == 4:
            result = self._links.view(cells.dtype)
        else:
            result = cupy.empty(cells.shape, cells.dtype)
        holds_water = cupy.zeros(1, np.uint32)
        basins = (self._links, self._levels)
        launch(
            "raise_cells", cells.size, *self._ground, *basins, result, holds_water, self._extremes
        )
        return result if wants_result else not holds_water.get()[0]

    def extreme_heights(self) -> Array:
        """After `raise_cells`, a few heights among which an undeclared nodata value would show."""
        least, inverted = self._extremes.get().T
        was_seen = least <= ~inverted
        bits = np.concatenate([least[was_seen], ~inverted[was_seen]])
        size = self._cells.dtype.itemsize
        heights: Array = (bits >> (32 - 8 * size)).astype(f"u{size}").view(self._cells.dtype)
        return heights
