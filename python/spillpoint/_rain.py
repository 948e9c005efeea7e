"""A rain as its user gives it, and the answers of a kept tree of pools."""

import numbers
from dataclasses import replace
from typing import Any

import numpy as np

from . import _core
from ._heights import Heights
from ._options import Array, Call, Rules


def depth_of(text: str, call: Call) -> float | None:
    depth, doubts = _core.rain_depth(text, call.height_metres)
    call.warnings.extend(doubts)
    return depth


def with_depth(call: Call) -> Call:
    """Converts a rain such as "50mm". Afterwards only a rain for each cell is still in `given`."""
    rain = call.given.get("rain")
    if not isinstance(rain, str | numbers.Real):
        return call
    depth = depth_of(rain, call) if isinstance(rain, str) else float(rain)
    if depth is None or depth < 0:
        raise ValueError(f'rain= takes a depth such as 0.05, "50mm" or "2in", not {rain!r}')
    given = {name: value for name, value in call.given.items() if name != "rain"}
    return replace(call, rules=replace(call.rules, rain=depth), given=given)


def as_runoff(rain: Array) -> Array:
    return np.require(np.ma.filled(rain.astype(float, copy=False), np.nan), float, ["C", "A"])


def ask(call: Call, pools: _core.KeptPools, heights: Heights, rules: Rules) -> Any:
    """A grid of the heights' shape, or the library's records."""
    shape = heights.values.shape
    if call.verb == "wet_at":
        return pools.wet_at().reshape(shape)
    if call.verb != "fill":
        return pools.records(replace(rules, wants_curves=call.verb == "curves"))
    is_narrow = heights.values.dtype == np.float32 or heights.values.itemsize <= 2
    result = np.empty(shape, np.float32 if is_narrow else np.float64)
    pools.fill(result, rules)
    return heights.restore(result)
