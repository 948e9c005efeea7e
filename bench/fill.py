"""Filling terrains, in memory and from file to file."""

import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import dask
import dask.array as da
import harness
import numpy as np
import richdem
import topotoolbox
import xarray as xr
from harness import (
    DATA,
    NODATA,
    PEERS,
    PROGRAM,
    Array,
    Runner,
    duration,
    ratio,
    require,
    row,
    table,
)
from xrspatial.hydro.fill_d8 import fill_d8

import spillpoint

SIDE = 4096


def ours(threads: int, in_place: bool = False) -> Runner:
    def work(z: Array) -> Array:
        return spillpoint.fill(z, nodata=NODATA, threads=threads, out=z if in_place else None)

    return Runner(work, runs_per_round=10)


def richdem_wei(z: Array) -> Array:
    harness.call("richdem", "fill", z, len(z), NODATA)
    return z


def richdem_package(z: Array) -> Array:
    grid = richdem.rdarray(z, no_data=NODATA, geotransform=(0, 1, 0, 0, 0, -1))
    richdem.FillDepressions(grid, in_place=True)
    return np.asarray(grid)


def topotoolbox_on(ground: Array) -> Runner:
    """It wants float32 with NaN, and is not timed for the conversion."""
    grid = topotoolbox.GridObject()
    grid.z = np.where(ground == NODATA, np.nan, ground).astype(np.float32)
    return Runner(lambda _: np.asarray(grid.fillsinks().z))


def in_memory() -> None:
    table(
        f"Fill in memory, {SIDE}²",
        *("Terrain", "Spillpoint", "RichDEM", "TopoToolbox", "Against the faster", "With `out=`"),
        *("Two threads", "Two fills at once"),
    )
    for kind in harness.available(["hills", "coast", "island", "noise", "mosaic", "spiral"]):
        ground = harness.terrain(kind, SIDE)
        valid = ground != NODATA
        one, in_place, two, toolbox = ours(1), ours(1, True), ours(2), topotoolbox_on(ground)
        # The package's fill floods inland nodata, which is another job.
        richdems = [Runner(richdem_wei), *([Runner(richdem_package)] if valid.all() else [])]
        pair = harness.two_at_once(one, ground)
        runners = [one, in_place, two, pair, toolbox, *richdems]
        harness.race(ground, runners)
        answers = [np.asarray(runner.answer)[valid] for runner in runners]
        require(all(np.array_equal(answers[0], other) for other in answers), f"all agree on {kind}")
        best_richdem = min(runner.seconds for runner in richdems)
        best_peer = min(best_richdem, toolbox.seconds)
        row(
            kind,
            *map(duration, (one.seconds, best_richdem, toolbox.seconds)),
            ratio(best_peer / one.seconds),
            ratio(best_peer / in_place.seconds),
            ratio(one.seconds / two.seconds),
            ratio(2 * one.seconds / pair.seconds),
        )


def against_xarray_spatial() -> None:
    side, chunk = 2048, 1024
    table(
        f"Fill a DataArray, {side}²",
        *("Terrain", "Array", "Spillpoint", "xarray-spatial", "Faster by"),
    )
    fill_d8(xr.DataArray(np.zeros((4, 4))))  # Numba compiles it at its first call.
    for kind in harness.available(["hills", "mosaic"]):
        ground = harness.terrain(kind, side)
        for name, wrap in (
            ("NumPy", xr.DataArray),
            ("Dask", lambda z: xr.DataArray(da.from_array(z, chunk, name=False))),
        ):
            own, peer = (
                Runner(partial(computed, work, wrap))
                for work in (partial(spillpoint.fill, threads=1), fill_d8)
            )
            own.runs_per_round = 5
            harness.race(ground, [own, peer], rounds=1)
            agree = np.array_equal(np.asarray(own.answer), np.asarray(peer.answer))
            require(agree, f"both agree on {kind}")
            times = map(duration, (own.seconds, peer.seconds))
            row(kind, name, *times, ratio(peer.seconds / own.seconds))


def computed(work: Callable[[Any], Any], wrap: Callable[[Array], Any], z: Array) -> Array:
    with dask.config.set(scheduler="synchronous"):
        return np.asarray(work(wrap(z)))


def compressed_files() -> None:
    table(
        f"Fill a compressed file, {SIDE}² hills",
        *("Compression", "The output", "`spillpoint fill`", "`gdal_translate`", "We take"),
    )
    output = DATA / "output.tif"
    for method in ("DEFLATE", "ZSTD"):
        source = DATA / f"hills-{SIDE}-{method}.tif"
        options = [f"COMPRESS={method}", "PREDICTOR=3", "TILED=YES", "NUM_THREADS=ALL_CPUS"]
        translate = ["gdal_translate", "--config", "GDAL_NUM_THREADS", "ALL_CPUS"]
        translate += [word for option in options for word in ("-co", option)]
        if not source.exists():
            harness.run([*translate, harness.terrain_file("hills", SIDE), source])
        fill: harness.Command = [PROGRAM, "fill", source, "-o", output]
        for case, removed in (("is new", output), ("replaces a file", None)):
            own, copying = harness.time_commands([fill, [*translate, source, output]], 2, removed)
            row(method, case, duration(own), duration(copying), ratio(own / copying))


def file_to_file() -> None:
    source, output = harness.terrain_file("hills", SIDE), DATA / "output.tif"
    fill: harness.Command = [PROGRAM, "fill", source, "-o", output]
    copy: harness.Command = ["gdal_translate", source, output]
    saga = ["ta_preprocessor", "5", f"-ELEV={source}", f"-FILLED={output}", "-MINSLOPE=0"]
    peers: dict[str, harness.Command] = {
        "RichDEM's `rd_depression_filling`": [PEERS / "rd_depression_filling", source, output],
        "SAGA's Fill Sinks XXL (Wang & Liu)": ["saga_cmd", *saga],
    }
    if (whitebox := harness.BUILD / "whitebox/bin/whitebox_tools").exists():
        tool = ["-r=FillDepressionsWangAndLiu", "--fix_flats=false", "--compress_rasters=false"]
        peers["WhiteboxTools' `FillDepressionsWangAndLiu`"] = [
            whitebox,
            *tool,
            f"--dem={source}",
            f"-o={output}",
        ]
    else:
        print("(No WhiteboxTools: installing it needs micromamba.)", file=sys.stderr)

    table(f"Fill from file to file, {SIDE}² hills", "Command", "Time", "Ratio", "Cells that differ")
    own, copying = harness.time_commands([fill, copy], 5, output)
    harness.run(fill)
    filled = harness.read_raster(output)
    row("`spillpoint fill`", duration(own), "", "")
    row(
        "`gdal_translate` (a copy)",
        duration(copying),
        f"we take {ratio(own / copying)}",
        "",
    )
    for name, peer in peers.items():
        (other,) = harness.time_commands([peer], 1, output)
        differing = np.count_nonzero(harness.read_raster(output) != filled)
        row(name, duration(other), f"slower by {ratio(other / own)}", f"{differing:,}")


def scaling() -> None:
    small, large = 2590, 8192
    table("Fill at scale, on hills", "Measure", f"{small}²", f"{large}²", "Ten times the cells")
    grounds = {side: (harness.terrain("hills", side), ours(1)) for side in (small, large)}
    for _ in range(3):
        for ground, runner in grounds.values():
            harness.race(ground, [runner], rounds=1)
    output = DATA / "output.tif"
    commands: list[harness.Command] = [
        [PROGRAM, "fill", harness.terrain_file("hills", side), "-o", output] for side in grounds
    ]
    for name, times in (
        ("In memory, one thread", [runner.seconds for _, runner in grounds.values()]),
        ("File to file", harness.time_commands(commands, 2, output)),
    ):
        row(name, *map(duration, times), ratio(times[1] / times[0]))
    peaks = [f"{harness.peak_bytes(command) / 1e6:.0f} MB" for command in commands]
    row("Peak memory, file to file", peaks[0], peaks[1], "")
