"""Inputs, timing and tables, for all sections of the benchmark."""

import ctypes
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
from numpy.typing import NDArray

Array = NDArray[Any]
Command = Sequence[str | Path]

ROOT = Path(__file__).resolve().parents[1]
BUILD = ROOT / "build-bench"
DATA = BUILD / "data"
PROGRAM = BUILD / "spillpoint"
PEERS = Path(sys.executable).parent
NODATA = -32768
MOSAIC_SOURCE = Path(os.environ.get("MOSAIC_SOURCE", ""))


def available(kinds: Sequence[str]) -> list[str]:
    if not MOSAIC_SOURCE.is_file():
        print("(No mosaic: MOSAIC_SOURCE names no terrain.)", file=sys.stderr)
    return [kind for kind in kinds if kind != "mosaic" or MOSAIC_SOURCE.is_file()]


def terrain_file(kind: str, side: int) -> Path:
    path = DATA / f"{kind}-{side}{'-' + MOSAIC_SOURCE.stem if kind == 'mosaic' else ''}.tif"
    if not path.exists():
        partial = DATA / "partial.tif"
        maker = ROOT / "bench/make_terrain.py"
        subprocess.run([maker, kind, str(side), partial, "--source", MOSAIC_SOURCE], check=True)
        partial.rename(path)
    return path


def read_raster(path: Path) -> Array:
    with rasterio.open(path) as dataset:
        return np.asarray(dataset.read(1))


def terrain(kind: str, side: int) -> Array:
    return read_raster(terrain_file(kind, side))


def call(module: str, name: str, *arguments: Array | int) -> None:
    """Calls the variant for the first array's type, in one of the modules built from bench/."""
    arrays = [argument for argument in arguments if isinstance(argument, np.ndarray)]
    function = getattr(ctypes.CDLL(str(BUILD / f"bench/{module}.so")), f"{name}_{arrays[0].dtype}")
    function(
        *(ctypes.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else a for a in arguments)
    )


@contextmanager
def silence() -> Iterator[None]:
    """Hides the progress bars that peers print from C++."""
    kept = os.dup(2)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)


@dataclass
class Runner:
    """One way to do a job, with its best time and last answer. `work` may change its argument."""

    work: Callable[[Array], Array]
    runs_per_round: int = 1
    seconds: float = float("inf")
    answer: Array | None = None


def two_at_once(runner: Runner, ground: Array) -> Runner:
    """The same job twice, on a thread each: the most that this machine gains from a second core."""
    other = ground.copy()

    def work(z: Array) -> Array:
        with ThreadPoolExecutor(1) as pool:
            pool.submit(runner.work, other)
            return runner.work(z)

    return Runner(work, runner.runs_per_round)


def race(ground: Array, runners: Sequence[Runner], rounds: int = 3) -> None:
    """Takes turns, so that a busy spell on the machine meets all alike."""
    for _ in range(rounds):
        for turn in range(max(runner.runs_per_round for runner in runners)):
            for runner in runners:
                if turn >= runner.runs_per_round or 15 < runner.seconds < float("inf"):
                    continue
                copy = ground.copy()
                with silence():
                    start = time.perf_counter()
                    answer = runner.work(copy)
                    runner.seconds = min(runner.seconds, time.perf_counter() - start)
                runner.answer = answer


def time_commands(
    commands: Sequence[Command], runs: int, remove: Path | None = None
) -> list[float]:
    """The median time of each command as a whole process. `remove` is deleted before each run."""
    times: list[list[float]] = [[] for _ in commands]
    report = DATA / "hyperfine.json"
    options = ["--prepare", shlex.join(["rm", "-f", str(remove)])] if remove else []
    options += ["--shell=none", "--runs", str(runs), "--export-json", str(report)]
    for _ in range(3):
        lines = [shlex.join(map(str, command)) for command in commands]
        subprocess.run(["hyperfine", *options, *lines], check=True, capture_output=True)
        for kept, result in zip(times, json.loads(report.read_text())["results"], strict=True):
            kept += result["times"]
    return [float(np.median(kept)) for kept in times]


def run(command: Command) -> None:
    subprocess.run(command, check=True, capture_output=True)


def once(command: Command) -> tuple[float, int]:
    """The seconds and peak bytes of one run. `check` may find that the ground does not drain."""
    report = DATA / "peak.txt"
    done = subprocess.run(
        ["/usr/bin/time", "-qf", "%e %M", "-o", report, *command], capture_output=True
    )
    require(done.returncode <= ("check" in command), f"this works: {done.stderr.decode()}")
    seconds, kilobytes = report.read_text().split()
    return float(seconds), 1024 * int(kilobytes)


def peak_bytes(command: Command) -> int:
    return once(command)[1]


def require(holds: bool | np.bool_, claim: str) -> None:
    if not holds:
        sys.exit(f"It is not true that {claim}.")


def duration(seconds: float) -> str:
    if seconds < 1e-4:
        return f"{seconds * 1e6:.3g} µs"
    return f"{seconds * 1e3:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def ratio(value: float) -> str:
    return f"{value:.1f}×" if value >= 3 else f"{value:.2f}×"


def row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def table(title: str, *headings: str) -> None:
    print(f"\n### {title}\n")
    row(*headings)
    print("|" + "---|" * len(headings))
