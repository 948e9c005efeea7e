"""Runs the sections named on the command line, or all of them. Start it with bench/run."""

import sys

import carve
import fill
import gpu
import harness
import large
import lines
import options
import package
import profiles
import rain
import tables

SECTIONS = {
    "fill": fill.in_memory,
    "fill-xarray": fill.against_xarray_spatial,
    "fill-files": fill.file_to_file,
    "fill-compressed": fill.compressed_files,
    "fill-scale": fill.scaling,
    "options": options.in_memory,
    "slopes": options.slopes,
    "reports": options.reports,
    "rain": rain.against_richdem,
    "rain-memory": rain.memory,
    "rain-scale": rain.scaling,
    "carve": carve.in_memory,
    "carve-least": carve.against_the_least,
    "carve-bound": carve.bound,
    "carve-scale": carve.scaling,
    "tables": tables.against_polars,
    "tables-scale": tables.scaling,
    "networks": lines.networks,
    "lines": lines.on_a_raster,
    "minimum": profiles.running_minimum,
    "problems": profiles.problems,
    "python": package.calls,
}
LONG_SECTIONS = {
    "memory": large.under_a_cap,
    "memory-verbs": large.other_verbs,
    "serial": large.serial_share,
    "summaries": large.summaries,
    "dask": package.zarr_to_zarr,
    "dask-verbs": package.other_verbs_on_dask,
}

if __name__ == "__main__":
    known = SECTIONS | LONG_SECTIONS | {"gpu": gpu.against_peers}
    chosen = [word for word in sys.argv[1:] if word != "--long"]
    if not set(chosen) <= set(known):
        sys.exit(f"usage: bench/run [--long] [{' | '.join(known)}]...")
    harness.DATA.mkdir(exist_ok=True)
    for name in chosen or (SECTIONS | LONG_SECTIONS if "--long" in sys.argv else SECTIONS):
        known[name]()
