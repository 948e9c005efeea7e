"""How each kind of result looks when it is added to the map."""

from collections.abc import Callable, Sequence
from math import inf
from typing import Any, ClassVar

from qgis.core import (
    QgsBilinearRasterResampler,
    QgsColorRampShader,
    QgsFillSymbol,
    QgsHillshadeRenderer,
    QgsLineSymbol,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
)
from qgis.PyQt.QtGui import QColor

METRES_IN_A_DEGREE = 111_320


class Style(QgsProcessingLayerPostProcessorInterface):
    """QGIS owns and deletes the C++ half of each, but keeps no hold on the Python half."""

    living: ClassVar[list["Style"]] = []

    def __init__(self, apply: Callable[[Any], None]) -> None:
        super().__init__()
        self.apply = apply
        Style.living.append(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self.apply(layer)
        layer.triggerRepaint()


def shade(layer: Any) -> None:
    renderer = QgsHillshadeRenderer(layer.dataProvider(), 1, 315, 45)
    renderer.setZFactor(1 / METRES_IN_A_DEGREE if layer.crs().isGeographic() else 1)
    layer.setRenderer(renderer)
    # Seen from close by, the edge of every cell would otherwise cast a shadow.
    layer.resampleFilter().setZoomedInResampler(QgsBilinearRasterResampler())


def colour_classes(layer: Any, classes: Sequence[tuple[float, str, str]]) -> None:
    """Each class is its upper bound, its colour and its label."""
    ramp = QgsColorRampShader()
    ramp.setColorRampType(QgsColorRampShader.Discrete)
    item = QgsColorRampShader.ColorRampItem
    ramp.setColorRampItemList([item(bound, QColor(name), label) for bound, name, label in classes])
    shader = QgsRasterShader()
    shader.setRasterShaderFunction(ramp)
    layer.setRenderer(QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader))


def colour_depths(layer: Any) -> None:
    classes = [
        (0, "transparent", "dry"),
        (0.1, "#b3d7f2", "up to 0.1"),
        (0.3, "#6db0e3", "0.1 to 0.3"),
        (1, "#2b78c2", "0.3 to 1"),
        (inf, "#0b3d84", "over 1"),
    ]
    colour_classes(layer, classes)


def colour_changes(layer: Any) -> None:
    classes = [(-1e-6, "#d1402b", "lowered"), (1e-6, "transparent", "unchanged")]
    colour_classes(layer, [*classes, (inf, "#2b78c2", "raised")])


def outline_pools(layer: Any) -> None:
    symbol = QgsFillSymbol.createSimple({"style": "no", "outline_color": "#0b3d84"})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))


def draw_cuts(layer: Any) -> None:
    symbol = QgsLineSymbol.createSimple({"color": "#d1402b", "width": "0.5"})
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
