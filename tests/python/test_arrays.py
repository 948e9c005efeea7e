"""NumPy arrays of every type and layout, options, errors, threads and fork."""

import doctest
import itertools
import multiprocessing
import subprocess
import sys
import threading
import tracemalloc

import numpy as np
import pytest
from grounds import BOWL, ROOT, naive_fill, noise, same

import spillpoint
from spillpoint import carve, cuts, drains, fill, pools

TYPES = ["?", *"bBhHiIlLqQefdg", ">i2", ">u4", ">i8", ">f2", ">f4", ">f8"]


def unaligned(z):
    moved = np.zeros(z.nbytes + 1, np.uint8)[1:].view(z.dtype).reshape(z.shape)
    moved[:] = z
    return moved


def field(z):
    records = np.zeros(z.shape, [("flag", "u1"), ("z", z.dtype)])
    records["z"] = z
    return records["z"]


LAYOUTS = [
    np.ascontiguousarray,
    np.asfortranarray,
    lambda z: z[::-1],
    lambda z: z[:, ::-1],
    lambda z: z[1::2, 2:-3],
    lambda z: z.T[::2, ::3],
    lambda z: z[:1],
    lambda z: z[:, :1],
    lambda z: np.broadcast_to(z[0], z.shape),
    unaligned,
    field,
]


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.filterwarnings("ignore:the shape")
def test_every_type_in_every_layout(dtype):
    for layout in LAYOUTS:
        z = layout((noise(19, 23) % (2 if dtype == "?" else 100)).astype(dtype))
        z.flags.writeable = False
        plain = np.array(z, np.int64, order="C")
        same(fill(z), naive_fill(plain).astype(dtype))
        same(carve(z), carve(plain).astype(dtype))
        assert drains(z) == np.array_equal(naive_fill(plain), plain)
        assert pools(z)["volume"].sum() == (naive_fill(plain) - plain).sum()
        assert cuts(z)["volume"].sum() == (plain - carve(plain)).sum()
        same(carve(z[0]), np.minimum.accumulate(plain[0]).astype(dtype))
        same(fill(z, axis=0, outlet="first"), np.maximum.accumulate(plain, 0).astype(dtype))


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_many_profiles(axis):
    z = noise(40, 50, 60)
    same(carve(z, axis=axis), np.minimum.accumulate(z, axis))
    assert drains(carve(z, axis=axis), axis=axis)
    assert not drains(z, axis=axis)
    found = cuts(z[:3, :4, :5], axis=axis)
    lost = (z[:3, :4, :5] - carve(z[:3, :4, :5], axis=axis)).sum(axis).ravel()
    assert np.array_equal(np.bincount(found["profile"], found["volume"], len(lost)), lost)


@pytest.mark.parametrize("shape", [(0,), (0, 3), (3, 0), (1,), (1, 1)])
def test_next_to_nothing(shape):
    z = np.ones(shape, np.float32)
    for verb in (fill, carve):
        same(verb(z), z)
        same(verb(z, min_slope=1), z)
    assert (drains(z), len(pools(z)), len(cuts(z))) == (True, 0, 0)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<f4", ">f4"])
def test_only_the_result_is_allocated(tmp_path, order, dtype):
    np.save(tmp_path / "z.npy", np.array(noise(700, 800), dtype, order=order))
    z = np.load(tmp_path / "z.npy", mmap_mode="r")
    tracemalloc.start()
    result = fill(z)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1.1 * z.nbytes
    assert type(result) is np.ndarray
    same(result, fill(np.array(z, order="C")))


def test_values_that_float64_cannot_hold():
    same(fill(BOWL + 2**62), naive_fill(BOWL) + 2**62)
    assert carve(np.array([2**64 - 2, 2**64 - 1], np.uint64)).tolist() == [2**64 - 2] * 2
    z = 1 + BOWL * np.finfo(np.longdouble).eps
    same(fill(z), naive_fill(z))
    for ground, options in ((z, {}), (BOWL + 2**62, {"strict": True})):
        with pytest.raises(ValueError, match="cannot hold"):
            carve(ground, **options)


def test_missing_values():
    masked = np.ma.masked_array([5, 0, 9, 3, 4], [0, 1, 0, 0, 0], fill_value=-7)
    carved = carve(masked)
    assert (carved.tolist(), carved.data[1], carved.fill_value) == ([5, None, 5, 3, 3], 0, -7)
    assert not np.shares_memory(carved.mask, masked.mask)
    assert carve([5, -1, 9, -2, 6], nodata=[-1, -2]).tolist() == [5, -1, 5, -2, 5]
    same(carve(np.array([5, np.nan, 9])), np.array([5, np.nan, 5]))
    assert fill(np.ma.masked_equal(np.asfortranarray(BOWL), 2))[1].tolist() == [5, 1, None, 4]
    assert fill(BOWL, nodata=2, holes="wall")[1].tolist() == [5, 5, 2, 4]
    assert drains(np.where(BOWL == 2, np.finfo("f").min, BOWL).astype("f"), nodata=-3.402823e38)
    assert fill(BOWL, nodata=np.nan)[1].tolist() == [5, 4, 4, 4]


def test_options_reach_the_library():
    assert fill(BOWL, sinks=np.where(BOWL == 1, 7, np.nan))[1].tolist() == [5, 1, 2, 4]
    assert fill(BOWL, sinks=BOWL == 2, only_sinks=True)[1].tolist() == [5, 2, 2, 4]
    assert fill(-BOWL, depths=True)[1].tolist() == [-5, -4, -4, -4]
    assert fill(BOWL, max_depth=2)[1].tolist() == [5, 1, 2, 4]
    assert carve(BOWL, max_depth=1, fill_rest=True)[1].tolist() == [5, 3, 3, 3]
    assert fill([[5, 5, 0], [5, 1, 5], [5, 5, 5]], connectivity=4)[1, 1] == 5
    sloped = fill(BOWL.astype(np.int16), min_slope=0.25, cell_size=(2, -50), z_factor=2)
    same(sloped[1], np.array([5, 4.5, 4.25, 4], np.float32))
    assert drains(fill(BOWL, strict=True), strict=True)
    assert carve([5, 1, 5, 0], fill_pits=True).tolist() == [5, 5, 5, 0]
    assert carve([5, 5, 5], min_slope=0.5, cell_size=2).tolist() == [5, 4, 3]
    for by in (["a", "b", "a", "b"], [1.5, np.nan, 1.5, np.nan], np.array(["a", None] * 2)):
        assert carve([1, 5, 2, 6], by=by).tolist() == [1, 5, 1, 5]


def test_records():
    def only(records):
        (record,) = records
        return dict(zip(records.dtype.names, record.tolist(), strict=True))

    assert only(pools(BOWL, cell_size=(2, 3))) == {
        **{"id": 1, "cells": 2, "level": 4, "max_depth": 3, "area": 12, "volume": 30},
        **{"lowest_row": 1, "lowest_column": 1, "spill_row": 1, "spill_column": 3},
    }
    assert only(pools([4, 0, 2], distance=[0, 10, 20], by=["x"] * 3)) == {
        **{"id": 1, "group": "x", "cells": 1, "level": 2, "max_depth": 2, "length": 15},
        **{"volume": 15, "lowest_index": 1, "lowest_distance": 10},
        **{"spill_index": 2, "spill_distance": 20},
    }
    assert only(cuts([0.1, np.nan, 0.3], cell_size=5)) == {
        **{"id": 1, "cells": 1, "pit_height": 0.1, "max_depth": 0.2, "length": 5, "volume": 1},
        **{"pit_index": 0, "pit_distance": 0, "end_index": 2, "end_distance": 10},
    }
    assert only(pools([3, 8, 7, 4, 6], depths=True))["level"] == 4


@pytest.mark.parametrize(
    ("z", "options", "error", "message"),
    [
        (BOWL, {"no_data": 1}, TypeError, "try nodata="),
        (BOWL, {"connectivity": 6}, ValueError, "connectivity= takes"),
        (BOWL, {"min_slope": -1}, ValueError, "min_slope= takes"),
        (BOWL, {"max_depth": np.nan}, ValueError, "max_depth= takes"),
        (BOWL, {"strict": "no"}, TypeError, "True or False"),
        (BOWL, {"outlet": "last"}, ValueError, "is for profiles"),
        (BOWL, {"fill_pits": True}, ValueError, "is for carve"),
        (BOWL, {"nodata": 0.5}, ValueError, "no value of the cells"),
        (BOWL, {"nodata": "none"}, TypeError, "takes numbers"),
        (BOWL, {"cell_size": 0}, ValueError, "cell_size="),
        (BOWL, {"sinks": BOWL.T}, ValueError, "shape"),
        (BOWL, {"only_sinks": True}, ValueError, "needs sinks="),
        (BOWL, {"only_sinks": True, "sinks": BOWL * 0}, ValueError, "needs a sink"),
        (BOWL, {"axis": 2}, ValueError, "no axis"),
        (BOWL[None], {}, ValueError, "give axis="),
        (3.0, {}, ValueError, "neither"),
        (BOWL * 1j, {}, TypeError, "real numbers"),
        (["1", "2"], {}, TypeError, "real numbers"),
        ([1, 2, 3], {"connectivity": 4}, ValueError, "is for terrains"),
        ([1, 2, 3], {"distance": [0, 2, 1]}, ValueError, r"distance\[2\] turns back"),
        ([1, 2, 3], {"distance": [0, 1]}, ValueError, "shape"),
        ([1, 2], {"distance": [0, 1], "cell_size": 2}, ValueError, "leave one out"),
        ([np.inf, 1, np.inf], {"min_slope": 1}, ValueError, "beyond the range"),
    ],
)
def test_wrong_arguments(z, options, error, message):
    with pytest.raises(error, match=message):
        fill(z, **options)


def test_other_threads_run_during_a_call():
    z = noise(1500, 1500).astype(np.float32)
    began, ended = threading.Event(), threading.Event()
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # So that only a call which lets go of the GIL gives way.
    try:
        worker = threading.Thread(target=lambda: (began.set(), carve(z, threads=1), ended.set()))
        worker.start()
        began.wait()
        assert not ended.is_set()
        worker.join()
    finally:
        sys.setswitchinterval(interval)


def test_threads_work_after_a_fork():
    z = noise(600, 600)
    wanted = fill(z, threads=2)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for found in pool.map_async(fill, [z, z]).get(60):
            same(found, wanted)


def test_it_imports_nothing_but_numpy():
    code = "import sys, spillpoint; spillpoint.fill([1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pandas", "xarray", "dask", "osgeo"} & set(loaded)


def test_the_examples_are_true(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    results = [doctest.testmod(spillpoint)]
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        text = page.read_text().replace("```", "\n")
        example = doctest.DocTestParser().get_doctest(text, {}, page.name, str(page), 0)
        results.append(doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example))
    assert sum(result.failed for result in results) == 0
    assert sum(result.attempted for result in results) > 20


@pytest.mark.parametrize("verb", [spillpoint.fill, spillpoint.carve])
@pytest.mark.parametrize("dtype", ["f4", "i2", ">f8", "f2", "?"])
@pytest.mark.parametrize("options", [{}, {"axis": 1}, {"max_depth": 20}])
def test_out_takes_the_result_wherever_it_lies(verb, dtype, options):
    wide = noise(300, 601).astype(dtype)
    wanted = verb(wide[:, :300], **options)
    places = [
        lambda z: np.empty_like(wanted),
        lambda z: np.empty_like(wanted, order="F"),
        lambda z: z[:, :300],  # The ground itself.
        lambda z: z[:, :300].T,
        lambda z: z[:, 1:301],
        lambda z: z[:, 301:],
        lambda z: z[:, 1::2],
    ]
    for place, order in itertools.product(places, "CF"):
        z = wide.copy(order)
        out = place(z)
        assert verb(z[:, :300], out=out, **options) is out
        same(out, wanted)


def test_out_may_be_the_sinks():
    z, sinks = noise(300, 600).astype(np.uint8), (noise(300, 600, seed=2) == 0).astype(np.uint8)
    wanted = spillpoint.fill(z, sinks=sinks)
    same(spillpoint.fill(z, sinks=sinks, out=sinks), wanted)


def test_a_fill_into_out_allocates_no_array():
    z = noise(1000, 1000).astype(np.float32)
    tracemalloc.start()
    spillpoint.fill(z, out=z)
    spillpoint.fill(z[0], out=z[0])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < z.nbytes / 10


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda z: spillpoint.fill(z, out=z[1:]), ValueError, r"out= has the shape \(2, 4\)"),
        (lambda z: spillpoint.fill(z, out=z, strict=True), TypeError, "the result is float64"),
        (lambda z: spillpoint.fill(z, out=np.broadcast_to(z, z.shape)), ValueError, "read-only"),
        (lambda z: spillpoint.fill(np.ma.array(z), out=z), TypeError, "ground is a MaskedArray"),
        (lambda z: spillpoint.fill(z, out=z.tolist()), TypeError, "out= is a list"),
        (lambda z: spillpoint.pools(z, out=z), ValueError, "for the functions fill and carve"),
    ],
)
def test_a_wrong_out_is_refused_and_left_alone(call, error, message):
    z = BOWL.copy()
    with pytest.raises(error, match=message):
        call(z)
    same(z, BOWL)
