"""Running the program under a memory cap."""

import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from program import PROGRAM, SANITIZED, error, run
from rasters import noise, properties

N = -9999
SHAPE = (1100, 1500)
TILED = ["TILED=YES"]
unsanitized = pytest.mark.skipif(SANITIZED, reason="a sanitizer has memory of its own")


def terrain(shape=SHAPE):
    """Wide basins, a sea with an inlet, scattered holes, and an island in a moat."""
    y, x = np.indices(shape)
    z = np.rint(200 * (np.sin(y / 90) + np.cos(x / 130))) + noise(*shape) / 8
    z[:300, :300] = z[100:110, :700] = z[noise(*shape, seed=2) == 0] = N
    z[400:700, 500:505] = z[400:700, 800:805] = z[400:405, 500:805] = z[695:700, 500:805] = N
    return z


def needed(*arguments, **keywords):
    message = error(*arguments, "--memory", "1M", **keywords)
    return int(re.search(r"needs? (\d+)M of memory, but --memory allows 1024K", message)[1])


def measured(*arguments):
    """The peak memory in MB and the bytes read, of a run that succeeds. It logs to "told"."""
    script = '/usr/bin/time -f %M -o peak "$@" && grep rchar /proc/$$/io'
    done = subprocess.run(["sh", "-c", script, "sh", PROGRAM, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr
    Path("told").write_bytes(done.stderr)
    return int(Path("peak").read_text()) / 1024, int(done.stdout.split()[-1])


def assert_same_in_blocks(
    source, *options, verb="fill", output="out.tif", extras=(), spare=0, **keywords
):
    """Under the least cap that the program takes, and with none."""
    found = []
    for folder in (Path("whole"), Path("blocks")):
        folder.mkdir()
        arguments = [verb, source, *options, "-o", folder / output]
        arguments += [word for option, name in extras for word in (option, folder / name)]
        if folder.name == "blocks":
            arguments += ["--memory", f"{needed(*arguments, **keywords) + spare}M"]
        told = run(*arguments, "--json", "-", **keywords)
        found.append(json.loads(told.stdout))
        blocks = re.search(rb"It was read in (\d+) blocks", told.stderr)
        assert int(blocks[1]) > 1 if folder.name == "blocks" else blocks is None
    assert found[0] == found[1]
    assert found[0]["lowered" if verb == "carve" else "raised"]["cells"] > 0
    assert sorted(os.listdir("whole")) == sorted(os.listdir("blocks"))
    for name in (output, *(name for _, name in extras)):
        one, other = (gdal.Open(f"{folder}/{name}") for folder in ("whole", "blocks"))
        assert one.ReadRaster() == other.ReadRaster()
        masks = [dataset.GetRasterBand(1).GetMaskBand().ReadRaster() for dataset in (one, other)]
        assert masks[0] == masks[1]
        assert properties(f"whole/{name}") == properties(f"blocks/{name}")
