"""Anything with `__geo_interface__`, as lines or a mask on a DataArray's grid."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core, _geometry
from ._options import Array, Call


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


def is_list(value: Any) -> bool:
    """Whether it is a list, or an array of objects such as shapely and GeoPandas make."""
    holds_objects = getattr(getattr(value, "dtype", None), "kind", "") == "O"
    return isinstance(value, list | tuple) or (holds_objects and value.ndim == 1)


def is_shape(value: Any) -> bool:
    if isinstance(value, Mapping) or "__geo_interface__" in dir(value):
        return True
    return is_list(value) and all(one is None or is_shape(one) for one in value)


def each_geometry(shapes: Any, crs: Callable[[], Any]) -> Iterator[tuple[str, Any] | None]:
    """The kind and the coordinates of each single point, line or polygon, or None for a feature
    that has none. What knows its own CRS is moved to `crs()`."""
    if getattr(shapes, "crs", None) is not None and hasattr(shapes, "to_crs") and crs():
        shapes = shapes.to_crs(crs())
    shapes = getattr(shapes, "__geo_interface__", shapes)
    if shapes is None:
        yield None
    elif is_list(shapes):
        for one in shapes:
            yield from each_geometry(one, crs)
    elif "coordinates" not in shapes:
        members = shapes.get("features", shapes.get("geometries", shapes.get("geometry")))
        yield from each_geometry(members, crs)
    else:
        kind, given = shapes["type"], shapes["coordinates"]
        for part in given if kind.startswith("Multi") and len(given) > 0 else [given]:
            yield (kind.removeprefix("Multi"), part) if len(part) > 0 else None


def crs_of(array: Any) -> Any:
    """The CRS to move a GeoDataFrame to, or None. GeoPandas needs pyproj, so that is installed."""
    mapping = _geometry.grid_mapping(array)
    if "crs_wkt" in mapping:
        is_on_earth = not mapping["crs_wkt"].startswith(("LOCAL_CS", "ENGCRS"))
        return mapping["crs_wkt"] if is_on_earth else None
    if "grid_mapping_name" in mapping:
        import pyproj

        return pyproj.CRS.from_cf(dict(mapping))
    return 4326 if _geometry.latitude_of(array) else None


def draw(name: str, shapes: Any, array: Any, call: Call) -> Drawing:
    """A GeoDataFrame is moved to the array's CRS. Other shapes must be in it already."""
    for dimension in array.dims:
        if _geometry.positions(array, dimension) is None or not _geometry.is_even(array, dimension):
            raise ValueError(f"shapes for {name}= need even coordinates along {dimension!r}")
    _geometry.doubt_crs(array, call)
    found = list(each_geometry(shapes, lambda: crs_of(array)))
    if missing := found.count(None):
        call.warnings.append(f"{name}= has {missing} missing or empty shapes, which are left out")
    places: list[Any] = []
    parts = []
    for number, (kind, coordinates) in enumerate(filter(None, found)):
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


def on_grid(name: str, shapes: Any, array: Any, call: Call) -> Any:
    """Channels stay lines. Other shapes become a mask, which is lazy if the ground is."""
    drawing = draw(name, shapes, array, call)
    if name == "channels":
        return drawing
    mask = drawing.mask(array.shape) if array.chunks is None else None
    # A lazy mask is not computed here, so only the box around its shapes can be checked.
    is_near = (drawing.points.max(0) >= -0.5) & (drawing.points.min(0) + 0.5 <= array.shape)
    if not (is_near.all() if mask is None else mask.any()):
        raise ValueError(f"{name}= touches no cell of the ground; is its CRS right?")
    if mask is not None:
        return mask
    import dask.array as da

    def mask_of_chunk(block_info: Any = None) -> Array:
        corner = tuple(start for start, _ in block_info[None]["array-location"])
        return drawing.mask(block_info[None]["chunk-shape"], corner)

    return da.map_blocks(mask_of_chunk, chunks=array.chunks, meta=np.empty((0, 0), np.uint8))
