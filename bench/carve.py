"""Carving terrains: the time, and how much ground is moved."""

import json
import os
import subprocess
from pathlib import Path

import harness
import numpy as np
import richdem
from harness import DATA, NODATA, PROGRAM, Array, Runner, duration, ratio, require, row, table


def ours(threads: int, fill_pits: bool = False) -> Runner:
    def work(z: Array) -> Array:
        harness.call("ours", "carve", z, len(z), NODATA, threads, int(fill_pits))
        return z

    return Runner(work, runs_per_round=1 if fill_pits else 3)


def richdem_breach(z: Array) -> Array:
    grid = richdem.rdarray(z, no_data=NODATA, geotransform=(0, 1, 0, 0, 0, -1))
    richdem.BreachDepressions(grid, in_place=True)
    return np.asarray(grid)


def total_change(ground: Array, runner: Runner) -> float:
    return float(np.abs(np.asarray(runner.answer, np.float64) - ground)[ground != NODATA].sum())


def drains(z: Array) -> bool:
    filled = z.copy()
    harness.call("ours", "fill", filled, len(z), NODATA, 0)
    return bool(np.array_equal(filled, z))


def in_memory() -> None:
    table(
        "Carve in memory",
        *("Terrain", "Spillpoint", "RichDEM", "Faster by", "Two threads"),
        *("Our change", "With `--fill-pits`", "RichDEM's change"),
    )
    for kind in harness.available(["hills", "coast", "mosaic", "noise", "spiral"]):
        side = 2048 if kind in ("noise", "spiral") else 4096
        ground = harness.terrain(kind, side)
        one, two, raising, peer = ours(1), ours(2), ours(2, fill_pits=True), Runner(richdem_breach)
        harness.race(ground, [one, two, raising, peer])
        carved = np.asarray(one.answer)
        require(np.array_equal(carved, np.asarray(two.answer)), f"threads agree on {kind}")
        require(drains(carved) and (carved <= ground).all(), f"{kind} is carved")
        own, own_raising, other = (total_change(ground, r) for r in (one, raising, peer))
        row(
            f"{kind}, {side}²",
            *map(duration, (one.seconds, peer.seconds)),
            ratio(peer.seconds / one.seconds),
            ratio(one.seconds / two.seconds),
            f"{own:,.0f}",
            f"{own_raising:,.0f}",
            f"{other:,.0f}",
        )


def against_the_least() -> None:
    table("Carve against the least cut", "Grids", "Optimal on", "Removed in all", "The worst grid")
    record = DATA / "least-cut.json"
    flags = ["--gtest_filter=Carve.*", f"--gtest_output=json:{record}"]
    search: harness.Command = [harness.BUILD / "bench/least_cut", *flags]
    subprocess.run(search, check=True, stdout=subprocess.DEVNULL)
    found = json.loads(record.read_text())["testsuites"][0]["testsuite"][0]
    row(
        f"{int(found['grids']):,}",
        f"{int(found['optimal']) / int(found['grids']):.1%}",
        *(f"{float(found[key]):.3f}× the least" for key in ("total", "worst")),
    )


def bound() -> None:
    table(
        "`carve --bound`, as a whole process", "Terrain", "Cut above the bound", "Time, in carves"
    )
    record = DATA / "bound.json"
    sources = {f"{kind}, 2048²": harness.terrain_file(kind, 2048) for kind in ("hills", "noise")}
    for path in map(Path, os.environ.get("REAL_TERRAINS", "").split(os.pathsep)):
        if path.is_file():
            sources[f"`{path.name}`"] = path
    for name, source in sources.items():
        plain: harness.Command = [PROGRAM, "carve", source, "--threads=1", "--json", record]
        seconds = harness.time_commands([plain, [*plain, "--bound"]], 1)
        figures = json.loads(record.read_text())
        cut, least = figures["lowered"]["sum"], figures["least"]
        require(least <= cut, f"the bound on {name} is below its cut")
        row(name, f"{cut / least - 1 if cut else 0:.1%}", ratio(seconds[1] / seconds[0]))


def scaling() -> None:
    table("Carve from file to file, on hills", "Size", "Time", "Peak memory")
    output = DATA / "output.tif"
    for side in (4096, 8192):
        source = harness.terrain_file("hills", side)
        command: harness.Command = [PROGRAM, "carve", source, "-o", output]
        (seconds,) = harness.time_commands([command], 1, output)
        peak = f"{harness.peak_bytes(command) / 1e6:.0f} MB"
        row(f"{side}²", duration(seconds), peak)
