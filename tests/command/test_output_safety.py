"""Outputs that could spoil each other, or be left half made."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from program import PROGRAM, error, run, warnings
from rasters import BOWL, FILLED_BOWL, read, write


@pytest.mark.parametrize(
    "outputs", [["-o", "out.bil", "--change", "out.flt"], ["-o", "out.bil", "--json", "out.hdr"]]
)
def test_side_files_may_not_collide(outputs):
    assert "would write out.hdr" in error("fill", write("in.tif", BOWL, "int16"), *outputs)


def test_an_output_leaves_another_datasets_prj_alone():
    point = '{"type": "Point", "coordinates": [0, 0]}'
    gdal.VectorTranslate("site.shp", point, srcSRS="EPSG:32615", dstSRS="EPSG:32615").FlushCache()
    crs = Path("site.prj").read_bytes()
    write("in.tif", BOWL)
    for _ in range(2):
        assert "that of site.shp" in warnings("fill", "in.tif", "-o", "site.asc")
    assert Path("site.prj").read_bytes() == crs
    assert "site.shp another CRS" in error(
        "fill", "in.tif", "--crs", "EPSG:32633", "-o", "site.asc"
    )
    assert warnings("fill", "in.tif", "--crs", "EPSG:32615", "-o", "site.asc") == ""


def test_a_picture_drops_the_overviews_of_an_older_one():
    run("fill", write("in.tif", BOWL), "--plot", "p.png")
    gdal.Open("p.png").BuildOverviews("NEAREST", [2])
    assert Path("p.png.ovr").exists()
    run("carve", "in.tif", "--plot", "p.png")
    assert not Path("p.png.ovr").exists()


def test_side_files_that_agree_may_be_shared():
    write("in.tif", BOWL, crs="EPSG:32633")
    run("fill", "in.tif", "-o", "out.asc", "--change", "out.txt")
    assert Path("out.prj").exists()


def test_a_closed_standard_output_is_not_replaced_by_a_report():
    done = subprocess.run(
        [PROGRAM, "fill", "--report", "pools.csv"],
        input=b"z\n5\n1\n4\n",
        stderr=subprocess.PIPE,
        preexec_fn=lambda: os.close(1),
    )
    assert (done.returncode, os.listdir()) == (2, [])
    assert b"standard output" in done.stderr


def test_a_zarr_store_is_replaced_whole():
    run("fill", write("larger.tif", np.ones((600, 600))), "-o", "out.zarr")
    run("fill", write("in.tif", BOWL), "-o", "out.zarr")
    assert read("out.zarr").tolist() == FILLED_BOWL
    assert sorted(os.listdir()) == ["in.tif", "larger.tif", "out.zarr"]
    Path("notes.zarr").mkdir()
    assert "not a file" in error("fill", "in.tif", "-o", "notes.zarr")


@pytest.mark.parametrize("name", ["out.gtx", "out.rst"])
def test_a_format_that_would_change_the_crs_is_refused(name):
    write("in.tif", BOWL, crs="EPSG:2193", transform=(1.7e6, 1, 0, 5.4e6, 0, -1))
    assert "cannot hold" in error("fill", "in.tif", "-o", name)


def test_a_raster_can_go_to_standard_output():
    Path("out.tif").write_bytes(run("fill", write("in.tif", BOWL), "-o", "-").stdout)
    assert read("out.tif").tolist() == FILLED_BOWL
    assert not Path("-").exists()


@pytest.mark.parametrize("shape", [(1, 200_000), (200_000, 1), (3, 70_000), (40, 9000)])
def test_a_thin_raster_is_not_padded_to_many_times_its_size(shape):
    z = np.arange(np.prod(shape)).reshape(shape)
    run("fill", write("in.tif", z), "-o", "out.tif")
    assert np.array_equal(read("out.tif"), z)
    assert Path("out.tif").stat().st_size < 2 * 4 * z.size
