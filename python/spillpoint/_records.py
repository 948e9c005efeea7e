"""Pools and cuts as structured arrays, with their shapes and their summary."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from . import _core
from ._options import Array, Call

OF_RAIN = ("capacity", "catchment_area", "full_at", "spills_to", "overflow")
PARTS = {
    "raised": ("cells", "sum", "max", "volume"),
    "lowered": ("cells", "sum", "max", "volume"),
    "rain": ("fallen", "stored", "runoff"),
    "left_out": ("count", "volume"),
}


@dataclass
class Shapes:
    """Where a terrain's records lie."""

    ids: Array
    # For cuts: the cells of all their lines, and where each line begins and ends among those.
    cells: Array
    ranges: Array | None
    # From a corner's (column, row, 1) to its x and y.
    transform: Any = ((1, 0, 0), (0, 1, 0))

    def placed(self, corners: Any) -> list[list[float]]:
        matrix = np.asarray(self.transform, float)
        places: list[list[float]] = (np.asarray(corners) @ matrix[:, :2].T + matrix[:, 2]).tolist()
        return places

    def geometries(self, ids: list[int]) -> list[dict[str, Any]]:
        if (ranges := self.ranges) is not None:
            cells = (np.divmod(self.cells[slice(*ranges[id - 1])], self.ids.shape[1]) for id in ids)
            lines = (self.placed(np.column_stack([x, y]) + 0.5) for y, x in cells)
            return [{"type": "LineString", "coordinates": line} for line in lines]
        # Outer rings must run anticlockwise.
        order = 1 if np.linalg.det(np.asarray(self.transform)[:, :2]) > 0 else -1
        shapes = (
            [[self.placed(ring[::order]) for ring in polygon] for polygon in shape]
            for shape in _core.outlines(self.ids, ids)
        )
        return [{"type": "MultiPolygon", "coordinates": shape} for shape in shapes]


class Records(np.ndarray[Any, Any]):
    """A structured array of pools or cuts. `pandas.DataFrame` takes it.

    summary : dict
        The keys of the command's JSON summary. For a profile, or from `Depressions`, only `rain`
        and `left_out`.
    ids : array
        For a terrain: the id of the pool or cut at each cell, or 0.
    __geo_interface__ : dict
        For a terrain: the outlines of its pools, or the lines of its cuts, with their columns.
        `geopandas.GeoDataFrame.from_features` takes the records.
    """

    summary: dict[str, Any]
    ids: Any
    _shapes: Shapes | None

    def __array_finalize__(self, source: Any) -> None:
        self.summary = getattr(source, "summary", {})
        self.ids = getattr(source, "ids", None)
        self._shapes = getattr(source, "_shapes", None)

    def __reduce__(self) -> Any:
        return _rebuilt, (np.asarray(self), vars(self))

    def __getitem__(self, key: Any) -> Any:
        part = super().__getitem__(key)
        return np.asarray(part) if isinstance(key, str) else part

    @property
    def __geo_interface__(self) -> dict[str, Any]:
        names = self.dtype.names or ()
        if self._shapes is None or "id" not in names:
            raise AttributeError("only a terrain's records, with their ids, have shapes")
        rows = (dict(zip(names, row, strict=True)) for row in self.ravel().tolist())
        shapes = self._shapes.geometries(self["id"].ravel().tolist())
        features = [
            {"type": "Feature", "properties": row, "geometry": shape}
            for row, shape in zip(rows, shapes, strict=True)
        ]
        return {"type": "FeatureCollection", "features": features}


def _rebuilt(array: Array, attributes: Mapping[str, Any]) -> Records:
    records = array.view(Records)
    vars(records).update(attributes)
    return records


def place_names(call: Call) -> tuple[str, str]:
    return ("pit", "end") if call.carves else ("lowest", "spill")


def table_of(call: Call, found: Mapping[str, Any]) -> Array:
    table: Array = found["table"].reshape(-1, 10 if call.carves else 13)
    return table


def measures(call: Call, table: Array, extent: str) -> dict[str, Array]:
    """Names the columns of the library's table, but for its places. `extent` is a pool's size."""
    level, size = ("pit_height", "length") if call.carves else ("level", extent)
    names = ("cells", level, "max_depth", size, "volume")
    columns = dict(zip(names, table.T[:5], strict=True))
    if call.rules.rain is not None:
        columns |= dict(zip(OF_RAIN, table.T[7:12], strict=True))
    if call.rules.tree:
        columns["parent"] = table[:, 12]
    counts = columns.keys() & {"cells", "spills_to", "parent"}
    return columns | {name: columns[name].astype(np.int64) for name in counts}


def as_structured(columns: Mapping[str, Array]) -> Array:
    records = np.empty(len(columns["id"]), [(name, one.dtype) for name, one in columns.items()])
    for name, column in columns.items():
        records[name] = column
    return records


def with_columns(records: Records, columns: Mapping[str, Array]) -> Records:
    """A copy in which these columns are replaced or added."""
    old = {name: records[name] for name in records.dtype.names or ()}
    changed = as_structured({**old, **columns}).view(Records)
    changed.__array_finalize__(records)
    return changed


def as_curves(found: Mapping[str, Any]) -> Array:
    ids, level, area, volume = found["curves"].reshape(-1, 4).T
    return as_structured(
        {"id": ids.astype(np.int64), "level": level, "area": area, "volume": volume}
    )


def as_records(call: Call, columns: Mapping[str, Array], found: Mapping[str, Any]) -> Records:
    ids = np.arange(1, len(columns["cells"]) + 1)
    records = as_structured({"id": ids, **columns}).view(Records)
    records.summary = {
        key: dict(zip(PARTS[key], found[key], strict=True)) if key in PARTS else found[key]
        for key in ("cells", "raised", "lowered", "undrained", "rain", "left_out")
        if key in found and (key != "left_out" or call.rules.limits is not None)
    }
    return records
