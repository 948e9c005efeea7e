"""Takes docs/qgis.png. scripts/test-qgis --screenshot runs it inside the desktop program."""

import os
from pathlib import Path

import processing
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QTimer
from qgis.utils import iface
from spillpoint_provider import styles

ROOT = Path(os.environ["SPILLPOINT_ROOT"])
window = iface.mainWindow()
window.setGeometry(0, 0, 1280, 800)
valley = iface.addRasterLayer(str(ROOT / "examples/valley.asc"), "valley")
styles.shade(valley)
given = {"INPUT": valley, "RAIN": 100, "CHANGE": "TEMPORARY_OUTPUT", "REPORT": "TEMPORARY_OUTPUT"}
processing.runAndLoadResults("spillpoint:ponding", dict(given))
dialog = processing.createAlgorithmDialog("spillpoint:ponding", given)
dialog.setGeometry(670, 100, 610, 700)
dialog.show()


def frame_the_valley():
    iface.messageBar().clearWidgets()
    iface.layerTreeView().expandAllNodes()
    extent = valley.extent()
    extent.setXMaximum(extent.xMaximum() + 1.65 * extent.width())
    iface.mapCanvas().setExtent(extent)
    iface.mapCanvas().refresh()


def take_the_picture():
    QgsApplication.primaryScreen().grabWindow(0).save(str(ROOT / "docs/qgis.png"))
    os._exit(0)  # QGIS would ask whether to save the project.


QTimer.singleShot(3000, frame_the_valley)
QTimer.singleShot(6000, take_the_picture)
