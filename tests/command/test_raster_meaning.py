"""What a raster means: its true sizes, its units, its place, and the doubts that it raises."""

import csv
import io
import os
from pathlib import Path

import numpy as np
import pyproj
import pytest
from osgeo import gdal
from program import ROOT, error, output, run, summary, warnings
from rasters import BOWL, FILLED_BOWL, naive_fill, noise, properties, read, write

PIT = [[5, 5, 5], [5, 4, 5], [5, 5, 5]]


def volume(*arguments):
    return summary("fill", *arguments)["raised"]["volume"]


def true_area(crs, left, top, size):
    """Of the middle cell of 3 × 3, on the CRS's ellipsoid."""
    crs = pyproj.CRS(crs)
    x = left + size * np.array([1, 2, 2, 1])
    y = top - size * np.array([1, 1, 2, 2])
    degrees = pyproj.Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True).transform(x, y)
    return abs(crs.get_geod().polygon_area_perimeter(*degrees)[0])


@pytest.mark.parametrize(
    ("crs", "left", "top"),
    [
        ("EPSG:3857", 1e6, 8.4e6),
        ("EPSG:3857", -1e7, -4e6),
        ("EPSG:3395", 0, 1.2e7),
        ("EPSG:4087", 3e6, 7e6),
        ("EPSG:3413", 0, -4e6),
        ("EPSG:32633", 2.5e6, 1e6),
    ],
)
def test_a_stretched_map_gets_its_true_areas(crs, left, top):
    write("in.tif", PIT, crs=crs, transform=(left, 30, 0, top, 0, -30))
    assert volume("in.tif") == pytest.approx(true_area(crs, left, top, 30), rel=1e-4)
    assert warnings("fill", "in.tif") == ""


@pytest.mark.parametrize(
    ("crs", "left", "top"),
    [("EPSG:32633", 3e5, 6e6), ("EPSG:3035", 3e6, 5e6), ("EPSG:2236", 8e5, 1e6)],
)
def test_a_true_map_keeps_its_figures(crs, left, top):
    assert volume(write("in.tif", PIT, crs=crs, transform=(left, 30, 0, top, 0, -30))) == 900


def test_each_row_of_a_tall_mercator_map_has_its_own_size():
    z = np.full((2000, 3), 5)
    z[[10, 1990], 1] = 4
    write("in.tif", z, crs="EPSG:3857", transform=(0, 4000, 0, 9e6, 0, -4000))
    rows = csv.DictReader(io.StringIO(output("fill", "in.tif", "--report", "-")))
    wanted = [true_area("EPSG:3857", 0, 9e6 - 4000 * (row - 1), 4000) for row in (1990, 10)]
    assert [float(row["area"]) for row in rows] == pytest.approx(wanted, rel=1e-4)


def test_a_crs_can_be_supplied_or_overridden():
    write("bare.tif", PIT, transform=(10, 0.001, 0, 60, 0, -0.001))
    assert "--crs" in warnings("fill", "bare.tif")
    assert warnings("fill", "bare.tif", "--crs", "EPSG:4326", "-o", "out.tif") == ""
    assert volume("out.tif") == 0
    assert "WGS 84" in properties("out.tif")["coordinateSystem"]["wkt"]
    wanted = true_area("EPSG:4326", 10, 60, 0.001)
    assert volume("bare.tif", "--crs", "EPSG:4326") == pytest.approx(wanted, rel=1e-6)
    write("utm.tif", PIT, crs="EPSG:32633")
    assert volume("utm.tif", "--crs", "EPSG:32633+8228") == pytest.approx(0.3048)
    assert "--crs" in error("fill", "utm.tif", "--crs", "EPSG:4326")
    assert "no CRS that GDAL knows" in error("fill", "utm.tif", "--crs", "somewhere")


def test_a_missing_database_of_crs_is_named():
    write("feet.tif", PIT, crs="EPSG:2227+6360")
    write("bare.tif", PIT)
    assert warnings("fill", "feet.tif") == ""
    misled = os.environ | {"PROJ_DATA": "absent", "PROJ_LIB": "absent"}
    assert "proj.db" in warnings("fill", "feet.tif", env=misled)
    assert "proj.db" in error("fill", "bare.tif", "--crs", "EPSG:32633", env=misled)
    assert warnings("fill", "bare.tif", env=misled) == ""


@pytest.mark.parametrize(
    ("unit", "metres"), [("Meters", 1), ("feet above NAVD88", 0.3048), ("cm", 0.01), ("", 1)]
)
@pytest.mark.parametrize("name", ["out.tif", "out.asc", "out.nc"])
def test_the_unit_of_heights_goes_into_every_format(unit, metres, name):
    write("in.tif", PIT, crs="EPSG:32633", unit=unit)
    assert warnings("fill", "in.tif", "--max-depth", 0, "-o", name).startswith("the limits")
    assert volume(name) == pytest.approx(metres)


def test_an_unknown_unit_is_doubted_until_it_is_converted():
    write("in.tif", PIT, crs="EPSG:32633", unit="ells")
    assert "--z-factor" in warnings("fill", "in.tif")
    assert warnings("fill", "in.tif", "--z-factor", 1.143) == ""


def test_depths_are_filled_from_below():
    write("in.tif", 10 - np.array(BOWL), "int16")
    found = summary("fill", "in.tif", "--depths", "-o", "out.tif", "--change", "change.tif")
    assert (found["raised"]["sum"], found["lowered"]["sum"]) == (5, 0)
    assert (10 - read("out.tif")).tolist() == FILLED_BOWL
    assert read("change.tif")[1].tolist() == [0, 3, 2, 0]


@pytest.mark.parametrize("verb", ["fill", "carve"])
def test_wrap_joins_the_edges(verb):
    z = noise(12, 36)
    write("in.tif", z, crs="EPSG:4326", transform=(-180, 10, 0, 60, 0, -10))
    assert "--wrap" in warnings(verb, "in.tif")
    assert warnings(verb, "in.tif", "--wrap", "-o", "out.tif") == ""
    wanted = z if verb == "fill" else read("out.tif")
    # In the middle of many copies side by side, the left and right edges are too far to matter.
    assert np.array_equal(read("out.tif"), naive_fill(np.tile(wanted, 9))[:, 144:180])
    assert "3 columns" in error(verb, write("thin.tif", z[:, :2]), "--wrap")


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(-9999, "float32"), (-32768, "int16"), (65535, "uint16"), (-3.4028235e38, "float32")],
)
def test_a_likely_nodata_is_doubted_until_it_is_declared(value, dtype):
    z = noise(300, 300).astype(dtype)
    z[280, 290] = value
    flag = warnings("check", write("in.tif", z, dtype), status=1).split()[-1]
    assert flag.startswith("--nodata=")
    assert warnings("fill", "in.tif", flag) == ""
    assert warnings("fill", write("tagged.tif", z, dtype, nodata=float(z[280, 290]))) == ""
    z[3, 3] = value * 0.9
    assert warnings("fill", write("deep.tif", z, dtype)) == ""


def test_the_examples_raise_no_doubt():
    assert warnings("carve", ROOT / "examples/valley.asc") == ""


def write_colours(path, pixels, palette=None):
    pixels = np.array(pixels, np.uint8)
    image = gdal.GetDriverByName("MEM").Create("", pixels.shape[1], len(pixels), pixels.shape[2])
    image.WriteArray(np.moveaxis(pixels, 2, 0))
    if palette:
        table = gdal.ColorTable()
        for index, colour in enumerate(palette):
            table.SetColorEntry(index, colour)
        image.GetRasterBand(1).SetColorTable(table)
    gdal.GetDriverByName("PNG").CreateCopy(path, image)
    return path


@pytest.mark.parametrize(
    ("encoding", "wanted"), [("mapbox", [-3446.4, 13.5]), ("terrarium", [-32512, -32376.84765625])]
)
def test_heights_are_unpacked_from_colours(encoding, wanted):
    colours = [(1, 0, 0, 255), (1, 135, 39, 255), (9, 9, 9, 0)]
    write_colours("rgba.png", [colours])
    write_colours("palette.png", [[[0], [1], [2]]], colours)
    assert "--encoding" in error("fill", "rgba.png")
    for name in ("rgba.png", "palette.png"):
        run("fill", name, "--encoding", encoding, "-o", "out.tif")
        assert np.array_equal(read("out.tif"), np.float32([[*wanted, np.nan]]), equal_nan=True)


def write_netcdf(path, variables, axes, **attributes):
    """`axes` holds a name, values and a unit for each dimension."""
    dataset = gdal.GetDriverByName("netCDF").CreateMultiDimensional(path)
    root, number = dataset.GetRootGroup(), gdal.ExtendedDataType.Create(gdal.GDT_Float64)
    dimensions = [root.CreateDimension(name, None, None, len(x)) for name, x, _ in axes]
    for dimension, (name, x, unit) in zip(dimensions, axes, strict=True):
        axis = root.CreateMDArray(name, [dimension], number)
        axis.WriteArray(np.array(x, float))
        if unit:
            axis.SetUnit(unit)
    for name, z in variables.items():
        array = root.CreateMDArray(name, dimensions, number)
        array.WriteArray(np.array(z, float))
        for key, text in attributes.items():
            array.CreateAttribute(key, [], gdal.ExtendedDataType.CreateString()).Write(text)
    return path


def read_netcdf(path, name):
    dataset = gdal.OpenEx(path, gdal.OF_MULTIDIM_RASTER)
    return dataset.GetRootGroup().OpenMDArray(name).ReadAsArray().tolist()


@pytest.mark.parametrize("northward", [True, False])
@pytest.mark.parametrize("east_first", [True, False])
@pytest.mark.parametrize("names", [("lat", "lon", ""), ("j", "i", "degrees_")])
def test_netcdf_in_any_order_keeps_its_layout_and_has_true_areas(northward, east_first, names):
    north, east, unit = names
    z = np.array([[5, 5, 5], [5, 4, 5], [5, 5, 5], [6, 6, 7]])
    latitudes = 60 - 0.01 * (np.arange(4) + 0.5)
    order = slice(None, None, -1 if northward else 1)
    axes = [
        (north, latitudes[order], unit and unit + "north"),
        (east, 10 + 0.01 * (np.arange(3) + 0.5), unit and unit + "east"),
    ]
    stored = z[order].T if east_first else z[order]
    write_netcdf("in.nc", {"bed": stored}, axes[::-1] if east_first else axes)
    found = summary("fill", "in.nc", "-o", "out.nc", "--report", "pools.csv")
    assert found["raised"]["volume"] == pytest.approx(true_area(4326, 10, 60, 0.01), rel=1e-3)
    (pool,) = csv.DictReader(io.StringIO(Path("pools.csv").read_text()))
    assert [float(pool["lowest_x"]), float(pool["lowest_y"])] == pytest.approx([10.015, 59.985])
    assert read_netcdf("out.nc", "bed") == np.maximum(stored, 5).tolist()
    assert read_netcdf("out.nc", north) == latitudes[order].tolist()
    assert b".spillpoint-" not in Path("out.nc").read_bytes()


def test_netcdf_variables_depths_and_uneven_coordinates():
    axes = [("y", [0, 2, 4], "m"), ("x", [0, 1, 5, 9], "m")]
    write_netcdf("in.nc", {"a": BOWL, "Depth": 10 - np.array(BOWL)}, axes, positive="down")
    assert "one of a, Depth" in error("fill", "in.nc")
    assert 'no variable is "b"' in error("fill", "in.nc", "--variable", "b")
    assert '"x" is not evenly' in warnings("fill", "in.nc", "--variable", "depth", "-o", "out.nc")
    assert volume("in.nc", "--variable", "Depth") == 5 * 2 * 3
    assert read_netcdf("out.nc", "Depth") == (10 - np.array(FILLED_BOWL)).tolist()
    assert volume("out.nc") == 0
    assert "--variable is for netCDF" in error("fill", write("in.tif", PIT), "--variable", "a")


ESRI = "ncols 4\nnrows 3\nxllcorner 10\nyllcorner 20\ncellsize 2\nNODATA_value -9999\n"
GRASS = "north: 26\nsouth: 20\neast: 18\nwest: 10\nrows: 3\ncols: 4\n"
CELLS = "5 5 5 5\n5 1.5 2 4\n5 5 5 5\n"


@pytest.mark.parametrize(
    "text",
    [
        ESRI + CELLS,
        GRASS + CELLS,
        "\ufeff" + (ESRI.upper() + "\n" + CELLS).replace("\n", "\r\n").replace(" ", "\t"),
        ESRI + CELLS.replace(".", ","),
        ESRI + CELLS.replace("\n", " "),
        ESRI.replace("corner 10", "center 11").replace("corner 20", "center 21") + CELLS,
        GRASS + "multiplier: 0.5\n10 10 10 10\n10 3 4 8\n10 10 10 10\n",
    ],
)
@pytest.mark.parametrize("name", ["in.asc", "in.TXT"])
def test_a_text_grid_is_read_as_people_save_it(text, name):
    Path(name).write_text(text, newline="")
    assert volume(name, "-o", "out.asc") == 18
    header = ESRI.splitlines()[:5]
    lines = Path("out.asc").read_text().splitlines()
    assert (lines[:5], lines[-3:]) == (header, ["5 5 5 5", "5 4 4 4", "5 5 5 5"])


@pytest.mark.parametrize("word", ["*", "NA", "nan", "-nan", "NULL", "-9999.0"])
def test_a_word_in_a_text_grid_is_missing_and_no_pit(word):
    Path("in.asc").write_text(ESRI + CELLS.replace("1.5", word))
    found = summary("fill", "in.asc")
    assert (found["cells"], found["raised"]["cells"]) == (11, 0)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ESRI + CELLS + "5\n", "13 values, but its header says 4 × 3"),
        (ESRI + CELLS[:-3], "11 values"),
        (ESRI + CELLS.replace("1.5", "1.5m"), 'row 2, column 2: "1.5m"'),
        (ESRI.replace("cellsize 2\n", "") + CELLS, "no cellsize"),
        (ESRI.replace("ncols 4", "ncols 2000000000") + CELLS, "12 values"),
    ],
)
def test_a_faulty_text_grid_is_refused(text, message):
    Path("in.asc").write_text(text)
    assert message in error("fill", "in.asc", "-o", "out.tif")


def test_binary_heights_are_compared_as_they_are():
    Path("in.asc").write_text(ESRI + "0.4 0.4 0.4 0.4\n0.4 0.3 0.4 0.4\n0.4 0.4 0.4 0.4\n")
    assert 0.4 - 0.3 > 0.1
    run("check", "in.asc", "--max-depth", 0.1)
    run("check", "in.asc", "--max-depth", 0.100001, status=1)
    run("check", "--outlet", "both", "--max-depth", 0.1, stdin="0.4\n0.3\n0.4\n", status=1)


def test_a_report_has_no_noise_of_float32():
    write("in.tif", [[260.83] * 3, [260.83, 260.5, 260.83], [260.83] * 3])
    assert output("fill", "in.tif", "--report", "-").splitlines()[1].startswith("1,1,260.83,0.33,")


@pytest.mark.parametrize("crs", ["EPSG:3035", "EPSG:2193"])
def test_sinks_in_another_format_are_on_the_same_grid(crs):
    place = {"crs": crs, "transform": (1.7e6, 1, 0, 5.4e6, 0, -1)}
    write("sinks.asc", np.array(PIT) == 4, driver="AAIGrid", **place)
    assert volume(write("in.tif", PIT, **place), "--sinks", "sinks.asc") == 0


def test_crs84_suits_geojson():
    write("in.tif", PIT, transform=(10, 1, 0, 60, 0, -1))
    run("fill", "in.tif", "--crs", "OGC:CRS84", "--report", "pools.geojson")
    assert '"crs"' not in Path("pools.geojson").read_text()


@pytest.mark.skipif(not hasattr(gdal, "GDT_Float16"), reason="this GDAL has no half floats")
def test_half_floats_are_read():
    gdal.Translate("half.tif", write("in.tif", BOWL), outputType=gdal.GDT_Float16)
    run("fill", "half.tif", "-o", "out.tif")
    assert read("out.tif").tolist() == FILLED_BOWL
