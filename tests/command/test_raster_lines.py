"""--channels and --barriers, from vector files."""

import json
from pathlib import Path

import numpy as np
import pytest
from blocks import TILED, N, assert_same_in_blocks, terrain
from osgeo import gdal
from program import error, run, summary, warnings
from rasters import METRE_GRID, read, rows_of, write

UTM = "EPSG:32615"


def valley():
    """It falls to the east along row 4, and a road crosses it at column 6."""
    rows, columns = np.indices((9, 12))
    return np.where(columns == 6, 40, 20 - columns + 3 * abs(rows - 4))


def draw(name, kind, cells, crs=UTM):
    """`cells` are rows and columns, nested as GeoJSON nests the coordinates of that kind."""

    def placed(part):
        if np.isscalar(part[0]):
            return gdal.ApplyGeoTransform(METRE_GRID, part[1] + 0.5, part[0] + 0.5)
        return [placed(one) for one in part]

    shape = json.dumps({"type": kind, "coordinates": placed(cells)})
    gdal.VectorTranslate(name, shape, srcSRS=UTM, dstSRS=crs).FlushCache()
    return name


@pytest.mark.parametrize(
    ("name", "crs"), [("c.gpkg", UTM), ("c.shp", "EPSG:3857"), ("c.geojson", "EPSG:4326")]
)
def test_a_culvert_in_any_format_and_crs(name, crs):
    draw(name, "MultiLineString", [[(4, 7), (4, 5)], [(90, 0), (99, 0)]], crs)
    write("in.tif", valley(), "int16", crs=UTM)
    told = summary("fill", "in.tif", "--channels", name, "-o", "out.tif", "--change", "change.tif")
    assert (told["lowered"]["sum"], told["raised"]["cells"]) == (25, 0)
    assert read("change.tif")[4].tolist() == [0] * 6 + [-25] + [0] * 5
    assert summary("check", "in.tif", "--channels", name)["lowered"] == told["lowered"]


def test_the_summary_compares_the_result_with_the_input():
    write("in.tif", [[9] * 5, [9, 2, 7, 1, 9], [9] * 5], crs=UTM)
    draw("c.gpkg", "LineString", [(1, 1), (1, 3)])
    told = summary("fill", "in.tif", "--channels", "c.gpkg")
    assert (told["lowered"]["cells"], told["raised"]["sum"]) == (0, 17)


def test_the_report_marks_the_cuts_of_channels():
    z = valley()
    z[4, 9] = 15
    write("in.tif", z, crs=UTM)
    draw("c.gpkg", "LineString", [(4, 5), (4, 7)])
    options = ["carve", "in.tif", "--channels", "c.gpkg", "--max-depth", 3, "--report", "r.csv"]
    assert warnings(*options) == ""
    cuts = [(row["volume"], row["pit_height"], row["channel"]) for row in rows_of("r.csv")]
    assert cuts == [("25", "15", "1"), ("2", "12", "0")]


@pytest.mark.parametrize("options", [[], ["--holes", "wall"], ["--rain", 30, "--wrap"]], ids=str)
def test_channels_give_the_same_bits_in_blocks(options):
    # A smaller terrain would fit whole in the --memory that a rain asks for, and use no blocks.
    shape = (1500, 1700)
    write("in.tif", terrain(shape), nodata=N, options=TILED, crs=UTM)
    ends = np.random.default_rng(1).uniform(-50, np.add(shape, 50), (40, 3, 2))
    draw("c.gpkg", "MultiLineString", ends.tolist())
    assert_same_in_blocks(
        "in.tif", "--channels", "c.gpkg", *options, extras=[("--change", "c.tif")]
    )


@pytest.mark.parametrize("slope", [[], ["--strict"], ["--min-slope", 0.01]], ids=str)
def test_a_polygon_is_never_lowered(slope):
    z = np.pad(valley()[1:-1, 1:], ((1, 1), (1, 0)), constant_values=99)
    write("in.tif", z, crs=UTM)
    ring = [(-0.5, 5.5), (-0.5, 6.5), (8.5, 6.5), (8.5, 5.5), (-0.5, 5.5)]
    options = ["carve", "in.tif", "--barriers", draw("b.gpkg", "Polygon", [ring]), *slope]
    assert summary(*options, "-o", "out.tif")["lowered"]["max"] > 0
    assert read("out.tif")[:, 6].tolist() == z[:, 6].tolist()
    write("mask.tif", np.isin(np.indices(z.shape)[1], (0, 6)) | (z == 99), "uint8", crs=UTM)
    options[3] = "mask.tif"
    assert summary(*options)["undrained"] >= 35
    assert summary(*options, "--fill-rest", "-o", "out.tif")["undrained"] == 0
    run("check", "out.tif", *slope)


@pytest.mark.parametrize(
    ("option", "name", "message"),
    [
        ("--channels", "points.gpkg", "it holds points"),
        ("--channels", "far.gpkg", "no line is on a valid cell"),
        ("--channels", "in_hole.gpkg", "no line is on a valid cell"),
        ("--channels", "empty.geojson", "it holds no shapes"),
        ("--channels", "in.tif", "takes a vector file of lines"),
        ("--channels", "names.csv", "a CSV with a column WKT"),
        ("--channels", "absent.gpkg", "no such file"),
        ("--channels", "-", "cannot read standard input"),
        ("--barriers", "far.gpkg", "no barrier is on a valid cell"),
        ("--barriers", "in_hole.gpkg", "no barrier is on a valid cell"),
        ("--barriers", "empty.geojson", "it holds no shapes"),
        ("--barriers", "names.csv", "needs a column WKT, or columns x and y"),
        ("--barriers", "small.tif", "the barriers are on another grid"),
    ],
)
def test_lines_that_make_no_sense_are_named(option, name, message):
    write("in.tif", valley(), nodata=40, crs=UTM)
    write("small.tif", [[1]], crs=UTM)
    draw("points.gpkg", "Point", (4, 6))
    draw("far.gpkg", "LineString", [(40, 6), (50, 6)])
    draw("in_hole.gpkg", "LineString", [(2, 6), (5, 6)])
    Path("empty.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    Path("names.csv").write_text("id,name\n1,a\n")
    told = error("carve", "in.tif", option, name, "-o", "out.tif")
    assert told.startswith(f"spillpoint: {name}: ")
    assert message in told


@pytest.mark.parametrize("option", ["--channels", "--barriers"])
def test_no_output_overwrites_the_lines(option):
    draw("c.gpkg", "LineString", [(4, 5), (4, 7)])
    arguments = ["carve", write("in.tif", valley(), crs=UTM), option, "c.gpkg"]
    assert "overwrite" in error(*arguments, "--report", "c.gpkg")
