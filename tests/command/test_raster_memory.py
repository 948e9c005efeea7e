"""--memory: the same results in blocks, a cap that holds, and refusals that say what is needed."""

import json
import os
import re
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
from blocks import SHAPE, TILED, N, assert_same_in_blocks, measured, needed, terrain, unsanitized
from osgeo import gdal
from program import PROGRAM, error, run, summary
from rasters import BOWL, noise, read, write


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--connectivity", 4, "--nodata", 7, "--threads", 1],
        ["--holes", "wall"],
        ["--wrap", "--holes", "wall"],
        ["--holes", "wall", "--connectivity", 4, "--sinks", "sinks.tif"],
        ["--only-sinks", "--sinks", "sinks.geojson"],
    ],
    ids=str,
)
def test_every_option_gives_the_same_bits(options):
    grid = {"crs": "EPSG:4326", "transform": (10, 0.01, 0, 60, 0, -0.01)}
    write("in.tif", terrain(), nodata=N, options=TILED, **grid)
    write("sinks.tif", (noise(*SHAPE, seed=3) == 0) & (noise(*SHAPE, seed=4) == 0), "uint8", **grid)
    line = {"type": "LineString", "coordinates": [[20, 59], [24, 50]]}
    Path("sinks.geojson").write_text(json.dumps(line))
    assert_same_in_blocks("in.tif", *options, extras=[("--change", "c.tif"), ("--plot", "p.png")])


@pytest.mark.parametrize(
    ("name", "dtype", "layout"),
    [
        ("strips.tif", "float64", {"nodata": N}),
        ("packed.tif", "int16", {"nodata": N, "scale": -0.5, "options": ["COMPRESS=LZW"]}),
        ("mask.tif", "int64", {"mask": terrain() != N, "options": ["COMPRESS=ZSTD", *TILED]}),
        ("erdas.img", "float32", {"nodata": N, "driver": "HFA"}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_every_input_gives_the_same_bits(name, dtype, layout):
    assert_same_in_blocks(write(name, terrain(), dtype, **layout))


@pytest.mark.parametrize(
    ("name", "options"),
    [("o.tif", ["--format", "COG"]), ("o.bil", []), ("o.tif", ["--co", "TILED=NO"])],
)
def test_other_formats_leave_no_scratch_file(name, options):
    write("in.tif", terrain(), nodata=N, crs="EPSG:32615", options=TILED)
    assert_same_in_blocks("in.tif", *options, output=name)


@pytest.mark.parametrize("name", ["in.tif", "in.vrt"])
def test_blocks_on_several_threads(name):
    write("in.tif", terrain((2200, 3000)), nodata=N, options=["COMPRESS=PACKBITS", *TILED])
    gdal.BuildVRT("in.vrt", ["in.tif"]).FlushCache()
    assert_same_in_blocks(name, "--threads", 3, spare=50)


@pytest.mark.parametrize(
    ("name", "layout"),
    [
        ("in.tif", {}),
        ("in.tif", {"options": ["COMPRESS=LZW", *TILED]}),
        ("in.asc", {"driver": "AAIGrid"}),
    ],
    ids=str,
)
def test_a_pipe_gives_what_its_file_gives(name, layout):
    write(name, terrain(), nodata=N, **layout)
    if name == "in.tif":  # New metadata moves a TIFF's directory to its end.
        gdal.Open(name, gdal.GA_Update).SetMetadataItem("note", "edited")
    piped = {"stdin": Path(name).read_bytes()}
    assert_same_in_blocks("-", "--as", "raster", **piped)
    assert summary("fill", "/dev/stdin", "--as", "raster", **piped) == summary(
        "fill", name, "-o", "out.tif"
    )
    assert np.array_equal(read("out.tif"), read("blocks/out.tif"))


def test_a_bad_pipe_is_named():
    whole = Path(write("in.tif", terrain(), nodata=N)).read_bytes()
    options = ["fill", "--as", "raster", "-o", "out.tif"]
    assert error(*options) == "spillpoint: standard input: it is empty"
    text = Path(write("in.asc", terrain(), nodata=N, driver="AAIGrid")).read_bytes()
    for bad in (whole[: len(whole) // 2], whole[:20], text[: len(text) // 2], b"no raster"):
        message = error(*options, stdin=bad)
        assert message.startswith("spillpoint: standard input: ")
        assert "/proc/" not in message
    with open("in.tif", "rb") as file:
        command = [PROGRAM, "fill", "--as", "raster", "-o", "in.tif"]
        assert b"overwrite" in subprocess.run(command, stdin=file, capture_output=True).stderr
    assert "--as raster" in error("fill", stdin=whole)
    assert "--as raster" in error("fill", "-o", "out.tif", stdin=whole)


@pytest.mark.parametrize(("name", "driver"), [("in.gpkg", "GPKG"), ("in.bil", "ENVI")])
def test_a_format_that_a_pipe_cannot_carry_says_so(name, driver):
    gdal.Translate(name, write("in.tif", BOWL), format=driver, outputBounds=[0, 9, 9, 0])
    assert summary("fill", name)["raised"]["cells"] > 0
    assert "must be saved first" in error("fill", "--as", "raster", stdin=Path(name).read_bytes())


@pytest.mark.parametrize("sinks", ["-", "/dev/stdin", "pipe.csv"])
def test_sinks_on_a_pipe_are_refused(sinks):
    os.mkfifo("pipe.csv")
    message = error("fill", write("in.tif", BOWL), "--sinks", sinks, stdin=b"x,y\n1,1\n")
    assert message.startswith(f"spillpoint: {sinks}: --sinks cannot read standard input or a pipe")


def test_check_in_blocks_gives_the_counts():
    options = ["check", write("in.tif", terrain(), nodata=N), "--holes", "wall"]
    capped = [*options, "--memory", f"{needed(*options)}M"]
    assert summary(*capped, status=1) == summary(*options, status=1)
    assert b"read in blocks" in run(*capped, status=1).stderr


def test_tiles_of_nothing_keep_their_bits():
    z = np.full((256, 512), -0.0, np.float32)
    z[:, 256:] = -np.nan
    run("fill", write("in.tif", z, options=["COMPRESS=LZW"]), "-o", "out.tif")
    assert read("out.tif").tobytes() == z.tobytes()


@unsanitized
@pytest.mark.parametrize(
    "options",
    [
        "fill -o o.tif",
        "fill -o o.tif --co COMPRESS=ZSTD --holes wall --change c.tif --plot p.png --threads 16",
        "fill -o o.tif --format COG",
        "fill -o o.tif --strict",
        "fill --rain 5 --tree --curves c.csv --wet-at w.tif --ids i.tif --report r.csv",
        "fill --max-depth 1 --report r.csv",
        "carve -o o.tif",
        "carve --strict --report r.csv --ids i.tif",
    ],
)
def test_the_memory_that_a_refusal_names_is_enough(options, monkeypatch):
    monkeypatch.setenv("GDAL_CACHEMAX", "1000")
    side = 1200 if re.search("strict|depth|carve|rain", options) else 3000
    source = write("in.tif", noise(side, side), options=[*TILED, "COMPRESS=DEFLATE", "ZLEVEL=1"])
    least = needed(*options.split(), source)
    for cap in (least, least + 40):
        assert measured(*options.split(), source, "--memory", f"{cap}M")[0] <= cap


@unsanitized
@pytest.mark.parametrize("report", ["pools.gpkg", "pools.geojson"])
def test_that_memory_is_enough_for_the_most_ragged_pool(report):
    chessboard = np.pad(np.indices((600, 600)).sum(axis=0) % 2, 1, constant_values=1)
    arguments = ["fill", write("in.tif", chessboard), "--report", report]
    least = needed(*arguments)
    assert measured(*arguments, "--memory", f"{least}M")[0] <= least


@unsanitized
def test_a_group_of_a_table_costs_few_bytes():
    peaks = []
    for groups in (1, 500_000):
        Path("in.csv").write_text("g,z\n" + "".join(f"{i % groups},5\n" for i in range(500_000)))
        peaks.append(measured("carve", "in.csv", "--by", "g", "-o", "out.csv")[0])
    assert (peaks[1] - peaks[0]) * 2**20 < 250 * 500_000


@unsanitized
def test_a_library_that_a_ulimit_keeps_out_is_not_called_absent():
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (60 << 20,) * 2)

    assert "ulimit -v" in error("fill", write("in.tif", BOWL), preexec_fn=limit)


@unsanitized
@pytest.mark.parametrize("layout", ["tiles", "strips", "packed strips", "VRT"])
def test_no_input_is_read_over_and_over(layout):
    z = np.random.default_rng(1).random((512, 16000), np.float32)
    options = {"tiles": TILED, "strips": []}.get(layout, ["COMPRESS=DEFLATE", "ZLEVEL=1"])
    files = [
        write(f"{i}.tif", part, options=options, transform=(i * part.shape[1], 1, 0, 0, 0, -1))
        for i, part in enumerate(np.hsplit(z, 20 if layout == "VRT" else 1))
    ]
    gdal.BuildVRT("all.vrt", files).FlushCache()
    arguments = ["fill", "all.vrt" if layout == "VRT" else files[0]]
    cap = needed(*arguments) + 4
    peak, bytes_read = measured(*arguments, "--memory", f"{cap}M")
    assert peak <= cap
    # Reading a scratch copy counts too, and so does the rounding of reads to whole pages.
    assert bytes_read < {"tiles": 2.2, "packed strips": 3.2}.get(layout, 4.5) * z.nbytes


@unsanitized
def test_an_output_is_not_checked_over_and_over():
    z = np.random.default_rng(1).random((512, 20000), np.float32)
    arguments = ["fill", write("in.tif", z), "-o", "out.tif", "--co", "BLOCKYSIZE=512"]
    assert measured(*arguments, "--co", "COMPRESS=PACKBITS")[1] < 3 * z.nbytes


@unsanitized
def test_the_cap_stops_a_driver_that_takes_more_than_was_foreseen():
    source = write("in.tif", noise(600, 600), options=["COMPRESS=ZSTD"])
    arguments = ["fill", source, "-o", "out.tif", "--co", "ZSTD_LEVEL=22"]
    assert "than was foreseen" in error(*arguments, "--memory", f"{needed(*arguments)}M")


def test_a_strip_that_is_cut_short_is_named():
    os.truncate(write("in.tif", noise(300, 300)), 200_000)
    assert "cut short" in error("fill", "in.tif")


@unsanitized
def test_a_ulimit_is_seen_without_a_flag():
    def limit():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20,) * 2)

    gdal.Translate("big.vrt", write("in.tif", BOWL), width=12000, height=9000).FlushCache()
    assert summary("fill", "big.vrt", preexec_fn=limit)["raised"]["cells"] == 6000 * 3000
    assert "is available" in error("carve", "big.vrt", "--max-cells", 9, preexec_fn=limit)


@pytest.mark.parametrize(
    "options",
    ["carve --max-depth 1", "carve --holes wall", "carve --bound", "fill --curves c.csv"],
)
def test_a_job_that_needs_the_whole_raster_is_refused_before_it_reads(options):
    gdal.Translate("big.vrt", write("in.tif", BOWL), width=20000, height=20000).FlushCache()
    Path("in.tif").unlink()
    message = error(*options.split(), "big.vrt", "--memory", "1G")
    assert re.search(
        r"big.vrt: \S+ holds all 20000 × 20000 cells at once.* \d+G of memory", message
    )


@pytest.mark.parametrize("side", [100_000, 2_000_000_000])
@pytest.mark.parametrize("verb", ["fill", "check", "carve"])
def test_a_small_file_of_absurd_size_is_refused(verb, side):
    Path("huge.vrt").write_text(
        f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">'
        '<VRTRasterBand dataType="Float64" band="1"/></VRTDataset>'
    )
    assert re.search(
        rf"{side} × {side} cells.* of memory", error(verb, "huge.vrt", "--memory", "8G")
    )


def test_failures_in_blocks_name_their_file(monkeypatch):
    write("in.tif", terrain(), nodata=N, options=TILED)
    write("none.tif", np.zeros(SHAPE), "uint8")
    options = ["fill", "in.tif", "-o", "out.tif", "--sinks", "none.tif"]
    options += ["--memory", f"{needed(*options, '--only-sinks')}M"]
    assert "none.tif: no sink is on a valid cell" in error(*options, "--only-sinks")
    assert b"no sink" in run(*options).stderr
    os.truncate("in.tif", 4_000_000)
    assert "in.tif: cannot read rows" in error(*options)
    write("none.tif", np.ones(SHAPE), "uint8")
    monkeypatch.setenv("TMPDIR", "absent")
    assert "absent: cannot write a scratch file" in error(*options)


@pytest.mark.parametrize("size", ["2G", "2048m", "1.5 GiB", "900MB", "2000000000"])
def test_sizes_as_people_write_them(size):
    assert summary("fill", write("in.tif", BOWL), "--memory", size)["raised"]["sum"] == 5


@pytest.mark.parametrize("size", ["", "0", "-1G", "lots", "1,5G", "2X", "1.2.3G", "9999999999T"])
def test_sizes_that_are_none(size):
    assert "--memory" in error("fill", "in.tif", "--memory", size)
