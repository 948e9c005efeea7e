"""Terrains that are larger than the memory allowed."""

import filecmp
import json
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

import harness
import numpy as np
import rasterio
from harness import DATA, PROGRAM, duration, ratio, require, row, table

from spillpoint import _core
from spillpoint._chunks import Place
from spillpoint._options import Rules

SIDE = 16384
HUGE_SIDE = 2**16 + 256
OUTPUT = DATA / "output.tif"


def repeated(tile: Path) -> Path:
    sources = "".join(
        f"<SimpleSource><SourceFilename>{tile}</SourceFilename>"
        f'<SrcRect xOff="0" yOff="0" xSize="{SIDE}" ySize="{SIDE}"/>'
        f'<DstRect xOff="{x}" yOff="{y}" xSize="{SIDE}" ySize="{SIDE}"/></SimpleSource>'
        for y in range(0, HUGE_SIDE, SIDE)
        for x in range(0, HUGE_SIDE, SIDE)
    )
    path = DATA / "huge.vrt"
    path.write_text(
        f'<VRTDataset rasterXSize="{HUGE_SIDE}" rasterYSize="{HUGE_SIDE}">'
        f'<VRTRasterBand dataType="Float32" band="1">{sources}</VRTRasterBand></VRTDataset>'
    )
    return path


def same_bits(one: Path, other: Path) -> bool:
    with rasterio.open(one) as first, rasterio.open(other) as second:
        return all(
            first.read(1, window=window).tobytes() == second.read(1, window=window).tobytes()
            for _, window in first.block_windows(1)
        )


def run(verb: str, source: Path, cap: str, runs: int) -> tuple[float, int, dict[str, int]]:
    """The median time, the greatest peak, and the summary."""
    summary = DATA / "summary.json"
    command: list[str | Path] = [PROGRAM, verb, source, "--quiet", "--json", summary]
    command += ["-o", OUTPUT] if verb == "fill" else []
    results = []
    for _ in range(runs):
        OUTPUT.unlink(missing_ok=True)
        results.append(harness.once([*command, *(["--memory", cap] if cap else [])]))
    times, peaks = zip(*results, strict=True)
    return float(np.median(times)), max(peaks), json.loads(summary.read_text())


def least_cap(source: Path) -> str:
    command: harness.Command = [PROGRAM, "fill", source, "-o", OUTPUT, "--memory", "1M"]
    refusal = subprocess.run(command, capture_output=True, text=True).stderr
    return str(re.findall(r"need (\w+) of memory", refusal)[0])


def under_a_cap() -> None:
    table("Under a memory cap, on hills", "Run", "`--memory`", "Time", "Peak", "Time for a cell")
    source, whole = harness.terrain_file("hills", SIDE), DATA / "whole.tif"
    for verb in ("check", "fill"):
        free, peak, wanted = run(verb, source, "", 5)
        row(f"`{verb}`, {SIDE}²", "none", duration(free), f"{peak >> 20} MiB", "")
        if verb == "fill":
            OUTPUT.rename(whole)
        for cap in [least_cap(source), "256M"] if verb == "fill" else ["256M"]:
            capped, peak, found = run(verb, source, cap, 5)
            require(found == wanted and (verb == "check" or same_bits(whole, OUTPUT)), "both agree")
            name = cap if cap == "256M" else f"{cap}, the least"
            against = f"{ratio(capped / free)} that with none"
            row(f"`{verb}`, {SIDE}²", name, duration(capped), f"{peak >> 20} MiB", against)
        whole.unlink(missing_ok=True)

        if verb == "check" or shutil.disk_usage(DATA).free > 5 * HUGE_SIDE**2:
            huge, peak, found = run(verb, repeated(source), "2G", 1)
            require(found["cells"] == HUGE_SIDE**2, "every cell is counted")
            against = f"{ratio(huge / HUGE_SIDE**2 / (capped / SIDE**2))} that at 256M"
            row(
                f"`{verb}`, {HUGE_SIDE}² as a VRT",
                "2G",
                duration(huge),
                f"{peak >> 20} MiB",
                against,
            )
    OUTPUT.unlink(missing_ok=True)


def better_of_two(command: harness.Command, output: Path) -> tuple[float, int]:
    """The shorter time, and the greater peak."""
    results = []
    for _ in range(2):
        output.unlink(missing_ok=True)
        results.append(harness.once(command))
    times, peaks = zip(*results, strict=True)
    return min(times), max(peaks)


def other_verbs() -> None:
    table(
        f"Carve, slopes and reports under a memory cap, on {SIDE}² hills",
        *("Run", "With no cap", "Peak", "`--memory`", "Time", "Peak", "Against no cap"),
    )
    source, report = harness.terrain_file("hills", SIDE), DATA / "report.csv"
    whole, whole_report = DATA / "whole.tif", DATA / "whole.csv"
    for job, cap in (
        ("carve", "256M"),
        ("carve --min-depth 2 --report", "1G"),
        ("fill --strict", "256M"),
        ("fill --report", "512M"),
        ("fill --max-depth 1", "256M"),
    ):
        command: harness.Command = [PROGRAM, *job.split(), *([report] * ("report" in job))]
        command = [*command, source, "--quiet", "-o"]
        report.write_text("")
        free, free_peak = better_of_two([*command, whole], whole)
        report.replace(whole_report)
        report.write_text("")
        capped, peak = better_of_two([*command, OUTPUT, "--memory", cap], OUTPUT)
        require(same_bits(whole, OUTPUT) and filecmp.cmp(report, whole_report), f"{job} agrees")
        row(
            f"`{job}`",
            *(duration(free), f"{free_peak >> 20} MiB"),
            *(cap, duration(capped), f"{peak >> 20} MiB"),
            ratio(capped / free),
        )
        for path in (whole, OUTPUT, report, whole_report):
            path.unlink()


def stolen_seconds() -> float:
    """The time for which the host of a virtual machine has kept its cores waiting."""
    return int(Path("/proc/stat").read_text().split()[8]) / os.sysconf("SC_CLK_TCK")


def serial_share() -> None:
    """While only one of two threads works, the time that passes exceeds half the processor's."""
    table(
        f"The serial share, on {SIDE}² hills",
        *("Verb", "One thread", "Two", "Serial share", "Without the host's part"),
    )
    ground = harness.terrain("hills", SIDE)
    # One array serves all runs, since a virtual machine can stall while its host takes back memory.
    z = ground.copy()
    for verb, more in (("fill", ()), ("carve", (0,))):
        runs = []
        for threads in (1, 2) * 3:
            z[:] = ground
            stolen, start, used = stolen_seconds(), time.perf_counter(), time.process_time()
            harness.call("ours", verb, z, SIDE, harness.NODATA, threads, *more)
            passed, used = time.perf_counter() - start, time.process_time() - used
            idle = 2 * passed - used
            runs.append((passed, idle / used, (idle - (stolen_seconds() - stolen)) / used))
        times = (duration(min(runs[first::2])[0]) for first in (0, 1))
        row(f"`{verb}`", *times, *(f"{share:.1%}" for share in np.median(runs[1::2], axis=0)[1:]))


def summaries() -> None:
    side = 2048
    table(f"The summary of a block of {side}² cells", "Terrain", "Bytes", "For a cell of its rim")
    for kind in harness.available(["hills", "coast", "noise", "mosaic", "spiral"]):
        block = harness.terrain(kind, 4096)[1000 : 1000 + side, 1000 : 1000 + side]
        rules = Rules(nodata=np.array([[harness.NODATA]], block.dtype))
        place = Place([False] * 4, [0, 0], [0, 0, side, side])
        size = len(_core.summarise_block(0, block, rules, place))
        row(kind, f"{size:,}", f"{size / (4 * side):.1f}")
