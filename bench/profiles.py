"""Running minima, and the two contest problems."""

import subprocess
import time
from functools import partial
from pathlib import Path

import harness
import numpy as np
from harness import BUILD, DATA, PROGRAM, Array, Runner, duration, ratio, require, row, table

REPEATS = 200


def our_minimum(result: Array, values: Array) -> Array:
    harness.call("ours", "running_minimum", values, result, len(values), REPEATS)
    return result


def numpy_minimum(result: Array, values: Array) -> Array:
    for _ in range(REPEATS):
        np.minimum.accumulate(values, out=result)
    return result


def running_minimum() -> None:
    table("Running minimum of 16,384 values", "Type", "Spillpoint", "NumPy", "Faster by")
    walk = np.random.default_rng(1).normal(-1, 100, 16384).cumsum()
    for dtype in ("int32", "float64"):
        values = walk.astype(dtype)
        ours, peer = (Runner(partial(work, values.copy())) for work in (our_minimum, numpy_minimum))
        harness.race(values, [ours, peer], rounds=50)
        require(np.array_equal(np.asarray(ours.answer), np.asarray(peer.answer)), "minima agree")
        times = [duration(runner.seconds / REPEATS) for runner in (ours, peer)]
        row(dtype, *times, ratio(peer.seconds / ours.seconds))


def write_cases(name: str, cases: int, length: int, ending: str) -> Path:
    path = DATA / name
    values = np.random.default_rng(1).integers(1, 1001, (cases, length))
    path.write_text(
        "".join("\n".join(map(str, [length, *case.tolist(), ""])) for case in values) + ending
    )
    return path


def time_problem(problem: str, path: Path, runs: int) -> list[float]:
    """Both read the file as standard input, which hyperfine cannot give without a shell."""
    commands: list[harness.Command] = [
        [PROGRAM, problem],
        [BUILD / f"contest_{problem.replace('-', '_')}"],
    ]
    times: list[list[float]] = [[], []]
    answers = set()
    for _ in range(runs):
        for command, kept in zip(commands, times, strict=True):
            with path.open() as source:
                start = time.perf_counter()
                answers.add(subprocess.check_output(command, stdin=source))
                kept.append(time.perf_counter() - start)
    require(len(answers) == 1, f"the answers to {problem} agree")
    return [float(np.median(kept)) for kept in times]


def problems() -> None:
    table("The contest problems, as whole processes", "Input", "Spillpoint", "`scanf`", "Ratio")
    ours, peer = time_problem("statistics", write_cases("long.txt", 1, 20_000_000, ""), 7)
    lead = f"faster by {ratio(peer / ours)}"
    row("`statistics`, 20 million values", duration(ours), duration(peer), lead)
    for problem, path in (
        ("statistics", write_cases("statistics.txt", 1, 10_000, "")),
        ("water-remaining", write_cases("water.txt", 100, 100, "0\n")),
    ):
        ours, peer = time_problem(problem, path, 300)
        cost = f"we take {ratio(ours / peer)}"
        row(f"`{problem}` at the contest's limits", duration(ours), duration(peer), cost)
