"""Overlays: options that are DataArrays themselves, as values in the order of the ground."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from . import _rain
from ._arrays import is_a
from ._options import GRIDS, Call

FOR_EACH_CELL = (*GRIDS, "distance", "by", "flows_to")
DIRECTIONS = {
    **dict.fromkeys(("x", "lon", "longitude", "easting"), "east"),
    **dict.fromkeys(("y", "lat", "latitude", "northing"), "north"),
}


def tagged_nodata(array: Any) -> list[Any]:
    tags = (array.attrs.get(n) for n in ("_FillValue", "missing_value", "nodata", "nodatavals"))
    values = (value for tag in tags for value in np.asarray(tag, object).flat)
    return [value for value in values if isinstance(value, int | float | np.number)]


def without_lone_bands(array: Any) -> Any:
    lone = [name for name in array.dims if array.sizes[name] == 1]
    return array.squeeze(lone[: max(array.ndim - 2, 0)])


def namesakes(overlay: Any, ground: Any) -> dict[Hashable, Hashable]:
    """For each dimension of the overlay, the ground's of that name or else of that direction."""
    by_direction = {DIRECTIONS.get(str(name).lower()): name for name in ground.dims}
    found = {name: name for name in overlay.dims if name in ground.dims}
    for name in overlay.dims:
        direction = DIRECTIONS.get(str(name).lower())
        if direction and direction in by_direction and by_direction[direction] not in found:
            found.setdefault(name, by_direction[direction])
    return found


def same_places(one: Any, other: Any) -> bool:
    """Whether two indexes hold the same coordinates, apart from the rounding that a file adds."""
    if one.equals(other):
        return True
    if len(one) != len(other) or len(one) < 2 or {one.dtype.kind, other.dtype.kind} - {*"iuf"}:
        return False
    places = np.asarray(other, float)
    return bool(np.allclose(one, places, rtol=0, atol=abs(np.diff(places)).min() / 100))


def lined_up(name: str, overlay: Any, ground: Any, call: Call) -> Any:
    names = namesakes(overlay, ground)
    for own, theirs in names.items():
        if own not in overlay.indexes or theirs not in ground.indexes:
            continue
        if same_places(overlay.indexes[own], ground.indexes[theirs]):
            continue
        if same_places(overlay.indexes[own][::-1], ground.indexes[theirs]):
            overlay = overlay.isel({own: slice(None, None, -1)})
        elif own == theirs:
            raise ValueError(f"{name}= lies elsewhere than the ground along {own!r}")
        else:
            call.warnings.append(
                f"{own!r} of {name}= lies elsewhere than {theirs!r} of the ground, so its cells "
                "are taken in their order; rio.reproject_match moves them"
            )
    if len(names) < overlay.ndim:
        return overlay.variable
    values = type(overlay.variable)([names[own] for own in overlay.dims], overlay.data)
    axis = call.given.get("axis")
    is_one_profile = axis in range(-ground.ndim, ground.ndim) and values.dims == (
        ground.dims[axis],
    )
    if is_one_profile or any(size != ground.sizes[n] for n, size in values.sizes.items()):
        return values
    if name == "distance" and values.ndim == 1 < ground.ndim:
        raise ValueError(f"distance= runs along {values.dims[0]!r}, which is not the axis")
    return values.set_dims(dict(ground.sizes))


def real_values(name: str, overlay: Any) -> Any:
    """Unpacks a rain, and makes an overlay's missing cells 0, which means no mark and no rain."""
    if name not in GRIDS:
        return overlay
    real = overlay
    scale, offset = overlay.attrs.get("scale_factor", 1), overlay.attrs.get("add_offset", 0)
    if name == "rain" and (scale, offset) != (1, 0):
        real = overlay * float(scale) + float(offset)
    for value in tagged_nodata(overlay):
        real = real.where(overlay != value, 0)
    return real


def with_overlays(call: Call, ground: Any = None) -> Call:
    """Replaces each DataArray among the options by its values. `ground` is one too, or None."""
    given, rules = dict(call.given), call.rules
    if unit := getattr(given.get("rain"), "attrs", {}).get("units"):
        depth = _rain.depth_of(f"1{unit}", call)
        if depth is None:
            call.warnings.append(
                f"the unit of rain=, {unit!r}, is no depth, so its values are taken to be in that "
                "of the heights"
            )
        rules = replace(rules, rain=depth or 1.0)
    for name, overlay in call.given.items():
        if not is_a(overlay, "xarray", "DataArray"):
            continue
        is_terrain = "axis" not in given if ground is None else ground.ndim == 2
        overlay = real_values(name, without_lone_bands(overlay) if is_terrain else overlay)
        is_placed = ground is not None and name in FOR_EACH_CELL
        given[name] = (lined_up(name, overlay, ground, call) if is_placed else overlay).data
    return replace(call, rules=rules, given=given)
