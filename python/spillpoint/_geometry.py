"""Where a DataArray's cells lie and how large they are, as rioxarray and CF write it."""

import math
import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._options import Array, Call

WGS84 = {"semi_major_axis": 6378137.0, "inverse_flattening": 298.257223563}


def grid_mapping(array: Any) -> Mapping[str, Any]:
    name = array.attrs.get("grid_mapping", array.encoding.get("grid_mapping", "spatial_ref"))
    return dict(array.coords[name].attrs) if name in array.coords else {}


def positions(array: Any, name: Hashable) -> Array | None:
    is_numeric = name in array.coords and array[name].dtype.kind in "iuf"
    return np.asarray(array[name], float) if is_numeric else None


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


def runs_east_first(array: Any) -> bool:
    """Whether its first dimension is x and its second y."""
    if latitude_of(array) is not None:
        return bool(latitude_of(array) == array.dims[1])
    first, second = (str(array[n].attrs.get("axis", n)).lower() for n in array.dims)
    return first in ("x", "easting") and second in ("y", "northing")


def edge_and_step(array: Any, name: Hashable, otherwise: float) -> tuple[float, float]:
    x = positions(array, name)
    step = otherwise if x is None or len(x) < 2 else float(x[-1] - x[0]) / (len(x) - 1)
    return (0.0 if x is None or len(x) == 0 else float(x[0]) - step / 2), step


def is_even(array: Any, name: Hashable) -> bool:
    x = positions(array, name)
    if x is None or len(x) < 2:
        return True
    step = edge_and_step(array, name, 1)[1]
    if step == 0 or not math.isfinite(step):
        raise ValueError(f"the coordinate {name!r} gives the cells no size; give cell_size=")
    rounding = 2 * float(np.spacing(abs(array[name].values).max()))
    return bool(np.allclose(np.diff(x), step, rtol=1e-2, atol=rounding))


def crs_units(array: Any) -> tuple[float | None, float | None]:
    """The metres in a unit of distance and in a unit of height, where the CRS says."""
    parts = [*re.split("VERT_?C", str(grid_mapping(array).get("crs_wkt", ""))), ""]
    found = (re.findall(r'UNIT\["[^"]*",\s*([\d.eE+-]+)', part) for part in parts[:2])
    across, up = (float(units[-1]) if units else None for units in found)
    across = across or _core.in_metres(str(array[array.dims[1]].attrs.get("units", "")))
    return (1.0 if latitude_of(array) is not None else across), up


def map_grid(array: Any, crs: Any = None) -> _core.MapGrid:
    """`array` has its y first. `crs` is pyproj's, for a projected grid."""
    mapping = grid_mapping(array)
    stated = [float(word) for word in str(mapping.get("GeoTransform", "0 1 0 0 0 1")).split()]
    left, across = edge_and_step(array, array.dims[1], math.hypot(stated[1], stated[4]))
    top, down = edge_and_step(array, array.dims[0], math.hypot(stated[2], stated[5]))
    radius, inverse = (float(mapping.get(name, value)) for name, value in WGS84.items())
    if crs is not None:
        radius, inverse = crs.ellipsoid.semi_major_metre, crs.ellipsoid.inverse_flattening
    flattening = 1 / inverse if inverse else 0.0
    is_geographic = latitude_of(array) is not None
    unit = math.radians(1) if is_geographic else crs_units(array)[0] or 1.0
    earth = [radius, flattening * (2 - flattening)]
    transform = [left, across, 0, top, 0, down]
    return _core.MapGrid(array.shape[0], array.shape[1], transform, earth, unit, is_geographic)


def projection_of(array: Any, call: Call) -> Any:
    """pyproj's CRS, if the grid is projected and its coordinates say where it lies."""
    mapping = grid_mapping(array)
    is_named = mapping.keys() & {"crs_wkt", "spatial_ref", "grid_mapping_name"}
    is_placed = all(positions(array, name) is not None for name in array.dims)
    if not is_named or not is_placed or latitude_of(array) is not None:
        return None
    try:
        import pyproj
    except ImportError:
        call.warnings.append("without pyproj, its projection is taken to be true; give cell_size=")
        return None
    try:
        crs = pyproj.CRS.from_cf(dict(mapping))
    except (pyproj.exceptions.CRSError, KeyError):
        call.warnings.append("its CRS cannot be read, so it is taken to be true; give cell_size=")
        return None
    return crs if crs.is_projected else None


def cell_shapes(array: Any, call: Call) -> Array:
    """By row, for an array that has its y first. A grid in degrees is measured in metres."""
    for name in array.dims:
        if not is_even(array, name):
            call.warnings.append(
                f"the coordinate {name!r} is not evenly spaced, so its mean spacing is used; "
                "cell_size= gives another"
            )
    latitudes = positions(array, array.dims[0])
    if latitude_of(array) is not None:
        if latitudes is None or abs(latitudes).max(initial=0) > 90.001:
            raise ValueError(
                f"{array.dims[0]!r} does not hold the rows' latitudes; give cell_size="
            )
    elif not grid_mapping(array).keys() - {"GeoTransform"} and map_grid(array).looks_like_degrees():
        call.warnings.append(
            "it has no CRS, and seems to be in degrees; if so, areas and slopes need "
            "rio.write_crs(4326) or cell_size="
        )
    crs = projection_of(array, call) if array.size else None
    shapes, doubt = map_grid(array, crs).measure(crs and unprojection(crs))
    call.warnings.extend([doubt] if doubt else [])
    return np.frombuffer(shapes).reshape(-1, 3)


def unprojection(crs: Any) -> Any:
    from pyproj import Transformer

    inverse = Transformer.from_crs(crs, crs.geodetic_crs, always_xy=True)
    degrees = math.degrees(crs.geodetic_crs.axis_info[0].unit_conversion_factor)
    return lambda points: [(degrees * x, degrees * y) for x, y in inverse.itransform(points)]


def height_metres(array: Any, call: Call) -> float | None:
    """The length of the heights' unit. With none of their own they have that of the distances."""
    across, up = crs_units(array) if array.ndim == 2 else (None, None)
    own = _core.in_metres(str(array.attrs.get("units", ""))) or up
    if across and ("z_factor" in call.given or not own):
        return across * call.rules.z_factor
    return own


def z_factor(array: Any, call: Call) -> float:
    """From the heights' unit to the CRS's, where both are known."""
    across, up = crs_units(array)
    if unit := str(array.attrs.get("units", "")):
        up = _core.in_metres(unit)
        if up is None:
            call.warnings.append(
                f"the unit of the heights, {unit!r}, is unknown, so they are taken to be in that "
                "of the distances; z_factor= converts them"
            )
    return up / across if up and across else 1.0
