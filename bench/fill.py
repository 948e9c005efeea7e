"""Filling terrains, in memory and from file to file."""

import sys
from concurrent.futures import ThreadPoolExecutor

import harness
import numpy as np
import richdem
import topotoolbox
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

SIDE = 4096


def ours(threads: int) -> Runner:
    def work(z: Array) -> Array:
        harness.call("ours", "fill", z, len(z), NODATA, threads)
        return z

    return Runner(work, runs_per_round=40)


def two_at_once(ground: Array) -> Runner:
    """Two separate fills on a thread each: the most that this machine gains from a second core."""
    other = ground.copy()
    single = ours(1).work

    def work(z: Array) -> Array:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(single, other)
            return single(z)

    return Runner(work, runs_per_round=40, prepare=lambda: np.copyto(other, ground))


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
        *("Terrain", "Spillpoint", "RichDEM", "TopoToolbox", "Against the faster", "Two threads"),
        "Two fills at once",
    )
    for kind in harness.available(["hills", "coast", "island", "noise", "mosaic", "spiral"]):
        ground = harness.terrain(kind, SIDE)
        valid = ground != NODATA
        one, two, toolbox = ours(1), ours(2), topotoolbox_on(ground)
        # The package's fill floods inland nodata, which is another job.
        richdems = [Runner(richdem_wei), *([Runner(richdem_package)] if valid.all() else [])]
        pair = two_at_once(ground)
        runners = [one, two, pair, toolbox, *richdems]
        harness.race(ground, runners)
        answers = [np.asarray(runner.answer)[valid] for runner in runners]
        require(all(np.array_equal(answers[0], other) for other in answers), f"all agree on {kind}")
        best_richdem = min(runner.seconds for runner in richdems)
        lead = min(best_richdem, toolbox.seconds) / one.seconds
        row(
            kind,
            *map(duration, (one.seconds, best_richdem, toolbox.seconds)),
            ratio(lead),
            ratio(one.seconds / two.seconds),
            ratio(2 * one.seconds / pair.seconds),
        )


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
