"""A long table of distance and elevation, from CSV to CSV."""

import os
import time
from collections.abc import Callable
from pathlib import Path

import harness
import numpy as np
import polars as pl
from harness import DATA, PROGRAM, Command, duration, ratio, require, row, table

ROWS = 10_000_000
OUTPUT = DATA / "carved.csv"


def river(rows: int) -> Path:
    """A falling bed with noise, to the millimetre, of which the carve lowers most rows."""
    path = DATA / f"river-{rows}.csv"
    if not path.exists():
        chance = np.random.default_rng(1)
        distance = chance.uniform(0.5, 1.5, rows).cumsum()
        elevation = 3000 - 2e-4 * distance + chance.normal(0, 0.05, rows)
        frame = pl.DataFrame({"distance": distance, "elevation": elevation})
        frame.write_csv(DATA / "partial.csv", float_precision=3)
        (DATA / "partial.csv").rename(path)
    return path


def carve_with_polars(source: Path, output: Path) -> None:
    carved = pl.col("elevation").cum_min()
    cut = pl.col("elevation") - carved
    pl.scan_csv(source).with_columns(elevation_carved=carved, elevation_cut=cut).sink_csv(output)


def command(rows: int, verb: str, *options: str) -> Command:
    return [PROGRAM, verb, river(rows), "--distance", "distance", "-o", OUTPUT, "--quiet", *options]


def seconds(work: Callable[[], object], output: Path) -> float:
    output.unlink(missing_ok=True)
    os.sync()
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def against_polars() -> None:
    table("Carve 10 million rows, CSV to CSV", "Spillpoint", "polars", "Faster by")
    source, theirs = river(ROWS), DATA / "polars.csv"
    runs = [
        (
            seconds(lambda: harness.run(command(ROWS, "carve")), OUTPUT),
            seconds(lambda: carve_with_polars(source, theirs), theirs),
        )
        for _ in range(9)
    ]
    ours, peer = np.median(runs, axis=0)
    our_table, their_table = pl.read_csv(OUTPUT), pl.read_csv(theirs)
    require(our_table[:, :3].equals(their_table[:, :3]), "the carved tables agree")
    require(np.allclose(our_table[:, 3], their_table[:, 3], rtol=0, atol=1e-9), "the cuts agree")
    row(duration(ours), duration(peer), ratio(peer / ours))


def scaling() -> None:
    headings = ["Command", "10 million rows", "Against 1 million", "Peak memory", "Beyond the file"]
    table("Tables at scale", *headings)
    report = str(DATA / "report.csv")
    for verb, *options in (
        ["carve"],
        ["carve", "--min-slope", "0.0001"],
        ["fill"],
        ["fill", "--report", report],
        ["carve", "--outlet", "both", "--max-depth", "0.2"],
        ["carve", "--outlet", "both"],
    ):
        small, large = (command(rows, verb, *options) for rows in (ROWS // 10, ROWS))
        short, long = harness.time_commands([small, large], 2, remove=OUTPUT)
        peak = harness.peak_bytes(large)
        spare = (peak - river(ROWS).stat().st_size) / ROWS
        row(
            f"`{' '.join([verb, *options]).replace(report, 'FILE')}`",
            duration(long),
            ratio(long / short),
            f"{peak / 1e6:.0f} MB",
            f"{spare:.0f} bytes a row" if spare > 0 else "it streams",
        )
