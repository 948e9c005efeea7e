"""Networks, DataFrames, and shapes as channels, barriers and sinks."""

import json
import subprocess

import dask.array as da
import geopandas
import numpy as np
import pandas as pd
import pytest
import rioxarray
import shapely
import xarray as xr
from grounds import PROGRAM, ROOT, basins, noise, same

from spillpoint import Depressions, carve, cuts, drains, fill, pools

RIVER = pd.DataFrame(
    {
        "reach": ["main"] * 4 + ["west"] * 3 + ["east"] * 2,
        "to": [None] * 4 + ["main"] * 5,
        "x": [0, 10, 20, 30, 0, 10, 20, 0, 5],
        "z": [7, 5, 6, 3, 10, 6, 8, 9, 4],
    },
    index=list("abcdefghi"),
)
CARVED = [4, 4, 4, 3, 10, 6, 6, 9, 4]
NETWORK = {"column": "z", "by": "reach", "flows_to": "to"}


def test_a_frame_comes_back_with_its_heights_replaced():
    assert carve(RIVER, **NETWORK).equals(RIVER.assign(z=CARVED))
    assert fill(RIVER, **NETWORK)["z"].tolist() == [7, 6, 6, 3, 10, 8, 8, 9, 7]
    assert not drains(RIVER, **NETWORK)
    found = cuts(RIVER, **NETWORK, distance="x")
    assert found[["group", "volume", "pit_index"]].tolist() == [("east", 45, 8), ("west", 10, 5)]


def test_a_frame_takes_several_groups_and_dates():
    frame = RIVER.assign(day=pd.Timestamp("2024-02-27") + pd.to_timedelta(RIVER.x, "D"))
    wanted = carve(RIVER.z, by=RIVER.reach, distance=RIVER.x, min_slope=0.1)
    found = carve(frame, column="z", by=["to", "reach"], distance="day", min_slope=0.1)
    assert found["z"].equals(wanted)


@pytest.mark.parametrize("mouth", [None, np.nan, pd.NA, ""], ids=repr)
def test_labels_of_any_kind(mouth):
    below = pd.Series([2.0, mouth], dtype=object)
    assert carve([3, 5], by=[1, 2], flows_to=below).tolist() == [3, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"column": "height"}, "names no column"),
        (NETWORK | {"by": "x"}, "'main', which is no label"),
        (NETWORK | {"flows_to": "reach"}, "loop"),
        (NETWORK | {"by": None}, "needs by="),
        (NETWORK | {"by": ["reach", "x"]}, "one by="),
        (NETWORK | {"rain": 1}, "flows_to"),
    ],
)
def test_nonsense_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        fill(RIVER, **options)


@pytest.fixture
def dem():
    return rioxarray.open_rasterio(ROOT / "examples/valley.asc").rio.write_crs(32633)


CULVERT = shapely.LineString([(331, 251), (391, 233)])
LEVEE = shapely.MultiPolygon([shapely.box(345, 255, 390, 300), shapely.box(10, 10, 21, 23)])


def test_shapes_give_what_the_command_gives(dem, tmp_path):
    options = ["--crs", "EPSG:32633", "--strict", "-o", tmp_path / "out.tif"]
    for name, shape in (("channels", CULVERT), ("barriers", LEVEE)):
        geopandas.GeoSeries([shape], crs=32633).to_file(tmp_path / f"{name}.gpkg")
        options += [f"--{name}", tmp_path / f"{name}.gpkg"]
    valley = dem.rio.to_raster(tmp_path / "in.tif") or tmp_path / "in.tif"
    subprocess.run([PROGRAM, "carve", valley, *options], check=True)
    wanted = rioxarray.open_rasterio(tmp_path / "out.tif").values
    in_degrees = geopandas.GeoDataFrame(geometry=[CULVERT], crs=32633).to_crs(4326)
    for lines in (CULVERT, [CULVERT], json.loads(shapely.to_geojson(CULVERT)), in_degrees):
        same(carve(dem, channels=lines, barriers=LEVEE, strict=True).values, wanted)
    assert cuts(dem, channels=CULVERT)["channel"].tolist() == [True, False, False, True]


def test_the_order_of_the_dimensions_does_not_matter(dem):
    wanted = fill(dem[0], channels=CULVERT, sinks=shapely.Point(227, 52))
    assert len(pools(wanted)) == 1
    assert fill(dem[0].T, channels=CULVERT, sinks=shapely.Point(227, 52)).T.equals(wanted)
    assert (
        Depressions(dem, channels=CULVERT).fill(0.1).equals(fill(dem, channels=CULVERT, rain=0.1))
    )


def test_masks():
    z = np.array([[9] * 5, [8, 2, 7, 1, 0], [9] * 5])
    assert fill(z, channels=z < 8)[1].tolist() == [8, 2, 2, 1, 0]
    assert carve(z, barriers=z == 7)[1].tolist() == [2, 2, 7, 1, 0]
    same(fill(z, channels=z < 0), fill(z))


@pytest.mark.parametrize("options", [{}, {"rain": 9}, {"holes": "wall"}], ids=str)
def test_channels_on_dask_give_the_same_bits(options):
    z = basins(600, 700)
    ground = xr.DataArray(z, {"y": np.arange(600), "x": np.arange(700)})
    lines = shapely.MultiLineString(np.random.default_rng(1).uniform(-9, 720, (30, 3, 2)).tolist())
    options = options | {"channels": lines, "sinks": shapely.box(200, 250, 310, 320)}
    wanted = fill(ground, **options).values
    same(fill(ground.chunk(290), **options).values, wanted)
    assert (wanted < z).any()
    masked = np.ma.masked_less(noise(300, 600), 3).astype(np.int16)
    mask = noise(300, 600, seed=2) < 30
    lazy = fill(da.from_array(masked, 256), channels=da.from_array(mask, 100)).compute()
    same(lazy.data, fill(masked, channels=mask).data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"channels": shapely.Point(300, 200)}, "takes lines"),
        ({"channels": []}, "no shapes"),
        ({"channels": shapely.LineString([(-90, 0), (-50, 0)])}, "no channel is on a valid cell"),
        ({"sinks": shapely.Point(-90, 0)}, "touches no cell"),
        ({"barriers": LEVEE}, "for carve only"),
    ],
)
def test_shapes_that_make_no_sense(dem, options, message):
    with pytest.raises(ValueError, match=message):
        fill(dem, **options)
    with pytest.raises(TypeError, match="need a DataArray"):
        fill(dem[0].values, channels=CULVERT)


@pytest.mark.parametrize("verb", [fill, carve])
def test_a_flow_router_finds_no_pit_and_no_flat(verb):
    from pysheds.grid import Grid
    from pysheds.view import Raster, ViewFinder

    def stuck_cells(z):
        view = ViewFinder(shape=z.shape, nodata=np.float64(np.nan))
        ways = Grid(view).flowdir(Raster(z.astype(float), view), flats=-1, pits=-2)
        return (ways[1:-1, 1:-1] < 0).sum()

    z = np.rint(np.nan_to_num(basins(200, 300)) / 10)
    assert stuck_cells(verb(z)) > 1000
    assert stuck_cells(verb(z, strict=True)) == 0
    assert stuck_cells(verb(z.astype(np.int16), strict=True, channels=noise(200, 300) < 9)) == 0
