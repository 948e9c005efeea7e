"""--flows-to: tables of reaches that form a network."""

from pathlib import Path

import pytest
from blocks import measured, unsanitized
from program import error, output, run, summary
from rasters import rows_of

RIVER = """reach,to,x,z
main,,0,7
main,,10,5
west,main,0,10
east,main,0,9
main,,20,6
main,,30,3
west,main,10,6
west,main,20,8
east,main,5,4
"""
NETWORK = ["--column", "z", "--by", "reach", "--flows-to", "to"]


def results(verb, table, *options):
    lines = output(verb, *NETWORK, *options, stdin=table).splitlines()
    return [line.split(",")[-2] for line in lines[1:]]


def test_cuts_go_down_and_water_goes_up_across_junctions():
    assert results("carve", RIVER) == ["4", "4", "10", "9", "4", "3", "6", "6", "4"]
    assert results("fill", RIVER) == ["7", "6", "10", "9", "6", "3", "8", "8", "7"]
    sloped = results("carve", RIVER, "--distance", "x", "--min-slope", 0.1)
    assert sloped == ["4", "3", "10", "9", "2", "1", "6", "5", "4"]
    assert results("carve", RIVER, "--max-depth", 2.5) == [
        "6",
        "5",
        "10",
        "9",
        "5",
        "3",
        "6",
        "6",
        "4",
    ]


def test_the_other_end_may_be_open():
    header, *rows = RIVER.splitlines()
    backward = "\n".join([header, *reversed(rows), ""])
    assert results("carve", backward, "--outlet", "first") == results("carve", RIVER)[::-1]


def test_a_carved_network_passes_its_check():
    Path("in.csv").write_text(RIVER)
    rules = ["--by", "reach", "--flows-to", "to", "--distance", "x", "--min-slope", 0.03]
    assert summary("check", "in.csv", *rules, status=1)["undrained"] == 3
    run("carve", "in.csv", *rules, "-o", "out.csv")
    run("check", "out.csv", *rules, "--column", "z_carved")


def test_the_report_names_the_reach_of_each_pit():
    Path("in.csv").write_text(RIVER)
    options = ["in.csv", *NETWORK, "--distance", "x", "-o", "out.csv", "--report", "r.csv"]
    told = summary("carve", *options)
    names = ("reach", "cells", "length", "volume", "pit_line", "end_line")
    assert [[row[name] for name in names] for row in rows_of("r.csv")] == [
        ["east", "3", "20", "45", "10", "6"],
        ["west", "1", "10", "10", "8", "9"],
    ]
    assert told["lowered"] == {"cells": 4, "sum": 8, "max": 3, "volume": 55}
    assert summary("carve", *options, "--min-volume", 20)["left_out"] == {"count": 1, "volume": 10}


def test_the_plot_draws_each_tributary():
    run("carve", *NETWORK, "--distance", "x", "--plot", "p.svg", stdin=RIVER)
    picture = Path("p.svg").read_text()
    assert picture.count('fill="none" stroke="#6b5b3e"') == 1
    assert "x from the mouth" in picture
    run("fill", *NETWORK, "--plot", "empty.svg", stdin="reach,to,z\na,,\n")
    assert "No values" in Path("empty.svg").read_text()


@pytest.mark.parametrize(
    "table",
    [
        "reach,to,z\n1,2.0,3\n2,,5\n",
        "reach,to,z\n1,2,3\n2,NA,5\n",
        "reach,to,z\n1,2,3\n2,-1,5\n",
        'reach,to,z\n"a, b","c ""d""",3\n"c ""d""",,5\n',
        "reach,to,z\nx,NA,3\nNA,,5\n",
        "reach,to,z\n1,dry,3\ndry,2,\n2,,5\n",
        "reach,to,z\n1,2,3\n1,,3\n2,,5\n",
    ],
)
def test_names_as_people_save_them(table):
    assert results("carve", table, "--nodata=-1")[-1] == "3"


@pytest.mark.parametrize(
    ("rows", "options", "message"),
    [
        ("a,b,3\nb,c,2\nc,b,1\n", [], 'reach "b" flows back into itself'),
        ("a,a,3\n", [], 'reach "a" flows back into itself'),
        ("a,,3\nb,A,3\n", [], 'line 3: "A" in column "to" names no reach'),
        ("a,b,3\na,c,2\nb,,1\nc,,1\n", [], 'line 3: reach "a" flows to both "b" and "c"'),
        ("a,,3\n", ["--outlet", "both"], "first or last"),
        ("a,,3\n", ["--rain", 1], "--flows-to"),
        ("a,,3\n", ["--by", "z"], "one --by"),
    ],
)
def test_nonsense_is_named(rows, options, message):
    assert message in error("fill", *NETWORK, *options, stdin="reach,to,z\n" + rows)


@unsanitized
def test_a_reach_costs_few_bytes():
    peaks = []
    for count in (1, 500_000):
        rows = "".join(f"{i},{i // 2 if i else ''},{i * 7919 % 1000}\n" for i in range(count))
        Path("in.csv").write_text("reach,to,z\n" + rows)
        peaks.append(measured("carve", "in.csv", *NETWORK, "-o", "out.csv")[0])
    assert (peaks[1] - peaks[0]) * 2**20 < 150 * 500_000
