from pathlib import Path

import pytest
from program import error, output, run, summary


def added(*arguments, stdin):
    """The two new fields of each row below the header."""
    return [
        ",".join(row.split(",")[-2:]) for row in output(*arguments, stdin=stdin).splitlines()[1:]
    ]


def test_the_tank():
    tank = "d\n3\n8\n7\n4\n6\n"
    wanted = "d,d_filled,d_depth\n3,3,0\n8,4,4\n7,4,3\n4,4,0\n6,6,0\n"
    assert output("fill", "--depths", stdin=tank) == wanted
    assert summary("fill", "--depths", stdin=tank) == {
        "cells": 5,
        "raised": {"cells": 2, "sum": 7, "max": 4, "volume": 7},
        "lowered": {"cells": 0, "sum": 0, "max": 0, "volume": 0},
        "undrained": 0,
        "warnings": [],
    }


@pytest.mark.parametrize(
    ("verb", "outlet", "wanted"),
    [
        ("fill", "first", "055999"),
        ("fill", "last", "999980"),
        ("fill", "both", "055980"),
        ("carve", "first", "000000"),
        ("carve", "last", "000000"),
        ("carve", "both", "011980"),
    ],
)
def test_outlets(verb, outlet, wanted):
    rows = added(verb, "--outlet", outlet, stdin="z\n0\n5\n1\n9\n8\n0\n")
    assert "".join(row[0] for row in rows) == wanted


def test_check_answers_with_its_status():
    assert summary("check", stdin="z\n10\n8\n9\n7\n", status=1)["undrained"] == 1
    assert output("check", stdin="z\n10\n8\n8\n7\n") == ""


@pytest.mark.parametrize(
    ("first", "second", "wanted"),
    [
        ("0.1", "0.3", "0.1,0.2"),
        ("-1.50", "+1e5", "-1.5,100001.5"),
        ("9007199254740993", "9007199254740997", "9007199254740993,4"),
        ("-9223372036854775808", "9223372036854775807", f"{-(2**63)},{2**64 - 1}"),
        ("0.5", "9007199254740993001", "0.5,9007199254740993000.5"),
        ("1000.00001", "1000.00003", "1000.00001,0.00002"),
        ("1.000000000000000056e-01", "3.000000000000000001e-01", "0.1,0.2"),
    ],
)
def test_numbers_carry_no_binary_noise(first, second, wanted):
    assert added("carve", stdin=f"z\n{first}\n{second}\n")[1] == wanted


def test_the_rest_of_the_table_is_kept_byte_for_byte():
    rows = ['\ufeffnote,"z, m"', '"a ""b"",\nc", 3.0', "", "x,NA", "y,", 'é,"5"']
    ends = [',"z, m_carved","z, m_cut"', ",3,0", "", ",,", ",,", ",3,2"]
    wanted = "\r\n".join(row + end for row, end in zip(rows, ends, strict=True))
    assert output("carve", stdin="\r\n".join(rows)) == wanted


def test_a_table_needs_no_header():
    assert output("carve", stdin="100\n150\n") == "100,100,0\n150,100,50\n"


@pytest.mark.parametrize(
    ("header", "option"),
    [("x,Elevation (m)", []), ("x,Z", []), ("a,b", ["--column", "B"]), ("a,b", ["--column", "2"])],
)
def test_the_column_is_found(header, option):
    assert added("carve", *option, stdin=f"{header}\n0,3\n1,5\n") == ["3,0", "3,2"]


@pytest.mark.parametrize(
    ("text", "option", "message"),
    [
        ("cases,deaths\n5,1\n", [], '--column one of "cases", "deaths"'),
        ("day,n\n1,5\n2,x\n", [], "--column"),
        ("z\n5\n", ["--column", "y"], 'no column is "y"'),
        ("z,z\n5,6\n", ["--column", "z"], "more than one"),
        ("z\n5\n7m\n", [], 'line 3: "7m" in column "z" is not a number'),
        ("z\n5\n1e999\n", [], "line 3"),
        ('n,z\n"a\nb",5\n6\n', [], "line 4: it has 1 field"),
        ('n,z\na,1\n"b,5\n', [], "line 3: a quote is never closed"),
        ("", [], "empty"),
    ],
)
def test_bad_tables_are_named(text, option, message):
    assert message in error("carve", *option, stdin=text)


def test_the_summary_says_what_was_assumed_unless_quiet():
    text = run("carve", stdin="x,z\n0,3\n1,5\n").stderr.decode()
    assert 'column "z"' in text
    assert "the last row" in text
    assert run("carve", "--quiet", stdin="z\n3\n").stderr == b""


def test_an_output_is_whole_or_absent_and_never_an_input():
    Path("in.csv").write_text("z\n1\n2\n")
    Path("bad.csv").write_text("z\n1\nx\n")
    Path("link.csv").symlink_to("in.csv")
    assert output("carve", "in.csv", "-o", "out.csv") == ""
    assert Path("out.csv").read_text() == "z,z_carved,z_cut\n1,1,0\n2,1,1\n"
    assert "bad.csv: line 3" in error("carve", "bad.csv", "-o", "out.csv")
    assert "overwrite an input" in error("carve", "in.csv", "-o", "link.csv")
    assert "overwrite an input" in error("check", "in.csv", "--json", "./in.csv")
    assert "absent/out.csv" in error("carve", "in.csv", "-o", "absent/out.csv")
