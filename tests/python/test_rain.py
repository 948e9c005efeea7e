"""Rain, the kept tree of pools, and records with their shapes."""

import csv
import pickle
import subprocess

import dask.array as da
import geopandas
import numpy as np
import pytest
import rioxarray
from grounds import PROGRAM, ROOT, basins, noise, same

from spillpoint import Depressions, cuts, drains, fill, pools

VALLEY = ROOT / "examples/valley.asc"
Z = basins(600, 700)


def test_a_kept_tree_answers_as_fresh_calls_do():
    ground = Z.copy()
    kept = Depressions(ground, holes="wall")
    ground[:] = 0
    for rain in (None, 0, 4, noise(*Z.shape) / 7):
        same(kept.fill(rain), fill(Z, rain=rain, holes="wall"))
        fresh = pools(Z, rain=rain, holes="wall", min_volume=90)
        assert kept.pools(rain=rain, min_volume=90).tolist() == fresh.tolist()
    assert np.array_equal(kept.wet_at() < 4.001, kept.fill(4.001) > Z)


def test_a_curve_ends_at_its_pool():
    kept = Depressions(Z, cell_size=2)
    found, curves = kept.pools(min_area=100), kept.curves(min_area=100)
    last = curves[np.diff(curves["id"], append=0) != 0]
    assert last[["id", "level", "volume"]].tolist() == found[["id", "level", "volume"]].tolist()


def test_records_match_the_commands_report_and_summary(tmp_path):
    report = tmp_path / "r.csv"
    subprocess.run([PROGRAM, "fill", VALLEY, "--rain", "0.05", "--report", report], check=True)
    found = pools(rioxarray.open_rasterio(VALLEY), rain=0.05)
    rows = list(csv.DictReader(report.read_text().splitlines()))
    for name in ("cells", "volume", "full_at", "spill_x", "spill_y", "catchment_area"):
        assert found[name] == pytest.approx([float(row[name]) for row in rows], rel=1e-3)
    assert found.summary["rain"]["stored"] == pytest.approx(found["volume"].sum())
    assert np.bincount(np.ravel(found.ids))[1:].tolist() == found["cells"].tolist()


def test_geopandas_takes_outlines_and_lines():
    dem = rioxarray.open_rasterio(VALLEY)
    ponds = geopandas.GeoDataFrame.from_features(pools(dem))
    assert ponds.area.tolist() == ponds["area"].tolist()
    assert ponds.contains(geopandas.GeoSeries.from_xy(ponds.lowest_x, ponds.lowest_y)).all()
    assert geopandas.GeoDataFrame.from_features(pools(dem)[1:]).area.tolist() == [300, 275]
    lines = geopandas.GeoDataFrame.from_features(cuts(dem))
    assert lines.length.tolist() == pytest.approx(lines["length"].tolist())


def test_records_can_be_pickled():
    found = pools(Z, min_area=50)
    copy = pickle.loads(pickle.dumps(found))
    assert (copy.tolist(), copy.summary) == (found.tolist(), found.summary)
    assert copy.__geo_interface__ == found.__geo_interface__


@pytest.mark.parametrize(
    "options",
    [
        {"rain": 5},
        {"rain": 5, "wrap": True, "holes": "wall", "connectivity": 4},
        {"rain": noise(*Z.shape) / 7, "sinks": noise(*Z.shape, seed=6) == 0},
    ],
    ids=lambda options: ",".join(options),
)
@pytest.mark.parametrize("chunks", [-1, (260, 300), (90, -1)], ids=str)
def test_dask_gives_the_same_bits(chunks, options):
    same(fill(da.from_array(Z, chunks), **options).compute(), fill(Z, **options))


def test_integers_become_floats():
    z = noise(300, 600).astype(np.int16)
    same(fill(z, rain=1e3), fill(z).astype(np.float32))
    same(fill(da.from_array(z, 300), rain=3).compute(), fill(z, rain=3))


def test_many_profiles_each_keep_their_own_rain():
    z = noise(5, 40)
    same(fill(z, rain=3, axis=1), np.array([fill(row, rain=3) for row in z]))
    same(fill(z.ravel(), rain=3, by=np.repeat(range(5), 40)), fill(z, rain=3, axis=1).ravel())


def test_limits_decide_what_drains():
    assert (drains([5, 1, 4], min_depth=3), drains([5, 1, 4], min_depth=3.5)) == (False, True)


@pytest.mark.parametrize(
    "options",
    [{"rain": -1}, {"rain": "a lot"}, {"rain": np.nan}, {"rain": -Z}, {"rain": 1, "strict": True}],
    ids=lambda options: str(options)[:20],
)
def test_a_rain_that_makes_no_sense(options):
    with pytest.raises(ValueError, match="rain"):
        fill(Z, **options)
