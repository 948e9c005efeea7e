"""Pools and cuts as structured arrays."""

from collections.abc import Mapping

import numpy as np

from ._options import Array, Call


def place_names(call: Call) -> tuple[str, str]:
    return ("pit", "end") if call.carves else ("lowest", "spill")


def measures(call: Call, fields: Array, extent: str) -> dict[str, Array]:
    """Names the first five columns of the library's rows. `extent` names a pool's size."""
    level, size = ("pit_height", "length") if call.carves else ("level", extent)
    columns = dict(zip((level, "max_depth", size, "volume"), fields.T[1:5], strict=True))
    return {"cells": fields[:, 0].astype(np.int64), **columns}


def as_records(columns: Mapping[str, Array]) -> Array:
    """Largest first, and numbered from 1."""
    order = np.argsort(-columns["volume"], kind="stable")
    columns = {"id": order, **{name: column for name, column in columns.items() if name != "id"}}
    records = np.empty(len(order), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        records[name] = column[order]
    records["id"] = np.arange(1, len(order) + 1)
    return records
