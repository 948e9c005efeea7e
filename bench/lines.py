"""Networks, channels and barriers, as whole processes beside the same job without them."""

import json
from pathlib import Path

import harness
import numpy as np
import polars as pl
import rasterio
from harness import DATA, PROGRAM, Command, duration, ratio, row, table

REACHES = 1_000_000
SIDE = 4096


def network(reaches: int) -> Path:
    """A random tree of one-row reaches, in no order, which rises upstream with noise."""
    chance = np.random.default_rng(1)
    own = np.arange(reaches)
    below = pl.Series((own * chance.random(reaches)).astype(int)).scatter(0, None)
    heights = 10 * np.log1p(own) + chance.normal(0, 5, reaches)
    frame = pl.DataFrame({"reach": own, "to": below, "z": heights})
    path = DATA / f"network-{reaches}.csv"
    frame.sample(fraction=1, shuffle=True, seed=1).write_csv(path, float_precision=2)
    return path


def networks() -> None:
    table("A million reaches of one row", "Command", "Time", "Against `--by` alone", "Peak memory")
    for verb in ("carve", "fill"):
        plain: Command = [PROGRAM, verb, "--column=z", "--by=reach", "-o", DATA / "carved.csv"]
        idle = harness.peak_bytes([*plain, "--flows-to=to", network(2)])
        apart: Command = [*plain, network(REACHES)]
        joined: Command = [*apart, "--flows-to=to"]
        alone, seconds = harness.time_commands([apart, joined], 5)
        each = (harness.peak_bytes(joined) - idle) / REACHES
        row(f"`{verb}`", duration(seconds), ratio(seconds / alone), f"{each:.0f} bytes a reach")


def scattered_lines(terrain: Path, count: int, length: float) -> Path:
    """Straight lines of up to `length` cells, as a GeoPackage."""
    chance = np.random.default_rng(1)
    starts = chance.uniform(0, SIDE, (count, 2))
    ends = starts + chance.uniform(-length, length, (count, 2))
    with rasterio.open(terrain) as dataset:
        transform, crs = dataset.transform, dataset.crs
    shapes = (
        {"type": "LineString", "coordinates": [transform * tuple(end) for end in pair]}
        for pair in zip(starts, ends, strict=True)
    )
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    text, path = DATA / "lines.geojson", DATA / f"lines-{count}.gpkg"
    text.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    path.unlink(missing_ok=True)
    harness.run(["ogr2ogr", "-a_srs", crs.to_wkt() if crs else "None", path, text])
    return path


def on_a_raster() -> None:
    table(f"Lines on {SIDE}² hills", "Command", "Lines", "Without them", "With them")
    terrain = harness.terrain_file("hills", SIDE)
    for verb, option, count, length in (
        ("fill", "--channels", 100_000, 30),
        ("carve", "--channels", 100_000, 30),
        ("carve", "--barriers", 100_000, 10),
    ):
        plain: Command = [PROGRAM, verb, terrain, "-o", DATA / "out.tif"]
        lined: Command = [*plain, option, scattered_lines(terrain, count, length)]
        times = harness.time_commands([plain, lined], 3, DATA / "out.tif")
        row(f"`{verb} {option}`", f"{count:,} of up to {length} cells", *map(duration, times))
