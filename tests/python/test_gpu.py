"""Arrays on a GPU. Without CuPy and a device, the same driver and steps run on the host."""

import itertools
import shutil
import subprocess
import sys
import types
import warnings

import dask.array as da
import host_cupy
import numpy as np
import pytest
import xarray as xr
from grounds import BOWL, ROOT, basins, naive_fill, noise, same

import spillpoint

TYPES = ["?", "u1", "i1", "u2", "i2", "u4", "i4", "f2", "f4"]


def real_cupy():
    try:
        import cupy
    except ImportError:
        return None
    return cupy if cupy.is_available() else None


cupy = real_cupy() or host_cupy
needs_a_gpu = pytest.mark.skipif(cupy is host_cupy, reason="there is no GPU")


@pytest.fixture(autouse=True)
def _cupy_is_importable(monkeypatch):
    monkeypatch.setitem(sys.modules, "cupy", cupy)


def outcome(function, z, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return function(z, **options), sorted(str(warning.message) for warning in caught)


def same_as_on_the_processor(z, **options):
    on_device = cupy.asarray(z)
    wanted, wanted_doubts = outcome(spillpoint.fill, z, options)
    found, doubts = outcome(spillpoint.fill, on_device, options)
    assert isinstance(found, cupy.ndarray)
    assert (found.dtype, found.shape, doubts) == (wanted.dtype, wanted.shape, wanted_doubts)
    assert found.get().tobytes() == wanted.tobytes()
    assert on_device.get().tobytes() == z.tobytes()
    drains = outcome(spillpoint.drains, on_device, options)
    assert drains == outcome(spillpoint.drains, z, options)
    return doubts


def awkward_values(dtype):
    if dtype == np.bool_:
        return np.array([False, True])
    if dtype.kind != "f":
        least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
        return np.array([least, least + 1, 0, 1, 2, most // 2, most // 2 + 1, most], dtype)
    limits = np.finfo(dtype)
    sizes = np.array([0, limits.smallest_subnormal, 1, 2, limits.max, np.inf], dtype)
    return np.concatenate([sizes, -sizes, sizes, -sizes, np.array([np.nan, -np.nan], dtype)])


@pytest.mark.parametrize("connectivity", [8, 4])
def test_every_ring_of_neighbours(connectivity):
    """Each 3×3 patch of low, middling, high and missing cells lies in one large terrain."""
    rings = np.array(list(itertools.product([0, 1, 2, np.nan], repeat=8)), np.float32)
    patches = np.insert(rings, 4, 1, axis=1).reshape(256, 256, 3, 3)
    for seed in range(2):
        z = (noise(256, 5, 256, 5, seed=seed) % 4).astype(np.float32)
        z[:, 1:4, :, 1:4] = patches.transpose(0, 2, 1, 3)
        same_as_on_the_processor(z.reshape(1280, 1280), connectivity=connectivity)


def test_against_the_naive_fill():
    for rows, columns in itertools.product([2, 3, 7, 8, 9, 17], [2, 3, 4, 31]):
        for heights in (2, 5, 100):
            z = (noise(rows, columns, seed=rows * columns) % heights).astype(np.int32)
            same(spillpoint.fill(cupy.asarray(z)).get(), naive_fill(z))


@pytest.mark.parametrize("dtype", [np.dtype(name) for name in TYPES], ids=str)
@pytest.mark.parametrize("connectivity", [8, 4])
def test_awkward_cells_of_every_type(dtype, connectivity):
    values = awkward_values(dtype)
    for seed in range(24):
        random = np.random.default_rng(seed)
        z = random.choice(random.choice(values, 2 + seed % 7), random.integers(1, 40, 2))
        nodata = random.choice(values, seed % 3).tolist()
        same_as_on_the_processor(z, connectivity=connectivity, nodata=nodata, depths=seed % 2)


def test_terrain_noise_and_long_chains():
    snake = np.full((301, 301), 1e6, np.float32)
    corridor = np.arange(150 * 299, dtype=np.float32).reshape(150, 299)
    corridor[1::2] = corridor[1::2, ::-1]
    snake[1::2, 1:-1] = corridor + 1e5
    snake[2:-1:4, -2], snake[4:-1:4, 1] = snake[1:-2:4, -2], snake[3:-2:4, 1]
    white = np.random.default_rng(1).random((300, 400), np.float32)
    for z in (basins(600, 700), white, snake, np.zeros((500, 3), np.int16), np.zeros((0, 4), "u1")):
        same_as_on_the_processor(z)
        same_as_on_the_processor(z, connectivity=4)


def test_any_layout():
    z = noise(40, 50).astype(np.int16)
    for view in (lambda a: a.T, lambda a: a[::2, 1::3], lambda a: a[::-1]):
        same(spillpoint.fill(view(cupy.asarray(z))).get(), spillpoint.fill(view(z)))


@pytest.mark.parametrize(
    ("dtype", "stray"),
    [("i2", -9999), ("i4", -9999), ("f4", -9999), ("u2", 65535), ("f4", -3.4028235e38)],
)
def test_an_undeclared_nodata_value_is_doubted(dtype, stray):
    z = noise(20, 20).astype(dtype)
    z[5, 5] = stray
    assert len(same_as_on_the_processor(z)) == 1
    assert same_as_on_the_processor(z, nodata=stray) == []
    for share in (0.99, 0.51):
        z[9, 9] = stray * share
        assert same_as_on_the_processor(z) == []


def test_a_data_array_keeps_its_labels_and_its_device():
    z = noise(1, 20, 30).astype(np.int16)
    attributes = {"_FillValue": 7, "scale_factor": -0.5}
    labels = {"dims": ("band", "y", "x"), "coords": {"x": np.arange(30)}, "attrs": attributes}
    found = spillpoint.fill(xr.DataArray(cupy.asarray(z), **labels))
    assert isinstance(found.data, cupy.ndarray)
    wanted = spillpoint.fill(xr.DataArray(z, **labels))
    assert found.copy(deep=False, data=found.data.get()).identical(wanted)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (spillpoint.carve, "only the functions fill and drains"),
        (spillpoint.pools, "only the functions fill and drains"),
        (spillpoint.Depressions, "only the functions fill and drains"),
        (lambda z: spillpoint.fill(z, strict=True), "strict= does not work on a GPU"),
        (lambda z: spillpoint.fill(z, rain=1), "rain= does not work on a GPU"),
        (lambda z: spillpoint.fill(z, holes="wall"), 'holes="wall" does not work on a GPU'),
        (lambda z: spillpoint.fill(z[0]), r"only terrains, which are 2-D, and the shape is \(4,\)"),
        (lambda z: spillpoint.fill(cupy.asarray(BOWL)), "up to 32 bits, and not int64"),
        (lambda z: spillpoint.fill(z, nodata=0.5), "nodata=0.5 is no value of the cells"),
        (lambda z: spillpoint.fill(da.zeros((4, 4)).map_blocks(abs, meta=z)), "on the host"),
    ],
)
def test_what_a_gpu_cannot_do_is_an_error(call, message):
    with pytest.raises(ValueError, match=message):
        call(cupy.asarray(BOWL.astype(np.int32)))


class Foreign:
    """An array of another library, of which only DLPack tells."""

    def __init__(self, array):
        self.array, self.shape, self.ndim, self.dtype = array, array.shape, array.ndim, array.dtype

    def __dlpack__(self, **keywords):
        return self.array if cupy is host_cupy else self.array.__dlpack__(**keywords)

    def __dlpack_device__(self):
        return self.array.__dlpack_device__()


class LikeJax(Foreign):
    __module__ = "jaxlib"

    def __array_namespace__(self):
        return types.SimpleNamespace(from_dlpack=LikeJax)

    def __array__(self, dtype=None, copy=None):
        return self.array.get()


def test_other_libraries_get_their_own_kind_back(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", types.SimpleNamespace(from_dlpack=Foreign))
    z = BOWL.astype(np.float32)
    for kind in (Foreign, LikeJax):
        found = spillpoint.fill(kind(cupy.asarray(z)))
        assert type(found) is kind
        same(found.array.get(), naive_fill(z))
        assert spillpoint.drains(found)


def test_without_cupy(monkeypatch):
    z = cupy.asarray(BOWL.astype(np.float32))
    monkeypatch.setitem(sys.modules, "cupy", None)
    with pytest.raises(ValueError, match=r"needs CuPy, which the extra spillpoint\[gpu\]"):
        spillpoint.fill(Foreign(z))


def test_a_jax_array_is_still_carved_on_the_host():
    with pytest.warns(UserWarning, match="the array was copied to the host"):
        same(spillpoint.carve(LikeJax(cupy.asarray(BOWL))), spillpoint.carve(BOWL))


@needs_a_gpu
def test_pytorch():
    torch = pytest.importorskip("torch")
    z = basins(300, 400)
    found = spillpoint.fill(torch.tensor(z, device="cuda", requires_grad=True).T)
    assert found.is_cuda
    same(found.cpu().numpy(), spillpoint.fill(z.T))


@needs_a_gpu
def test_jax():
    jax = pytest.importorskip("jax")
    z = basins(300, 400)
    given = jax.device_put(z, jax.devices("gpu")[0])
    found = spillpoint.fill(given)
    assert found.devices() == given.devices()
    same(np.asarray(found), spillpoint.fill(z))


@pytest.mark.skipif(shutil.which("nvcc") is None, reason="there is no nvcc")
def test_the_steps_compile_for_a_gpu(tmp_path):
    source = ROOT / "python/spillpoint/_gpu_steps.cu"
    flags = ["--std=c++17", "--cubin", "--Werror=all-warnings", "--ptxas-options=--verbose"]
    command = ["nvcc", *flags, source, "-o", tmp_path / "steps.cubin"]
    told = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    # Each of the six steps must keep its arrays in registers.
    assert told.count(" 0 bytes stack frame, 0 bytes spill stores") == 6
