"""The layout of docs/architecture.md: each folder uses only those that are listed before it."""

import re

from program import ROOT

SOURCE = ROOT / "src"
PAGE = (ROOT / "docs/architecture.md").read_text()
LAYERS = ["spillpoint", *re.findall(r"^\| `src/(\w+)/`", PAGE, re.M)]


def layer_of(path):
    return path.relative_to(SOURCE).parts[0] if SOURCE in path.parents else "spillpoint"


def sources(*folders):
    return [path for folder in folders for path in folder.rglob("*.[ch]pp")]


def layers_that_mention(pattern):
    return {layer_of(path) for path in sources(SOURCE) if re.search(pattern, path.read_text())}


def test_the_manual_lists_every_folder_in_order():
    wanted = (
        "support profile ground fill slope carve pools terrain files table raster report job cli"
    )
    assert LAYERS[1:] == wanted.split()
    assert {layer_of(path) for path in sources(SOURCE)} == set(LAYERS[1:])


def test_no_folder_includes_a_later_one():
    for path in sources(SOURCE, ROOT / "include"):
        for used in re.findall(r'^#include "([^/"]+)', path.read_text(), re.M):
            assert LAYERS.index(used) <= LAYERS.index(layer_of(path)), f"{path} uses {used}"


def test_the_bindings_use_the_library_alone():
    for path in sources(ROOT / "python"):
        for used in re.findall(r'^#include "(\w+)/', path.read_text(), re.M):
            assert LAYERS.index(used) <= LAYERS.index("terrain"), f"{path} uses {used}"


def test_options_only_travel_down():
    """Only cli sees the parsed line. It makes a job, whose values lower layers take singly."""
    assert layers_that_mention(r"\bRequest\b|CLI::|cli::") == {"cli"}
    assert layers_that_mention(r"\b(RasterJob|TableJob|Paths)\b") == {"job", "cli"}
    for path in sources(SOURCE / "job"):
        assert not re.search(r"(?<!const )\b(RasterJob|TableJob|Paths)[&*]", path.read_text()), path


def test_only_ground_knows_the_ten_cell_types():
    assert layers_that_mention("with_cell_type") == {"ground"}
    # The public templates must exist for each type, but they only hand the cells on.
    listing = [path for path in sources(SOURCE) if "EACH_CELL_TYPE" in path.read_text()]
    assert sorted(path.name for path in listing) == ["cells.hpp", "terrain.cpp"]


def test_only_the_module_knows_gdal():
    users = [path for path in sources(SOURCE) if re.search("<(gdal|ogr|cpl)", path.read_text())]
    assert {path.parent for path in users} == {SOURCE / "raster/gdal"}
