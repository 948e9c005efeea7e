"""Slopes, depth limits and the carve under a memory cap: the same files as with none."""

import json
import re
from pathlib import Path

import numpy as np
import pytest
from blocks import TILED, measured, terrain, unsanitized
from program import error, run
from rasters import noise, read, write

GRID = {"crs": "EPSG:4326", "transform": (10, 0.01, 0, 60, 0, -0.01)}


def least_cap(*arguments):
    """The least cap for ground with few pits."""
    return min(
        map(int, re.findall(r"(\d+)M (?:of memory|will do)", error(*arguments, "--memory=1M")))
    )


@unsanitized
@pytest.mark.parametrize(
    "options",
    [
        "fill --report r.geojson --ids i.tif --min-depth 2 --wrap --holes wall",
        "fill --strict --change c.tif",
        "fill --min-slope 0.001 --wrap --holes wall --depths --channels line.geojson",
        "fill --strict --max-depth 3 --report r.csv --ids i.tif --min-depth 1",
        "fill --max-depth 3 --connectivity 4 --report r.csv --ids i.tif",
        "fill --max-depth 2 --rain 0.5 --wrap",
        "carve --change c.tif",
        "carve --wrap --fill-pits --channels line.geojson --connectivity 4 --report r.csv",
        "carve --min-slope 0.0001 --wrap",
        "carve --strict --depths --report r.csv --ids i.tif --min-depth 2",
    ],
)
def test_blocks_give_the_same_files_within_the_cap(options):
    write(
        "in.tif",
        np.rint(terrain((2100, 2600)) / 90).clip(min=-99),
        nodata=-99,
        options=TILED,
        **GRID,
    )
    line = {"type": "LineString", "coordinates": [[20, 59], [24, 50]]}
    Path("line.geojson").write_text(json.dumps(line))
    arguments = [*options.split(), "in.tif", "-o", "o.tif", "--json", "s.json"]
    names = [word for word in arguments if re.fullmatch(r"[a-z]\.\w+", word)]

    def outputs():
        return [
            read(name).tobytes() if ".tif" in name else Path(name).read_text() for name in names
        ]

    run(*arguments)
    wanted = outputs()
    # A list of cuts grows with the ground, which the least cap does not allow for.
    cap = least_cap(*arguments) + (75 if "carve" in options and "--report" in options else 25)
    assert measured(*arguments, "--memory", f"{cap}M")[0] <= cap
    assert outputs() == wanted
    assert re.search(r"It was read in \d+ blocks", Path("told").read_text())


@unsanitized
@pytest.mark.parametrize("slope", [[], ["--strict"]], ids=str)
def test_the_least_cap_lists_more_pools_than_it_could_hold(slope):
    # Every fourth cell is a pool, and their records alone would take 150 MB.
    y, x = np.ogrid[:2500, :2500]
    write("in.tif", x - 5 * (y % 2 * (x % 2)), "int16", options=TILED)
    arguments = ["fill", "in.tif", *slope, "--report", "r.csv"]
    cap = least_cap(*arguments)
    assert measured(*arguments, "--memory", f"{cap}M")[0] <= cap < 150
    with open("r.csv") as report:
        assert sum(1 for _ in report) == 1 + 1249**2


@unsanitized
def test_pools_that_spill_through_each_other_name_a_cap_that_is_enough():
    # All these pools have one level, so a block cannot tell which way their water leaves.
    y, x = np.ogrid[:1500, :1500]
    write("in.tif", 1 - y % 2 * (x % 2), "uint8", options=TILED)
    arguments = ["fill", "in.tif", "--report", "r.csv"]
    message = error(*arguments, "--memory", f"{least_cap(*arguments)}M")
    enough = int(re.search(r"the pools between its blocks need (\d+)M of memory", message)[1])
    assert measured(*arguments, "--memory", f"{enough}M")[0] <= enough


@unsanitized
@pytest.mark.parametrize("shape", [(3, 500_000), (500_000, 3)], ids=str)
@pytest.mark.parametrize("job", ["fill --strict", "fill --report r.csv", "carve --strict"])
def test_a_long_strip_keeps_to_any_cap(job, shape):
    write("in.tif", noise(*shape), "float32")
    for cap in (200, 250, 320):
        assert measured(*job.split(), "in.tif", "--memory", f"{cap}M")[0] <= cap


@unsanitized
def test_too_many_cuts_name_a_cap_that_is_enough_and_a_least_size_needs_less():
    write("in.tif", noise(2000, 2000), options=TILED)
    arguments = ["carve", "in.tif", "--report", "r.csv"]
    message = error(*arguments, "--memory", f"{least_cap(*arguments)}M")
    enough = int(re.search(r"the list of its cuts needs (\d+)M of memory", message)[1])
    assert measured(*arguments, "--memory", f"{enough}M")[0] <= enough
    assert re.search(r"It was read in \d+ blocks", Path("told").read_text())

    largest = Path("r.csv").read_text().splitlines()[:11]
    least_size = ["--min-volume", largest[-1].split(",")[5]]
    assert measured(*arguments, *least_size, "--memory", f"{enough - 50}M")[0] <= enough - 50
    assert Path("r.csv").read_text().splitlines()[:10] == largest[:10]


@unsanitized
def test_the_fullest_sketch_fits_the_cap_that_a_refusal_names():
    # Sinks and walls alternate all round each parcel, so each sink becomes a waypoint.
    y, x = np.ogrid[:3072, :3072]
    low = ((y + 1) % 16 < 2) & (x % 2 == 0) | ((x + 1) % 16 < 2) & (y % 2 == 0)
    write("in.tif", np.where(low, 0, 100), "float64", options=TILED)
    write("sinks.tif", low, "uint8", options=TILED)
    arguments = ["carve", "in.tif", "--sinks", "sinks.tif"]
    enough = int(re.search(r"(\d+)M of memory", error(*arguments, "--memory=1M"))[1])
    assert measured(*arguments, "--memory", f"{enough}M")[0] <= enough
    assert re.search(r"It was read in \d+ blocks", Path("told").read_text())
