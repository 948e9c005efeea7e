"""Spillpoint in QGIS's Processing Toolbox. It only calls the command, which has all the rules."""

from typing import Any

from processing.core.ProcessingConfig import ProcessingConfig, Setting
from qgis.core import QgsApplication, QgsProcessingProvider

from .algorithms import Carve, Check, Fill, Ponding
from .command import SETTING


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "spillpoint"

    def name(self) -> str:
        return "Spillpoint"

    def load(self) -> bool:
        ProcessingConfig.settingIcons[self.name()] = self.icon()
        label = "The spillpoint command (if it is not on the PATH)"
        ProcessingConfig.addSetting(
            Setting(self.name(), SETTING, label, "", valuetype=Setting.FILE)
        )
        ProcessingConfig.readSettings()
        self.refreshAlgorithms()
        return True

    def unload(self) -> None:
        ProcessingConfig.removeSetting(SETTING)

    def loadAlgorithms(self) -> None:
        for kind in (Fill, Carve, Ponding, Check):
            self.addAlgorithm(kind())

    def supportedOutputVectorLayerExtensions(self) -> list[str]:
        return ["gpkg", "geojson"]

    def supportsNonFileBasedOutput(self) -> bool:
        return False


class Plugin:
    def __init__(self) -> None:
        self.provider = Provider()

    def initProcessing(self) -> None:
        QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        QgsApplication.processingRegistry().removeProvider(self.provider)


def classFactory(interface: Any) -> Plugin:
    return Plugin()
