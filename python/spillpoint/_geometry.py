"""Where a DataArray's cells lie and how large they are, as rioxarray and CF write it."""

import math
import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from . import _core
from ._options import Array, Call

WGS84 = {"semi_major_axis": 6378137.0, "inverse_flattening": 298.257223563}
ELLIPSOID = r'(?:SPHER|ELLIPS)OID\["[^"]*",([\d.]+),([\d.]+)(?:,\s*LENGTHUNIT\["[^"]*",([\d.]+))?'


def mapping_name(array: Any) -> Any:
    """The name of the coordinate that holds the CRS. A file may give it as "crs: x y"."""
    name = array.attrs.get("grid_mapping", array.encoding.get("grid_mapping"))
    return name.partition(":")[0] if isinstance(name, str) else name


def grid_mapping(array: Any) -> Mapping[str, Any]:
    """CF's attributes of the CRS. Any that are needed but absent come from its WKT."""
    name = mapping_name(array) or "spatial_ref"
    mapping = dict(array.coords[name].attrs) if name in array.coords else {}
    if wkt := str(mapping.get("crs_wkt") or mapping.get("spatial_ref") or ""):
        mapping["crs_wkt"] = wkt
        if re.search("GEO[GD]C", wkt) and "PROJC" not in wkt and "grid_mapping_name" not in mapping:
            mapping["grid_mapping_name"] = "latitude_longitude"
            if earth := re.search(ELLIPSOID, wkt):
                radius, inverse_flattening, metres = map(float, earth.groups("1"))
                mapping |= dict(zip(WGS84, (radius * metres, inverse_flattening), strict=True))
    return mapping


def doubt_crs(array: Any, call: Call) -> None:
    """Warns of a CRS that has been lost, or that the coordinates contradict."""
    if latitude_of(array) is not None:
        return
    if (name := mapping_name(array)) and name not in array.coords:
        call.warnings.append(
            f"its CRS, {name!r}, is not among its coordinates, so it is taken to have none; "
            'open the file with decode_coords="all"'
        )
    unit = unit_of(array[array.dims[1]])
    if differ(_core.in_metres(unit), crs_units(array)[0]):
        call.warnings.append(
            f"its coordinates are in {unit!r}, but are taken to be in the unit of its CRS; "
            "convert them, or give cell_size="
        )


def differ(one: float | None, other: float | None) -> bool:
    """Whether two units, given in metres, are known to differ. A survey foot counts as a foot."""
    return bool(one and other and not math.isclose(one, other, rel_tol=1e-4))


def unit_of(array: Any) -> str:
    return str(array.attrs.get("units", ""))


def positions(array: Any, name: Hashable) -> Array | None:
    is_numeric = name in array.coords and array[name].dtype.kind in "iuf"
    return np.asarray(array[name], float) if is_numeric else None


def distances(array: Any, name: Hashable, call: Call) -> Array | None:
    """A profile's positions. As in a table, no unit is converted, so a mismatch gets a warning."""
    x = positions(array, name)
    if x is None or "z_factor" in call.given:
        return x
    across, up = unit_of(array[name]), unit_of(array)
    is_on_globe = grid_mapping(array).get("grid_mapping_name") == "latitude_longitude"
    if (
        across.lower().startswith("degree")
        or str(name).lower() in ("lat", "latitude", "lon", "longitude")
        or (is_on_globe and name in ("x", "y"))
    ):
        call.warnings.append(
            f"the coordinate {name!r} is in degrees, which are taken for distances; "
            "distance= gives others"
        )
    elif differ(_core.in_metres(across), _core.in_metres(up)):
        call.warnings.append(
            f"the heights are in {up!r} and the coordinate {name!r} in {across!r}, but they are "
            "taken to have one unit; z_factor= converts the heights"
        )
    return x


def rotated_transform(array: Any) -> list[tuple[float, float, float]]:
    """From a corner's (column, row, 1) to its x and y, by the 2-D coordinates that rioxarray gives
    a rotated grid. It is empty for any other grid."""
    is_placed = any(positions(array, name) is not None for name in array.dims)
    if is_placed or min(array.shape) < 2 or not {"xc", "yc"} <= {*array.coords}:
        return []
    rows = []
    for name in ("xc", "yc"):
        centres = np.asarray(array[name].transpose(*array.dims), float)
        across = (centres[0, -1] - centres[0, 0]) / (centres.shape[1] - 1)
        down = (centres[-1, 0] - centres[0, 0]) / (centres.shape[0] - 1)
        rows.append((across, down, centres[0, 0] - (across + down) / 2))
    return rows


def latitude_of(array: Any) -> Hashable | None:
    """The dimension along which it runs, on a grid in degrees."""
    names: tuple[Hashable, ...] = array.dims
    for name in names:
        units = unit_of(array[name]).lower()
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
    # A datum shift names a target CRS, whose units are not the array's. Heights are in a vertical
    # CRS, or on a third axis.
    parts = re.split("VERT_?C", grid_mapping(array).get("crs_wkt", ""))
    parts = [part.partition("TARGETCRS")[0] for part in parts]
    parts = [*re.split(r'AXIS\["[^"]*",\s*up', parts[0]), *parts[1:], ""]
    found = (re.findall(r'UNIT\["[^"]*",\s*([\d.eE+-]+)', part) for part in parts[:2])
    across, up = (float(units[-1]) if units else None for units in found)
    across = across or _core.in_metres(unit_of(array[array.dims[1]]))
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
    is_named = mapping.keys() & {"crs_wkt", "grid_mapping_name"}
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
    doubt_crs(array, call)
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


def stated_units(array: Any) -> tuple[float | None, float | None]:
    """The metres in a unit of distance and of height. The array's own unit wins over its CRS's."""
    across, up = crs_units(array) if array.ndim == 2 else (None, None)
    return across, _core.in_metres(unit_of(array)) or up


def height_metres(array: Any, call: Call) -> float | None:
    """The length of the heights' unit. With none of their own they have that of the distances."""
    across, own = stated_units(array)
    if across and ("z_factor" in call.given or not own):
        return across * call.rules.z_factor
    return own


def z_factor(array: Any, call: Call) -> float:
    """From the heights' unit to the CRS's, where both are known."""
    across, up = crs_units(array)
    if unit := unit_of(array):
        up = _core.in_metres(unit)
        if up is None:
            call.warnings.append(
                f"the unit of the heights, {unit!r}, is unknown, so they are taken to be in that "
                "of the distances; z_factor= converts them"
            )
    return up / across if up and across else 1.0


def doubt_unit_of_cell_size(array: Any, call: Call) -> None:
    """A cell_size could be meant in the unit of the heights, or in that of the CRS."""
    across, up = stated_units(array)
    if "z_factor" not in call.given and up and across and differ(up, across):
        call.warnings.append(
            "its heights have another unit than its CRS, and cell_size= is taken to be in that of "
            f"the heights; if it is in the CRS's, give z_factor={up / across:.7g}"
        )
