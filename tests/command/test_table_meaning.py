"""What a table means: its distances, dates and rows, and the files that hold one."""

import csv
import datetime
import gzip
import io
import json
import struct
import zipfile
from pathlib import Path

import openpyxl
import pyproj
import pytest
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from osgeo import gdal
from program import ROOT, error, output, run, summary, warnings
from rasters import BOWL, write

TABLE = "x,z\n0,5\n10,1\n20,4\n"


def pool(*arguments, **keywords):
    text = output("fill", *arguments, "-o", "out.csv", "--report", "-", **keywords)
    return next(csv.DictReader(io.StringIO(text)))


@pytest.mark.parametrize(
    "days",
    [
        ["2024-02-27", "2024-03-01", "2024-03-02"],
        ["2024-02-27T12:00:00Z", "2024-03-01 13:00+01:00", "2024-03-02T12:00:00.0"],
        ["27.02.2024", "1.3.2024", "02.03.2024"],
        ["2/27/2024", "3/1/2024", "3/2/2024"],
        ["27 Feb 2024", "1 MARCH 2024", "2 mar 2024"],
    ],
)
def test_dates_are_distances_in_days(days):
    text = "day,z\n" + "".join(f"{day},{z}\n" for day, z in zip(days, (4, 1, 4), strict=True))
    found = pool("--distance", "day", stdin=text)
    assert (found["length"], found["volume"], found["lowest_distance"]) == ("4", "6", "3")


@pytest.mark.parametrize(
    ("days", "message"),
    [("01/02/2024\n02/02/2024", "day or the month"), ("2023-02-28\n2023-02-29", "line 3")],
)
def test_a_doubtful_or_impossible_date_is_refused(days, message):
    text = "day,z\n" + "".join(f"{day},1\n" for day in days.split())
    assert message in error("fill", "--distance", "day", stdin=text)


def test_coordinates_give_distances():
    assert pool("--xy", "e,n", stdin="e,n,z\n0,0,4\n3,4,1\n3,9,4\n")["length"] == "10"
    text = "Lat;LON;z\n60,0;10,0;4\n60,1;10,2;1\n60,2;10,2;4\n"
    wanted = pyproj.Geod(ellps="WGS84").line_length([10, 10.2, 10.2], [60, 60.1, 60.2])
    for order in ("lat,lon", "lon,lat"):
        assert float(pool("--xy", order, stdin=text)["length"]) == pytest.approx(wanted, rel=1e-9)
    assert "line 3" in error("fill", "--xy", "lon,lat", stdin="lon,lat,z\n0,0,1\n0,95,1\n")
    assert "name both" in error("fill", "--xy", "lon,y", stdin="lon,y,z\n0,0,1\n")


@pytest.mark.parametrize("mark", [",", ";", "\t"])
def test_each_row_can_be_a_profile(mark):
    def table(last):
        rows = ["Cases by year", "", "Land,2020,2021,2022,note", "a,1,2,3,x", "", last]
        return "".join(row.replace(",", mark) + "\n" for row in rows)

    found = output("carve", "--rows", "--outlet", "first", stdin=table("b,5,,4,y"))
    assert found == table("b,4,,4,y")


@pytest.mark.parametrize(
    ("text", "options", "flag"),
    [
        ("day,z\n2024-01-02,1\n2024-01-03,1\n2024-01-01,1\n", [], "--by"),
        ("x,y,z\n0,0,1\n1,0,1\n0,1,1\n1,1,1\n", [], "--as raster"),
        ("g,z\nNorth,1\nsouth,1\nNORTH,1\n", ["--by", "g"], 'both "North" and "NORTH"'),
        ("f,g,z\na,Öst,1\na,öst,1\n", ["--by", "f", "--by", "g"], 'column "g" holds both "Öst"'),
        ("Distance (kilometres),z (m)\n0,5\n1,4\n", ["--distance", 1], "the distance in km"),
        ("d (ft),Level at mile 3 (in)\n0,5\n1,4\n", ["--distance", 1], "heights are in in "),
        ("day,z\n20240131,5\n20240201,4\n", ["--distance", "day"], "if it holds dates"),
        ("z\n5\n-9999\n4\n", [], "--nodata=-9999"),
        ("z\n5\n4\n", ["--min-slope", 0.1], "--distance"),
        ("z\n0\n1\n2\n", ["--max-depth", 1], "--fill-rest avoids"),
    ],
)
def test_a_doubt_is_a_warning_that_names_its_flag(text, options, flag):
    assert flag in warnings("carve", *options, stdin=text)


def test_a_rain_is_converted_to_heights_in_inches():
    text = "d (ft),Elevation (inches)\n0,50\n100,10\n200,50\n"
    told = pool("--distance", 1, "--rain", "25.4mm", stdin=text)
    assert float(told["level"]) == pytest.approx(10 + 80**0.5)


@pytest.mark.parametrize("name", ["z m (3 ft DEM)", "z (m) (IN)", "Inch Strand m", "z (in metres)"])
def test_other_lengths_in_a_name_are_not_its_unit(name):
    assert warnings("fill", "--distance", 1, stdin=f"d (m),{name}\n0,5\n1,4\n") == ""


def test_coordinates_that_are_no_place_are_refused():
    text = "x,y,z\n0,0,5\n-9999,-9999,{}\n0,10,1\n0,20,5\n"
    options = ["--xy", "x,y", "--nodata", -9999]
    assert "line 3" in error("fill", *options, stdin=text.format(1))
    assert pool(*options, stdin=text.format(-9999)) == pool(*options, stdin=text.format("NA"))
    assert "no longitude" in error("fill", "--xy", "lon,lat", stdin="lon,lat,z\n500000,0,1\n")


def test_the_examples_raise_no_doubt():
    for name, *options in (
        ("river.csv", "--distance", "distance"),
        ("ditch.csv", "--distance", "station"),
        ("counts.csv", "--column", "total", "--by", "region"),
    ):
        assert warnings("carve", ROOT / "examples" / name, *options) == ""


def test_a_second_run_numbers_its_columns():
    again = output("carve", "--column", "z", stdin=output("carve", stdin="z\n5\n1\n3\n"))
    names = again.splitlines()[0].split(",")
    assert (names[:3], len(set(names))) == (["z", "z_carved", "z_cut"], 5)


def test_a_river_gauge_file_keeps_its_comments_and_formats():
    head = "# U.S. Geological Survey\n#\nsite\tdatetime\tstage\n15s\t20d\t14n\n"
    Path("in.rdb").write_text(head + "007\t2024-01-01\t4\n007\t2024-01-02\t1\n007\t2024-01-03\t4\n")
    assert pool("in.rdb", "--column", "stage", "--distance", "datetime")["volume"] == "3"
    assert Path("out.csv").read_text().splitlines()[-2] == "007\t2024-01-02\t1\t4\t3"


def test_each_track_or_line_is_a_profile():
    points = [(60, "<ele>4</ele>"), (60.01, ""), (60.02, "<ele>1</ele>"), (60.04, "<ele>4</ele>")]
    track = "".join(f'<trkpt lat="{y}" lon="10">{height}</trkpt>' for y, height in points)
    tracks = f"<trk><name>=a</name><trkseg>{track}</trkseg></trk>" * 2
    Path("in.gpx").write_text(f'<?xml version="1.0"?><gpx version="1.1">{tracks}</gpx>')
    metres = pyproj.Geod(ellps="WGS84").line_length([10, 10], [60, 60.04])
    assert summary("fill", "in.gpx")["raised"]["volume"] == pytest.approx(3 * metres)
    assert ",'=a," in output("fill", "in.gpx")

    line = {"type": "LineString", "coordinates": [[10, 60, 4], [10, 60.02, 1], [10, 60.04, 4]]}
    Path("in.geojson").write_text(json.dumps(line))
    gdal.VectorTranslate("mercator.gpkg", "in.geojson", dstSRS="EPSG:3857")
    for name in ("in.geojson", "mercator.gpkg"):
        assert float(pool(name)["length"]) == pytest.approx(metres)
    Path("flat.geojson").write_text(json.dumps({**line, "coordinates": [[0, 0], [1, 1]]}))
    assert "no heights" in error("fill", "flat.geojson")


def pack(name, **members):
    with zipfile.ZipFile(name, "w", zipfile.ZIP_DEFLATED) as archive:
        for member, content in members.items():
            archive.writestr(member.replace("_", "."), content)
    return name


def test_archives_open_and_stay_as_they_are():
    Path("in.CSV.gz").write_bytes(gzip.compress(TABLE.encode()))
    pack("table.zip", README_txt="About", in_csv=TABLE)
    for name in ("in.CSV.gz", "table.zip"):
        assert output("fill", name) == output("fill", stdin=TABLE)
        assert "overwrite an input" in error("fill", name, "--json", name)
    grid = Path(write("in.tif", BOWL)).read_bytes()
    Path("in.tif.gz").write_bytes(gzip.compress(grid))
    for name in ("in.tif.gz", pack("grid.zip", dem_tif=grid, dem_tfw="")):
        assert summary("fill", name)["raised"]["sum"] == 5
        assert "overwrite an input" in error("fill", name, "--json", name)


def test_a_doubtful_or_damaged_archive_is_refused():
    assert "a.csv, b.csv" in error("fill", pack("two.zip", a_csv=TABLE, b_csv=TABLE))
    rows = "z\n" + "".join(f"{i * i % 1009}\n" for i in range(50_000))
    whole = {"cut.csv.gz": gzip.compress(rows.encode())}
    whole["cut.zip"] = Path(pack("whole.zip", a_csv=rows)).read_bytes()
    for name, content in whole.items():
        Path(name).write_bytes(content[: len(content) // 2])
        assert f"{name}: " in error("fill", name, "-o", "out.csv")
    Path("in.parquet").write_bytes(b"PAR1")
    assert "Parquet" in error("fill", "in.parquet")


def test_an_archive_that_unpacks_to_too_much_is_refused():
    # Both formats state the size, which is raised here without packing that many bytes.
    size = struct.pack("<I", 3 << 30)
    packed = gzip.compress(b"1\n" * 2_000_000, compresslevel=0)
    Path("big.csv.gz").write_bytes(packed[:-4] + size)
    stated = struct.pack("<I", len(TABLE))
    Path("big.zip").write_bytes(Path(pack("a.zip", a_csv=TABLE)).read_bytes().replace(stated, size))
    for name in ("big.csv.gz", "big.zip"):
        assert "more than 2 GiB" in error("fill", name)


def save(rows, prepare=lambda book: None):
    book = openpyxl.Workbook()
    prepare(book)
    for row in rows:
        book.worksheets[-1].append(row)
    book.save("in.xlsx")
    return "in.xlsx"


def test_a_workbook_keeps_the_kind_of_each_cell():
    day, moment = datetime.datetime(2024, 1, 2), datetime.datetime(2024, 1, 2, 12, 30)
    row = [0.07, 2e-30, "12", day, moment, 5]
    run("fill", save([[*"abcde", "z"], row]), "-o", "out.xlsx")
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active[2]] == [*row, 5, 0]
    run("fill", "-o", "odd.xlsx", stdin="note,z\na\uffffb,1\n")
    assert openpyxl.load_workbook("odd.xlsx").active["A2"].value == "a\ufffdb"


def test_a_workbook_is_read_as_a_spreadsheet_shows_it():
    rows = [["day", "z"], [datetime.date(2024, 1, 2), 5]]
    from_1904 = save(rows, lambda book: setattr(book, "epoch", CALENDAR_MAC_1904))
    assert "2024/01/02,5" in output("fill", from_1904)

    def hide_the_first_sheet(book):
        book.active.append(["lookup"])
        book.active.sheet_state = "hidden"
        book.active = book.create_sheet("Data")

    assert "2024/01/02,5" in output("fill", save(rows, hide_the_first_sheet))
    assert 'line 3: "#UNCALCULATED"' in error("fill", save([["z"], [5], ["=A2-1"], [4]]))
    shift = save([["shift", "z"], [datetime.timedelta(hours=30, minutes=5), 5]])
    assert "30:05:00,5" in output("fill", shift)
    assert 'line 3: "FALSE"' in error("fill", save([["z"], [5], [False], [4]]))


def test_a_formatted_cell_far_below_the_data_is_read_or_explained():
    book = openpyxl.load_workbook(save([["z"], [5], [4]]))
    book.active["A1000000"].number_format = "0.00"
    book.save("in.xlsx")
    assert "delete those rows" in error("fill", "in.xlsx")


def test_an_open_document_is_a_workbook():
    Path("in.csv").write_text(TABLE)
    gdal.VectorTranslate("in.ods", "in.csv")
    assert pool("in.ods", "--distance", "x") == pool("in.csv", "--distance", "x")


def test_labels_that_merged_cells_left_empty_get_a_warning():
    Path("in.csv").write_text("state,land,total\n,a,5\n,,\nx,b,9\n,,3\n,,4\n")
    options = ["carve", "in.csv", "--column", "total", "--by", "land"]
    assert 'line 5: column "land" is empty, and --by takes' in warnings(*options)
    assert "line 5: " in warnings(*options, "--by", "state")
    # One label of several may well be empty, and so may that of a row with no height.
    Path("in.csv").write_text("state,land,total\n,a,5\nnote,,\nx,b,9\n")
    assert warnings(*options) == warnings(*options, "--by", "state") == ""
