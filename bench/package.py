"""The Python package: what a call adds to the library's, and Dask."""

import re
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import dask.array as da
import harness
import large
import numpy as np
import rasterio
from distributed import Client, LocalCluster
from harness import DATA, NODATA, Array, Runner, duration, ratio, require, row, table

import spillpoint

WORKER_LIMIT = 512 << 20


def calls() -> None:
    table("A call from Python, 4096² hills", "Call", "Python", "C++", "A copy", "Against both")
    ground = harness.terrain("hills", 4096)
    for verb, more, runs in ((spillpoint.fill, (), 10), (spillpoint.carve, (0,), 2)):

        def direct(z: Array, name: str = verb.__name__, more: tuple[int, ...] = more) -> Array:
            harness.call("ours", name, z, len(z), NODATA, 1, *more)
            return z

        package = Runner(partial(verb, nodata=NODATA, threads=1), runs)
        library, copy = Runner(direct, runs), Runner(np.copy, runs)
        harness.race(ground, [package, library, copy])
        require(
            np.array_equal(np.asarray(package.answer), np.asarray(library.answer)), "they agree"
        )
        cost = ratio(package.seconds / (library.seconds + copy.seconds))
        row(f"`{verb.__name__}`", *(duration(r.seconds) for r in (package, library, copy)), cost)


def peak_of_worker() -> int:
    return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0]) >> 10


@contextmanager
def cluster_of(workers: int, memory_limit: int) -> Iterator[Client]:
    with (
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            memory_limit=memory_limit,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


def zarr_to_zarr() -> None:
    source, output = DATA / "hills.zarr", DATA / "filled.zarr"
    with rasterio.open(harness.terrain_file("hills", large.SIDE)) as file:
        ground = np.tile(file.read(1), (2, 2))
    require(ground.nbytes == 4 * 2 * WORKER_LIMIT, "it is four times what two workers may hold")
    shutil.rmtree(source, ignore_errors=True)
    da.from_array(ground, 2048, name=False).to_zarr(source, compressors=None)
    wanted = da.from_array(spillpoint.fill(ground), 2048, name=False)
    del ground

    table(
        f"Dask, Zarr to Zarr: {2 * large.SIDE}² hills (4 GiB), workers of {WORKER_LIMIT >> 20} MiB",
        *("Workers", "`fill`", "A copy by Dask", "Against the copy", "A worker's peak"),
    )
    for workers in (1, 2):
        times = []
        with cluster_of(workers, WORKER_LIMIT) as client:
            for work in (da.asarray, spillpoint.fill):
                shutil.rmtree(output, ignore_errors=True)
                start = time.perf_counter()
                work(da.from_zarr(source)).to_zarr(output, compressors=None)
                times.append(time.perf_counter() - start)
            peak = max(client.run(peak_of_worker).values())
        require((da.from_zarr(output) == wanted).all().compute(), "it equals the fill in memory")
        copy, own = times
        row(str(workers), duration(own), duration(copy), ratio(own / copy), f"{peak} MiB")
    for folder in (source, output):
        shutil.rmtree(folder)


def other_verbs_on_dask() -> None:
    source, output = DATA / "hills.zarr", DATA / "result.zarr"
    ground = harness.terrain("hills", large.SIDE)
    shutil.rmtree(source, ignore_errors=True)
    da.from_array(ground, 2048, name=False).to_zarr(source, compressors=None)
    table(
        f"Dask, Zarr to Zarr: {large.SIDE}² hills, two workers of {2 * WORKER_LIMIT >> 20} MiB",
        *("Call", "Time", "A worker's peak"),
    )
    works: dict[str, Callable[[Any], Any]] = {
        "carve": spillpoint.carve,
        "fill(strict=True)": partial(spillpoint.fill, strict=True),
    }
    for name, work in works.items():
        shutil.rmtree(output, ignore_errors=True)
        with cluster_of(2, 2 * WORKER_LIMIT) as client:
            start = time.perf_counter()
            work(da.from_zarr(source)).to_zarr(output, compressors=None)
            seconds = time.perf_counter() - start
            peak = max(client.run(peak_of_worker).values())
        require(np.array_equal(da.from_zarr(output).compute(), work(ground)), f"{name} agrees")
        row(f"`{name}`", duration(seconds), f"{peak} MiB")
    for folder in (source, output):
        shutil.rmtree(folder)
