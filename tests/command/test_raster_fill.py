from pathlib import Path

import numpy as np
import pytest
import rasters
from osgeo import gdal
from program import output, run, summary
from rasters import BOWL, FILLED_BOWL, naive_fill, noise, properties, read, write

TYPES = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]


def filled(source, *options):
    run("fill", source, "-o", "out.tif", *options)
    return read("out.tif")


@pytest.mark.parametrize("dtype", [*TYPES, "float32", "float64"])
def test_every_cell_type_is_exact_and_kept(dtype):
    z = noise(40, 270).astype(dtype)
    if dtype.startswith("uint"):
        z += np.iinfo(dtype).max - np.array(100, dtype)
    else:
        z -= 50
    nodata = z[5, 5].item()
    write("in.tif", z, dtype, nodata=nodata, crs="EPSG:32615")
    assert np.array_equal(filled("in.tif").view(dtype), naive_fill(z, z != z[5, 5]))
    assert properties("out.tif") == properties("in.tif")


def test_bytes_and_summary_are_the_same_on_any_threads():
    write("in.tif", np.random.default_rng(1).random((600, 700)), options=["COMPRESS=DEFLATE"])
    results = set()
    for threads in (1, 2, 7):
        text = output("fill", "in.tif", "-o", "out.tif", "--threads", threads, "--json", "-")
        results.add((text, read("out.tif").tobytes()))
    assert len(results) == 1


def test_the_summary_of_oblong_cells():
    write("in.tif", BOWL, "int16", transform=(0, 2, 0, 0, 0, -3))
    assert summary("fill", "in.tif") == {
        "cells": 12,
        "raised": {"cells": 2, "sum": 5, "max": 3, "volume": 30},
        "lowered": {"cells": 0, "sum": 0, "max": 0, "volume": 0},
        "undrained": 0,
        "warnings": [],
    }


def test_an_integer_sum_is_exact_beyond_64_bits():
    write("in.tif", np.where(np.array(BOWL) > 2, 2**63 - 1, -(2**63)), "int64")
    assert summary("fill", "in.tif")["raised"]["sum"] == 2 * (2**64 - 1)


def test_volumes_are_in_the_units_of_the_ground():
    write("feet.tif", BOWL, crs="EPSG:32615", unit="ft")
    assert summary("fill", "feet.tif")["raised"]["volume"] == pytest.approx(5 * 0.3048)
    # At 60° north on WGS 84, a degree is 55,800 m to the east and 111,412 m to the north.
    write("degrees.tif", BOWL, crs="EPSG:4326", transform=(9, 0.001, 0, 60.0015, 0, -0.001))
    volume = summary("fill", "degrees.tif")["raised"]["volume"]
    assert volume == pytest.approx(5 * 55.8 * 111.412, rel=1e-5)


def test_check_answers_with_its_status():
    assert summary("check", write("wet.tif", BOWL), status=1)["undrained"] == 2
    assert summary("check", write("dry.tif", FILLED_BOWL))["undrained"] == 0


def test_a_negative_scale_turns_the_values_over():
    write("in.tif", 10 - np.array(BOWL), "uint8", scale=-0.5, offset=100, unit="m")
    assert (10 - filled("in.tif")).tolist() == FILLED_BOWL
    assert properties("out.tif") == properties("in.tif")
    assert summary("fill", "in.tif")["raised"]["sum"] == 2.5


def test_a_mask_and_nodata_both_hide_cells():
    z = noise(30, 30)
    mask = noise(30, 30, seed=2) > 2
    write("in.tif", z, "int16", mask=mask, nodata=50)
    assert np.array_equal(filled("in.tif"), naive_fill(z, mask & (z != 50)))
    result = gdal.Open("out.tif")
    assert np.array_equal(result.GetRasterBand(1).GetMaskBand().ReadAsArray() > 0, mask)
    assert summary("fill", "in.tif")["cells"] == (mask & (z != 50)).sum()


@pytest.mark.parametrize(
    ("stored", "tag"),
    [
        (np.nan, -9999),
        (-9999.9, -9999.9),
        (np.nextafter(np.float32(-9999), 0, dtype="float32"), -9999),
        (np.finfo("float32").min, -3.402823e38),
        (np.finfo("float32").min, -3.4028235e38),
        (-np.inf, -np.inf),
    ],
)
def test_a_float_that_stands_for_nodata_is_missing(stored, tag):
    z = np.array(BOWL, "float32")
    z[1, 2] = stored
    write("in.tif", z, nodata=tag)
    assert filled("in.tif").tobytes() == z.tobytes()


def test_a_nodata_tag_outside_the_type_hides_nothing():
    write("in.tif", BOWL, "uint8", nodata=257)
    assert filled("in.tif").tolist() == FILLED_BOWL


def test_an_infinite_height_is_ordinary_and_its_sum_is_null():
    write("in.tif", np.where(np.array(BOWL) == 1, -np.inf, BOWL))
    assert filled("in.tif").tolist() == FILLED_BOWL
    assert summary("fill", "in.tif")["raised"]["sum"] is None


@pytest.mark.parametrize("name", ["in.asc", "in.TXT"])
def test_an_ascii_grid_keeps_its_digits_and_its_nan(name):
    header = "ncols 5\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 1\n"
    Path(name).write_text(header + "9 9 9 9 9\n9 1 1234.00000001 nan 9\n9 9 9 9 9\n")
    assert str(filled(name)[1].tolist()) == "[9.0, 9.0, 1234.00000001, nan, 9.0]"


@pytest.mark.parametrize(
    "transform", [None, (0, 1, 0, 5, 0, 2), (7, 0.8, 0.6, 9, 0.6, -0.8), rasters.METRE_GRID]
)
def test_georeferencing_is_kept_and_none_is_invented(transform):
    write("in.tif", BOWL, transform=transform, crs=transform and "EPSG:26915+5703")
    assert filled("in.tif").tolist() == FILLED_BOWL
    assert properties("out.tif") == properties("in.tif")
