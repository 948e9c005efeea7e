import numpy as np
import pytest
from osgeo import gdal
from program import error, output, run, summary
from rasters import naive_fill, noise, properties, read, write


def strip(*middle, wall=99):
    return [[wall] * len(middle), list(middle), [wall] * len(middle)]


def result(verb, source, *options):
    run(verb, source, "-o", "out.tif", *options)
    return read("out.tif")


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16", "uint32", "int64", "float64"])
def test_a_carve_drains_keeps_the_type_and_is_summed_right(dtype):
    z = noise(70, 300).astype(dtype)
    write("in.tif", z, dtype, nodata=7, crs="EPSG:32615", transform=(0, 2, 0, 0, 0, -3))
    carved = result("carve", "in.tif").view(dtype)
    assert properties("out.tif") == properties("in.tif")
    assert np.array_equal(naive_fill(carved, z != 7), carved)
    cut = z.astype(int) - carved
    assert cut.min() == 0
    assert summary("carve", "in.tif") == {
        "cells": (z != 7).sum(),
        "raised": {"cells": 0, "sum": 0, "max": 0, "volume": 0},
        "lowered": {
            "cells": (cut > 0).sum(),
            "sum": cut.sum(),
            "max": cut.max(),
            "volume": 6 * cut.sum(),
        },
        "undrained": 0,
        "warnings": [],
    }


def test_bytes_and_summary_are_the_same_on_any_threads():
    write("in.tif", np.random.default_rng(1).random((300, 600)))
    results = set()
    for threads in (1, 2, 7):
        text = output("carve", "in.tif", "-o", "out.tif", "--threads", threads, "--json", "-")
        results.add((text, read("out.tif").tobytes()))
    assert len(results) == 1


@pytest.mark.parametrize(
    ("verb", "options", "wanted"),
    [
        ("carve", [], [9, 1, 1, 1, 0]),
        ("carve", ["--max-depth", "4"], [9, 1, 1, 1, 0]),
        ("carve", ["--max-depth", "3.9"], [9, 1, 5, 4, 0]),
        ("carve", ["--max-depth", "1", "--fill-rest"], [9, 4, 4, 4, 0]),
        ("carve", ["--max-cells", "1", "--max-depth", "5"], [9, 1, 5, 4, 0]),
        ("carve", ["--max-cells", "2"], [9, 1, 1, 1, 0]),
        ("carve", ["--fill-pits"], [9, 5, 5, 4, 0]),
        ("carve", ["--min-slope", "0.25"], [9, 1, 0.75, 0.5, 0]),
        ("carve", ["--min-slope", "0.25", "--z-factor", "2"], [9, 1, 0.875, 0.75, 0]),
        ("fill", ["--max-depth", "3"], [9, 1, 5, 4, 0]),
        ("fill", ["--min-slope", "0.25"], [9, 5.25, 5, 4, 0]),
    ],
)
@pytest.mark.parametrize("scale", [1, -0.5])
def test_options_work_in_real_units(verb, options, wanted, scale):
    write("in.tif", np.array(strip(9, 1, 5, 4, 0)) / scale, "int16", scale=scale)
    assert (result(verb, "in.tif", *options)[1] * scale).tolist() == wanted


def test_a_depth_of_whole_steps_is_not_lost_to_rounding():
    write("in.tif", strip(9, 1, 4, 0), "int16", scale=0.1)
    assert result("carve", "in.tif", "--max-depth", "0.3")[1].tolist() == [9, 1, 1, 0]


def test_four_neighbours():
    write("in.tif", [[0, 9, 9], [8, 1, 9], [9, 9, 9]])
    assert result("carve", "in.tif")[1].tolist() == [8, 1, 9]
    assert result("carve", "in.tif", "--connectivity", "4")[1].tolist() == [1, 1, 9]
    assert result("fill", "in.tif", "--connectivity", "4")[1].tolist() == [8, 8, 9]


@pytest.mark.parametrize("limit", [["--max-depth", "3"], ["--max-cells", "1"]])
def test_what_a_limit_leaves_is_counted_and_said(limit):
    z = noise(60, 60)
    done = run("carve", write("in.tif", z), "-o", "out.tif", "--quiet", *limit)
    left = (naive_fill(read("out.tif")) != read("out.tif")).sum()
    assert left > 0
    assert summary("carve", "in.tif", *limit)["undrained"] == left
    assert f"leave {left} of 3600 cells undrained" in done.stderr.decode()

    totals = summary("carve", "in.tif", "-o", "out.tif", "--fill-rest", *limit)
    change = read("out.tif") - z
    assert totals["undrained"] == 0
    assert totals["raised"]["sum"] == change[change > 0].sum()
    assert totals["lowered"]["sum"] == -change[change < 0].sum()
    run("check", "out.tif")


def test_check_accepts_deep_pits_and_still_counts_them():
    write("in.tif", strip(9, 1, 5, 4, 0))
    assert summary("check", "in.tif", "--max-depth", "3")["undrained"] == 1
    run("check", "in.tif", "--max-depth", "4", status=1)


def test_a_slope_that_cuts_past_the_limit_is_said():
    write("in.tif", strip(9, 1, 2, 2, 0))
    done = run("carve", "in.tif", "--max-depth", "1", "--min-slope", "0.25")
    assert "a cut of 1.5, which is past --max-depth" in done.stderr.decode()


@pytest.mark.parametrize("option", [["--strict"], ["--min-slope", "0.0001"]])
@pytest.mark.parametrize(
    ("dtype", "result_type"), [("float32", "float32"), ("uint16", "float32"), ("int32", "float64")]
)
@pytest.mark.parametrize("verb", ["carve", "fill"])
def test_a_slope_survives_being_written_and_read(verb, dtype, result_type, option):
    # Steps of the least size lead into nodata, and GDAL hides the floats around that too.
    nodata = 4999.997 if dtype == "float32" else 0
    write("in.tif", 5000 + noise(50, 50) // 34, dtype, nodata=nodata)
    z = result(verb, "in.tif", *option)
    assert z.dtype == result_type
    written = gdal.Open("out.tif")
    assert written.GetRasterBand(1).GetMaskBand().ReadAsArray().all()
    windows = np.lib.stride_tricks.sliding_window_view(z.astype(float), (3, 3))
    lengths = np.hypot(*np.mgrid[-1:2, -1:2]).clip(1)
    steepest = ((windows[..., 1:2, 1:2] - windows) / lengths).max(axis=(2, 3))
    assert steepest.min() > (0.0001 * (1 - 1e-12) if option[1:] else 0)
    run("check", "out.tif", *option)


def test_a_slope_on_a_grid_in_degrees_is_in_metres():
    transform = (9, 0.001, 0, 60.0015, 0, -0.001)
    write("in.tif", strip(9, 5, 5, 0), "float64", crs="EPSG:4326", transform=transform)
    carved = result("carve", "in.tif", "--min-slope", "0.01")
    assert carved[1, 1] - carved[1, 2] == pytest.approx(0.558, rel=1e-4)


def test_slopes_that_cannot_be_right_are_refused():
    write("wide.tif", strip(9, 2**53 + 1, 0), "int64")
    assert "row 2, column 2" in error("carve", "wide.tif", "--strict")
    write("sheared.tif", strip(9, 1, 0), transform=(0, 1, 1, 0, 0, -1))
    assert "rectangular" in error("carve", "sheared.tif", "--min-slope", "1")
    lowest = np.finfo("float32").min
    write("untagged.tif", strip(9, lowest, lowest, lowest))
    assert "nodata" in error("carve", "untagged.tif", "--strict")


@pytest.mark.parametrize(("verb", "wanted"), [("carve", 4), ("fill", 5)])
def test_sinks_are_outlets(verb, wanted):
    write("in.tif", strip(9, 4, 5, 1, 8, 0), crs="EPSG:26915+5703")
    write("sinks.tif", strip(0, 255, 0, 3, 0, 0, wall=0), "uint8", nodata=255, crs="EPSG:26915")
    assert result(verb, "in.tif", "--sinks", "sinks.tif")[1].tolist() == [
        9,
        wanted,
        wanted,
        1,
        8,
        0,
    ]
    assert "overwrite an input" in error(verb, "in.tif", "--sinks", "sinks.tif", "-o", "sinks.tif")


@pytest.mark.parametrize(
    "other",
    [{"z": np.zeros((3, 4))}, {"transform": (400001, 1, 0, 5000000, 0, -1)}, {"crs": "EPSG:32616"}],
)
def test_sinks_on_another_grid_are_refused(other):
    write("in.tif", np.zeros((3, 3)), crs="EPSG:32615")
    write("sinks.tif", **{"z": np.zeros((3, 3))} | other)
    message = error("carve", "in.tif", "--sinks", "sinks.tif")
    assert "the terrain has 3 × 3 cells of 1 × -1 from (400000, 5000000) in WGS 84" in message


def test_the_bound_of_a_lone_pit_is_its_cut():
    write("in.tif", strip(9, 1, 5, 4, 0), "int16", scale=0.5)
    assert summary("carve", "in.tif", "--bound")["least"] == 3.5
    assert b"That is the least possible." in run("carve", "in.tif", "--bound").stderr
    assert "least" not in summary("carve", "in.tif")


def test_the_bound_changes_no_cell_and_its_percentage_is_rounded_up():
    write("in.tif", noise(70, 300))
    assert np.array_equal(result("carve", "in.tif", "--bound"), result("carve", "in.tif"))
    figures = summary("carve", "in.tif", "--bound")
    excess = 100 * (figures["lowered"]["sum"] / figures["least"] - 1)
    assert 0 < excess < 20
    said = run("carve", "in.tif", "--bound").stderr.decode()
    assert f"at most {np.ceil(10 * excess) / 10:.1f}% more than the least possible" in said


@pytest.mark.parametrize("option", ["--strict", "--fill-pits", "--max-depth=1", "--max-cells=3"])
def test_the_bound_is_for_a_plain_carve(option):
    write("in.tif", strip(9, 1, 5, 4, 0))
    message = error("carve", "in.tif", "--bound", option)
    assert f"--bound is for a plain carve, so it takes no {option.split('=')[0]}" in message
