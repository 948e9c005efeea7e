"""Pools, cuts, the raster of changes and the map."""

import os
import pty
import subprocess
import time
from pathlib import Path

import numpy as np
import pyproj
import pytest
from osgeo import gdal, ogr
from program import PROGRAM, error, run, summary
from rasters import BOWL, METRE_GRID, noise, properties, read, rows_of, write
from scipy import ndimage

UTM = "EPSG:32615"


def features(path):
    dataset = ogr.Open(path)
    return [(row.items(), row.GetGeometryRef().Clone()) for row in dataset.GetLayer()]


def cell_at(x, y):
    return int(METRE_GRID[3] - y), int(x - METRE_GRID[0])


@pytest.mark.parametrize("name", ["r.gpkg", "r.geojson"])
@pytest.mark.parametrize("connectivity", [4, 8])
def test_pools_match_a_labelling_of_the_raised_cells(connectivity, name):
    z = noise(70, 60) // 10
    write("in.tif", z, "int16", crs=UTM)
    options = ["--connectivity", connectivity, "-o", "out.tif", "--report", name]
    totals = summary("fill", "in.tif", *options)["raised"]
    level = read("out.tif")
    labels, count = ndimage.label(level > z, np.ones((3, 3)) if connectivity == 8 else None)
    pools = features(name)
    assert [pool["id"] for pool, _ in pools] == list(range(1, count + 1))
    volumes = [pool["volume"] for pool, _ in pools]
    assert volumes == sorted(volumes, reverse=True)
    assert sum(volumes) == totals["volume"]
    for pool, outline in pools:
        lowest = cell_at(pool["lowest_x"], pool["lowest_y"])
        spill = cell_at(pool["spill_x"], pool["spill_y"])
        wet = labels == labels[lowest]
        assert pool["cells"] == pool["area"] == wet.sum() == outline.GetArea()
        assert (pool["volume"], pool["max_depth"]) == (
            (level - z)[wet].sum(),
            (level - z)[wet].max(),
        )
        assert z[lowest] == z[wet].min()
        assert pool["level"] == level[lowest] == z[spill]
        assert ndimage.binary_dilation(wet, np.ones((3, 3)))[spill]
        assert outline.IsValid()
        assert outline.Contains(
            ogr.CreateGeometryFromWkt("POINT ({lowest_x} {lowest_y})".format(**pool))
        )
    dataset = ogr.Open(name)
    assert dataset.GetLayer().GetSpatialRef().GetAuthorityCode(None) == "32615"


@pytest.mark.parametrize(
    "option",
    [[], ["--strict"], ["--min-slope", 1], ["--fill-pits"], ["--max-depth", 9, "--fill-rest"]],
)
@pytest.mark.parametrize("scale", [1, -0.5])
def test_cuts_share_out_the_lowered_cells(scale, option):
    z = noise(40, 300) + np.random.default_rng(2).random((40, 300))
    write("in.tif", z, "float64", scale=scale)
    totals = summary("carve", "in.tif", *option, "-o", "out.tif", "--report", "r.gpkg")["lowered"]
    ground, carved = z * scale, read("out.tif") * scale
    cuts = features("r.gpkg")
    assert sum(cut["cells"] for cut, _ in cuts) == totals["cells"]
    assert sum(cut["volume"] for cut, _ in cuts) == pytest.approx(totals["volume"], rel=1e-12)
    for cut, line in cuts:
        pit, *cells = (cell_at(*point[:2]) for point in line.GetPoints())
        assert (pit, cells[-1]) == (
            cell_at(cut["pit_x"], cut["pit_y"]),
            cell_at(cut["end_x"], cut["end_y"]),
        )
        assert cut["length"] == pytest.approx(line.Length())
        assert all(carved[cell] < ground[cell] for cell in cells)
        assert all(carved[cell] <= cut["pit_height"] == carved[pit] for cell in cells)
        if not option:
            assert cut["cells"] == (carved == ground[pit]).sum() - 1


def test_a_cut_is_the_place_for_a_culvert():
    z = [[20] * 6, [20, 2, 7, 8, 1, 0], [20] * 6]
    write(
        "in.tif", z, "int16", crs="EPSG:2263", transform=(0, 10, 0, 0, 0, -5), unit="m", offset=100
    )
    run("carve", "in.tif", "--report", "r.csv")
    (cut,) = rows_of("r.csv")
    assert float(cut.pop("volume")) == pytest.approx(11 * 50 * 3937 / 1200)
    assert ",".join(cut.values()) == "1,2,102,6,20,15,-7.5,35,-7.5,m,US ft,US ft³"


@pytest.mark.parametrize("north", [0.1, 61, -80])
def test_areas_and_lengths_in_degrees_match_geodesics(north):
    z = np.pad(np.zeros((30, 20)), 1, constant_values=2)
    write("in.tif", z, crs="EPSG:4326", transform=(10, 0.003, 0, north, 0, -0.002))
    run("fill", "in.tif", "--report", "r.geojson")
    ((pool, outline),) = features("r.geojson")
    outline.Segmentize(0.0005)
    earth = pyproj.Geod(ellps="WGS84")
    corners = outline.GetGeometryRef(0).GetGeometryRef(0).GetPoints()
    area, _ = earth.polygon_area_perimeter(*zip(*corners, strict=True))
    assert (pool["area"], pool["volume"]) == pytest.approx((area, 2 * area), rel=1e-7)
    assert (pool["area_unit"], pool["volume_unit"]) == ("m²", "m³")
    run("carve", "in.tif", "--report", "r.gpkg")
    ((cut, line),) = features("r.gpkg")
    assert cut["length"] == pytest.approx(
        earth.line_length(*zip(*line.GetPoints(), strict=True)), rel=1e-4
    )


def test_check_lists_its_largest_pools():
    text = run("check", write("in.tif", BOWL, crs=UTM), status=1).stderr.decode()
    assert "volume 5 m³, 2 cells, 3 m deep at (400001.5, 4999998.5)" in text
    assert (
        b"--report lists them all" in run("check", write("in.tif", noise(30, 30)), status=1).stderr
    )


@pytest.mark.parametrize(
    ("verb", "wanted"), [("fill", [0, 1.5, 1, 0]), ("carve", [0, 0, -0.5, -1.5])]
)
@pytest.mark.parametrize(("dtype", "floating"), [("int16", "Float32"), ("int32", "Float64")])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_change_is_in_real_units(sign, dtype, floating, verb, wanted):
    z = np.array([[99, 99, 99, 99, 7], [99, 1, 2, 4, 0], [99, 99, 99, 99, 99]]) * sign
    mask = np.arange(15).reshape(3, 5) != 14
    write(
        "in.tif",
        z,
        dtype,
        crs=UTM,
        scale=0.5 * sign,
        offset=9,
        nodata=7 * sign,
        mask=mask,
        unit="ft",
    )
    run(verb, "in.tif", "--connectivity", 4, "--change", "change.tif")
    change = read("change.tif")
    assert change[1, :4].tolist() == wanted
    assert np.argwhere(np.isnan(change)).tolist() == [[0, 4], [2, 4]]
    differs = {"type": floating, "noDataValue": "NaN", "scale": None, "offset": None}
    assert properties("change.tif") == properties("in.tif") | differs


@pytest.mark.parametrize(("verb", "colour"), [("fill", 2), ("carve", 0)])
@pytest.mark.parametrize("south_up", [False, True])
def test_the_map_has_north_up_and_loses_no_cell(south_up, verb, colour):
    z = np.add.outer(np.zeros(1000), np.arange(2400.0))
    z[100, 1800] -= 3
    transform = (0, 1, 0, 0, 0, 1 if south_up else -1)
    run(verb, write("in.tif", z[:: -1 if south_up else 1], transform=transform), "--plot", "m.png")
    pixels = gdal.Open("m.png").ReadAsArray().astype(int)
    assert pixels.shape[2] == 1600
    rows, columns = np.nonzero(pixels[colour] - pixels[2 - colour] > 60)
    width, _, _, height, left, top = map(float, Path("m.pgw").read_text().split())
    xs, ys = left + columns * width, top + rows * height - (1000 if south_up else 0)
    on_map = ys > -1000
    assert on_map.any()
    assert np.allclose(ys[on_map], -100.5, atol=3)  # The cut of two cells may run diagonally.
    assert np.allclose(xs[on_map], 1800, atol=3)
    assert (~on_map).sum() > 1000  # The legend.


@pytest.mark.parametrize("z", [[[1]], [[np.nan] * 2], [[9, 9, 9], [9, -np.inf, 9], [9, 9, np.inf]]])
@pytest.mark.parametrize("verb", ["fill", "carve"])
def test_any_terrain_has_a_map_and_a_report(verb, z):
    run(verb, write("in.tif", z, transform=None), "--plot", "m.png", "--report", "r.gpkg")
    assert {path.name for path in Path().iterdir()} == {"in.tif", "m.png", "r.gpkg"}
    assert len(features("r.gpkg")) == (len(z) == 3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--plot", "m.svg"], ".png"),
        (["--report", "r.shp"], ".gpkg"),
        (["--report", "r.geojson"], "no EPSG code"),
        (["--change", "c.png"], "cannot hold Float32"),
        (["--change", "out.tif"], "both -o and --change"),
        (["--report", "absent/r.gpkg"], "absent/r.gpkg"),
    ],
)
def test_side_outputs_are_checked_before_the_work(options, message):
    write("in.tif", noise(300, 300), crs="+proj=tmerc +lon_0=7.123 +datum=WGS84")
    Path("in.tif").write_bytes(Path("in.tif").read_bytes()[:200_000])
    assert message in error("fill", "in.tif", "-o", "out.tif", *options)


@pytest.mark.parametrize(("option", "shown"), [([], True), (["--quiet"], False)])
def test_a_long_run_shows_a_bar_on_a_terminal(option, shown):
    cells = Path(write("in.tif", BOWL)).read_bytes()
    screen, terminal = pty.openpty()
    command = [PROGRAM, "fill", "-", "--as", "raster", *option]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=terminal) as process:
        seen = os.read(screen, 4096) if shown else time.sleep(1) or b""
        process.communicate(cells)
    os.write(terminal, b".")
    seen += os.read(screen, 4096)
    assert process.returncode == 0
    assert (b"\r[ " in seen) == shown


def test_a_cut_to_the_only_sink_names_its_pit():
    write("sinks.tif", [[1, 0, 0, 0, 0]], "uint8")
    write("in.tif", [[9, 9, 9, 9, 0]])
    run("carve", "in.tif", "--sinks", "sinks.tif", "--only-sinks", "--report", "r.gpkg")
    ((cut, _),) = features("r.gpkg")
    assert (cut["cells"], cut["pit_height"]) == (4, 0)
    assert cell_at(cut["pit_x"], cut["pit_y"]) == (0, 4)
    assert cell_at(cut["end_x"], cut["end_y"]) == (0, 0)


@pytest.mark.parametrize("connectivity", [8, 4])
def test_cuts_that_cross_between_tiles_keep_their_pits(connectivity):
    z = np.random.default_rng(0).integers(0, 10, (300, 600))
    write("in.tif", z, "int16")
    run("carve", "in.tif", "--connectivity", connectivity, "--report", "r.gpkg")
    cuts = features("r.gpkg")
    assert len(cuts) > 1000
    for cut, line in cuts:
        cells = np.array([cell_at(*point[:2]) for point in line.GetPoints()])
        assert cut["pit_height"] == z[tuple(cells[0])]
        assert abs(np.diff(cells, axis=0)).max() == 1
