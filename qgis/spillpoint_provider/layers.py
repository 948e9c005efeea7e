"""Handing QGIS's layers to the command, as the user sees them."""

from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingUtils,
    QgsRasterLayer,
    QgsVectorFileWriter,
)


def terrain_arguments(layer: QgsRasterLayer, band: int) -> list[str]:
    """A CRS or a nodata value that was set in the layer's properties is not in its file."""
    if layer.providerType() != "gdal":
        raise QgsProcessingException(f"{layer.name()} is no raster file; export it to one first.")
    provider = layer.dataProvider()
    arguments = ["--as=raster", f"--band={band}"]
    if layer.crs().isValid() and layer.crs() != provider.crs():
        arguments.append(f"--crs={layer.crs().toWkt(QgsCoordinateReferenceSystem.WKT_PREFERRED)}")
    for values in provider.userNoDataValues(band):
        if values.min() != values.max():
            raise QgsProcessingException(
                f"{layer.name()} has a range of nodata values, and Spillpoint takes single ones."
            )
        arguments.append(f"--nodata={values.min()!r}")
    # The command would take a name that begins with a dash for an option.
    return [*arguments, ("./" if layer.source().startswith("-") else "") + layer.source()]


def save_shapes(source: Any, context: QgsProcessingContext) -> str:
    """The layer's own file may have other layers, and knows of no selection, filter or edit."""
    path: str = QgsProcessingUtils.generateTempFilename("shapes.gpkg")
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "GPKG"
    writer = QgsVectorFileWriter.create(
        path, QgsFields(), source.wkbType(), source.sourceCrs(), context.transformContext(), options
    )
    is_saved = not writer.hasError()
    for feature in source.getFeatures():
        shape = QgsFeature()
        shape.setGeometry(feature.geometry())
        is_saved = is_saved and writer.addFeature(shape)
    if not (is_saved and writer.flushBuffer()):
        raise QgsProcessingException(f"{source.sourceName()}: {writer.errorMessage()}")
    return path
