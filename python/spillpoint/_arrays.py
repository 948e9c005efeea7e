"""Tells what kind of array a call was given, and hands it on. It imports no optional package."""

import sys
from typing import Any

import numpy as np

from . import _profiles, _terrains
from ._options import FOR_PROFILES, FOR_TERRAINS, Call


def is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def run_on_array(call: Call, ground: Any) -> Any:
    """On a NumPy, masked or Dask array."""
    is_terrain = ground.ndim == 2 and "axis" not in call.given
    if is_terrain:
        call.refuse(
            FOR_PROFILES, "is for profiles, and a 2-D array is a terrain; axis= changes that"
        )
    elif ground.ndim == 1 or "axis" in call.given:
        call.refuse(FOR_TERRAINS, "is for terrains, which are 2-D arrays with no axis=")
    else:
        raise ValueError(
            f"the shape {ground.shape} is neither a profile's nor a terrain's; "
            "choose one band, or give axis= for many profiles"
        )
    if is_a(ground, "dask.array", "Array"):
        from . import _chunks

        return (_chunks.run_on_terrain if is_terrain else _chunks.run_on_profiles)(call, ground)
    return (_terrains if is_terrain else _profiles).run(call, ground)


def run_on_series(call: Call, series: Any) -> Any:
    for name, value in call.given.items():
        if is_a(value, "pandas", "Series") and not value.index.equals(series.index):
            raise ValueError(f"{name}= has another index than the ground")
    # A nullable type keeps its missing values in a mask.
    is_nullable = hasattr(series.dtype, "numpy_dtype")
    ground = series.to_numpy()
    if is_nullable:
        values = series.to_numpy(series.dtype.numpy_dtype, na_value=0)
        ground = np.ma.MaskedArray(values, series.isna().to_numpy())
    result = run_on_array(call, ground)
    if call.verb not in ("fill", "carve"):
        return result
    solved = type(series)(np.ma.getdata(result), series.index, name=series.name, copy=False)
    if is_nullable:
        dtype = series.dtype if result.dtype == ground.dtype else result.dtype.name.capitalize()
        solved = solved.astype(dtype).mask(ground.mask)
    solved.attrs = series.attrs
    return solved


def run_on_plain(call: Call, ground: Any) -> Any:
    """On anything but a DataArray."""
    if is_a(ground, "pandas", "Series"):
        return run_on_series(call, ground)
    if isinstance(ground, np.ma.MaskedArray) or is_a(ground, "dask.array", "Array"):
        return run_on_array(call, ground)
    if is_a(ground, "pandas", "DataFrame") or hasattr(ground, "__dask_graph__"):
        raise TypeError(f"a {type(ground).__name__} is no ground; give one array of heights")
    return run_on_array(call, np.asarray(ground))
