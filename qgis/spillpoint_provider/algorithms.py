"""The four tools. Each parameter is named after the command's option that it gives."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputNumber,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterVectorDestination,
)

from . import command, layers, styles

LINES, POLYGONS = QgsProcessing.TypeVectorLine, QgsProcessing.TypeVectorPolygon


@dataclass(frozen=True)
class Result:
    name: str
    label: str
    style: Callable[[Any], None]
    shapes: Any = None  # The kind of geometry, or None for a raster.
    is_made_by_default: bool = False


def amount(name: str, label: str, default: float | None = None) -> Any:
    kind = QgsProcessingParameterNumber.Double
    return QgsProcessingParameterNumber(name, label, kind, default, default is None, minValue=0)


def flag(name: str, label: str) -> Any:
    return QgsProcessingParameterBoolean(name, label, False)


def shapes(name: str, label: str, *kinds: Any) -> Any:
    return QgsProcessingParameterFeatureSource(name, label, list(kinds), optional=True)


def slopes() -> list[Any]:
    return [
        flag("STRICT", "No level stretches, as a flow router needs"),
        amount("MIN_SLOPE", "Least slope, as height over distance"),
    ]


def limits() -> list[Any]:
    return [
        amount("MIN_DEPTH", "Least depth of a pool"),
        amount("MIN_AREA", "Least area of a pool"),
        amount("MIN_VOLUME", "Least volume of a pool"),
    ]


class Tool(QgsProcessingAlgorithm):
    verb = ""
    title = ""
    results: tuple[Result, ...] = ()

    def own_parameters(self) -> list[Any]:
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__name__.lower()

    def displayName(self) -> str:
        return self.title

    def shortHelpString(self) -> str:
        return " ".join((self.__doc__ or "").split())

    def createInstance(self) -> "Tool":
        return type(self)()

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.addParameter(QgsProcessingParameterRasterLayer("INPUT", "Terrain"))
        for parameter in (
            *self.own_parameters(),
            shapes("CHANNELS", "Channels, such as culverts", LINES),
            shapes("SINKS", "Sinks, such as drains", QgsProcessing.TypeVectorAnyGeometry),
        ):
            self.addParameter(parameter)
        for parameter in (
            QgsProcessingParameterBand("BAND", "Band of heights", 1, "INPUT", optional=True),
            amount("MAX_DEPTH", "Pits deeper than this are real, and stay"),
            amount("Z_FACTOR", "Factor from heights to the unit of distance"),
            flag("ONLY_SINKS", "Only the sinks let water out"),
        ):
            parameter.setFlags(parameter.flags() | QgsProcessingParameterDefinition.FlagAdvanced)
            self.addParameter(parameter)
        for result in self.results:
            choices = {"optional": True, "createByDefault": result.is_made_by_default}
            self.addParameter(
                QgsProcessingParameterRasterDestination(result.name, result.label, **choices)
                if result.shapes is None
                else QgsProcessingParameterVectorDestination(
                    result.name, result.label, result.shapes, **choices
                )
            )
        self.addOutput(QgsProcessingOutputNumber("RAISED", "Cells raised, or under water"))
        self.addOutput(QgsProcessingOutputNumber("LOWERED", "Cells lowered"))
        if self.verb == "check":
            self.addOutput(QgsProcessingOutputBoolean("DRAINS", "It drains"))

    def value_of(self, parameter: Any, given: Any, context: QgsProcessingContext) -> Any:
        """What follows the option: a text, True for a flag, or something false to leave it out."""
        name = parameter.name()
        if parameter.isDestination():
            return self.parameterAsOutputLayer(given, name, context)
        if isinstance(parameter, QgsProcessingParameterBoolean):
            return self.parameterAsBoolean(given, name, context)
        if given.get(name, parameter.defaultValue()) in (None, ""):
            return None
        if isinstance(parameter, QgsProcessingParameterNumber):
            unit = "mm" if name == "RAIN" else ""
            return f"{self.parameterAsDouble(given, name, context)!r}{unit}"
        source = self.parameterAsSource(given, name, context)
        if source is None:
            raise QgsProcessingException(self.invalidSourceError(given, name))
        return layers.save_shapes(source, context)

    def processAlgorithm(
        self, given: Any, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> dict[str, Any]:
        terrain = self.parameterAsRasterLayer(given, "INPUT", context)
        if terrain is None:
            raise QgsProcessingException(self.invalidRasterError(given, "INPUT"))
        band = self.parameterAsInt(given, "BAND", context) or 1
        arguments = [self.verb, *layers.terrain_arguments(terrain, band)]
        values = {
            parameter.name(): self.value_of(parameter, given, context)
            for parameter in self.parameterDefinitions()
            if parameter.name() not in ("INPUT", "BAND")
        }
        for name, value in values.items():
            option = "--" + name.lower().replace("_", "-")
            if value:
                arguments.append(option if value is True else f"{option}={value}")
        status, summary = command.run(arguments, feedback)

        outputs = {side.upper(): summary[side]["cells"] for side in ("raised", "lowered")}
        if self.verb == "check":
            outputs["DRAINS"] = status == 0
        for result in self.results:
            if path := values[result.name]:
                outputs[result.name] = path
            if path and context.willLoadLayerOnCompletion(path):
                details = context.layerToLoadOnCompletionDetails(path)
                details.setPostProcessor(styles.Style(result.style))
        return outputs


class Fill(Tool):
    """Raises every depression to the level at which its water spills, and nothing else."""

    verb, title = "fill", "Fill"
    results = (
        Result("OUTPUT", "Filled terrain", styles.shade, is_made_by_default=True),
        Result("CHANGE", "Depth of water", styles.colour_depths),
        Result("REPORT", "Pools", styles.outline_pools, POLYGONS),
    )

    def own_parameters(self) -> list[Any]:
        return slopes()


class Carve(Tool):
    """Lowers the ground, by close to the least that is possible, until every cell drains."""

    verb, title = "carve", "Carve"
    results = (
        Result("OUTPUT", "Carved terrain", styles.shade, is_made_by_default=True),
        Result("CHANGE", "Change in height", styles.colour_changes),
        Result("REPORT", "Cuts", styles.draw_cuts, LINES),
    )

    def own_parameters(self) -> list[Any]:
        return [
            *slopes(),
            flag("FILL_PITS", "First raise pits of one cell"),
            flag("FILL_REST", "Where a limit forbids the cut, raise the ground too"),
            shapes("BARRIERS", "Barriers, such as levees", LINES, POLYGONS),
        ]


class Ponding(Tool):
    """Shows where one rain stays, as pools fill, spill and merge. It is for screening: there is no
    time, no soaking in and no flowing depth."""

    verb, title = "fill", "Ponding after rain"
    results = (
        Result("CHANGE", "Depth of water", styles.colour_depths, is_made_by_default=True),
        Result("REPORT", "Ponds", styles.outline_pools, POLYGONS, is_made_by_default=True),
        Result("OUTPUT", "Terrain with its water", styles.shade),
    )

    def own_parameters(self) -> list[Any]:
        return [amount("RAIN", "Rain, in millimetres", 50), *limits()]


class Check(Tool):
    """Says whether every cell drains, and lists the pools where not."""

    verb, title = "check", "Check"
    results = (Result("REPORT", "Pools", styles.outline_pools, POLYGONS),)

    def own_parameters(self) -> list[Any]:
        return [*slopes(), *limits()]
