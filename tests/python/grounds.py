"""Ground for the package's tests, and a naive fill."""

import os
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("SPILLPOINT_BUILD", ROOT / "build")).resolve() / "spillpoint"
BOWL = np.array([[5, 5, 5, 5], [5, 1, 2, 4], [5, 5, 5, 5]])


def noise(*shape, seed=1):
    return np.random.default_rng(seed).integers(0, 100, shape)


def basins(rows, columns):
    """Wide basins, with a sea, holes and an island in a moat as NaN."""
    y, x = np.indices((rows, columns))
    z = (200 * (np.sin(y / 70) + np.cos(x / 50)) + noise(rows, columns)).astype(np.float32)
    z[:60, :300] = z[noise(rows, columns, seed=2) + noise(rows, columns, seed=3) == 0] = np.nan
    z[np.maximum(abs(y - 256), abs(x - 256)) == 40] = np.nan
    return z


def naive_fill(z):
    """Floods everything, and lets the water down until it stops moving."""
    level = np.full_like(z, z.max())
    while True:
        padded = np.pad(level, 1, constant_values=z.min())
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3))
        lowered = np.maximum(z, windows.min(axis=(2, 3)))
        if np.array_equal(lowered, level):
            return level
        level = lowered


def same(found, wanted):
    assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape)
    assert np.array_equal(found, wanted, equal_nan=found.dtype.kind == "f")
    assert np.array_equal(np.signbit(found), np.signbit(wanted))
