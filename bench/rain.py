"""A finite rain, through the Python package, beside RichDEM's Fill-Spill-Merge."""

from functools import partial

import harness
import numpy as np
import rasterio
import richdem
from harness import DATA, NODATA, PROGRAM, Array, Runner, duration, ratio, require, row, table

import spillpoint

SIDE = 2048
KINDS = ["hills", "coast", "mosaic", "noise", "spiral"]


def depth_for(kind: str) -> float:
    return 50.0 if kind == "noise" else 0.05


def fill_spill_merge(z: Array, depth: float) -> Array:
    """Returns the depth of the water. The sea lets water out, as the edge does."""
    place = {"no_data": NODATA, "geotransform": (0, 1, 0, 0, 0, -1)}
    ground = richdem.rdarray(z.astype(float), **place)
    labels = richdem.get_new_depression_hierarchy_labels(z.shape)
    labels[z == NODATA] = labels[0, 0]
    hierarchy, ways = richdem.get_depression_hierarchy(ground, labels)
    water = richdem.rdarray(np.where(z == NODATA, 0, depth), **place)
    richdem.fill_spill_merge(ground, labels, ways, hierarchy, water)
    return np.asarray(water)


def rain_again(kept: spillpoint.Depressions, depth: float, _: Array) -> Array:
    return np.asarray(kept.fill(depth))


def against_richdem() -> None:
    table(
        f"One rain, {SIDE}²",
        *("Terrain", "Spillpoint", "RichDEM", "Faster by", "Two threads", "Two rains at once"),
        *("A further rain", "Stored, against RichDEM"),
    )
    for kind in harness.available(KINDS):
        ground, depth = harness.terrain(kind, SIDE), depth_for(kind)
        one, two = (
            Runner(partial(spillpoint.fill, rain=depth, nodata=NODATA, threads=threads), 10)
            for threads in (1, 2)
        )
        kept = spillpoint.Depressions(ground, nodata=NODATA, threads=1)
        again = Runner(partial(rain_again, kept, depth), 10)
        peer = Runner(partial(fill_spill_merge, depth=depth))
        pair = harness.two_at_once(one, ground)
        harness.race(ground, [one, two, pair, again, peer])
        ours = np.asarray(one.answer)
        require(all(np.array_equal(ours, np.asarray(r.answer)) for r in (two, again)), "ours agree")
        # RichDEM sends a drop to the lowest neighbour and not the steepest, so it differs a little.
        stored = (ours.astype(float) - ground).sum() / np.asarray(peer.answer).sum()
        row(
            kind,
            *map(duration, (one.seconds, peer.seconds)),
            ratio(peer.seconds / one.seconds),
            ratio(one.seconds / two.seconds),
            ratio(2 * one.seconds / pair.seconds),
            f"{again.seconds / one.seconds:.0%} of the first",
            ratio(stored),
        )


def count_pits(z: Array) -> int:
    tree = spillpoint.pools(z, nodata=NODATA, tree=True)
    return len(tree) - len(np.unique(tree["parent"][tree["parent"] > 0]))


def memory() -> None:
    side = 4096
    table(
        f"The memory of a rain, {side}²: beyond the raster and 4 bytes a cell",
        *("Terrain", "Pits", "One rain", "With a report"),
    )
    tiny = DATA / "tiny.tif"
    with rasterio.open(
        tiny, "w", "GTiff", 3, 3, 1, None, rasterio.Affine.scale(2), "float32"
    ) as file:
        file.write(np.ones((3, 3)), 1)
    idle = harness.peak_bytes([PROGRAM, "fill", tiny, "--rain", "1"])
    for kind in harness.available(KINDS):
        pits = count_pits(harness.terrain(kind, side))
        command: harness.Command = [
            PROGRAM,
            "fill",
            harness.terrain_file(kind, side),
            "--threads=1",
        ]
        peaks = [
            harness.peak_bytes([*command, f"--rain={depth_for(kind)}", *more]) - idle - 8 * side**2
            for more in ([], ["--report", str(DATA / "report.csv")])
        ]
        row(kind, f"{pits:,}", *(f"{max(peak, 0) / pits:.0f} bytes a pit" for peak in peaks))


def winding(pits: int, is_nested: bool) -> Array:
    """A ditch between two walls, whose pits each spill into the next, or merge with the last."""
    z = np.full((3, 2 * pits + 1), 4.0 * pits)
    step = np.arange(2 * pits + 1) // 2
    z[1] = np.where(np.arange(2 * pits + 1) % 2, -1, 0.5) + step * (1 if is_nested else -1)
    z[1, 0] = 4.0 * pits
    return z


def scaling() -> None:
    table("Rain on many pits", "Ground", "250,000 pits", "2,000,000 pits", "Eight times the pits")
    for name, is_nested in (("A staircase", False), ("A nest", True)):
        runners = [Runner(partial(spillpoint.fill, rain=3e5, threads=1)) for _ in range(2)]
        for pits, runner in zip((250_000, 2_000_000), runners, strict=True):
            harness.race(winding(pits, is_nested), [runner])
        small, large = (runner.seconds for runner in runners)
        row(name, duration(small), duration(large), ratio(large / small))
