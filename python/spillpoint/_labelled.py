"""An xarray DataArray: what its coordinates and attributes say, as rioxarray and CF write them."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from . import _geometry, _shapes
from ._arrays import run_on_array
from ._options import GRIDS, MARKS, Call
from ._overlays import tagged_nodata, with_overlays, without_lone_bands
from ._records import Records, place_names, with_columns

# Saving would round new heights to the file's old type or precision, or hide them.
ROUNDING = (
    *("dtype", "rasterio_dtype", "scale_factor", "add_offset"),
    *("least_significant_digit", "significant_digits", "quantize_mode"),
)
RANGES = ("valid_range", "valid_min", "valid_max")


def with_tags(call: Call, array: Any) -> Call:
    scale = float(array.attrs.get("scale_factor", 1))
    if scale == 0 or not math.isfinite(scale):
        raise ValueError(f"its scale_factor is {scale}, so its cells give no heights")
    offset = float(array.attrs.get("add_offset", 0))
    depths = call.rules.depths or str(array.attrs.get("positive", "")).lower() == "down"
    rules = replace(call.rules, scale=scale, offset=offset, depths=depths)
    call = replace(
        call, height_metres=_geometry.height_metres(array, call) if "rain" in call.given else None
    )
    given = dict(call.given)
    if given.get("axis") in array.dims:
        given["axis"] = array.dims.index(given["axis"])
    for name in given.keys() & MARKS if array.ndim == 2 and array.size > 0 else ():
        if _shapes.is_shape(given[name]):
            given[name] = _shapes.on_grid(name, given[name], array, call)
    call = with_overlays(replace(call, rules=rules, given=given), array)

    given = dict(call.given)
    is_profile = array.ndim != 2 or "axis" in given
    lacks_geometry = call.needs_geometry and not given.keys() & {"cell_size", "distance"}
    if is_profile and lacks_geometry and given.get("axis", 0) in range(-array.ndim, array.ndim):
        x = _geometry.distances(array, array.dims[given.get("axis", 0)], call)
        given |= {} if x is None else {"distance": x}
    return replace(call, given=given, tagged_nodata=tagged_nodata(array))


def with_geometry(call: Call, array: Any) -> tuple[Call, bool]:
    """Also says whether the terrain must be transposed, since only rows can differ in size."""
    if call.kept is not None and call.kept.geometry is not None:
        shapes, factor, turns = call.kept.geometry
        return replace(call, rules=replace(call.rules, shapes=shapes, z_factor=factor)), turns
    is_east_first = _geometry.runs_east_first(array)
    upright = array.T if is_east_first else array
    is_in_degrees = _geometry.latitude_of(array) is not None
    if is_in_degrees and not call.rules.wrap and _geometry.map_grid(upright).circles_the_earth():
        call.warnings.append(
            "it goes all the way round the earth, but its east and west edges are outlets; "
            "wrap=True joins them"
        )
    turns = is_east_first and call.rules.wrap
    if not call.needs_geometry or "cell_size" in call.given:
        if turns and "cell_size" in call.given:
            raise ValueError(
                "with wrap= and cell_size=, x must be the last dimension; transpose it"
            )
        if call.needs_geometry:
            _geometry.doubt_unit_of_cell_size(upright, call)
        return call, turns
    shapes = _geometry.cell_shapes(upright, call)
    turns = turns or (is_east_first and (is_in_degrees or bool((shapes != shapes[:1]).any())))
    if is_east_first and not turns:
        shapes = np.ascontiguousarray(shapes[:1, [1, 0, 2]])
    factor = (
        call.given["z_factor"] if "z_factor" in call.given else _geometry.z_factor(upright, call)
    )
    return replace(call, rules=replace(call.rules, shapes=shapes, z_factor=float(factor))), turns


def with_coordinates(call: Call, records: Records, array: Any, is_turned: bool) -> Records:
    columns = {}
    letters = "yx" if _geometry.runs_east_first(array) else "xy"
    sides = sorted(zip(letters, ("column", "row"), array.dims[::-1], strict=True))
    rotated = _geometry.rotated_transform(array)
    for place in place_names(call):
        for letter, (across, down, start) in zip("xy", rotated, strict=False):
            column, row = records[f"{place}_column"] + 0.5, records[f"{place}_row"] + 0.5
            columns[f"{place}_{letter}"] = start + across * column + down * row
        for letter, index, name in sides:
            if (x := _geometry.positions(array, name)) is not None:
                columns[f"{place}_{letter}"] = x[records[f"{place}_{index}"]]
        # In degrees a row is a latitude. Elsewhere it counts along the caller's first dimension.
        if is_turned and _geometry.latitude_of(array) is None:
            columns[f"{place}_row"] = records[f"{place}_column"]
            columns[f"{place}_column"] = records[f"{place}_row"]
    placed = with_columns(records, columns)
    if placed._shapes is not None:
        (top, down), (left, across) = (_geometry.edge_and_step(array, n, 1) for n in array.dims)
        rows = [(across, 0, left), (0, down, top)]
        placed._shapes.transform = rotated or (rows if letters == "xy" else rows[::-1])
    ids = type(array)(records.ids, array.coords, array.dims, name="id")
    placed.ids = ids.T if is_turned else ids
    return placed


def run(call: Call, given: Any) -> Any:
    array = given if "axis" in call.given else without_lone_bands(given)
    is_terrain = array.ndim == 2 and "axis" not in call.given
    call, turns = with_geometry(call, array) if is_terrain else (call, False)
    if call.kept is not None and is_terrain:
        call.kept.geometry = call.rules.shapes, call.rules.z_factor, turns
    if turns:
        plain = {n: v for n, v in call.given.items() if n in GRIDS and not _shapes.is_shape(v)}
        turned = {
            name: np.transpose(v)
            for name, v in plain.items()
            if np.ndim(v) == 2 and not hasattr(v, "dims")
        }
        call, array = replace(call, given={**call.given, **turned}), array.T

    result = run_on_array(with_tags(call, array), array.data)
    if call.lists_features and is_terrain:
        return with_coordinates(call, result, array, turns)
    if not call.gives_grid:
        return result
    result = result.T if turns else result
    bands = tuple(slice(None) if name in array.dims else None for name in given.dims)
    solved = given.copy(deep=False, data=result[bands])
    if call.verb == "wet_at":
        solved.name, solved.encoding = "wet_at", {}
        solved.attrs = {
            key: v for key, v in given.attrs.items() if key in ("units", "grid_mapping")
        }
        return solved
    makes_heights = call.rules.needs_floats or call.rules.fill_rest or call.kept is not None
    stale = ("STATISTICS_", "actual_range", *(RANGES if makes_heights else ()))
    solved.attrs = {key: v for key, v in given.attrs.items() if not str(key).startswith(stale)}
    if makes_heights:
        solved.encoding = {k: v for k, v in given.encoding.items() if k not in ROUNDING + RANGES}
    return solved
