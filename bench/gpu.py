"""The fill of an array on a GPU, beside xarray-spatial's and beside a plain copy."""

import math
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import harness
import numpy as np
import xarray as xr
from harness import NODATA, Array, duration, ratio, require, row, table
from xrspatial.hydro.fill_d8 import fill_d8

import spillpoint

SIDE = 16384
# The peer sweeps until nothing changes, which takes millions of sweeps along a winding corridor.
WITH_PEER = ("hills", "coast", "mosaic")


def ground_of(kind: str, side: int) -> Array:
    if kind != "cone":
        return harness.terrain(kind, side)
    # One pit under long smooth slopes gives the longest chains of links.
    steps = np.arange(side, dtype=np.float32) - side / 2
    return np.asarray(np.hypot(steps[:, None], steps))


def best_time(work: Callable[[], Any], runs: int) -> float:
    import cupy

    best = math.inf
    for _ in range(runs):
        cupy.cuda.Device().synchronize()
        start = time.perf_counter()
        work()
        cupy.cuda.Device().synchronize()
        best = min(best, time.perf_counter() - start)
    return best


def against_peers() -> None:
    import cupy

    table(
        f"Fill on a GPU, {SIDE}²",
        *("Terrain", "Spillpoint", "In copies on the device", "xarray-spatial", "Faster by"),
    )
    fill_d8(xr.DataArray(cupy.zeros((4, 4))))  # Numba compiles it at its first call.
    fill: Callable[[Any], Any] = partial(spillpoint.fill, nodata=NODATA)
    for kind in harness.available([*WITH_PEER, "noise", "spiral", "cone"]):
        on_host = ground_of(kind, SIDE)
        ground = cupy.asarray(on_host)
        require(np.array_equal(fill(ground).get(), fill(on_host)), f"both devices agree on {kind}")
        own, copy = best_time(partial(fill, ground), 10), best_time(ground.copy, 10)
        against = ["", ""]
        if kind in WITH_PEER:
            with_nan = xr.DataArray(cupy.where(ground == NODATA, np.float32("nan"), ground))
            peer = best_time(partial(fill_d8, with_nan), 1)
            against = [duration(peer), ratio(peer / own)]
        row(kind, duration(own), ratio(own / copy), *against)
