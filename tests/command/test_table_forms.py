"""One table, saved in many ways: each gives the same numbers, or an error that names the cause."""

import datetime
import os
import subprocess
from pathlib import Path

import openpyxl
import pytest
from program import PROGRAM, SANITIZED, error, output, run, summary

CLEAN = "x,z\n0,1000.5\n10,1002.75\n30,999\n"


def cut_of(*options, stdin):
    lowered = summary("carve", *options, stdin=stdin)["lowered"]
    return lowered["sum"], lowered["volume"]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t").replace(".", ","),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", ", "),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("\n", ",\n").replace("z,", "z"),
        CLEAN.replace("z\n", "z,\n"),
        CLEAN.replace("\n10", "\n\n  \n,\n10") + "\x1a",
        "x;z\n0;1.000,5\n10;1.002,75\n30;999",
        "x;z\n0;1\u202f000,5\n10;1\u202f002,75\n30;999",
        '"x","z"\n"0","1,000.5"\n"10","1,002.75"\n"30","999"\n',
        'x,z\n0,"1000,5"\n10,"1002,75"\n30,999\n',
        "x,z\n0+00,1.0005e3\n0+10,+1002.75\n0+30.0,999.\n",
        "sep=;\nx;z\n0;1000,5\n10;1002,75\n30;999\n",
        "# x z\n 0  1000,5\n10\t1002,75\n30   999 \n",
        "x (m) Elevation (m)\n0 1000.5\n10 1002.75\n30 999\n",
        "x z\n-- ------\n0 1000.5\n10 1002.75\n30 999\n",
        "North ditch, 2nd survey; final\n\n" + CLEAN,
        "Site,North\nStage,12.2\nLevel,high\n\n" + CLEAN,
        "Place,Ground\n" + CLEAN.replace("z\n", "z\nm,m AOD\n"),
        "# Exported: 1 May\n# Rows: 3\n" + CLEAN,
    ],
)
def test_every_form_gives_the_same_numbers(text):
    assert cut_of("--distance", "x", stdin=text) == (2.25, 33.75)
    # The output is a table of the same form.
    again = summary("carve", "--distance", "x", "--column", 2, stdin=output("carve", stdin=text))
    assert again["lowered"]["volume"] == 33.75


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be", "utf-16-le", "utf-32"]
)
def test_the_output_keeps_the_encoding(encoding):
    text = "Graben Süd;\r\nkm;Höhe\r\n;(m)\r\n0,0;10,5\r\n0,5;11,25\r\n"
    wanted = "Graben Süd;\r\nkm;Höhe;Höhe_carved;Höhe_cut\r\n;(m);(m);(m)\r\n"
    wanted += "0,0;10,5;10,5;0\r\n0,5;11,25;10,5;0,75\r\n"
    for locale in ["C", "de_DE.UTF-8"]:
        environment = os.environ | {"LC_ALL": locale}
        done = run("carve", "--column", "HÖHE", stdin=text.encode(encoding), env=environment)
        assert done.stdout == wanted.encode(encoding)
        assert '"Höhe"' in done.stderr.decode()


@pytest.mark.parametrize(
    ("text", "options", "wanted"),
    [
        ("z\n10,5\n11,25\n", [], "z;z_carved;z_cut\n10,5;10,5;0\n11,25;10,5;0,75\n"),
        ("10,5\n11\n", ["--decimal", ","], "10,5;10,5;0\n11;10,5;0,5\n"),
        ("Title\n0,5\n1,6\n", ["--column", "2"], "Title\n0,5,5,0\n1,6,5,1\n"),
        ("n\n1 250\n990\n", [], "n,n_carved,n_cut\n1 250,1250,0\n990,990,0\n"),
        ('n\n"1,250"\n', ["--decimal", "point"], 'n,n_carved,n_cut\n"1,250",1250,0\n'),
        ('n\n"1,250"\n', ["--decimal", "comma", "--delimiter", ","], '"1,250","1,25","0"\n'),
        ('z,n\n"1,5",2\n1,2\n', [], '1,2,"1","0"\n'),
        ("x;z\n0,5;1,250\n", [], "0,5;1,250;1,25;0\n"),
        ("x z\n0 1.250\n1 NA\n", [], "0 1.250 1.25 0\n1 NA NA NA\n"),
        ("a,2019,2020\nb,5,1\nc,6,1\n", ["--column", "2"], "b,5,1,5,0\nc,6,1,5,1\n"),
        ("day,n\nMon,-\nTue,5\n", ["--nodata", "-"], "Mon,-,,\nTue,5,5,0\n"),
        ("z\n-3.4e38\n5\n", ["--nodata", "-34e37", "--nodata", "5.0"], "-3.4e38,,\n5,,\n"),
        ("z,\n5,\n", [], "z,,z_carved,z_cut\n5,,5,0\n"),
        ("Bed level\n(m)\n5\n", [], "level_cut\n(m),(m),(m)\n5,5,0\n"),
        ("A,B\nday,n\nMon,5\n", ["--by", "day"], "A,B\nday,n,n_carved,n_cut\nMon,5,5,0\n"),
        ("level,n\nlow,5\n", [], "low,5,5,0\n"),
        ("x,z\n", [], "x,z,z_carved,z_cut\n"),
    ],
)
def test_what_is_written(text, options, wanted):
    assert output("carve", *options, stdin=text).endswith(wanted)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ('x,z\n0,"1,250"\n', [], 'line 2: "1,250" in column "z" could be thousands'),
        ("x;z\n0;1.250\n", [], "--decimal"),
        ("x\tz\n0\t990\n1\t1.250\n", [], "--decimal"),
        ("x;z\n0;1,5\n1;2.5\n", [], 'line 3: "2.5" in column "z" has another decimal mark'),
        ("Ditch\n0,10\n1,12\n", [], "--delimiter"),
        ("x,z\n0,10,5\n1,11,5\n", ["--column", "2"], "line 2: it has 3 fields"),
        ("x,z\n0,10\n5\n1,12\n", [], "line 3: it has 1 field"),
        ("x,z\n5\n6\n", [], "line 2: it has 1 field"),
        ("0,1,2\n1,2\n2,3\n", ["--column", "2"], "line 1"),
        ('"x" "z"\n"1" 0 5\n"2" 1 6\n', [], "line 2"),
        ("bed level\nvery high\nvery low\n", [], "line 2"),
        ("7m\n5\n6\n", [], 'line 1: "7m"'),
        ("n\nabc\n5\n", [], 'line 2: "abc"'),
        ("day,n\nMon,none\nTue,5\n", [], "give it to --nodata"),
        ("day,n\nMon,-\nTue,5\n", [], 'line 2: "-"'),
        ("x,z\n0,1\nx,z\n1,2\n", [], 'line 3: "z"'),
        ('z,note\n1,"a\n2,b\n3,4" pipe\n', [], "line 2: a quote"),
        ("x,z\n0,1\n,2\n", ["--distance", "x"], "line 3"),
        ("x,z\n1+00,1\n1+200,2\n", ["--distance", "x"], "stations"),
        ("x,z\n3,1\n3,1\n2,NA\n4,2\n", ["--distance", "x"], "line 5: the distance turns back"),
        ("x,z\n0,1\n", ["--distance", "z", "--column", "z"], "both --distance and --column"),
        ("z\n9007199254740993\n", ["--min-slope", "1"], "2^53"),
        ("z\n18446744073709551616\n", [], "more digits than 64 bits"),
        (b"PK\3\4", [], ".xlsx"),
        (b"\x1f\x8b\x08", [], "gunzip"),
        (bytes(range(256)), [], "not text"),
        ("z\n5\n".encode("utf-16") + b"\0", [], "not valid UTF-16"),
        ("z\n5\n", ["-o", "out.tif"], ".csv"),
        ("z\n5\n", ["--sheet", "a"], "--sheet"),
    ],
)
def test_a_doubt_or_a_fault_is_an_error(text, options, message):
    assert message in error("carve", *options, stdin=text)


@pytest.mark.parametrize("verb", ["carve", "fill"])
@pytest.mark.parametrize("late", ['1,"1,250"', '1,"2,5"', "1,2,3", '1,"2'])
def test_a_late_row_that_contradicts_the_first_is_an_error(verb, late):
    text = "x,z\n" + "1,5\n" * 100_000 + late + "\n" + "1,x\n" * 100_000
    assert "line 100002:" in error(verb, "-o", "out.csv", stdin=text)


@pytest.mark.parametrize(
    ("start", "piece", "message"),
    [
        ("", "9", "line 1"),
        ("z\n1\n", "9", "line 3: the row is longer than 16 MiB"),
        ('z\n1\n"', "2\n", "line 3: the row is longer than 16 MiB; a quote"),
        ("", "1,", "line 1"),
        ("x,z\n1,2\n" + "1," * 100_000 + "\n", "1,2\n", "line 3: it has more than 100000 fields"),
    ],
    ids=range(5),
)
def test_limits(start, piece, message):
    text = start + piece * ((17 << 20) // len(piece))
    assert message in error("carve", "-o", "out.csv", stdin=text)


def test_a_closed_pipe_ends_quietly():
    script = f"yes 5 | {PROGRAM} carve | head -1"
    done = subprocess.run(["bash", "-c", script], capture_output=True, timeout=60)
    assert (done.stdout, done.stderr) == (b"5,5,0\n", b"")


@pytest.mark.skipif(SANITIZED, reason="the sanitizers need far more address space")
def test_a_carve_toward_the_last_row_streams():
    options = "--by 1 --min-slope 1 --threads 1 --plot out.svg"
    script = f"yes a,5 | head -n 9000000 | (ulimit -v 60000; {PROGRAM} carve {options}) | tail -1"
    done = subprocess.run(["bash", "-c", script], capture_output=True, timeout=120)
    assert done.stdout == b"a,5,-8999994,8999999\n"


def test_a_workbook_keeps_its_dates_and_digits():
    for header in ([["day", "n"]], []):
        book = openpyxl.Workbook()
        for row in [*header, [datetime.date(2024, 1, 2), 0.1234567890123456]]:
            book.active.append(row)
        book.save("in.xlsx")
        assert output("fill", "in.xlsx").endswith("2024/01/02" + ",0.1234567890123456" * 2 + ",0\n")


def test_workbooks_are_read_and_written():
    book = openpyxl.Workbook()
    for row in [
        ["Ditch <1> & 2"],
        [],
        ["id", "x", "Höhe"],
        ["007", 0, 10.2],
        ["=a", 5, 0.1 + 10.2],
    ]:
        book.active.append(row)
    book.active["A5"].data_type = "s"
    book.create_sheet("Other").append(["z"])
    book["Other"].append(["high"])
    book.save("in.XLSX")
    options = ["carve", "in.XLSX", "--distance", "x", "--column", "höhe"]
    done = run(*options)
    assert done.stdout.decode().splitlines()[3].endswith(",10.2,0")
    assert 'sheet "Sheet", of 2' in done.stderr.decode()
    assert "line 5" in done.stderr.decode()
    run(*options, "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert sheet["A1"].value == "Ditch <1> & 2"
    assert [cell.value for cell in sheet[4]] == ["007", 0, 10.2, 10.2, 0]
    assert sheet["A5"].data_type == "s"
    run("check", "out.xlsx", "--column", "Höhe_carved")
    assert 'line 2: "high"' in error("carve", "in.XLSX", "--sheet", "other")
    assert '"Sheet", "Other"' in error("carve", "in.XLSX", "--sheet", "absent")
    Path("cut.xlsx").write_bytes(Path("in.XLSX").read_bytes()[:900])
    assert "cut.xlsx: cannot open it as a workbook" in error("carve", "cut.xlsx")
