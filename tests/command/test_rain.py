"""A finite rain, the tree of pools, and the files that describe them."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from blocks import TILED, N, measured, terrain, unsanitized
from program import error, output, run, summary, warnings
from rasters import noise, read, rows_of, write

UTM = "EPSG:32615"
# Two pits that meet at 3, and spill over the east side at 5.
TWINS = [[9, 9, 9, 9, 9], [9, 1, 3, 2, 5], [9, 9, 9, 9, 9]]


def columns_of(path, *names):
    return [tuple(row[name] for name in names) for row in rows_of(path)]


def test_a_rain_is_balanced_and_reported():
    write("in.tif", TWINS, "int16", crs=UTM, unit="m")
    told = summary("fill", "in.tif", "--rain", "750mm", "-o", "out.tif", "--report", "r.csv")
    assert told["rain"] == {"fallen": 11.25, "stored": 2.25, "runoff": 9}
    assert read("out.tif")[1].tolist() == [9, 2.5, 3, 2.75, 5]
    assert columns_of("r.csv", "volume", "capacity", "catchment_area", "full_at", "spills_to") == [
        ("1.5", "2", "2", "1", "2"),
        ("0.75", "1", "1", "1", "1"),
    ]


@pytest.mark.parametrize("rain", ["0.0508", "50.8mm", "5.08 cm", "2in", "2 IN"])
def test_depths_as_people_write_them(rain):
    write("in.tif", TWINS, crs=UTM, unit="m")
    assert summary("fill", "in.tif", "--rain", rain)["rain"]["fallen"] == pytest.approx(0.762)


def test_a_unit_on_heights_without_one_is_taken_for_metres_aloud():
    assert "metres" in warnings("fill", write("in.tif", TWINS), "--rain", "5mm")


def test_a_raster_of_runoff_rains_only_where_it_has_values():
    write("rain.tif", np.where(np.array(TWINS) == 2, 1.5, N), nodata=N)
    run("fill", write("in.tif", TWINS), "--rain", "rain.tif", "-o", "out.tif")
    assert read("out.tif")[1].tolist() == [9, 1.5, 3, 3, 5]


def test_the_tree_with_its_curves_ids_and_wetting_rains():
    files = ["--report", "r.csv", "--curves", "c.csv", "--ids", "i.tif", "--wet-at", "w.tif"]
    run("fill", write("in.tif", TWINS), "--tree", *files)
    assert columns_of("r.csv", "id", "volume", "parent") == [
        ("1", "9", ""),
        ("2", "2", "1"),
        ("3", "1", "1"),
    ]
    assert columns_of("c.csv", "id", "level", "area", "volume")[:2] == [
        ("1", "3", "3", "3"),
        ("1", "5", "3", "9"),
    ]
    assert read("i.tif")[1].tolist() == [0, 2, 1, 3, 0]
    np.testing.assert_equal(read("w.tif")[1], [np.nan, 0, 1, 0, np.nan])


def drawn_curves(*arguments):
    """Returns the picture's text, and each curve's steps in tenths of a pixel."""
    run("fill", *arguments, "--curves", "c.svg")
    picture = ElementTree.parse("c.svg").getroot()
    lines = [path.get("d") for path in picture.findall("{*}path[@fill='none']")]
    steps = [np.array(re.findall(r"l(\S+?) (-?\d+)", line), int) for line in lines]
    return " | ".join(picture.itertext()), steps


@pytest.mark.parametrize("sign", [1, -1])
def test_a_curve_is_drawn_rising_with_its_volume(sign):
    depths = ["--depths"] if sign < 0 else []
    text, [steps] = drawn_curves(write("in.tif", sign * np.array(TWINS)), *depths)
    assert f"Pool 1 holds 9 at {5 * sign}" in text
    # The levels 1, 2, 3 and 5 hold the volumes 0, 1, 3 and 9. Pixels count downward.
    np.testing.assert_allclose(steps / steps[0], [[1, 1], [2, 1], [6, 2]], rtol=0.01)
    assert steps[0, 0] > 0 > steps[0, 1]


def test_a_picture_of_curves_says_what_it_leaves_out():
    Path("in.csv").write_text("z (m)\n" + "9\n1\n" * 8 + "9\n")
    text, curves = drawn_curves("in.csv")
    assert "The first 6 of 8 pools" in text
    assert "level (m)" in text
    assert len(curves) == 6
    text, curves = drawn_curves("in.csv", "--min-depth", 20)
    assert "No values" in text
    assert curves == []


@pytest.mark.parametrize("verb", ["fill", "carve"])
def test_limits_leave_out_records_but_change_no_height(verb):
    write("in.tif", noise(60, 70))
    run(verb, "in.tif", "-o", "all.tif", "--report", "all.csv")
    files = ["-o", "some.tif", "--report", "some.csv", "--ids", "ids.tif"]
    told = summary(verb, "in.tif", "--min-volume", 40, *files)
    assert np.array_equal(read("all.tif"), read("some.tif"))
    kept = rows_of("some.csv")
    rest = [float(row["volume"]) for row in rows_of("all.csv")[len(kept) :]]
    assert kept == [row for row in rows_of("all.csv") if float(row["volume"]) >= 40]
    assert told["left_out"] == {"count": len(rest), "volume": sum(rest)}
    assert np.bincount(read("ids.tif").ravel())[1:].tolist() == [int(row["cells"]) for row in kept]


@pytest.mark.parametrize("ending", ["csv", "geojson"])
def test_a_long_report_is_the_same_on_any_threads(ending):
    write("in.tif", noise(200, 200))
    for threads in (1, 3):
        run("fill", "in.tif", "--rain", 3, "--report", f"{threads}.{ending}", "--threads", threads)
    text = Path(f"3.{ending}").read_text()
    assert text == Path(f"1.{ending}").read_text()
    ids = re.findall(r'^(?:.*"id":)?(\d+),', text, re.MULTILINE)
    assert len(ids) > 1000
    assert ids == [str(i + 1) for i in range(len(ids))]


def test_check_passes_pools_that_fall_short():
    run("check", write("in.tif", TWINS), "--min-depth", 4.5)
    run("check", "in.tif", "--min-depth", 4, status=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--rain", "-1"], "--rain"),
        (["--rain", "5 buckets"], "5 buckets"),
        (["--rain", "1", "--strict"], "--rain"),
        (["--rain", "small.tif"], "small.tif"),
        (["--rain", "negative.tif"], "negative"),
        (["--rain", "negative.tif", "-o", "negative.tif"], "overwrite"),
        (["--curves", "a.csv", "--report", "a.csv"], "both"),
        (["--curves", "a.png"], "a.png: --curves writes a .csv or .svg file"),
        (["--ids", "in.tif"], "overwrite"),
    ],
)
def test_what_makes_no_sense_is_named(options, message):
    write("small.tif", [[1, 1]])
    write("negative.tif", 2 - np.array(TWINS))
    assert message in error("fill", write("in.tif", TWINS), *options)


def least_cap(*arguments):
    """The pits are known only after a first reading, so only a second refusal can count them."""
    hope = re.search(r"(\d+M) will do unless it has many pits", error(*arguments, "--memory", "1M"))
    refusal = error(*arguments, "--memory", hope[1])
    return int(re.search(r"its \d+ pits need (\d+)M of memory", refusal)[1])


@pytest.mark.parametrize(
    "options",
    [
        ["--rain", 3, "--threads", 3],
        ["--rain", "rain.tif", "--wrap", "--holes", "wall", "--min-area", 1e7],
        ["--tree", "--connectivity", 4, "--min-depth", 11],
    ],
    ids=str,
)
def test_blocks_give_the_same_bits_and_the_same_report(options):
    grid = {"crs": "EPSG:4326", "transform": (10, 0.01, 0, 60, 0, -0.01)}
    write("in.tif", terrain((800, 900)), nodata=N, options=TILED, **grid)
    write("rain.tif", noise(800, 900, seed=5) / 9, nodata=0, **grid)

    def command(name):
        files = ["-o", f"{name}.tif", "--ids", f"{name}-ids.tif", "--report", f"{name}.csv"]
        return ["fill", "in.tif", *options, *files, "--json", "-"]

    cap = least_cap(*command("blocks"))
    capped = run(*command("blocks"), "--memory", f"{cap}M")
    assert re.search(rb"It was read in \d+ blocks", capped.stderr)
    assert json.loads(capped.stdout) == json.loads(output(*command("whole")))
    assert rows_of("blocks.csv") == rows_of("whole.csv") != []
    for name in ("{}.tif", "{}-ids.tif"):
        assert read(name.format("blocks")).tobytes() == read(name.format("whole")).tobytes()


@unsanitized
@pytest.mark.parametrize("more", [[], ["--report", "r.csv"]], ids=str)
@pytest.mark.parametrize("is_noise", [False, True])
def test_the_memory_that_the_pits_need_is_enough(is_noise, more):
    y, x = np.indices((1500, 1500))
    # In the second ground every pit is partly full, and has a row in the report.
    z = noise(1500, 1500) if is_noise else np.where(y % 2 | x % 2, 1e3, 0) + noise(1500, 1500)
    arguments = ["fill", write("in.tif", z, options=TILED), "--rain", "30", "-o", "o.tif", *more]
    cap = least_cap(*arguments)
    assert measured(*arguments, "--memory", f"{cap}M")[0] <= cap


def test_rain_on_a_table():
    Path("in.csv").write_text("z\n9\n4\n5\n0\n9\n")
    files = ["--report", "r.csv", "--curves", "c.csv", "--plot", "p.svg", "-o", "out.csv"]
    told = summary("fill", "in.csv", "--rain", 1.5, *files)
    assert told["rain"] == {"fallen": 7.5, "stored": 4.5, "runoff": 3}
    assert [row["z_filled"] for row in rows_of("out.csv")] == ["9", "5", "5", "3.5", "9"]
    assert columns_of("r.csv", "volume", "capacity", "full_at", "spills_to", "overflow") == [
        ("3.5", "5", "2", "2", "0"),
        ("1", "1", "1", "1", "0.5"),
    ]
    assert columns_of("c.csv", "level", "volume") == [
        ("0", "0"),
        ("5", "5"),
        ("4", "0"),
        ("5", "1"),
    ]
    run("fill", "in.csv", "--plot", "full.svg")
    assert Path("p.svg").read_text() != Path("full.svg").read_text()
    assert "--wet-at is for rasters" in error("fill", "in.csv", "--wet-at", "w.tif")


def test_rain_between_sloping_shores():
    # The ditch catches 8 × 0.5, and water of depth d has the area d².
    table = "x,z\n0,4\n4,0\n8,4\n"
    filled = output("fill", "--distance", "x", "--rain", 0.5, stdin=table).splitlines()
    assert filled[2] == "4,0,2,2"
