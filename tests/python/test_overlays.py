"""Options that have labels of their own, and CRSs as libraries other than rioxarray write them."""

import geopandas
import numpy as np
import pandas as pd
import pyproj
import pytest
import rasterio
import rioxarray
import shapely
import xarray as xr

from spillpoint import carve, cuts, fill, pools

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

Z = np.full((7, 7), 10.0)
Z[1, 2], Z[5, 4] = 2, 6
FIRST_PIT, SECOND_PIT = shapely.Point(500_025, 4_999_985), shapely.Point(500_045, 4_999_945)


def placed(crs=32633, left=500_000, top=5e6, size=10, **attrs):
    steps = size * (np.arange(7) + 0.5)
    return xr.DataArray(Z, {"y": top - steps, "x": left + steps}, attrs=attrs).rio.write_crs(crs)


def with_mapping(array, attrs):
    return array.assign_coords(spatial_ref=xr.DataArray(0, attrs=attrs))


def volumes(*arguments, **options):
    return pools(*arguments, **options)["volume"].round(2).tolist()


@pytest.mark.parametrize(
    "change",
    [
        lambda overlay: overlay[::-1],
        lambda overlay: overlay.rename(x="easting", y="northing").sortby("northing").T,
        lambda overlay: overlay.assign_coords(y=overlay.y + 1e-9),
        lambda overlay: overlay.expand_dims(band=1).assign_attrs(scale_factor=1.0, add_offset=0.0),
    ],
)
def test_an_overlay_is_lined_up_by_its_coordinates(change):
    ground = placed()
    assert volumes(ground, sinks=change(ground == 2)) == [400]
    assert volumes(ground, rain=change(0.01 * (ground == 2))) == [1]


def test_an_overlay_that_lies_elsewhere_is_not_taken_in_silence():
    ground = placed()
    moved = (ground == 2).assign_coords(x=ground.x + 5)
    with pytest.raises(ValueError, match="lies elsewhere"):
        pools(ground, sinks=moved)
    with pytest.warns(UserWarning, match="'lon' of sinks= lies elsewhere"):
        assert volumes(ground, sinks=moved.rename(x="lon")) == [400]


def test_an_overlay_along_another_dimension_serves_whole_profiles():
    ground = xr.DataArray([[9.0, 0, 9]] * 3, dims=["river", "step"])
    rain = xr.DataArray([0, 1, 2], dims="river")
    assert fill(ground, axis="step", rain=rain)[:, 1].values.tolist() == [
        fill([9, 0, 9], rain=depth)[1] for depth in (0, 1, 2)
    ]
    with pytest.raises(ValueError, match="not the axis"):
        pools(ground, axis="step", distance=rain)
    assert volumes(placed(), rain=xr.DataArray(0.05)) == volumes(placed(), rain=0.05)


def test_an_overlays_tags_count_beside_any_ground():
    sinks = xr.DataArray(np.where(Z == 2, 1, 255), attrs={"_FillValue": 255})
    assert volumes(Z, sinks=sinks, cell_size=10) == [400]
    rain = xr.DataArray(np.full(Z.shape, 100), attrs={"units": "mm", "scale_factor": 0.5})
    with pytest.warns(UserWarning, match="metres"):
        assert volumes(Z, rain=rain, cell_size=10) == volumes(placed(), rain=0.05)


@pytest.mark.parametrize(
    ("crs", "wanted"),
    [
        ("+proj=utm +zone=33 +ellps=intl +towgs84=-87,-98,-121 +units=m", [800, 400]),
        ("+proj=utm +zone=33 +datum=WGS84 +units=m +vunits=ft", [243.84, 121.92]),
        ("EPSG:32633+8228", [243.84, 121.92]),
    ],
)
def test_the_units_are_those_of_the_arrays_own_axes(crs, wanted):
    assert volumes(with_mapping(placed(), {"crs_wkt": pyproj.CRS(crs).to_wkt()})) == wanted


@pytest.mark.parametrize("key", ["crs_wkt", "spatial_ref"])
@pytest.mark.parametrize(
    "ground", [placed(4326, 10, 60, 0.001), placed(2263, 1e6, 2e5, units="m")], ids=["deg", "ft"]
)
def test_the_wkt_alone_is_enough(ground, key):
    assert volumes(with_mapping(ground, {key: ground.rio.crs.to_wkt()})) == volumes(ground)


@pytest.mark.parametrize("version", ["WKT2_2015", "WKT2_2019"])
def test_an_ellipsoid_may_be_in_feet(version):
    ground = placed(4302, -61, 11, 0.001)
    bare = with_mapping(ground, {"crs_wkt": pyproj.CRS(4302).to_wkt(version)})
    assert volumes(bare.assign_attrs(grid_mapping="spatial_ref: x y")) == volumes(ground)


def test_shapes_are_moved_wherever_they_stand():
    ground = placed()
    first, second = (geopandas.GeoSeries([one], crs=32633) for one in (FIRST_PIT, SECOND_PIT))
    assert volumes(ground, sinks=[first, second.to_crs(4326)]) == []
    assert volumes(ground, sinks=second.to_crs(4326).values) == [800]
    assert volumes(ground, sinks=np.array([FIRST_PIT])) == [400]
    cf = {key: v for key, v in pyproj.CRS(32633).to_cf().items() if key != "crs_wkt"}
    assert volumes(with_mapping(ground, cf), sinks=first.to_crs(4326)) == [400]
    for shapes in ([FIRST_PIT, None], geopandas.GeoSeries([FIRST_PIT, shapely.Point()])):
        with pytest.warns(UserWarning, match="1 missing or empty"):
            assert volumes(ground, sinks=shapes) == [400]
    with pytest.raises(ValueError, match="touches no cell"):
        fill(ground.chunk(4), sinks=shapely.Point(15, 45))
    with pytest.raises(TypeError, match="takes no file"):
        fill(ground, sinks="drains.gpkg")


def in_kilometres(array):
    return array.assign_coords({n: (array[n] / 1000).assign_attrs(units="km") for n in "xy"})


@pytest.mark.parametrize(
    ("ground", "options", "remedy"),
    [
        (placed(units="ft"), {"cell_size": 10}, "z_factor=0.3048"),
        (placed().drop_vars("spatial_ref").assign_attrs(grid_mapping="crs"), {}, "decode_coords"),
        (in_kilometres(placed(3857, 0, 1000)), {}, "coordinates are in 'km'"),
        (placed(4326, 10, 60, 0.001)[1], {}, "in degrees"),
        (in_kilometres(placed(units="ft"))[1], {}, "z_factor="),
    ],
)
def test_doubtful_units_get_a_warning(ground, options, remedy):
    with pytest.warns(UserWarning, match=remedy):
        pools(ground, **options)


@pytest.mark.parametrize("is_turned", [False, True])
def test_a_rotated_grid_gives_places_on_the_map(tmp_path, is_turned):
    transform = rasterio.Affine(8, 6, 500_000, 6, -8, 5e6)
    grid = ("EPSG:32633", transform, "float64")
    with rasterio.open(tmp_path / "z.tif", "w", "GTiff", 7, 7, 1, *grid) as file:
        file.write(Z, 1)
    ground = rioxarray.open_rasterio(tmp_path / "z.tif")
    found = pools(ground.T if is_turned else ground)
    centre = (500_000 + 8 * 2.5 + 6 * 1.5, 5e6 + 6 * 2.5 - 8 * 1.5)
    assert found[["lowest_x", "lowest_y"]][0].tolist() == pytest.approx(centre, abs=1e-6)
    outline = geopandas.GeoDataFrame.from_features(found).geometry[0]
    assert (*outline.centroid.coords[0], outline.area) == pytest.approx((*centre, 100), abs=1e-6)


def test_long_labels_with_gaps_stay_apart():
    by = pd.Series([2**60] * 3 + [2**60 + 1] * 3 + [None], dtype="Int64")
    assert fill(pd.Series([5, 1, 4, 7, 2, 6, 1]), by=by).tolist() == [5, 4, 4, 7, 6, 6, 1]


def test_a_column_of_nothing_but_mouths():
    table = pd.DataFrame({"reach": 1, "to": pd.array([None] * 2, "Int64"), "z": [1, 4]})
    assert carve(table, column="z", by="reach", flows_to="to").z.tolist() == [1, 1]


def test_a_group_of_several_columns_has_their_labels():
    table = pd.DataFrame({"g": [*"bbaa"], "h": [1, 1, 2, 2], "z": [1, 4, 1, 2]})
    assert cuts(table, column="z", by=["g", "h"])["group"].tolist() == [("b", 1), ("a", 2)]


def test_dates_beside_a_series_count_in_days():
    days = pd.Series(pd.to_datetime(["2024-01-30", "2024-02-01"]))
    for dates in (days, days.dt.to_period("D")):
        assert carve(pd.Series([5.0, 5]), distance=dates, min_slope=1).tolist() == [5, 3]
