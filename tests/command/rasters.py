"""Making and reading rasters, and a naive fill."""

import csv
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, osr

gdal.UseExceptions()

BOWL = [[5, 5, 5, 5], [5, 1, 2, 4], [5, 5, 5, 5]]
FILLED_BOWL = [[5, 5, 5, 5], [5, 4, 4, 4], [5, 5, 5, 5]]
METRE_GRID = (400000, 1, 0, 5000000, 0, -1)


def write(
    path, z, dtype="float32", *, driver="GTiff", options=(), transform=METRE_GRID, crs=None, **band
):
    """`band` may hold nodata, mask (true where valid), scale, offset and unit."""
    z = np.asarray(z, dtype)
    if z.dtype == np.int8:
        z, options = z.view(np.uint8), [*options, "PIXELTYPE=SIGNEDBYTE"]
    cell_type = gdal_array.NumericTypeCodeToGDALTypeCode(z.dtype)
    dataset = gdal.GetDriverByName("MEM").Create("", z.shape[1], z.shape[0], 1, cell_type)
    if transform:
        dataset.SetGeoTransform(transform)
    if crs:
        reference = osr.SpatialReference()
        reference.SetFromUserInput(crs)
        dataset.SetSpatialRef(reference)
    target = dataset.GetRasterBand(1)
    target.WriteArray(z)
    if "mask" in band:
        dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
        target.GetMaskBand().WriteArray(np.asarray(band.pop("mask"), np.uint8) * 255)
    setters = {
        "nodata": target.SetNoDataValue,
        "scale": target.SetScale,
        "offset": target.SetOffset,
        "unit": target.SetUnitType,
    }
    for key, value in band.items():
        setters[key](value)
    gdal.GetDriverByName(driver).CreateCopy(str(path), dataset, options=list(options))
    return path


def read(path):
    dataset = gdal.Open(str(path))
    return dataset.GetRasterBand(1).ReadAsArray()


def rows_of(path):
    return list(csv.DictReader(Path(path).read_text().splitlines()))


def properties(path):
    """All that an output must keep."""
    info = gdal.Info(str(path), format="json")
    band = info["bands"][0]
    kept = {key: band.get(key) for key in ("type", "noDataValue", "scale", "offset", "unit")}
    return kept | {key: info.get(key) for key in ("size", "geoTransform", "coordinateSystem")}


def noise(rows, columns, seed=1):
    return np.random.default_rng(seed).integers(0, 100, (rows, columns))


def naive_fill(z, valid=None):
    """Floods everything, and lets the water down until it stops moving."""
    valid = np.ones(z.shape, bool) if valid is None else valid
    level = np.where(valid, z[valid].max(), z[valid].min())
    while True:
        padded = np.pad(level, 1, constant_values=z[valid].min())
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
        lowered = np.where(valid, np.maximum(z, windows.min(axis=(2, 3))), level)
        if np.array_equal(lowered, level):
            return np.where(valid, level, z)
        level = lowered
