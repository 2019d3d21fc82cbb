"""Runs nutpie on a density that is already compiled."""

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

import numba
import numpy as np
import pyarrow
from numba.types import int64, uint64, voidptr

from ...models.grid import Arrays
from ...threads import n_cores
from .c_density import VECTOR, Whitened

_STATS = {
    "diverging": "diverging",
    "energy": "energy",
    "step_size": "step_size",
    "n_steps": "n_steps",
    "lp": "logp",
    "tree_depth": "depth",
}


@dataclass(frozen=True)
class SamplerSettings:
    """The settings of one attempt. Each kept draw is the last of `thin` iterations.

    A Warp-U step among at most so many `clusters` follows, and then some `rounds` of HMC and
    Warp-U.
    """

    tune: int
    thin: int
    target_accept: float
    max_depth: int = 10
    clusters: int = 8
    rounds: int = 0


def run_nuts(
    chains: Sequence[Whitened], draws: int, settings: SamplerSettings, rng: np.random.Generator
) -> tuple[np.ndarray, Arrays]:
    """x (chain, draw, parameter) and the sampler's statistics.

    Each chain starts near its centre, and samples in its own coordinates, where tuning is short.
    """
    traces = _run_all(chains, draws, settings, rng)
    positions, stats = ([pyarrow.record_batch(t[part][0]) for t in traces] for part in (0, 1))

    def column(batches: list, name: str) -> np.ndarray:
        arrays = (batch[name][settings.tune :] for batch in batches)
        flat = (array.flatten() if name == "z" else array for array in arrays)
        return np.array([array.to_numpy(zero_copy_only=False) for array in flat])

    z = column(positions, "z").reshape(len(chains), draws, -1)
    x = np.array([chain.to_x(own) for chain, own in zip(chains, z, strict=True)])
    return x, {name: column(stats, key) for name, key in _STATS.items()}


def _run_all(
    chains: Sequence[Whitened], draws: int, settings: SamplerSettings, rng: np.random.Generator
) -> list:
    """nutpie cannot give each of its chains a start of its own, so each has its own sampler."""
    waiting, traces = deque(enumerate(chains)), {}
    running: dict[int, Any] = {}
    try:
        while waiting or running:
            while waiting and len(running) < n_cores():
                at, chain = waiting.popleft()
                running[at] = _launch(chain, draws, settings, int(rng.integers(2**31)))
            for at in list(running):
                with suppress(TimeoutError):
                    traces[at] = running[at].wait(timeout=0.001).get_arrow_trace()
                    del running[at]
    finally:  # After Ctrl-C, the chains would run on.
        for sampler in running.values():
            with suppress(ValueError):  # It has ended already.
                sampler.cancel()
    return [traces[at] for at in range(len(chains))]


def _launch(target: Whitened, draws: int, settings: SamplerSettings, seed: int) -> Any:
    import nutpie  # It loads ArviZ and matplotlib, a second's wait that fits and tests are spared.

    size = len(target.centre)
    model = nutpie.compile_pymc.CompiledPyMCModel(
        dims={},
        compiled_logp_func=target.function,
        compiled_expand_func=_copier(),
        initial_point_func=lambda seed: np.random.default_rng(seed).normal(size=size),
        shared_data=dict(enumerate(target.held)),
        shared_var_keys={},
        user_data=target.slots,
        n_expanded=size,
        shape_info=(["z"], [slice(0, size)], [(size,)]),
        logp_func=None,
        expand_func=None,
        _n_dim=size,
        _shapes={"z": (size,)},
        _coords={},
    )
    return nutpie.sample(
        model,
        draws=draws,
        tune=settings.tune,
        chains=1,
        cores=1,
        seed=seed,
        target_accept=settings.target_accept,
        maxdepth=settings.max_depth,
        progress_bar=False,
        blocking=False,
        return_raw_trace=True,
    )


def _copy(size: int, n_kept: int, z: Any, kept: Any, slots: Any) -> int:
    for at in range(size):
        kept[at] = z[at]
    return 0


@cache
def _copier() -> Any:
    return numba.cfunc(int64(uint64, uint64, VECTOR, VECTOR, voidptr), cache=True)(_copy)
