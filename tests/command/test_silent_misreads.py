"""Files that GDAL misreads without a word. Each must give the right result, or name the doubt."""

import gzip
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from program import error, run, summary, warnings
from rasters import BOWL, METRE_GRID, read, rows_of, write

UTM = "EPSG:32615"
PIT = [[9, 9, 9], [9, 1, 9], [9, 9, 9]]
CENTRE = gdal.ApplyGeoTransform(METRE_GRID, 1.5, 1.5)


def raised(*arguments):
    told = summary("fill", *arguments)
    assert told["warnings"] == []
    return told["raised"]["sum"]


def point_grid(middle, header="x,y,z", row="{x},{y},{z}", corner=9):
    """A rim of 9 around `middle`, which has no row if it is None."""
    heights = {(0, 0): corner, (1, 1): middle}
    cells = ((x, y, heights.get((x, y), 9)) for y in range(3) for x in range(3))
    rows = (row.format(x=x, y=y, z=z) for x, y, z in cells if z is not None)
    Path("in.xyz").write_text("\n".join([header, *rows]).lstrip() + "\n")
    return "in.xyz"


@pytest.mark.parametrize("middle", [None, "NA", "null", "*", "nan"])
@pytest.mark.parametrize("corner", [9, 0, -2.5])
def test_a_point_with_no_height_is_missing(middle, corner):
    told = summary("fill", point_grid(middle, corner=corner), "-o", "out.tif")
    assert (told["cells"], told["raised"]["cells"]) == (8, 0)
    assert summary("fill", "out.tif")["cells"] == 8


@pytest.mark.parametrize(
    "form",
    [
        {"header": "", "row": "{x} {y} {z}"},
        {"header": "", "row": "{x},0 {y},0 {z},0"},
        {"header": '/ size 3 3, 5" rod', "row": "{x},{y},{z}"},
        {"header": "Easting\tNorthing\tGround Elevation", "row": "{x}\t{y}\t{z}"},
        {"header": "z,x,y", "row": "{z}.0, {x}.0 {y}"},
        {"header": "z;Y;X", "row": "{z};{y};{x}"},
        {"header": '"lon","lat","elev","level"', "row": "{x}, {y}, {z}, 7"},
    ],
)
def test_a_grid_of_points_in_any_form(form):
    assert raised(point_grid(1, **form)) == 8


@pytest.mark.parametrize(
    ("middle", "form", "message"),
    [
        ("deep", {}, 'line 6: "deep" is not a number'),
        ('"8"', {}, 'line 6: ""8"" is not a number, since'),
        (1, {"header": "x,y,id,elevation", "row": "{x},{y},7,{z}"}, '"elevation" is its column 4'),
    ],
)
def test_a_grid_of_points_that_would_be_misread_is_refused(middle, form, message):
    assert message in error("fill", point_grid(middle, **form))


def test_a_grid_of_points_with_y_first_gets_a_warning():
    assert '"lat" is read as x' in warnings("fill", point_grid(1, "lat,lon,elev"))


def test_depths_that_are_only_hinted_at_get_a_warning():
    for name in (point_grid(1, "x,y,depth"), write("in.tif", PIT, crs=UTM + "+5715")):
        assert "--depths" in warnings("fill", name)
        assert warnings("fill", name, "--depths") == ""


def test_a_surfer_grid_must_have_its_count_of_values():
    def grid(rows):
        Path("in.grd").write_text("DSAA\n3 3\n0 20\n0 20\n1 9\n" + rows)
        return "in.grd"

    assert raised(grid("9 9 9\n9 1 9\n9 9 9\n# Made in 2020\n")) == 8
    assert "it has 12 values" in error("fill", grid("9 9 9 9\n9 1 9 9\n9 9 9 9\n"))
    assert "it has 10 values" in error("fill", grid("9 9 9\n9 1,5 9\n9 9 9\n"))


def test_an_esri_header_in_other_spellings():
    header = "ncols 3\nnrows 3\nxllcentre 50\nyll_center 70\ncell_size 2\nno_data_value -1\n"
    Path("in.asc").write_text(header + "9 9 9\n9 -1 9\n9 9 9\n")
    assert raised("in.asc", "-o", "out.tif") == 0
    assert gdal.Open("out.tif").GetGeoTransform() == (49, 2, 0, 75, 0, -2)


def write_netcdf(axes, z, **attributes):
    """`axes` has the values and the attributes of each dimension, by its name."""
    dataset = gdal.GetDriverByName("netCDF").CreateMultiDimensional("in.nc")
    root, number = dataset.GetRootGroup(), gdal.ExtendedDataType.Create(gdal.GDT_Float64)
    sizes = {name: root.CreateDimension(name, None, None, len(x)) for name, (x, _) in axes.items()}
    for name, (values, labels) in {**axes, "bed": (z, attributes)}.items():
        array = root.CreateMDArray(
            name, [sizes[name]] if name in sizes else [*sizes.values()], number
        )
        for key, value in labels.items():
            kind = gdal.ExtendedDataType.CreateString() if isinstance(value, str) else number
            array.CreateAttribute(key, [], kind).Write(value)
        array.WriteArray(np.array(values, float))
    return "in.nc"


@pytest.mark.parametrize(
    "attributes", [{"_FillValue": -9999.0, "missing_value": 1.0}, {"valid_min": 2.0}]
)
def test_netcdf_has_several_ways_to_say_missing(attributes):
    axes = {"y": ([10, 20, 30], {}), "x": ([10, 20, 30], {})}
    assert raised(write_netcdf(axes, PIT, **attributes), "-o", "out.nc") == 0
    assert summary("fill", "out.nc")["cells"] == 8


def test_a_netcdf_cell_at_its_valid_limit_is_ground():
    axes = {"y": ([10, 20, 30], {}), "x": ([10, 20, 30], {})}
    z = np.array(PIT) * (0.1 + 0.2)
    for limit in ({"valid_max": z.max()}, {"valid_min": z.min()}):
        assert raised(write_netcdf(axes, z, **limit)) == pytest.approx(2.4)


def test_a_netcdf_output_with_no_crs_is_not_taken_for_degrees():
    assert raised(write("in.tif", PIT), "-o", "out.nc") == 8
    assert raised("out.nc") == 0
    near_zero = write("in.tif", PIT, transform=(0, 1, 0, 3, 0, -1))
    assert "seem to be in degrees" in warnings("fill", near_zero, "-o", "out.nc")


def test_netcdf_coordinates_may_be_packed_and_turned():
    packed = {"scale_factor": 10.0, "add_offset": 1000.0}
    axes = {"i": ([0, 1, 2], {"axis": "X", **packed}), "j": ([50, 70, 90], {"axis": "Y"})}
    run("carve", write_netcdf(axes, PIT), "--max-depth", 1, "-o", "out.nc")
    for name in ("in.nc", "out.nc"):
        run("fill", name, "--report", "pools.csv")
        (pool,) = rows_of("pools.csv")
        assert [pool[key] for key in ("lowest_x", "lowest_y", "area")] == ["1010", "70", "200"]


def test_an_output_that_loses_its_unit_says_so():
    write("in.tif", PIT, crs=UTM, unit="ft")
    assert "--z-factor 0.3048" in warnings("fill", "in.tif", "-o", "out.bil")
    assert warnings("fill", "in.tif", "-o", "out.nc") == ""
    axes = {"y": ([10, 20, 30], {}), "x": ([10, 20, 30], {})}
    depths = write_netcdf(axes, PIT, positive="down")
    assert "with --depths" in warnings("fill", depths, "-o", "out.xyz")


def features(name, *shapes):
    listed = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    Path(name).write_text(json.dumps({"type": "FeatureCollection", "features": listed}))
    return name


def test_lines_that_lack_their_heights():
    def line(*heights):
        return {"type": "LineString", "coordinates": [[i, 0, z] for i, z in enumerate(heights)]}

    assert "feature 1 of" in warnings("fill", features("in.geojson", line(5, 1, 5), None))
    assert "line 2 are 0" in warnings("fill", features("in.geojson", line(5, 1), line(0, 0)))
    track = '<gpx version="1.1"><trk><trkseg>{}</trkseg></trk></gpx>'
    points = (f'<trkpt lat="0" lon="{i}"><ele>{z}</ele></trkpt>' for i, z in enumerate((5, "?", 5)))
    Path("in.gpx").write_text(track.format("".join(points)))
    assert "a height is not a number" in error("fill", "in.gpx")
    Path("in.gpx").write_text(track.format('<trkpt lat="0" lon="0"/>' * 2000)[:-30])
    assert "in.gpx: cannot " in error("fill", "in.gpx")


def test_a_rain_that_is_no_rain():
    write("in.tif", BOWL)
    rain = np.full((3, 4), 0.05)
    rain[0, 1] = 1e20
    assert "row 1, column 2" in error("fill", "in.tif", "--rain", write("rain.tif", rain))
    rain[0, 1] = 65535
    assert "65535 counts as a value" in warnings("fill", "in.tif", "--rain", write("r.tif", rain))
    gdal.Translate("bands.tif", write("one.tif", np.ones((3, 4))), bandList=[1, 1])
    assert "has 2 bands" in warnings("fill", "in.tif", "--rain", "bands.tif")


def test_a_mask_counts_by_its_real_values():
    write("in.tif", PIT)
    assert (
        raised(
            "in.tif",
            "--sinks",
            write("k.tif", np.where(np.eye(3)[0], 0, -9 * np.ones((3, 3))), offset=9),
        )
        == 8
    )
    assert "-9999 counts" in warnings(
        "fill", "in.tif", "--sinks", write("k.tif", np.full((3, 3), -9999))
    )
    assert "no barrier" in error("carve", "in.tif", "--barriers", write("k.tif", np.zeros((3, 3))))


@pytest.mark.parametrize(("left", "longitude"), [(180, -178.5), (-10, 351.5)])
def test_a_sink_is_found_a_turn_of_the_earth_away(left, longitude):
    write("in.tif", PIT, transform=(left, 1, 0, 3, 0, -1), crs="EPSG:4326")
    sink = features(
        "s.geojson", {"type": "MultiPoint", "coordinates": [[left, 3], [longitude, 1.5]]}
    )
    assert raised("in.tif", "--sinks", sink) == 0


def test_a_triangle_is_a_sink_and_a_drawings_label_is_not():
    write("in.tif", PIT)
    x, y = CENTRE
    Path("s.csv").write_text(f'WKT\n"TIN ((({x} {y}, {x + 0.1} {y}, {x} {y + 0.1}, {x} {y})))"\n')
    assert raised("in.tif", "--sinks", "s.csv") == 0
    point = f"0\nPOINT\n10\n{x - 1}\n20\n{y}\n"
    label = f"0\nTEXT\n100\nAcDbEntity\n100\nAcDbText\n10\n{x}\n20\n{y}\n1\nSite plan\n"
    Path("s.dxf").write_text(f"0\nSECTION\n2\nENTITIES\n{point}{label}0\nENDSEC\n0\nEOF\n")
    assert raised("in.tif", "--sinks", "s.dxf") == 8


def test_overlays_may_be_packed():
    write("in.tif", PIT, crs=UTM)
    point = json.dumps({"type": "Point", "coordinates": CENTRE})
    gdal.VectorTranslate("s.shp", point, srcSRS=UTM, dstSRS=UTM).FlushCache()
    with zipfile.ZipFile("s.zip", "w") as archive:
        for extension in ("shp", "shx", "dbf", "prj"):
            archive.write(f"s.{extension}")
    Path("s.csv.gz").write_bytes(gzip.compress("Drains\nx,y\n{},{}\n".format(*CENTRE).encode()))
    assert raised("in.tif", "--sinks", "s.zip") == raised("in.tif", "--sinks", "s.csv.gz") == 0
    Path("r.tif.gz").write_bytes(gzip.compress(Path(write("r.tif", np.ones((3, 3)))).read_bytes()))
    run("fill", "in.tif", "--rain", "r.tif.gz", "-o", "out.tif")
    assert read("out.tif")[1, 1] == 2
    Path("s.shx").unlink()
    assert "s.shx" in error("fill", "in.tif", "--sinks", "s.shp")


def test_a_table_in_a_zip_is_no_licence():
    with zipfile.ZipFile("in.zip", "w") as archive:
        for name in ("a.csv", "licence_area_7.csv", "LICENCE.txt", "metadata_a.csv"):
            archive.writestr(name, "z\n1\n")
    assert "2 data files" in error("fill", "in.zip")
