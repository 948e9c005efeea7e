"""What the fill's options and reports cost."""

import harness
import numpy as np
import rasterio
import richdem
from harness import DATA, NODATA, PROGRAM, Array, Runner, duration, ratio, require, row, table

SIDE = 4096
# These are in the order in which ours.cpp numbers them.
OPTIONS = [
    "none",
    "`--connectivity 4`",
    "`--holes wall`",
    "`--sinks`",
    "`--only-sinks`",
    "`--max-depth 1`",
]
STRICT, MIN_SLOPE = len(OPTIONS), len(OPTIONS) + 1


def ours(option: int, sinks: Array) -> Runner:
    def work(z: Array) -> Array:
        harness.call("ours", "fill_with", z, sinks, len(z), NODATA, option)
        return z

    return Runner(work, runs_per_round=3 if option >= STRICT else 7)


def richdem_epsilon(z: Array) -> Array:
    grid = richdem.rdarray(z, no_data=NODATA, geotransform=(0, 1, 0, 0, 0, -1))
    richdem.FillDepressions(grid, epsilon=True, in_place=True)
    return np.asarray(grid)


def in_memory() -> None:
    hills = harness.terrain("hills", SIDE)
    holed, sinks = hills.copy(), np.zeros(hills.shape, np.uint8)
    for y, x, size in np.random.default_rng(1).integers(1, [SIDE, SIDE, 20], (1000, 3)):
        holed[y : y + size, x : x + size] = NODATA
        sinks[x, y] = 1
    runners = [ours(option, sinks) for option in range(len(OPTIONS))]
    harness.race(holed, runners)
    table(f"The fill's options, {SIDE}² hills with 1,000 holes", "Option", "Time", "Against none")
    for name, runner in zip(OPTIONS, runners, strict=True):
        cost = ratio(runner.seconds / runners[0].seconds) if runner is not runners[0] else ""
        row(name, duration(runner.seconds), cost)


def slopes() -> None:
    table(
        f"Sloping fills in memory, {SIDE}²",
        *("Terrain", "`--strict`", "In level fills", "Faster than RichDEM by"),
        *("`--min-slope 0.001`", "In level fills"),
    )
    for kind in harness.available(["hills", "coast", "mosaic", "noise", "spiral"]):
        ground = harness.terrain(kind, SIDE)
        no_sinks = np.zeros(ground.shape, np.uint8)
        level, strict, sloped = (ours(option, no_sinks) for option in (0, STRICT, MIN_SLOPE))
        peer = Runner(richdem_epsilon)
        harness.race(ground.astype(np.float32), [level, strict, sloped, peer])
        # RichDEM's package floods inland nodata, which is another job.
        if kind != "coast":
            agree = np.allclose(np.asarray(strict.answer), np.asarray(peer.answer), rtol=1e-3)
            require(agree, f"fills agree on {kind}")
        row(
            kind,
            duration(strict.seconds),
            *map(ratio, (strict.seconds / level.seconds, peer.seconds / strict.seconds)),
            duration(sloped.seconds),
            ratio(sloped.seconds / level.seconds),
        )


def reports() -> None:
    """Ridges part noise into squares of 2 × 2 cells, each of which holds a pool."""
    source = DATA / "pools.tif"
    z = np.random.default_rng(1).random((2125, 2125), np.float32)
    z[::3] = z[:, ::3] = 2
    transform = rasterio.Affine(1, 0, 400000, 0, -1, 5000000)
    with rasterio.open(source, "w", "GTiff", *z.shape, 1, "EPSG:32615", transform, z.dtype) as file:
        file.write(z, 1)
    command: harness.Command = [PROGRAM, "fill", source]
    harness.run([*command, "--report", DATA / "pools.csv"])
    pools = len((DATA / "pools.csv").read_text().splitlines()) - 1
    table(f"A report of {pools:,} pools, as a whole process", "Format", "Time")
    for ending in ("csv", "gpkg", "geojson"):
        report = DATA / f"pools.{ending}"
        row(ending, duration(harness.time_commands([[*command, "--report", report]], 1, report)[0]))
