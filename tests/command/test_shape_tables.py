"""Sinks, channels and barriers in a CSV, as people save and type one."""

import json
from pathlib import Path

import pytest
from osgeo import gdal, ogr, osr
from program import error, summary, warnings
from rasters import METRE_GRID, write

UTM = "EPSG:32615"
# The two pits hold 7 and 4. A sink in the first, or a channel from it to the edge, leaves the 4.
GROUND = [[1] + [9] * 5, [9] * 6, [9, 9, 2, 9, 5, 9], [9] * 6]
X, Y = gdal.ApplyGeoTransform(METRE_GRID, 2.5, 2.5)
LINE = f"LINESTRING ({X} {Y}, {X - 2} {Y + 2})"


def arguments(option, text, encoding="utf-8", name="s.csv"):
    Path(name).write_bytes(text.encode(encoding))
    return ["fill", write("in.tif", GROUND, crs=UTM), option, name]


def with_commas(number):
    return str(number).replace(".", ",")


@pytest.mark.parametrize(
    "text",
    [
        f"x,y\n{X},{Y}\n",
        f"Drains of the town,\n,\nX , Y\r\n\r\n{X}, {Y}",
        f"sep=;\nname;Northing;Easting\nMain St, north;{with_commas(Y)};{with_commas(X)}\n",
        f"x;y\n{X};{with_commas(Y)}\n",
        f'x,y\n"{X:,}","{Y:,}"\n',
        f"Columns: id, x, y\nx,y,z\n{X},{Y},0\n",
        f"Easting (m),Northing (m)\n{X},{Y}\n",
        f"POINT_X,POINT_Y\n{X},{Y}\n",
        f'x,y,geometry\n0,0,"{LINE}"\n',
        f"x,y,geometry\n{X},{Y},POINT (15 45)\n",
        f"id,x,y\n#12,{X},{Y}\n",
        f"# x y\n{X:.9e} {Y:.9e}\n",
        f"x\ty\n{X}\t{Y}\n",
        f"x,y,WKT\n0,0,POINT ({X} {Y})\n",
    ],
)
def test_a_table_of_points_gives_the_same_sink(text):
    told = summary(*arguments("--sinks", text))
    assert (told["raised"]["sum"], told["warnings"]) == (4, [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        f'WKT,name\n"{LINE}",Å\n',
        f'WKT\n"{LINE}"\n',
        f"wkt\n{LINE}\n",
        f'Culverts,\nSurvey of 2020,\n\n,geometry\n0,"{LINE}"\n,\n',
        f'name;WKT\r"two\rlines";{LINE}\r',
    ],
)
def test_a_table_of_lines_gives_the_same_channel(text, encoding):
    told = summary(*arguments("--channels", text, encoding))
    assert (told["raised"]["sum"], told["warnings"]) == (4, [])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"x,y\n{X},{Y}\n{X} m,{Y}\n", f'line 3: "{X} m" in column "x" is not a coordinate'),
        (f"x,y\n\n{X},{Y}\n{X},\n", 'line 4: "" in column "y" is not a coordinate'),
        (f"x,y\n{X},{Y}\nn/a,{Y}\n", 'line 3: "n/a" in column "x"'),
        (f"x,y\n{with_commas(X)},{with_commas(Y)}\n", "line 2: it has 4 fields"),
        (f'WKT,name\n"{LINE}","a\nb"\n{LINE},c\n', 'line 4: "LINESTRING'),
        (f'WKT\n"{LINE}"\n"LINESTRNG (0 0, 1 1)"\n', "is not a shape in WKT"),
        (f'WKT\n"{LINE} {LINE}"\n', "line 2: "),
        (f'WKT\n"{LINE}"\n"{LINE}\n', "line 3: "),
    ],
)
@pytest.mark.parametrize("option", ["--sinks", "--barriers"])
def test_a_row_that_cannot_be_read_is_named(option, text, message):
    told = error("carve", *arguments(option, text)[1:])
    assert told.startswith("spillpoint: s.csv: ")
    assert message in told


@pytest.mark.parametrize(
    ("text", "doubt"),
    [
        (f"x,y,name\n{X},{Y},12 Main St, north\n", "line 2 of s.csv has another number of fields"),
        (f"name x y\nA {X} {Y}\nMH 2 {X + 2} {Y}\n", "line 3 of s.csv has another number"),
        (f"id,x,y,z\n1,{X},{Y},0\n{X + 2},{Y},0\n", "line 3 of s.csv has another number"),
        (f"X,Y,easting,northing\n0,0,{X},{Y}\n", '"easting" and "northing" are read'),
    ],
)
def test_columns_that_may_be_the_wrong_ones_get_a_warning(text, doubt):
    told = summary(*arguments("--sinks", text))
    assert told["raised"]["sum"] == 4
    assert [doubt in one for one in told["warnings"]] == [True]


def test_rows_with_no_shape_get_a_warning():
    text = f"x,y,name\n{X},{Y},a\n,,b\n# {X + 2},{Y},c\nSurvey of 2020\n"
    told = summary(*arguments("--sinks", text))
    assert told["raised"]["sum"] == 4
    assert told["warnings"] == ["line 3 of s.csv has no shape, and is left out, as are 2 more"]


def test_a_feature_with_no_shape_gets_a_warning():
    shapes = [{"type": "Point", "coordinates": [X, Y]}, None]
    layer = {
        "type": "FeatureCollection",
        "crs": {"type": "name", "properties": {"name": UTM}},
        "features": [{"type": "Feature", "properties": {}, "geometry": one} for one in shapes],
    }
    told = warnings(*arguments("--sinks", json.dumps(layer), name="s.geojson"))
    assert "feature 1 of s.geojson has no shape" in told


def test_a_shape_in_binary_is_left_to_gdal():
    shape = ogr.CreateGeometryFromWkt(f"POINT ({X} {Y})").ExportToWkb().hex()
    told = summary(*arguments("--sinks", f"WKT,id\n{shape},1\n"))
    # GDAL 3.6 reads it. GDAL 3.12 does not, and the row must then be named.
    assert told["raised"]["sum"] == 4 or "feature 1 of s.csv has no shape" in str(told["warnings"])


def test_a_side_file_gives_the_crs():
    degrees, utm = osr.SpatialReference(), osr.SpatialReference()
    degrees.SetFromUserInput("OGC:CRS84")
    utm.SetFromUserInput(UTM)
    longitude, latitude, _ = osr.CoordinateTransformation(utm, degrees).TransformPoint(X, Y)
    Path("s.prj").write_text(degrees.ExportToWkt())
    told = summary(*arguments("--sinks", f"x,y\n{longitude},{latitude}\nbad,row\n"))
    assert told["raised"]["sum"] == 4
    assert told["warnings"] == ["feature 2 of s.csv has no shape, and is left out"]


def test_a_long_table_is_read_to_its_end():
    text = "x,y\n" + "0.25,0.75\n" * 100_000 + f"{X},{Y}\n"
    assert summary(*arguments("--sinks", text))["raised"]["sum"] == 4
    assert "line 100003" in error(*arguments("--sinks", text + "1,?\n"))


def test_no_output_overwrites_the_table():
    text = f"x,y\n{X},{Y}\n"
    assert "overwrite" in error(*arguments("--sinks", text), "--report", "s.csv")
