"""The little of CuPy that the GPU fill uses, on the host, so that its driver runs with no GPU."""

import contextlib
import ctypes
import subprocess
import tempfile
from pathlib import Path

import numpy as np

random = np.random.default_rng(0)


class ndarray:
    """Like CuPy's, it is no NumPy array and refuses to become one."""

    device = contextlib.nullcontext()

    def __init__(self, values):
        self.values = values

    def __getattr__(self, name):
        if name in ("shape", "ndim", "size", "dtype", "flags"):
            return getattr(self.values, name)
        raise AttributeError(name)

    def __array__(self, *arguments, **keywords):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __array_function__(self, function, types, arguments, keywords):
        return ndarray(function(self.values, *arguments[1:], **keywords))

    def __array_ufunc__(self, *arguments, **keywords):
        return NotImplemented

    def __dlpack_device__(self):
        return 2, 0

    def __len__(self):
        return len(self.values)

    def __getitem__(self, where):
        return ndarray(self.values[where])

    @property
    def T(self):
        return ndarray(self.values.T)

    def view(self, dtype):
        return ndarray(self.values.view(dtype))

    def copy(self):
        return ndarray(self.values.copy())

    def get(self):
        return self.values.copy()


def asarray(values):
    return ndarray(np.array(values))


def ascontiguousarray(array):
    return ndarray(np.ascontiguousarray(array.values))


def from_dlpack(array):
    return array.__dlpack__()


def full(shape, value, dtype):
    return ndarray(np.full(shape, value, dtype))


def zeros(shape, dtype):
    return full(shape, 0, dtype)


def empty(shape, dtype):
    """It holds rubbish, so that a step which relies on zeros fails."""
    values = np.empty(shape, dtype)
    values.view(np.uint8).fill(0xA5)
    return ndarray(values)


class RawModule:
    def __init__(self, code, options):
        with tempfile.TemporaryDirectory() as folder:
            cuda = Path(__file__).with_name("host_launch.hpp")
            flags = ["-std=c++20", "-O1", "-shared", "-fPIC", "-include", cuda, "-x", "c++", "-"]
            checks = ["-fsanitize=undefined", "-fsanitize-undefined-trap-on-error"]
            command = ["g++", *flags, *checks, "-o", f"{folder}/steps.so"]
            subprocess.run(command, input=code.encode(), check=True)
            self.library = ctypes.CDLL(f"{folder}/steps.so")

    def get_function(self, name):
        def launch(grid, block, arguments):
            assert grid[0] > 0
            words = np.zeros(9, np.uint64)
            for i, argument in enumerate(arguments):
                assert isinstance(argument, np.uint64) or argument.flags.c_contiguous
                words[i] = argument.values.ctypes.data if hasattr(argument, "values") else argument
            order = random.permutation(grid[0] * block[0]).astype(np.uint64)
            numbers = (words.ctypes.data, order.ctypes.data, len(order), block[0])
            self.library.launch(self.library[name], *map(ctypes.c_uint64, numbers))

        return launch
