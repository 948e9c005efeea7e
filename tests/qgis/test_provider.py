"""The QGIS plugin, as installed from its zip by scripts/test-qgis."""

import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal, ogr

from qgis import core

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
VALLEY = str(EXAMPLES / "valley.asc")


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def processing():
    application = core.QgsApplication([], False)
    application.initQgis()
    import processing
    import spillpoint_provider

    plugin = spillpoint_provider.classFactory(None)
    plugin.initProcessing()
    yield processing
    plugin.unload()


class Log(core.QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.warnings = []

    def pushWarning(self, text):
        self.warnings.append(text)


def qgis_process(tool, **parameters):
    words = [f"{name}={value}" for name, value in parameters.items()]
    command = ["qgis_process", "--json", "run", f"spillpoint:{tool}", "--", *words]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["results"]


def cells(path):
    return gdal.Open(str(path)).ReadAsArray()


def by_the_command(*arguments):
    subprocess.run(["spillpoint", *arguments, "-o", "wanted.tif", "--quiet"], check=True)
    return cells("wanted.tif")


def layer_of(kind, *shapes):
    layer = core.QgsVectorLayer(kind, "shapes", "memory")
    layer.setCrs(core.QgsCoordinateReferenceSystem())
    for text in shapes:
        feature = core.QgsFeature()
        feature.setGeometry(core.QgsGeometry.fromWkt(text))
        layer.dataProvider().addFeature(feature)
    return layer


def test_fill_and_check_from_qgis_process(tmp_path):
    ground = shutil.copy(VALLEY, tmp_path / "a 'valley'; $(touch made) é.asc")
    filled = tmp_path / "filled $HOME.tif"
    assert qgis_process("fill", INPUT=ground, OUTPUT=filled)["RAISED"] == 1363
    assert np.array_equal(cells(filled), by_the_command("fill", VALLEY))
    assert not Path("made").exists()
    assert qgis_process("check", INPUT=filled) == {"DRAINS": True, "LOWERED": 0, "RAISED": 0}
    assert qgis_process("check", INPUT=filled, STRICT=True)["DRAINS"] is False


def test_carve_through_a_channel_from_qgis_process(tmp_path):
    culvert, carved = EXAMPLES / "culvert.csv", tmp_path / "carved.tif"
    qgis_process("carve", INPUT=VALLEY, CHANNELS=culvert, STRICT=True, OUTPUT=carved)
    wanted = by_the_command("carve", VALLEY, "--channels", culvert, "--strict")
    assert np.array_equal(cells(carved), wanted)


def test_ponding_from_qgis_process(tmp_path):
    depth, ponds = tmp_path / "depth.tif", tmp_path / "ponds.gpkg"
    qgis_process("ponding", INPUT=VALLEY, RAIN=20, MIN_VOLUME=100, CHANGE=depth, REPORT=ponds)
    wanted = by_the_command("fill", VALLEY, "--rain", "20mm") - cells(VALLEY)
    assert np.allclose(cells(depth), wanted, atol=1e-4)
    report = ogr.Open(str(ponds))
    assert [pond["volume"] > 100 for pond in report.GetLayer()] == [True]


def test_only_the_selected_sinks_count(processing):
    sinks = layer_of("Point", "POINT (342.5 247.5)", "POINT (227.5 52.5)")
    core.QgsProject.instance().addMapLayer(sinks)
    sinks.selectByIds([2])
    selected = core.QgsProcessingFeatureSourceDefinition(sinks.id(), True)
    raised = [
        processing.run("spillpoint:check", {"INPUT": VALLEY, "SINKS": given})["RAISED"]
        for given in (None, selected, sinks)
    ]
    assert raised[0] == 1363
    assert raised[0] > raised[1] > 1340 > raised[2]


def test_a_barrier_is_not_cut(processing, tmp_path):
    wall = layer_of("Polygon", "POLYGON ((345 150, 400 150, 400 300, 345 300, 345 150))")
    given = {"INPUT": VALLEY, "CHANGE": str(tmp_path / "change.tif")}
    under_the_wall = np.s_[21:49, 70:79]
    assert cells(processing.run("spillpoint:carve", given)["CHANGE"])[under_the_wall].any()
    change = cells(processing.run("spillpoint:carve", {**given, "BARRIERS": wall})["CHANGE"])
    assert change.any()
    assert not change[under_the_wall].any()


def test_warnings_reach_the_log_and_a_layers_nodata_counts(processing):
    rows = "5 5 5 5\n5 1 -9999 5\n5 5 5 5\n"
    Path("hole.asc").write_text(f"ncols 4\nnrows 3\nxllcorner 0\nyllcorner 0\ncellsize 5\n{rows}")
    layer, log = core.QgsRasterLayer(str(Path("hole.asc").resolve())), Log()
    assert processing.run("spillpoint:check", {"INPUT": layer}, feedback=log)["RAISED"] == 2
    assert "-9999 is read as a height" in log.warnings[0]
    layer.dataProvider().setUserNoDataValue(1, [core.QgsRasterRange(-9999, -9999)])
    assert processing.run("spillpoint:check", {"INPUT": layer})["DRAINS"]


def test_the_commands_error_is_shown(processing):
    with pytest.raises(core.QgsProcessingException, match="would overwrite an input"):
        processing.run("spillpoint:fill", {"INPUT": VALLEY, "OUTPUT": VALLEY})


def test_a_missing_command_is_explained(processing, monkeypatch, tmp_path):
    for name in ("PATH", "HOME"):
        monkeypatch.setenv(name, str(tmp_path))
    with pytest.raises(core.QgsProcessingException, match="spillpoint was not found"):
        processing.run("spillpoint:check", {"INPUT": VALLEY})


def test_progress_is_shown_and_cancelling_leaves_nothing(processing, tmp_path):
    noise = gdal.GetDriverByName("GTiff").Create("noise.tif", 4000, 4000, 1, gdal.GDT_Float32)
    noise.WriteArray(np.random.default_rng(1).random((4000, 4000), np.float32))
    del noise
    log = Log()
    log.progressChanged.connect(lambda percent: 0 < percent < 100 and log.cancel())
    given = {"INPUT": str(tmp_path / "noise.tif"), "OUTPUT": str(tmp_path / "carved.tif")}
    with pytest.raises(core.QgsProcessingException, match="cancelled"):
        processing.run("spillpoint:carve", given, feedback=log)
    assert {path.name for path in tmp_path.iterdir()} <= {"noise.tif", "noise.tif.aux.xml"}


@pytest.mark.parametrize(
    ("tool", "looks"),
    [
        ("ponding", {"hillshade", "singlebandpseudocolor", "#0b3d84"}),
        ("carve", {"hillshade", "singlebandpseudocolor", "#d1402b"}),
    ],
)
def test_results_are_styled(processing, tool, looks):
    project = core.QgsProject.instance()
    project.removeAllMapLayers()
    outputs = dict.fromkeys(("OUTPUT", "CHANGE", "REPORT"), "TEMPORARY_OUTPUT")
    processing.runAndLoadResults(f"spillpoint:{tool}", {"INPUT": VALLEY, **outputs})

    def look(renderer):
        if isinstance(renderer, core.QgsRasterRenderer):
            return renderer.type()
        pen = renderer.symbol().symbolLayer(0)
        return (pen.strokeColor() if tool == "ponding" else pen.color()).name()

    assert {look(layer.renderer()) for layer in project.mapLayers().values()} == looks
