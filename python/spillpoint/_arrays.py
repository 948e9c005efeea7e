"""Tells what kind of array a call was given, and hands it on. It imports no optional package."""

import os
import sys
from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core, _gpu, _profiles, _rain, _terrains
from ._heights import result_type
from ._options import FOR_PROFILES, FOR_TERRAINS, Call
from ._records import with_columns


def is_a(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def run_on_array(call: Call, ground: Any) -> Any:
    """On a NumPy, masked or Dask array, or one on a GPU."""
    if _gpu.holds(ground) and (reason := _gpu.obstacle(call, ground)):
        ground = _gpu.on_host(call, ground, reason)
    call.refuse({"column"}, "is for a pandas DataFrame")
    call = _rain.with_depth(call)
    is_terrain = ground.ndim == 2 and "axis" not in call.given
    if is_terrain:
        call.refuse(
            FOR_PROFILES, "is for profiles, and a 2-D array is a terrain; axis= changes that"
        )
        _core.check_width(call.rules, 0 if np.isnan(ground.shape[1]) else ground.shape[1])
        if min(ground.shape) == 1 < max(ground.shape) and not call.rules.only_sinks:
            call.warnings.append(
                f"the shape {ground.shape} is a terrain's, in which every cell is on the edge and "
                f"drains; for a profile give axis={int(ground.shape[0] == 1)}"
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

        if call.kept is not None:
            raise _chunks.refuse_to_gather("Depressions")
        if _gpu.holds(ground._meta):
            raise ValueError(
                "a Dask array's chunks must be on the host; map cupy.asnumpy over them"
            )
        return (_chunks.run_on_terrain if is_terrain else _chunks.run_on_profiles)(call, ground)
    if _gpu.holds(ground):
        return _gpu.run(call, ground)
    return (_terrains if is_terrain else _profiles).run(call, ground)


def run_on_series(call: Call, series: Any) -> Any:
    for name, value in call.given.items():
        if is_a(value, "pandas", "Series") and not value.index.equals(series.index):
            raise ValueError(f"{name}= has another index than the ground")
    if (dates := call.given.get("distance")) is not None and hasattr(dates, "dt"):
        dates = dates.dt.to_timestamp() if hasattr(dates.dt, "to_timestamp") else dates
        days = (dates - dates.min()) / np.timedelta64(1, "D")
        call = replace(call, given={**call.given, "distance": days})
    # A nullable type keeps its missing values in a mask.
    is_nullable = hasattr(series.dtype, "numpy_dtype")
    ground = series.to_numpy()
    if is_nullable:
        values = series.to_numpy(series.dtype.numpy_dtype, na_value=0)
        ground = np.ma.MaskedArray(values, series.isna().to_numpy())
    result = run_on_array(call, ground)
    if not call.gives_grid:
        return result
    solved = type(series)(np.ma.getdata(result), series.index, name=series.name, copy=False)
    if is_nullable:
        dtype = series.dtype if result.dtype == ground.dtype else result.dtype.name.capitalize()
        solved = solved.astype(dtype).mask(ground.mask)
    solved.attrs = series.attrs
    return solved


def run_on_frame(call: Call, frame: Any) -> Any:
    """Its result is a copy in which the heights are replaced."""

    def column(option: str, name: Any) -> Any:
        if (found := list(frame.columns).count(name)) != 1:
            count = "more than one" if found else "no"
            raise ValueError(f"{option}={name!r} names {count} column of {list(frame.columns)}")
        return frame[name]

    given = dict(call.given)
    heights = column("column", given.pop("column"))
    several = given.get("by")
    combinations = None
    if isinstance(several, list) and (len(several) != len(frame) or {*several} <= {*frame.columns}):
        keys = [column("by", name) for name in several]
        given["by"] = keys[0] if len(keys) == 1 else frame.groupby(several, dropna=False).ngroup()
        if len(keys) > 1:
            call.refuse({"flows_to"}, "needs one by=, which names each row's own reach")
            firsts = np.unique(given["by"], return_index=True)[1]
            combinations = np.fromiter(frame[several].iloc[firsts].itertuples(False, None), object)
    for option in given.keys() & {"distance", "by", "flows_to"}:
        if isinstance(given[option], Hashable):
            given[option] = column(option, given[option])
    result = run_on_series(replace(call, given=given), heights)
    if call.lists_features and combinations is not None:
        return with_columns(result, {"group": combinations[result["group"]]})
    if not call.gives_grid:
        return result
    solved = frame.copy()
    solved[heights.name] = result.array
    return solved


def run_on_plain(call: Call, ground: Any) -> Any:
    """On anything but a DataArray."""
    if is_a(ground, "pandas", "Series"):
        return run_on_series(call, ground)
    if is_a(ground, "pandas", "DataFrame") and "column" in call.given:
        return run_on_frame(call, ground)
    is_lazy = is_a(ground, "dask.array", "Array")
    if isinstance(ground, np.ma.MaskedArray) or is_lazy or _gpu.holds(ground):
        return run_on_array(call, ground)
    if isinstance(ground, str | bytes | os.PathLike):
        raise TypeError(
            f"{ground!r} is no array of heights; read the file first, "
            "as with rioxarray.open_rasterio, or give it to the spillpoint command"
        )
    # The tables of pandas, polars and Arrow would turn into a 2-D array, and pass for a terrain.
    if hasattr(ground, "columns") or hasattr(ground, "__dask_graph__"):
        raise TypeError(
            f"a {type(ground).__name__} is no ground; give one array of heights, "
            "or for a pandas DataFrame column="
        )
    return run_on_array(call, np.asarray(ground))


def run_into(call: Call, ground: Any, out: Any) -> Any:
    """For out=. Everything about it is checked before the first cell is written."""
    for name, array in (("the ground", ground), ("out=", out)):
        if not isinstance(array, np.ndarray) or isinstance(array, np.ma.MaskedArray):
            raise TypeError(
                f"out= is for plain NumPy arrays, and {name} is a {type(array).__name__}"
            )
    if out.shape != ground.shape:
        raise ValueError(f"out= has the shape {out.shape}, and the ground {ground.shape}")
    if out.dtype != (wanted := result_type(ground.dtype, call)):
        raise TypeError(f"out= holds {out.dtype}, and the result is {wanted}")
    if not out.flags.writeable:
        raise ValueError("out= is read-only")
    # NumPy copies nothing if the library has already written into this very memory.
    np.copyto(out, run_on_array(call, np.asarray(ground)))
    return out
