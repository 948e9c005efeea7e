"""Runs the sections named on the command line, or all of them. Start it with bench/run."""

import sys

import carve
import fill
import harness
import options
import profiles
import tables

SECTIONS = {
    "fill": fill.in_memory,
    "fill-files": fill.file_to_file,
    "fill-scale": fill.scaling,
    "options": options.in_memory,
    "reports": options.reports,
    "carve": carve.in_memory,
    "carve-scale": carve.scaling,
    "tables": tables.against_polars,
    "tables-scale": tables.scaling,
    "minimum": profiles.running_minimum,
    "problems": profiles.problems,
}

if __name__ == "__main__":
    chosen = sys.argv[1:] or list(SECTIONS)
    if not set(chosen) <= set(SECTIONS):
        sys.exit(f"usage: bench/run [{' | '.join(SECTIONS)}]...")
    harness.DATA.mkdir(exist_ok=True)
    for name in chosen:
        SECTIONS[name]()
