"""pandas and xarray, and rioxarray against the command."""

import subprocess

import numpy as np
import pandas as pd
import pytest
import rasterio
import rioxarray
import xarray as xr
from grounds import BOWL, PROGRAM, noise, same

from spillpoint import carve, cuts, drains, fill, pools


@pytest.mark.parametrize("dtype", ["float32", "Int16", "Float64"])
def test_a_series_keeps_its_index_name_and_gaps(dtype):
    def series(*values):
        return pd.Series(values, [*"dcba"], dtype, "bed")

    pd.testing.assert_series_equal(carve(series(5, None, 9, 3)), series(5, None, 5, 3))
    assert carve(series(5, None, 9, 3), min_slope=0.5).dropna().tolist() == [5, 4, 3]


def test_columns_of_a_table():
    table = pd.DataFrame({"river": [*"abab"], "x": [0, 0, 10, 5], "z": [1.0, 5, 2, 7]})
    found = pd.DataFrame(cuts(table.z, distance=table.x, by=table.river))
    assert found[["group", "volume"]].to_numpy().tolist() == [["a", 5], ["b", 5]]
    assert pd.DataFrame(pools([1, 2])).columns[0] == "id"
    with pytest.raises(ValueError, match="another index"):
        carve(table.z, by=table.river[::-1])
    with pytest.raises(TypeError, match="DataFrame is no ground"):
        fill(table)


def test_a_data_array_keeps_its_labels():
    z = xr.DataArray(BOWL, {"y": [30, 20, 10], "x": [0, 2, 4, 6]}, name="z", attrs={"a": 1})
    xr.testing.assert_identical(fill(z), z.where(z > 3, 4))
    xr.testing.assert_identical(carve(z, axis="x"), z.copy(data=np.minimum.accumulate(BOWL, 1)))
    assert pools(z)[["volume", "spill_x", "spill_y"]].tolist() == [(100, 6, 20)]
    assert pools(z, cell_size=1)["volume"] == 5
    assert carve(z[0], min_slope=0.5).values.tolist() == [5, 4, 3, 2]
    assert drains(z.assign_attrs(_FillValue=2))
    assert not drains(z.assign_attrs(_FillValue=1e30))
    assert not drains(z.assign_attrs(_FillValue=np.int16(-32768)))
    assert drains(z, sinks=(z == 1).T)
    assert not drains(z, sinks=z.where(z == 1, 0).assign_attrs(nodata=1))
    with pytest.raises(ValueError, match="lies elsewhere"):
        fill(z, sinks=z.assign_coords(y=z.y + 5))
    with pytest.warns(UserWarning, match="not evenly spaced"):
        assert pools(z.assign_coords(x=[0, 1, 5, 6]))["volume"] == 100
    with pytest.raises(ValueError, match="choose one band"):
        fill(z.expand_dims(band=2))
    with pytest.raises(TypeError, match="Dataset is no ground"):
        fill(z.to_dataset())


def test_latitude_may_come_second():
    z = xr.DataArray(noise(9, 8) * 1.0, {"lat": np.arange(9) + 60, "lon": np.arange(8)})
    xr.testing.assert_identical(fill(z.T, min_slope=1e-5), fill(z, min_slope=1e-5).T)
    assert pools(z.T).tolist() == pools(z).tolist()
    assert all(4e9 < pool["area"] / pool["cells"] < 7e9 for pool in pools(z))


@pytest.mark.parametrize(
    ("crs", "size", "scale", "unit"),
    [("EPSG:32615", 30, 1, None), ("EPSG:4326", 0.001, -0.5, "ft"), ("EPSG:2236", 4, 0.1, "m")],
)
@pytest.mark.parametrize(
    ("verb", "listing", "options"),
    [(fill, pools, {}), (fill, pools, {"min_slope": 0.01}), (carve, cuts, {"max_depth": 3})],
)
def test_rioxarray_agrees_with_the_command(
    tmp_path, crs, size, scale, unit, verb, listing, options
):
    source, output, report = (tmp_path / name for name in ("in.tif", "out.tif", "report.csv"))
    grid = (crs, rasterio.Affine(size, 0, 10, 0, -2 * size, 60), "int16", 7)
    with rasterio.open(source, "w", "GTiff", 40, 30, 1, *grid) as file:
        file.write(noise(30, 40), 1)
        file.scales, file.offsets, file.units = [scale], [100], [unit]
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    command = [PROGRAM, verb.__name__, source, "-o", output, "--report", report, *flags]
    subprocess.run(command, check=True, capture_output=True)

    dem = rioxarray.open_rasterio(source)
    verb(dem, **options).rio.to_raster(tmp_path / "ours.tif")
    ours, theirs = (rioxarray.open_rasterio(path) for path in (tmp_path / "ours.tif", output))
    same(ours.values, theirs.values)
    assert (ours.rio.crs, ours.rio.nodata) == (theirs.rio.crs, 7)
    wanted = pd.read_csv(report).filter(regex="^(?!.*_unit$|id$)")
    found = pd.DataFrame(listing(dem, **options))[wanted.columns]
    places = list(wanted.columns[-4:])
    tables = [table.round(7).sort_values([*places, "cells"]) for table in (found, wanted)]
    assert np.allclose(*tables, rtol=1e-9)
