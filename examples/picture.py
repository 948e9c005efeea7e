#!/usr/bin/python3
"""Draw docs/fill-or-carve.png from valley.asc with build/spillpoint. Needs GDAL's bindings."""

import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from osgeo import gdal

ROOT = Path(__file__).resolve().parents[1]
VALLEY = ROOT / "examples/valley.asc"
CELL, ZOOM = 5, 4


def read(path: Path) -> NDArray[Any]:
    return np.asarray(gdal.OpenEx(str(path), open_options=["DATATYPE=Float64"]).ReadAsArray())


def panel(verb: str, pale: tuple[int, ...], deep: tuple[int, ...]) -> NDArray[Any]:
    """Relief lit from the north-west, with what the verb changed in a colour that deepens."""
    with tempfile.TemporaryDirectory() as folder:
        result = Path(folder, "result.asc")
        subprocess.run([ROOT / "build/spillpoint", verb, VALLEY, "-o", result], check=True)
        ground = read(VALLEY)
        change = np.abs(read(result) - ground)[..., None]
    south, east = np.gradient(ground, CELL)
    light = np.clip(0.8 + 0.9 * (south + east), 0.3, 1)[..., None]
    depth = np.sqrt(change / change.max())
    tint = (1 - depth) * np.array(pale) + depth * np.array(deep)
    colours = np.where(change > 0, tint, light * np.array([245, 240, 228]))
    return np.pad(
        colours.repeat(ZOOM, 0).repeat(ZOOM, 1), ((0, 0), (4, 4), (0, 0)), constant_values=255
    )


if __name__ == "__main__":
    gdal.UseExceptions()
    panels = [
        panel("fill", (170, 210, 240), (8, 60, 140)),
        panel("carve", (245, 170, 150), (170, 0, 20)),
    ]
    bands = np.hstack(panels).astype(np.uint8).transpose(2, 0, 1)
    picture = gdal.GetDriverByName("MEM").Create("", bands.shape[2], bands.shape[1], 3)
    picture.WriteArray(bands)
    gdal.GetDriverByName("PNG").CreateCopy(str(ROOT / "docs/fill-or-carve.png"), picture)
