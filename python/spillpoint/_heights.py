"""From an array of any real type and layout to one that the library takes, and back."""

import numbers
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._options import Array, Call

DType = np.dtype[Any]


def result_type(dtype: DType, call: Call) -> DType:
    if dtype.kind not in "biuf":
        raise TypeError(f"heights must be real numbers, not {dtype}")
    needs_floats = call.rules.needs_floats or call.kept is not None
    if dtype.kind != "f" and needs_floats:
        return np.dtype(f"f{_core.slope_bytes(dtype.itemsize)}")
    if dtype.kind == "f" and dtype.itemsize == 2 and (needs_floats or call.rules.fill_rest):
        return np.dtype(np.float32)  # Both make heights that are not the ground's.
    return dtype


def as_cell(value: Any, dtype: DType) -> Any:
    """The value in that type, or None if no cell could hold it."""
    if not isinstance(value, numbers.Real | np.bool_):
        raise TypeError(f"nodata= takes numbers, not {value!r}")
    limits: Any = np.finfo(dtype) if dtype.kind == "f" else dtype.kind != "b" and np.iinfo(dtype)
    given = np.array([value, limits.min, limits.max] if limits else [value, 0, 1], object)
    found = _core.nodata_for(given.astype(np.longdouble).tobytes(), dtype.kind == "f")
    return np.frombuffer(found, np.longdouble).astype(dtype)[0] if found else None


def nodata_cells(dtype: DType, call: Call) -> Array:
    cells = [as_cell(value, dtype) for value in call.tagged_nodata]
    for value in np.asarray(call.given.get("nodata", ()), object).flat:
        cells.append(as_cell(value, dtype))
        if cells[-1] is None and value == value:
            raise ValueError(f"nodata={value!r} is no value of the cells, which are {dtype}")
    return np.array([cell for cell in cells if cell is not None], dtype)


def as_flags(flags: Array) -> Array:
    return np.ascontiguousarray(flags, bool).view(np.uint8)


def is_usable(values: Array) -> bool:
    rows, columns = values.strides
    size = values.itemsize
    return (
        values.dtype.isnative
        and values.flags.aligned
        and (columns == size or values.shape[1] <= 1)
        and (values.shape[0] <= 1 or (rows >= size * values.shape[1] and rows % size == 0))
    )


class Heights:
    """`values` is the 2-D ground itself if the library can take that, and otherwise one copy."""

    def __init__(self, ground: Array, call: Call, least_size: int = 1, whole: bool = True) -> None:
        self._ground = np.ma.getdata(ground, subok=False)
        self._type = result_type(ground.dtype, call)
        self._levels: Array | None = None
        mask = np.ma.getmask(ground)
        nodata = nodata_cells(ground.dtype, call)
        self.rules = replace(
            call.rules, missing=as_flags(np.asarray(mask)) if np.any(mask) else None
        )

        kind = "u" if self._type.kind == "b" else self._type.kind
        size = int(np.clip(self._type.itemsize, 4 if kind == "f" else least_size, 8))
        working = np.dtype(f"{kind}{size}")
        values = self._ground.view(np.uint8) if ground.dtype == bool else self._ground
        self._is_copy = values.dtype != working or not is_usable(values)
        with np.errstate(over="ignore"):
            self.values = values.astype(working, order="C") if self._is_copy else values
            self.rules = replace(self.rules, nodata=nodata.astype(working)[None])
        if kind == "f" and ground.itemsize >= 8 and ground.dtype.type != np.float64:
            missing = np.isin(values, nodata) | mask | np.isnan(values)
            self._keep_exact(missing, may_rank=whole and call.verb in ("fill", "drains"))

    def _keep_exact(self, missing: Array, may_rank: bool) -> None:
        """For ground that float64 may not hold."""
        ground = self._ground
        is_float = ground.dtype.kind == "f"
        lost = ~missing & (
            self.values != ground if is_float else (ground > 2**53) | (ground < -(2**53))
        )
        if not lost.any():
            return
        if not (may_rank and self.rules.only_compares):
            raise ValueError(
                f"this needs float64, which cannot hold {ground[lost][0]!r} exactly; "
                "round with astype(float) first"
            )
        self._levels, ranks = np.unique(ground, return_inverse=True)
        self.values = ranks.reshape(ground.shape).astype(np.int64)
        self.rules = replace(self.rules, missing=as_flags(missing), nodata=None)

    def room_for_result(self, out: Array | None = None) -> Array:
        """The library writes straight into `out` if that has the working type and layout."""
        if out is not None and out.dtype == self.values.dtype == self._type and is_usable(out):
            is_ground = (out.ctypes.data, out.strides) == (
                self.values.ctypes.data,
                self.values.strides,
            )
            if is_ground or not np.may_share_memory(out, self.values):
                return out
        return self.values if self._is_copy else np.empty(self.values.shape, self.values.dtype)

    def restore(self, result: Array, inside: tuple[slice, ...] = ()) -> Array:
        """The result in the caller's type. It may be that of the part `inside` the ground."""
        if self._levels is not None:
            result = self._levels[result]
        if self._type.itemsize > 8:
            unmoved = result == self._ground[inside].astype(result.dtype)
            return np.where(unmoved, self._ground[inside], result).astype(self._type)
        if self._type.kind == "b" and result.itemsize == 1:
            return result.view(bool)
        if self._type.newbyteorder() == result.dtype and not self._type.isnative:
            return result.byteswap(inplace=True).view(self._type)
        return result.astype(self._type, copy=False)


def with_mask_of(ground: Array, result: Array) -> Array:
    if not isinstance(ground, np.ma.MaskedArray):
        return result
    return np.ma.MaskedArray(result, np.ma.getmask(ground).copy(), fill_value=ground.fill_value)
