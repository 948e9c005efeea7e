"""Dask: the same bits for any chunks, nothing gathered, and a real cluster."""

import os
import signal
import weakref

import dask
import dask.array as da
import numpy as np
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from grounds import BOWL, basins, noise, same

from spillpoint import _chunks, carve, cuts, drains, fill, pools

Z = basins(600, 700)
SINKS = noise(*Z.shape, seed=4) + noise(*Z.shape, seed=5) == 0
OPTIONS = [
    {},
    {"connectivity": 4, "sinks": SINKS, "depths": True},
    {"holes": "wall"},
    {"wrap": True},
    {"wrap": True, "holes": "wall", "connectivity": 4},
    {"only_sinks": True, "sinks": da.from_array(SINKS, 190)},
]


@pytest.mark.parametrize(
    "chunks",
    [-1, 256, (1, -1), (-1, 1), ((299, 1, 0, 300), (1, 256, 442, 1)), (90, 333)],
    ids=str,
)
def test_any_chunks_give_the_same_bits(chunks):
    z = da.from_array(Z, chunks)
    lazy = fill(z)
    assert (lazy.chunks, lazy.dtype) == (z.chunks, z.dtype)
    same(lazy.compute(), fill(Z))


@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: ",".join(options))
def test_options(options):
    z = da.from_array(Z, (260, 270))
    same(fill(z, **options).compute(), fill(Z, **options))
    for ground in (Z, fill(Z, **options)):
        assert drains(da.from_array(ground, 300), **options) == drains(ground, **options)


LINE = np.eye(*Z.shape, dtype=bool)


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        (fill, {"strict": True}),
        (fill, {"min_slope": 0.01, "cell_size": (2, 3), "wrap": True, "holes": "wall"}),
        (fill, {"strict": True, "max_depth": 9, "channels": LINE, "depths": True}),
        (fill, {"max_depth": 9, "connectivity": 4}),
        (fill, {"max_depth": 9, "rain": 3, "wrap": True}),
        (carve, {}),
        (carve, {"wrap": True, "sinks": SINKS, "fill_pits": True}),
        (carve, {"channels": LINE, "connectivity": 4}),
        (carve, {"min_slope": 0.01, "wrap": True, "channels": LINE}),
    ],
    ids=lambda value: ",".join(value) if isinstance(value, dict) else None,
)
def test_slopes_limits_and_the_carve(verb, options):
    z = da.from_array(Z, (260, 270))
    lazy = verb(z, **options)
    assert lazy.chunks == z.chunks
    same(lazy.compute(), verb(Z, **options))


def test_integers_get_their_slope_as_floats():
    z = np.nan_to_num(Z).astype(np.int16)
    options = {"strict": True, "channels": LINE}
    sloped = fill(da.from_array(z, 300), **options)
    same(sloped.compute(), fill(z, **options))
    assert drains(sloped, strict=True)
    assert not drains(da.from_array(fill(z), 300), strict=True)


def test_the_carve_is_lazy():
    with dask.config.set(scheduler=pytest.fail):
        assert carve(da.from_array(Z, 300)).shape == Z.shape


@pytest.mark.parametrize("dtype", ["?", "i1", ">u2", "i8", "f2", "f8", "g"])
def test_chunks_that_are_not_merged_join_in_tiers(monkeypatch, dtype):
    monkeypatch.setattr(_chunks, "THINNEST", 1)
    z = (noise(18, 7) // 20).astype(dtype)
    found = fill(da.from_array(z, ((1,) * 18, (1, 2, 4))), nodata=0, holes="wall").compute()
    assert np.array_equal(found, fill(z, nodata=0, holes="wall"))


def test_thin_chunks_are_merged_but_do_not_grow_huge():
    down, across = _chunks.working_chunks([(1,) * 1000, (10**6,)])
    assert (down, set(across[:-1]), sum(across)) == ((256, 256, 256, 232), {65536}, 10**6)


def test_other_kinds_of_chunked_ground():
    masked = np.ma.masked_invalid(Z).astype(float)
    found = fill(da.from_array(masked, 256, asarray=False)).compute()
    assert found.tolist() == fill(masked).tolist()
    labelled = xr.DataArray(Z[None], dims=["band", "y", "x"], attrs={"a": 1})
    lazy = fill(labelled.chunk(x=300))
    assert lazy.chunks == labelled.chunk(x=300).chunks
    xr.testing.assert_identical(lazy.compute(), fill(labelled))
    profiles = da.from_array(Z, (100, -1))
    same(carve(profiles, axis=1).compute(), carve(Z, axis=1))
    assert drains(carve(profiles, axis=1), axis=1)
    assert not drains(profiles, axis=1)
    assert fill(da.zeros((0, 4))).shape == (0, 4)


def test_it_is_lazy_and_holds_few_chunks():
    made, alive = [], []

    def make(block_id):
        made.append(weakref.ref(chunk := noise(256, 256, seed=block_id)))
        alive.append(sum(reference() is not None for reference in made))
        return chunk

    lazy = fill(da.map_blocks(make, chunks=((256,) * 6,) * 2, meta=np.empty((0, 0), int)))
    assert not made
    lazy.max().compute(scheduler="sync")
    assert len(made) == 2 * 36
    assert max(alive) <= 6


def test_ground_that_differs_when_it_is_made_again_is_an_error():
    fickle = da.zeros((300, 600), chunks=300).map_blocks(lambda z: z + np.random.random(z.shape))
    with pytest.raises(RuntimeError, match="changed between two readings"):
        fill(fickle).compute()


@pytest.mark.parametrize(
    ("verb", "options"),
    [
        (pools, {}),
        (cuts, {}),
        (fill, {"axis": 1}),
        (carve, {"max_depth": 1}),
        (carve, {"max_cells": 1}),
        (carve, {"holes": "wall"}),
        (carve, {"barriers": BOWL == 0}),
    ],
)
def test_what_cannot_be_distributed_is_refused(verb, options):
    with dask.config.set(scheduler=pytest.fail), pytest.raises(ValueError, match="never gathered"):
        verb(da.from_array(BOWL, 2), **options)


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": True}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster) as it,
    ):
        yield it


def test_the_tree_of_pools_travels_between_processes(client):
    same(fill(da.from_array(Z, 300), rain=5).compute(), fill(Z, rain=5))


def test_zarr_to_zarr_on_a_cluster(client, tmp_path):
    da.from_array(Z, 256).to_zarr(tmp_path / "in.zarr")
    fill(da.from_zarr(tmp_path / "in.zarr"), holes="wall").to_zarr(tmp_path / "out.zarr")
    same(da.from_zarr(tmp_path / "out.zarr").compute(), fill(Z, holes="wall"))
    same(fill(da.from_array(Z, 256).persist()).compute(), fill(Z))


@pytest.mark.parametrize(
    ("verb", "options", "fatal_reading"),
    [
        (fill, {}, 5),
        (fill, {}, 13),
        (carve, {}, 5),
        (carve, {}, 13),
        (fill, {"strict": True}, 22),
    ],
)
def test_a_worker_may_die_in_any_round(client, tmp_path, verb, options, fatal_reading):
    def read(chunk):
        with open(tmp_path / "readings", "ab", buffering=0) as log:
            log.write(b".")
            if log.tell() == fatal_reading:
                (tmp_path / "died").touch()
                os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    client.wait_for_workers(2, timeout=60)
    da.from_array(Z, 256).to_zarr(tmp_path / "in.zarr")
    ground = da.from_zarr(tmp_path / "in.zarr").map_blocks(read, meta=Z[:0, :0])
    verb(ground, **options).to_zarr(tmp_path / "out.zarr")
    same(da.from_zarr(tmp_path / "out.zarr").compute(), verb(Z, **options))
    assert (tmp_path / "died").exists()
