#!/usr/bin/env python3
"""Write the example tables and valley.asc beside this file. All are invented."""

import math
import random
from pathlib import Path

COLUMNS, ROWS, CELL = 120, 80, 5


def river() -> str:
    """A bed that falls gently, with a bar at 100 m and a bridge deck at 300 m."""
    bumps = {100: 0.55, 300: 1.8}
    lines = [f"{x},{52 - 0.008 * x + bumps.get(x, 0):.2f}" for x in range(0, 401, 50)]
    return "\n".join(["distance,elevation", *lines, ""])


def network() -> str:
    """A river and two tributaries. The bed of the east one ends below the river's."""
    beds = {
        ("lower", ""): [31.0, 29.2, 29.8, 26.1, 24.0],
        ("upper", "lower"): [44.0, 40.3, 41.1, 36.5, 33.9, 31.4],
        ("east", "lower"): [47.5, 39.0, 34.2, 28.4],
    }
    lines = [
        f"{reach},{below},{500 * i},{z}"
        for (reach, below), heights in beds.items()
        for i, z in enumerate(heights)
    ]
    return "\n".join(["reach,downstream,distance,elevation", *lines, ""])


def ditch() -> str:
    """A surveyor's sheet: a title, units, stations, and silt in two places."""
    heights = [31.42, 31.3, 31.05, 31.12, 31.21, 30.84, 30.51, 30.38, 30.46, 30.72, 30.35, 30.1]
    lines = [f"{25 * i // 100}+{25 * i % 100:02},{z:.2f}" for i, z in enumerate(heights)]
    return "\n".join(["North ditch", "", "Station,Elevation", "(ft),(ft)", *lines, ""])


def counts() -> str:
    """Running totals of two regions, each with a downward correction."""
    totals = zip([12, 20, 18, 25], [40, 46, 51, 44], strict=True)
    lines = [f"{day},north,{a}\n{day},south,{b}" for day, (a, b) in enumerate(totals, 1)]
    return "\n".join(["day,region,total", *lines, ""])


def valley_height(x: float, y: float) -> float:
    """A winding valley that falls to the east, crossed by a road, with two hollows on its sides."""

    def mound(centre_x: float, centre_y: float, radius: float) -> float:
        return math.exp(-((x - centre_x) ** 2 + (y - centre_y) ** 2) / radius**2)

    stream = 200 + 55 * math.sin(x / 80)
    height = 120 - 0.015 * x + 14 * (1 - math.exp(-(((y - stream) / 110) ** 2)))
    height += 6 * mound(120, 40, 70) + 5 * mound(400, 350, 80)
    height -= 5 * mound(470, 60, 30) + 4 * mound(230, 350, 26)
    road = 120.5 - 0.45 * max(abs(x - 330 - 0.2 * y) - 5, 0)
    return max(height, road)


def valley() -> str:
    roughness = random.Random(1)
    header = f"ncols {COLUMNS}\nnrows {ROWS}\nxllcorner 0\nyllcorner 0\ncellsize {CELL}\n"
    rows = [
        [valley_height(c * CELL, r * CELL) + 0.1 * roughness.random() for c in range(COLUMNS)]
        for r in range(ROWS)
    ]
    return header + "".join(" ".join(f"{z:.2f}" for z in row) + "\n" for row in rows)


if __name__ == "__main__":
    folder = Path(__file__).parent
    (folder / "river.csv").write_text(river())
    (folder / "network.csv").write_text(network())
    (folder / "culvert.csv").write_text('WKT,name\n"LINESTRING (340 225, 385 225)",culvert\n')
    (folder / "ditch.csv").write_text(ditch())
    (folder / "counts.csv").write_text(counts())
    (folder / "valley.asc").write_text(valley())
