"""An xarray DataArray: what its coordinates and attributes say, as rioxarray and CF write them."""

import math
import re
from collections.abc import Hashable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._arrays import is_a, run_on_array
from ._options import Array, Call
from ._records import as_records, place_names

WGS84 = {"semi_major_axis": 6378137.0, "inverse_flattening": 298.257223563}


def tagged_nodata(array: Any) -> list[Any]:
    tags = (array.attrs.get(n) for n in ("_FillValue", "missing_value", "nodata", "nodatavals"))
    values = (value for tag in tags for value in np.asarray(tag, object).flat)
    return [value for value in values if isinstance(value, int | float | np.number)]


def without_lone_bands(array: Any) -> Any:
    lone = [name for name in array.dims if array.sizes[name] == 1]
    return array.squeeze(lone[: max(array.ndim - 2, 0)])


def grid_mapping(array: Any) -> Mapping[str, Any]:
    name = array.attrs.get("grid_mapping", array.encoding.get("grid_mapping", "spatial_ref"))
    return dict(array.coords[name].attrs) if name in array.coords else {}


def positions(array: Any, name: Hashable) -> Array | None:
    is_numeric = name in array.coords and array[name].dtype.kind in "iuf"
    return np.asarray(array[name], float) if is_numeric else None


def spacing(array: Any, name: Hashable, otherwise: float) -> float:
    x = positions(array, name)
    if x is None or len(x) < 2:
        return otherwise
    step = float(x[-1] - x[0]) / (len(x) - 1)
    rounding = 2 * float(np.spacing(abs(array[name].values).max()))
    if not (step != 0 and np.allclose(np.diff(x), step, rtol=1e-3, atol=rounding)):
        raise ValueError(f"the coordinate {name!r} is not evenly spaced; give cell_size=")
    return abs(step)


def latitude_of(array: Any) -> Hashable | None:
    """The dimension along which it runs, on a grid in degrees."""
    names: tuple[Hashable, ...] = array.dims
    for name in names:
        units = str(array[name].attrs.get("units", "")).lower()
        if units.startswith(("degrees_n", "degree_n")) or str(name).lower() in ("lat", "latitude"):
            return name
    if grid_mapping(array).get("grid_mapping_name") == "latitude_longitude":
        return "y" if "y" in names else names[0]
    return None


def cell_shapes(array: Any) -> Array:
    """By row. A grid in degrees has its latitude first, and is measured in metres."""
    mapping = grid_mapping(array)
    transform = [float(word) for word in str(mapping.get("GeoTransform", "0 1 0 0 0 1")).split()]
    width = spacing(array, array.dims[1], math.hypot(transform[1], transform[4]))
    height = spacing(array, array.dims[0], math.hypot(transform[2], transform[5]))
    if latitude_of(array) is None:
        return np.tile([width, height, width * height], (len(array), 1))
    latitudes = positions(array, array.dims[0])
    if latitudes is None or abs(latitudes).max(initial=0) > 90.001:
        raise ValueError(f"{array.dims[0]!r} does not hold the rows' latitudes; give cell_size=")
    radius, inverse = (float(mapping.get(name, value)) for name, value in WGS84.items())
    flattening = 1 / inverse if inverse else 0.0
    east, north = math.radians(width), math.radians(height)
    shapes = _core.cells_on_ellipsoid(
        radius, flattening * (2 - flattening), np.radians(latitudes).tolist(), east, north
    )
    return np.frombuffer(shapes).reshape(-1, 3)


def z_factor(array: Any) -> float:
    """From the heights' unit to the CRS's, where both are known."""
    plan = re.split("VERT_?C", str(grid_mapping(array).get("crs_wkt", "")))[0]
    units = re.findall(r'UNIT\["[^"]*",\s*([\d.eE+-]+)', plan)
    metres = 1.0 if latitude_of(array) is not None else float(units[-1]) if units else None
    own = _core.in_metres(str(array.attrs.get("units", "")))
    return own / metres if own and metres else 1.0


def lined_up(name: str, other: Any, array: Any) -> Any:
    """An option's values in the ground's order, if it is a DataArray too."""
    if not is_a(other, "xarray", "DataArray"):
        return other
    other = without_lone_bands(other) if array.ndim == 2 else other
    other = other.transpose(*array.dims) if set(other.dims) == set(array.dims) else other
    for dimension in set(other.indexes) & set(array.indexes):
        if not other.indexes[dimension].equals(array.indexes[dimension]):
            raise ValueError(f"{name}= lies elsewhere than the ground along {dimension!r}")
    for value in tagged_nodata(other) if name == "sinks" else ():
        other = other.where(other != value, 0)
    return other.data


def with_tags(call: Call, array: Any) -> Call:
    scale = float(array.attrs.get("scale_factor", 1))
    if scale == 0 or not math.isfinite(scale):
        raise ValueError(f"its scale_factor is {scale}, so its cells give no heights")
    offset = float(array.attrs.get("add_offset", 0))
    rules = replace(call.rules, scale=scale, offset=offset)
    given = {name: lined_up(name, value, array) for name, value in call.given.items()}
    if given.get("axis") in array.dims:
        given["axis"] = array.dims.index(given["axis"])

    if call.needs_geometry and not given.keys() & {"cell_size", "distance"}:
        if array.ndim == 2 and "axis" not in given:
            factor = given.get("z_factor", z_factor(array))
            rules = replace(rules, shapes=cell_shapes(array), z_factor=float(factor))
        elif given.get("axis", 0) in range(-array.ndim, array.ndim):
            x = positions(array, array.dims[given.get("axis", 0)])
            given |= {} if x is None else {"distance": x}
    return Call(call.verb, rules, given, tagged_nodata(array))


def with_coordinates(call: Call, records: Array, array: Any) -> Array:
    columns = {name: records[name] for name in records.dtype.names or ()}
    sides = [("x", "column", array.dims[1]), ("y", "row", array.dims[0])]
    for place in place_names(call):
        for letter, index, name in sides:
            if (x := positions(array, name)) is not None:
                columns[f"{place}_{letter}"] = x[records[f"{place}_{index}"]]
    return as_records(columns)


def run(call: Call, given: Any) -> Any:
    array = given if "axis" in call.given else without_lone_bands(given)
    is_terrain = array.ndim == 2 and "axis" not in call.given
    turns = is_terrain and call.needs_geometry and "cell_size" not in call.given
    turns = turns and latitude_of(array) == array.dims[1]
    if turns:
        if "sinks" in call.given and not hasattr(call.given["sinks"], "dims"):
            call = replace(call, given={**call.given, "sinks": np.transpose(call.given["sinks"])})
        array = array.T

    result = run_on_array(with_tags(call, array), array.data)
    if call.lists_features and is_terrain:
        return with_coordinates(call, result, array)
    if call.verb not in ("fill", "carve"):
        return result
    result = result.T if turns else result
    bands = tuple(slice(None) if name in array.dims else None for name in given.dims)
    solved = given.copy(deep=False, data=result[bands])
    if call.rules.wants_slope or call.rules.fill_rest:
        # Saving would round the new heights to the file's old type.
        packing = ("dtype", "rasterio_dtype", "scale_factor", "add_offset")
        solved.encoding = {key: v for key, v in given.encoding.items() if key not in packing}
    return solved
