"""Pools and cuts as structured arrays."""

from collections.abc import Mapping

import numpy as np

from ._options import Array, Call


def place_names(call: Call) -> tuple[str, str]:
    return ("pit", "end") if call.carves else ("lowest", "spill")


def measures(call: Call, fields: Array, extent: str, width: float = 1.0) -> dict[str, Array]:
    """From the library's rows, which count stored values, in real units."""
    cells, level, max_depth, size, volume = fields.T[:5]
    rules = call.rules
    return {
        "cells": cells.astype(np.int64),
        "pit_height" if call.carves else "level": level * rules.scale + rules.offset,
        "max_depth": max_depth * abs(rules.scale),
        "length" if call.carves else extent: size * width,
        "volume": volume * (abs(rules.scale) * rules.z_factor * width),
    }


def as_records(columns: Mapping[str, Array]) -> Array:
    """Largest first, and numbered from 1."""
    order = np.argsort(-columns["volume"], kind="stable")
    columns = {"id": order, **{name: column for name, column in columns.items() if name != "id"}}
    records = np.empty(len(order), [(name, column.dtype) for name, column in columns.items()])
    for name, column in columns.items():
        records[name] = column[order]
    records["id"] = np.arange(1, len(order) + 1)
    return records
