import resource
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from program import error, run
from rasters import BOWL, FILLED_BOWL, noise, read, write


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
        ("out.png", "cannot hold the cell at row 1, column 1"),
        ("out.vrt", "a VRT holds no cells"),
        ("out.what", "no raster format"),
        ("in.tif", "overwrite an input"),
        ("absent/out.tif", "cannot write in its folder"),
    ],
)
def test_an_output_that_would_lose_something_is_refused(name, message):
    assert message in error("fill", write("in.tif", np.array(BOWL) / 3), "-o", name)


def test_the_files_behind_an_input_are_inputs_too():
    gdal.BuildVRT("mosaic.vrt", [write("part.tif", BOWL)]).FlushCache()
    assert "overwrite an input" in error("fill", "mosaic.vrt", "-o", "part.tif")
    assert "dem.hdr" in error("fill", write("dem.dat", BOWL, driver="ENVI"), "-o", "dem.bil")
    Path("part.tif").unlink()
    assert "part.tif" in error("fill", "mosaic.vrt", "-o", "out.tif")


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


@pytest.mark.parametrize("name", ["out.tif", "out.asc", "out.dat"])
def test_a_failed_write_leaves_the_older_output(name):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    Path(name).write_text("older")
    write("in.tif", noise(300, 300))
    assert name in error("fill", "in.tif", "-o", name, preexec_fn=limit_file_size)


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
