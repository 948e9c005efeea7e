"""What users look at: the summary's hints, the report and the picture."""

import csv
import itertools
import re
from pathlib import Path
from xml.etree import ElementTree

import pytest
from program import error, output, run, summary

SVG = "{http://www.w3.org/2000/svg}"
WATER, CUT, GROUND = "#4a9bdc", "#d9412f", "#d9cbb0"


def column(*values, name="z"):
    return "\n".join(map(str, [name, *values, ""]))


def said(*arguments, stdin):
    return run(*arguments, stdin=stdin).stderr.decode()


def texts(path):
    return [text.text for text in ElementTree.parse(path).iter(SVG + "text")]


def points(path, colour):
    """The corners of the shapes in this colour, in pixels."""
    found = []
    for shape in ElementTree.parse(path).iter(SVG + "path"):
        if shape.get("fill") == colour:
            steps = re.findall(r"(-?\d+) (-?\d+)", shape.get("d"))
            found += itertools.accumulate(complex(int(x), int(y)) / 10 for x, y in steps)
    return found


def test_one_low_value_is_named():
    text = said("carve", stdin=column(90, 89, 3, *range(88, 70, -1), *range(2, -20, -1)))
    assert "caused by line 4 (3), and lowers 18 values, as far as line 22" in text
    assert "--fill-pits" in text
    assert "--nodata" not in text
    assert "--outlet" not in text


@pytest.mark.parametrize(("outlet", "other", "step"), [("first", "last", -1), ("last", "first", 1)])
def test_a_series_that_runs_the_wrong_way_is_named(outlet, other, step):
    text = said("carve", "--outlet", outlet, stdin=column(*range(30)[::step]))
    assert f"--outlet {other}" in text
    assert "--fill-pits" not in text


def test_check_says_where_water_stays():
    text = run("check", stdin=column(9, 7, 8, 2, 4, 6, 1), status=1).stderr.decode()
    assert "lowest on line 5, 4 deep, and spills at line 7" in text


def test_an_ordinary_cut_gets_no_hint():
    assert "--" not in said("carve", stdin=column(9, 8, 6, 7, 5, 4))
    level = "x,z\n" + "".join(f"{x},5\n" for x in range(30))
    assert "--" not in said("carve", "--min-slope", 1, "--distance", "x", stdin=level)


@pytest.mark.parametrize(
    ("text", "options", "warning"),
    [
        (column(3, name="Depth (m)"), [], "--depths"),
        ("km,z (m)\n0,1\n", ["--distance", "km"], "--z-factor"),
        ("day,n\nMon,1\nTue,2\nTotal,3\n", [], "line 4 looks like a row of totals"),
        (column("NA"), [], "no values"),
        (column(50, 10, 46, 43), ["--max-depth", 5], "1 of 4 values undrained"),
        (column(5, 5), ["--max-depth", 1, "--min-slope", 2], "past --max-depth"),
    ],
)
def test_warnings_are_said_even_when_quiet(text, options, warning):
    assert warning in said("carve", "--quiet", *options, stdin=text)


def test_limits():
    pit = column(50, 10.5, 46, 44, 47, 43)
    run("check", "--max-depth", 36.5, stdin=column(50, 10.5, 47), status=1)
    assert summary("check", "--max-depth", 36.4, stdin=column(50, 10.5, 47))["undrained"] == 1

    def result(*options):
        return " ".join(row.split(",")[1] for row in output(*options, stdin=pit).split()[1:])

    assert result("carve", "--max-depth", 5) == "50 10.5 46 44 44 43"
    assert result("carve", "--max-depth", 5, "--fill-rest") == "50 42 42 42 42 42"
    assert result("carve", "--fill-pits") == "50 46 46 46 46 43"
    assert result("fill", "--max-depth", 5, "--outlet", "last") == "50 10.5 47 47 47 43"


def test_the_report_of_pools():
    table = "x,z\n0,4\n2,0\n3,2\n4,1.5\n5,1\n6,1.5\n"
    assert output(
        "check",
        "--outlet",
        "both",
        "--distance",
        "x",
        "--z-factor",
        10,
        "--report",
        "-",
        stdin=table,
        status=1,
    ).splitlines() == [
        "id,cells,level,max_depth,length,volume,lowest_line,lowest_distance,spill_line,spill_distance",
        "1,1,2,2,2,20,3,2,4,3",
        "2,1,1.5,0.5,2,5,6,5,7,6",
    ]


def test_the_report_of_cuts():
    run(
        "carve",
        "--outlet",
        "both",
        "--report",
        "r.csv",
        stdin=column(0, 5, 1, 99, 2, 8, "NA", 9, 0),
    )
    assert Path("r.csv").read_text().splitlines() == [
        "id,cells,max_depth,length,volume,pit_line,pit_distance,pit_height,end_line,end_distance",
        "1,2,7,2,13,6,5,2,9,8",
        "2,1,4,1,4,4,3,1,3,2",
    ]


def test_users_text_stays_text():
    labels = ["=1+1", "@x", "-5", "a;=b", '<b>&"\x1b[0m', "Süd\uffff"]
    with Path("in.csv").open("w", newline="") as file:
        rows = [[label, "k", z] for label in labels for z in (1, 2)]
        csv.writer(file).writerows([["+g", "id", "z </text>"], *rows])
    options = ["--by", "1", "--by", "id", "--report", "r.csv", "--plot", "p.svg"]
    assert "\x1b" not in said("carve", "in.csv", *options, stdin="")
    report = list(csv.reader(Path("r.csv").read_text().splitlines()))
    assert report[0][:3] == ["id", "'+g", "group_id"]
    assert [row[1] for row in report[1:]] == ["'=1+1", "'@x", *labels[2:]]
    assert '"a;=b"' in Path("r.csv").read_text()
    assert "z </text>" in texts("p.svg")
    assert any("<b>&" in text for text in texts("p.svg") if text)


def test_the_picture_has_a_panel_for_each_of_the_first_groups():
    table = "g,x,z\n" + "".join(
        f"{g},{x},{z}\n" for g in "abcdefgh" for x, z in enumerate([3, 1, 2])
    )
    run("fill", "--by", "g", "--distance", "x", "--plot", "p.svg", stdin=table)
    assert {'g "a"', 'g "f"', "The first 6 of 8 groups", "x", "z", "water"} <= set(texts("p.svg"))
    assert points("p.svg", WATER)
    assert not points("p.svg", CUT)


def test_a_picture_of_a_million_rows_is_small_and_keeps_one_spike():
    heights = [i * 7919 % 101 for i in range(1_000_000)]
    heights[750_001] = 1000
    run("carve", "--plot", "p.svg", "-o", "out.csv", stdin=column(*heights))
    assert Path("p.svg").stat().st_size < 100_000
    ground = points("p.svg", GROUND)
    for shape in (ground, points("p.svg", CUT)):
        top = min(shape, key=lambda point: point.imag)
        along = (top.real - ground[0].real) / (ground[-1].real - ground[0].real)
        assert along == pytest.approx(0.75, abs=0.001)


@pytest.mark.parametrize(
    "values", [[], [5], [5, 5], [1e308, -1e308, 1e308], [1e-320, 0], [2**63] * 2]
)
def test_any_heights_can_be_drawn(values):
    run("fill", "--plot", "p.svg", stdin=column(*values))
    assert texts("p.svg")
    assert all(0 <= point.imag < 400 for point in points("p.svg", GROUND))


def test_both_problems_are_drawn():
    assert output("water-remaining", "--plot", "w.svg", stdin="5 3 8 7 4 6 0") == "7\n"
    assert {"Tank 1, full", "With the boards off, 7 stays"} <= set(texts("w.svg"))
    assert points("w.svg", WATER)
    assert output("statistics", "--plot", "s.svg", stdin="4 10 0 9 8") == "17\n"
    assert points("s.svg", CUT)
    assert "ends after" in error("statistics", "--plot", "t.svg", stdin="4 10")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--plot", "p.png"], ".svg"),
        (["--report", "r.gpkg"], ".csv"),
        (["--report", "-"], "standard output"),
        (["--report", "a.csv", "-o", "a.csv"], "both -o and --report"),
        (["--report", "in.csv"], "overwrite an input"),
    ],
)
def test_side_outputs_are_checked_first(options, message):
    Path("in.csv").write_text(column(1))
    assert message in error("fill", "in.csv", *options)
