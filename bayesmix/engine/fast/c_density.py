"""A compiled density behind a C function pointer, so that samplers need no Python in their loops.

nutpie's own route compiles a wrapper for every model in every process, which takes seconds. This
wrapper reads the data through pointers, so one serves all data and is kept in PyTensor's cache.
"""

import ctypes
from functools import lru_cache
from typing import Any

import joblib
import numba
import numpy as np
from numba.types import CPointer, double, int64, uint64, voidptr
from pytensor.link.numba.cache import CACHED_SRC_FUNCTIONS, compile_numba_function_src

from ...progress import compiling
from .graph import Objective

VECTOR = CPointer(double)
_PROTOTYPE = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_uint64, *[ctypes.c_void_p] * 4)

# Slot 0 points at the arrays' shapes, 1 and 2 at the whitening, and the rest at the data.
_SOURCE = """
def log_density(dim, z, gradient, value, slots):
    size = np.int64(dim)
    shapes = carray(slots[0], ({n_arrays}, 3), np.int64)
    centre, root = carray(slots[1], size, np.float64), carray(slots[2], (size, size), np.float64)
    x = centre.copy()
    for i in range(size):
        for j in range(i + 1):
            x[i] += root[i, j] * z[j]
    value[0] = -np.inf  # If the density raises, numba returns as if all were well.
    found = density(x, {arrays})[0]
    value[0] = check = found[0]
    for i in range(size):
        gradient[i] = 0.0
        check += found[2 + i]
        for j in range(i + 1):
            gradient[j] += root[i, j] * found[2 + i]
    return 0 if np.isfinite(check) else 4
"""


class Whitened:
    """An objective as a function of z, where x = centre + root @ z and `covariance` becomes I."""

    def __init__(self, objective: Objective, centre: np.ndarray, covariance: np.ndarray) -> None:
        self.objective = density, data = objective
        self.centre, self.root = centre.copy(), np.ascontiguousarray(np.linalg.cholesky(covariance))
        shapes = np.array([(*array.shape, 0, 0)[:3] for array in data], dtype=np.int64)
        self.held = shapes, self.centre, self.root, *data
        self.slots = np.array([array.ctypes.data for array in self.held], dtype=np.uintp)
        self.function = _callback(density, tuple((a.dtype.name, a.ndim) for a in data))
        self.pointer = _PROTOTYPE(self.function.address)

    def to_z(self, x: np.ndarray) -> np.ndarray:
        return (x - self.centre) @ np.linalg.inv(self.root).T

    def to_x(self, z: np.ndarray) -> np.ndarray:
        return self.centre + z @ self.root.T


@lru_cache(maxsize=64)
def _callback(density: Any, array_types: tuple[tuple[str, int], ...]) -> Any:
    arrays = ", ".join(
        f"carray(slots[{3 + at}], ({shape}), np.{dtype})"
        for at, (dtype, ndim) in enumerate(array_types)
        for shape in ["".join(f"shapes[{at}, {axis}]," for axis in range(ndim))]
    )
    source = _SOURCE.format(n_arrays=len(array_types), arrays=arrays)
    graph_key = CACHED_SRC_FUNCTIONS.get(density.py_func)
    names = {"__name__": __name__, "np": np, "carray": numba.carray, "density": density}
    key = joblib.hash((graph_key, source)) if graph_key else None
    function = compile_numba_function_src(source, "log_density", names, cache_key=key)
    signature = int64(uint64, VECTOR, VECTOR, VECTOR, CPointer(voidptr))
    with compiling():
        return numba.cfunc(signature, cache=key is not None)(function)
