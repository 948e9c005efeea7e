import os
import resource
import signal
import subprocess
import time
import zipfile
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from program import PROGRAM, error, run, summary
from rasters import BOWL, FILLED_BOWL, naive_fill, noise, properties, read, write


@pytest.mark.parametrize(
    ("name", "driver"),
    [
        ("dem.asc", "AAIGrid"),
        ("dem.dat", "ENVI"),
        ("dem.bil", "EHdr"),
        ("dem.img", "HFA"),
        ("dem.nc", "netCDF"),
        ("dem.TIFF", "GTiff"),
    ],
)
def test_formats_follow_the_extension_in_and_out(name, driver):
    source = write(name, np.array(BOWL) / 3, driver=driver, crs="EPSG:32615", nodata=-9999)
    run("fill", source, "-o", f"filled-{name}")
    assert gdal.Open(f"filled-{name}").GetDriver().ShortName == driver
    assert np.array_equal(read(f"filled-{name}"), (np.array(FILLED_BOWL) / 3).astype("float32"))


@pytest.mark.parametrize(
    ("dtype", "options", "wanted"),
    [
        ("float32", [], {}),
        ("float32", ["COMPRESS=ZSTD", "PREDICTOR=3"], {"COMPRESSION": "ZSTD", "PREDICTOR": "3"}),
        ("int16", ["COMPRESS=LZW", "PREDICTOR=2"], {"COMPRESSION": "LZW", "PREDICTOR": "2"}),
        ("uint8", ["COMPRESS=JPEG"], {"COMPRESSION": "DEFLATE"}),
    ],
)
def test_a_geotiff_is_tiled_and_compressed_like_its_input_without_loss(dtype, options, wanted):
    run("fill", write("in.tif", noise(20, 300), dtype, options=options), "-o", "out.tif")
    result = gdal.Open("out.tif")
    assert result.GetMetadata("IMAGE_STRUCTURE") == wanted | {"INTERLEAVE": "BAND"}
    assert result.GetRasterBand(1).GetBlockSize() == [256, 256]
    run("check", "out.tif")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("out.png", "cannot hold Float32 cells"),
        ("out.xyz", "cannot hold"),
        ("out.vrt", "a VRT holds no cells"),
        ("out.what", "no raster format"),
        ("in.tif", "overwrite an input"),
        ("absent/out.tif", "cannot write in its folder"),
    ],
)
def test_an_output_that_would_lose_something_is_refused(name, message):
    assert message in error(
        "fill", write("in.tif", np.array(BOWL) / 3, crs="EPSG:32615", scale=2), "-o", name
    )


def test_the_files_behind_an_input_are_inputs_too():
    gdal.BuildVRT("mosaic.vrt", [write("part.tif", BOWL)]).FlushCache()
    assert "overwrite an input" in error("fill", "mosaic.vrt", "-o", "part.tif")
    assert "dem.hdr" in error("fill", write("dem.dat", BOWL, driver="ENVI"), "-o", "dem.bil")
    Path("part.tif").unlink()
    assert "part.tif" in error("fill", "mosaic.vrt", "-o", "out.tif")


def test_the_files_behind_those_are_inputs_as_well():
    gdal.BuildVRT("v1.vrt", [write("a.dat", BOWL, driver="ENVI")]).FlushCache()
    gdal.BuildVRT("v2.vrt", ["v1.vrt"]).FlushCache()
    for name in ("v1.vrt", "a.dat", "a.hdr"):
        assert "overwrite an input" in error("fill", "v2.vrt", "--json", name)
    assert "overwrite an input" in error("fill", "v2.vrt", "-o", "a.dat")
    options = [write("in.tif", BOWL), "--sinks", "v2.vrt", "-o", "a.dat"]
    assert "overwrite an input" in error("fill", *options)


@pytest.mark.parametrize(
    "source", ["/vsizip/a.zip/a.tif", "/vsizip/{a.zip}/a.tif", 'NETCDF:"a.nc":Band1']
)
@pytest.mark.parametrize("in_vrt", [False, True])
def test_the_file_that_holds_an_input_is_one_too(in_vrt, source):
    with zipfile.ZipFile("a.zip", "w") as archive:
        archive.write(write("a.tif", BOWL))
    write("a.nc", BOWL, driver="netCDF", crs="EPSG:32615")
    gdal.BuildVRT("v.vrt", [source]).FlushCache()
    holder = "a.zip" if "zip" in source else "a.nc"
    assert "overwrite an input" in error("fill", "v.vrt" if in_vrt else source, "--json", holder)


@pytest.mark.parametrize("mask_type", ["Int16", "Float64"])
def test_a_mask_need_not_be_of_bytes(mask_type):
    z, visible = noise(300, 300), noise(300, 300, seed=2) > 3
    write("mask.tif", visible * 300, mask_type.lower())
    vrt = gdal.Translate("", write("in.tif", z), format="VRT").GetMetadata("xml:VRT")[0]
    source = "<SimpleSource><SourceFilename>mask.tif</SourceFilename></SimpleSource>"
    mask = f'<MaskBand><VRTRasterBand dataType="{mask_type}">{source}</VRTRasterBand></MaskBand>'
    Path("in.vrt").write_text(vrt.replace("</VRTDataset>", mask + "</VRTDataset>"))
    run("fill", "in.vrt", "-o", "out.tif", "--co", "TILED=NO")
    assert np.array_equal(read("out.tif"), naive_fill(z, visible))


@pytest.mark.parametrize("name", ["/dev/fd/1", "/dev/stdout", "/proc/self/fd/1", "-", "link"])
def test_a_descriptor_is_written_and_its_file_is_not_replaced(name):
    def appended(*arguments):
        Path("log").write_text("older\n")
        with open("log", "a") as log:
            subprocess.run([PROGRAM, *arguments, "--quiet"], stdout=log, stderr=log, check=True)
        older, new = Path("log").read_bytes().split(b"\n", 1)
        assert older == b"older"
        return new

    Path("link").symlink_to("/dev/stderr")
    Path("in.csv").write_text("z\n1\n")
    assert appended("fill", "in.csv", "-o", name) == b"z,z_filled,z_depth\n1,1,0\n"
    assert appended("check", "in.csv", "--json", name).startswith(b'{"cells": 1,')
    options = ["fill", write("in.tif", BOWL), "-o", name, "--format"]
    Path("out.tif").write_bytes(appended(*options, "GTiff"))
    assert read("out.tif").tolist() == FILLED_BOWL
    assert "several files" in error(*options, "ENVI")


def test_standard_output_may_not_be_the_input():
    Path("in.csv").write_text("z\n1\n")
    with open("in.csv", "a") as same:
        done = subprocess.run([PROGRAM, "carve", "in.csv"], stdout=same, stderr=subprocess.PIPE)
    assert b"overwrite an input" in done.stderr
    assert Path("in.csv").read_text() == "z\n1\n"


@pytest.mark.parametrize(
    ("name", "driver", "options"),
    [
        ("in.tif", "GTiff", []),
        ("in.tif", "GTiff", ["COMPRESS=DEFLATE", "TILED=YES"]),
        ("in.asc", "AAIGrid", []),
        ("in.dat", "ENVI", []),
        ("in.bil", "EHdr", []),
    ],
)
def test_a_truncated_input_is_an_error(name, driver, options):
    whole = Path(write(name, noise(300, 300), driver=driver, options=options)).read_bytes()
    Path(name).write_bytes(whole[: len(whole) * 9 // 10])
    assert name in error("fill", name, "-o", "out.tif")


@pytest.mark.parametrize(
    ("option", "name"),
    [
        *[("-o", f"out.{ending}") for ending in ("tif", "asc", "dat", "bil")],
        *[("--report", f"out.{ending}") for ending in ("csv", "gpkg", "geojson")],
        ("--change", "out.tif"),
        ("--plot", "out.png"),
    ],
)
def test_a_failed_write_leaves_the_older_output(option, name):
    run("fill", write("in.tif", noise(200, 200)), option, name)
    size = Path(name).stat().st_size
    Path(name).write_text("older")
    for room in (size // 2, size - 40):

        def limit_file_size(room=room):
            resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

        assert name in error("fill", "in.tif", option, name, preexec_fn=limit_file_size)


@pytest.mark.parametrize("ending", ["INT", "TERM", "QUIT", "XCPU", "KILL"])
def test_a_signal_leaves_the_older_output(ending):
    ending = signal.Signals[f"SIG{ending}"]
    Path("out.tif").write_text("older")
    # Nothing reads this pipe, so the run stops in the middle.
    os.mkfifo("pipe")
    command = [
        PROGRAM,
        "fill",
        write("in.tif", noise(300, 300)),
        "-o",
        "out.tif",
        "--change",
        "change.zarr",
        "--report",
        "pipe",
    ]
    reader = os.open("pipe", os.O_RDONLY | os.O_NONBLOCK)

    def hear_interrupts():
        """A background job inherits an ignored SIGINT, which the program respects."""
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        for heard in (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT):
            signal.signal(heard, signal.SIG_DFL)

    with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=hear_interrupts) as process:
        while not list(Path().glob(".spillpoint-*")) and process.poll() is None:
            time.sleep(0.01)
        time.sleep(0.1)
        process.send_signal(ending)
        try:
            said = process.communicate(timeout=60)[1]
        finally:
            process.kill()
    os.close(reader)
    assert process.returncode == -ending
    assert Path("out.tif").read_text() == "older"
    if ending != signal.SIGKILL:
        assert said == b"spillpoint: interrupted\n"
        assert not list(Path().glob(".spillpoint-*"))


def test_a_damaged_block_is_an_error():
    whole = bytearray(
        Path(write("in.tif", noise(300, 300), options=["COMPRESS=DEFLATE"])).read_bytes()
    )
    whole[50_000:50_200] = bytes(200)
    Path("in.tif").write_bytes(whole)
    assert "in.tif: cannot read rows" in error("fill", "in.tif", "-o", "out.tif")


def test_a_format_and_its_options_can_be_named():
    write(
        "in.tif", noise(600, 600), "int16", options=["COMPRESS=LZW", "PREDICTOR=2", "BIGTIFF=YES"]
    )
    run("fill", "in.tif", "-o", "plain.tif", "--co", "BIGTIFF=YES", "--co", "compress=ZSTD")
    assert Path("plain.tif").read_bytes().startswith(b"II+")
    assert gdal.Open("plain.tif").GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "ZSTD"
    run("fill", "in.tif", "-o", "cog.tif", "--format", "COG")
    structure = gdal.Open("cog.tif").GetMetadata("IMAGE_STRUCTURE")
    assert (structure["LAYOUT"], structure["COMPRESSION"]) == ("COG", "LZW")
    run("fill", "cog.tif", "-o", "out.raw", "--format", "ENVI")
    assert np.array_equal(read("out.raw"), read("plain.tif"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--co", "COMPRESS=JPEG"], "cannot hold the cell"),
        (["--co", "COMPRES=LZW"], "does not take --co"),
        (["--co", "TILED"], "does not take --co"),
        (["--co", "COMPRESS=LZW", "--co", "PREDICTOR=3"], "PREDICTOR"),
        (["--format", "Paper"], "no GDAL driver"),
        (["--format", "VRT"], "a VRT holds no cells"),
    ],
)
def test_options_that_lose_heights_or_mean_nothing_are_refused(options, message):
    assert message in error(
        "fill", write("in.tif", noise(40, 40), "uint8"), "-o", "out.tif", *options
    )


def test_srtm_tiles_and_mosaics_are_read():
    z = np.full((1201, 1201), 9, ">i2")
    z[5, 5], z[600, 600] = 2, -32768
    z.tofile("N42E001.hgt")
    assert summary("fill", "N42E001.hgt", "-o", "out.tif")["raised"]["sum"] == 7
    assert properties("out.tif")["noDataValue"] == -32768
    halves = [
        write(f"{x}.tif", np.array(BOWL)[:, x : x + 2], transform=(x, 1, 0, 0, 0, -1))
        for x in (0, 2)
    ]
    gdal.BuildVRT("mosaic.vrt", halves).FlushCache()
    run("fill", "mosaic.vrt", "-o", "out.tif")
    assert read("out.tif").tolist() == FILLED_BOWL


def test_three_columns_are_a_table_and_no_grid():
    Path("in.csv").write_text("x,y,z\n0,0,1\n1,0,2\n0,1,3\n1,1,4\n")
    assert summary("carve", "in.csv")["lowered"]["sum"] == 6


def test_an_older_outputs_statistics_and_overviews_go_with_it():
    older = gdal.Open(write("out.tif", noise(9, 9)))
    older.GetRasterBand(1).ComputeStatistics(False)
    older.BuildOverviews("NEAREST", [2])
    del older
    run("fill", write("in.tif", BOWL), "-o", "out.tif")
    assert sorted(path.name for path in Path().iterdir()) == ["in.tif", "out.tif"]


def test_what_is_no_terrain_is_refused():
    assert "real numbers" in error("fill", write("waves.tif", BOWL, "complex64"))
    Path("notes.tif").write_text("not a raster")
    assert "notes.tif: cannot open it as a raster" in error("fill", "notes.tif")


def test_as_overrides_the_extension():
    Path("heights.log").write_text("z\n1\n2\n")
    run("check", "heights.log", "--as", "table", status=1)
    run("check", write("dem.csv", FILLED_BOWL), "--as", "raster")
