"""Runs nutpie on a density that is already compiled, with no Python in the loop.

nutpie's own route compiles a wrapper for every model in every process, which takes seconds. This
wrapper reads the data through pointers, so one serves all data and is kept in PyTensor's cache.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import joblib
import numba
import numpy as np
import nutpie
import pyarrow
from numba.types import CPointer, double, int64, uint64, voidptr
from nutpie.compile_pymc import CompiledPyMCModel
from pytensor.link.numba.cache import CACHED_SRC_FUNCTIONS, compile_numba_function_src

from ..models.component import Arrays
from ..progress import compiling
from .engine import Objective

_STATS = {
    "diverging": "diverging",
    "energy": "energy",
    "step_size": "step_size",
    "n_steps": "n_steps",
    "lp": "logp",
    "tree_depth": "depth",
}

# Slot 0 points at the arrays' shapes, 1 and 2 at the whitening, and the rest at the data.
_CALLBACK = """
def log_density(dim, z, gradient, value, slots):
    size = np.int64(dim)
    shapes = carray(slots[0], ({n_arrays}, 3), np.int64)
    centre, root = carray(slots[1], size, np.float64), carray(slots[2], (size, size), np.float64)
    x = centre.copy()
    for i in range(size):
        for j in range(i + 1):
            x[i] += root[i, j] * z[j]
    found = density(x, {arrays})[0]
    value[0] = check = found[0]
    for i in range(size):
        gradient[i] = 0.0
        check += found[2 + i]
        for j in range(i + 1):
            gradient[j] += root[i, j] * found[2 + i]
    return 0 if np.isfinite(check) else 4
"""
_VECTOR = CPointer(double)


@dataclass(frozen=True)
class Effort:
    """The settings of one attempt. Each kept draw is the last of `thin` iterations."""

    tune: int
    thin: int
    target_accept: float
    max_depth: int = 10


def run_nuts(
    objective: Objective,
    starts: np.ndarray,
    covariance: np.ndarray,
    draws: int,
    effort: Effort,
    rng: np.random.Generator,
) -> tuple[np.ndarray, Arrays]:
    """x (chain, draw, parameter) and the sampler's statistics, with a chain for each start.

    It samples in coordinates that `covariance` makes round, where tuning is short.
    """
    density, data = objective
    centre, root = starts[0].copy(), np.ascontiguousarray(np.linalg.cholesky(covariance))
    size, origins = len(centre), np.linalg.solve(root, (starts - centre).T).T
    shapes = np.array([(*array.shape, 0, 0)[:3] for array in data], dtype=np.int64)
    held = shapes, centre, root, *data

    def initial_point(seed: int) -> np.ndarray:
        chain_rng = np.random.default_rng(seed)
        return chain_rng.choice(origins) + chain_rng.normal(size=size)

    model = CompiledPyMCModel(
        dims={},
        compiled_logp_func=_callback(density, tuple((a.dtype.name, a.ndim) for a in data)),
        compiled_expand_func=_copier(),
        initial_point_func=initial_point,
        shared_data=dict(enumerate(held)),
        shared_var_keys={},
        user_data=np.array([array.ctypes.data for array in held], dtype=np.uintp),
        n_expanded=size,
        shape_info=(["z"], [slice(0, size)], [(size,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=size,
        _shapes={"z": (size,)},
        _coords={},
    )
    sampler: Any = nutpie.sample(
        model,
        draws=draws,
        tune=effort.tune,
        chains=len(starts),
        cores=min(len(starts), joblib.cpu_count()),
        seed=int(rng.integers(2**31)),
        target_accept=effort.target_accept,
        maxdepth=effort.max_depth,
        progress_bar=False,
        blocking=False,
        return_raw_trace=True,
    )
    try:
        positions, stats = sampler.wait().get_arrow_trace()
    except KeyboardInterrupt:  # Left to itself, nutpie would return the unfinished chains.
        sampler.cancel()
        raise

    def column(chains: list, name: str) -> np.ndarray:
        arrays = (pyarrow.record_batch(chain)[name][effort.tune :] for chain in chains)
        flat = (array.flatten() if name == "z" else array for array in arrays)
        return np.array([array.to_numpy(zero_copy_only=False) for array in flat])

    z = column(positions, "z").reshape(len(starts), draws, size)
    return centre + z @ root.T, {name: column(stats, key) for name, key in _STATS.items()}


@cache
def _callback(density: Any, array_types: tuple[tuple[str, int], ...]) -> Callable:
    arrays = ", ".join(
        f"carray(slots[{3 + at}], ({shape}), np.{dtype})"
        for at, (dtype, ndim) in enumerate(array_types)
        for shape in ["".join(f"shapes[{at}, {axis}]," for axis in range(ndim))]
    )
    source = _CALLBACK.format(n_arrays=len(array_types), arrays=arrays)
    graph_key = CACHED_SRC_FUNCTIONS.get(density.py_func)
    names = {"__name__": __name__, "np": np, "carray": numba.carray, "density": density}
    key = joblib.hash((graph_key, source)) if graph_key else None
    function = compile_numba_function_src(source, "log_density", names, cache_key=key)
    signature = int64(uint64, _VECTOR, _VECTOR, _VECTOR, CPointer(voidptr))
    with compiling():
        return numba.cfunc(signature, cache=key is not None)(function)


def _copy(size: int, n_kept: int, z: Any, kept: Any, slots: Any) -> int:
    for at in range(size):
        kept[at] = z[at]
    return 0


@cache
def _copier() -> Callable:
    return numba.cfunc(int64(uint64, uint64, _VECTOR, _VECTOR, voidptr), cache=True)(_copy)
