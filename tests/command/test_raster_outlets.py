"""Where water may leave a terrain, and which of its cells count."""

import json
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr, osr
from program import error, run, summary
from rasters import BOWL, FILLED_BOWL, properties, read, write

N = -9999
UTM = "EPSG:32615"


def result(verb, *arguments):
    run(verb, *arguments, "-o", "out.tif")
    return read("out.tif").tolist()


def strip(*middle):
    return [[99] * len(middle), list(middle), [99] * len(middle)]


@pytest.mark.parametrize(
    ("verb", "wanted"), [("fill", [9, 9, 9, N, 7, 7, 6]), ("carve", [2, 2, 3, N, 4, 4, 4])]
)
def test_a_hole_as_a_wall(verb, wanted):
    write("in.tif", strip(9, 2, 3, N, 4, 7, 6), "int16", nodata=N)
    assert result(verb, "in.tif", "--holes", "wall") == strip(*wanted)


@pytest.mark.parametrize("verb", ["fill", "carve", "check"])
def test_ground_that_can_reach_no_outlet_stays_and_is_counted(verb):
    z = np.pad(np.pad(np.array(BOWL), 1, constant_values=N), 1)
    options = [verb, write("in.tif", z, nodata=N), "--holes", "wall", "--quiet"]
    status = int(verb == "check")
    found = summary(*options, status=status)
    assert (found["undrained"], found["raised"]["cells"], found["lowered"]["cells"]) == (12, 0, 0)
    assert "12 of 38 cells can reach no outlet" in run(*options, status=status).stderr.decode()


def test_only_sinks():
    write("in.tif", [[2, 3, 5, 4, 1, N]], nodata=N)
    options = ["in.tif", "--only-sinks", "--sinks", write("mouth.tif", [[0, 0, 0, 0, 1, 0]])]
    assert result("fill", *options) == [[5, 5, 5, 4, 1, N]]
    assert result("carve", *options) == [[2, 2, 2, 2, 1, N]]
    assert result("carve", *options, "--min-slope", 1) == [[2, 1, 0, -1, -2, N]]
    assert "--sinks" in error("fill", "in.tif", "--only-sinks")
    write("mouth.tif", [[0, 0, 0, 0, 0, 1]])
    assert "no sink is on a valid cell" in error("fill", *options)
    assert b"no sink" in run("fill", "in.tif", "--sinks", "mouth.tif", "--quiet").stderr


@pytest.mark.parametrize(
    ("name", "crs"), [("s.gpkg", UTM), ("s.geojson", "EPSG:4326"), ("s.shp", "EPSG:3857")]
)
def test_vector_sinks_are_the_cells_that_they_touch(name, crs):
    terrain, own = (osr.SpatialReference() for _ in range(2))
    for reference, code in ((terrain, UTM), (own, crs)):
        reference.SetFromUserInput(code)
        reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    z = strip(9, 1, 8, 2, 8, 3, 8, 4, 9)
    write("in.tif", z, crs=UTM, transform=(400000, 10, 0, 5000000, 0, -10))
    for shape, wanted in [
        ("POINT (400015 4999985)", [1, 8, 8, 8]),
        ("LINESTRING (400039 4999985, 400051 4999985)", [8, 2, 3, 8]),
        (
            "POLYGON ((400071 4999981, 400073 4999981, 400073 4999983, 400071 4999981))",
            [8, 8, 8, 4],
        ),
    ]:
        geometry = ogr.CreateGeometryFromWkt(shape)
        geometry.Transform(osr.CoordinateTransformation(terrain, own))
        geometry.FlattenTo2D()
        Path("s.csv").write_text(f'id,WKT\n1,"{geometry.ExportToWkt()}"\n')
        for old in Path().glob("s.[!c]*"):
            old.unlink()
        gdal.VectorTranslate(name, "s.csv", options=["-a_srs", crs, "-select", "id"])
        assert result("fill", "in.tif", "--sinks", name)[1][1::2] == wanted
    assert "overwrite an input" in error("fill", "in.tif", "--sinks", name, "--json", name)


def test_sinks_from_a_list_of_points_and_sinks_that_cannot_be_moved():
    write("in.tif", BOWL, crs=UTM)
    Path("s.csv").write_text("name,X,Y\ndrain,400001.5,4999998.5\n")
    assert result("fill", "in.tif", "--sinks", "s.csv") == BOWL
    point = {"type": "Point", "coordinates": [400001.5, 4999998.5]}
    Path("s.geojson").write_text(json.dumps(point))
    assert "from WGS 84" in error("fill", "in.tif", "--sinks", "s.geojson")


@pytest.mark.parametrize("dtype", ["int16", "int64", "float32"])
@pytest.mark.parametrize("tag", [{}, {"nodata": -1}])
def test_further_nodata_stays_missing_in_the_output(dtype, tag):
    write("in.tif", strip(9, 2, -7, 8, -8, 3, 9), dtype, **tag)
    options = ["in.tif", "--nodata", "-7", "--nodata", "-8.0"]
    missing = tag.get("nodata", -7)
    assert result("fill", *options) == strip(9, 2, missing, 8, missing, 3, 9)
    assert properties("out.tif")["noDataValue"] == missing
    assert summary("fill", *options)["cells"] == 19


@pytest.mark.parametrize("value", ["-1", "0.5", "256", "none"])
def test_nodata_that_no_cell_could_hold_is_refused(value):
    assert "uint8" in error("fill", write("in.tif", BOWL, "uint8"), "--nodata", value)


def test_a_band_brings_its_own_nodata_and_scale():
    parts = [write("a.tif", FILLED_BOWL), write("b.tif", BOWL, scale=0.5, nodata=-3)]
    gdal.BuildVRT("both.vrt", parts, separate=True).FlushCache()
    assert summary("fill", "both.vrt", "--band", 2, "-o", "out.tif")["raised"]["sum"] == 2.5
    assert properties("out.tif") == properties("b.tif")
    assert "last band, which is 2" in error("fill", "both.vrt", "--band", 3)
