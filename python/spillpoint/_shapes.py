"""Anything with `__geo_interface__`, as lines or a mask on a DataArray's grid."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core, _geometry
from ._options import Array


@dataclass(frozen=True)
class Drawing:
    """The library reads its fields by name."""

    points: Array  # A row and a column each. Whole numbers are the centres of cells.
    # For each line or ring: where its points end, and the number of its polygon or else -1.
    parts: Array

    def mask(self, shape: tuple[int, ...], corner: tuple[int, ...] = (0, 0)) -> Array:
        marks = np.zeros(shape, np.uint8)
        _core.mark_shapes(Drawing(self.points - corner, self.parts), marks)
        return marks


def is_shape(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return len(value) == 0 or all(map(is_shape, value))
    return isinstance(value, Mapping) or "__geo_interface__" in dir(value)


def each_geometry(shapes: Any) -> Iterator[tuple[str, Any]]:
    """The kind and the coordinates of each single point, line or polygon."""
    shapes = getattr(shapes, "__geo_interface__", shapes)
    if isinstance(shapes, list | tuple):
        for one in shapes:
            yield from each_geometry(one)
    elif shapes is not None and "coordinates" not in shapes:
        keys = ("features", "geometries", "geometry")
        yield from each_geometry([shapes.get(key) for key in keys])
    elif shapes is not None:
        kind, given = shapes["type"], shapes["coordinates"]
        parts = given if kind.startswith("Multi") else [given]
        yield from ((kind.removeprefix("Multi"), part) for part in parts if len(part) > 0)


def draw(name: str, shapes: Any, array: Any) -> Drawing:
    """A GeoDataFrame is moved to the array's CRS. Other shapes must be in it already."""
    for dimension in array.dims:
        if _geometry.positions(array, dimension) is None or not _geometry.is_even(array, dimension):
            raise ValueError(f"shapes for {name}= need even coordinates along {dimension!r}")
    crs = _geometry.grid_mapping(array).get("crs_wkt")
    if getattr(shapes, "crs", None) is not None and hasattr(shapes, "to_crs"):
        shapes = shapes.to_crs(crs or 4326) if crs or _geometry.latitude_of(array) else shapes
    places: list[Any] = []
    parts = []
    for number, (kind, coordinates) in enumerate(each_geometry(shapes)):
        if name == "channels" and kind != "LineString":
            raise ValueError(f"channels= takes lines, and not a {kind}")
        for line in {"Point": [[coordinates]], "Polygon": coordinates}.get(kind, [coordinates]):
            places += (place[:2] for place in line)
            parts.append((len(places), number if kind == "Polygon" else -1))
    if not places:
        raise ValueError(f"{name}= holds no shapes")
    points = np.array(places, float)[:, :: 1 if _geometry.runs_east_first(array) else -1]
    edges, steps = np.transpose([_geometry.edge_and_step(array, n, 1) for n in array.dims])
    return Drawing(np.ascontiguousarray((points - edges) / steps - 0.5), np.array(parts, np.int64))


def on_grid(name: str, shapes: Any, array: Any) -> Any:
    """Channels stay lines. Other shapes become a mask, which is lazy if the ground is."""
    drawing = draw(name, shapes, array)
    if name == "channels":
        return drawing
    if array.chunks is None:
        mask = drawing.mask(array.shape)
        if not mask.any():
            raise ValueError(f"{name}= touches no cell of the ground; is its CRS right?")
        return mask
    import dask.array as da

    def mask_of_chunk(block_info: Any = None) -> Array:
        corner = tuple(start for start, _ in block_info[None]["array-location"])
        return drawing.mask(block_info[None]["chunk-shape"], corner)

    return da.map_blocks(mask_of_chunk, chunks=array.chunks, meta=np.empty((0, 0), np.uint8))
