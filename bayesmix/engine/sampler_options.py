"""The options of `pm.sample`. Our own sampler follows three of them, and PyMC the rest."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

from ..limits import MAX_DRAWS, check_count
from ..models.grid import Arrays
from .diagnostics import diagnose
from .fast.graph import Graph, Layout
from .fast.nuts import SamplerSettings
from .sampling import Run, derived

type Options = Mapping[str, Any]

_OWN = {"tune": "tune", "target_accept": "target_accept", "max_treedepth": "max_depth"}


def need_pymc(options: Options) -> bool:
    return not options.keys() <= _OWN.keys()


def following(attempts: list[SamplerSettings], options: Options) -> list[SamplerSettings]:
    """The first attempt is as asked, and later ones are at least as careful."""
    check_count("tune", options.get("tune", 10), 10, MAX_DRAWS)
    check_count("max_treedepth", options.get("max_treedepth", 1), 1, 20)
    if not 0 < options.get("target_accept", 0.8) < 1:
        raise ValueError(f"target_accept must lie between 0 and 1, not {options['target_accept']}.")
    asked = {_OWN[name]: value for name, value in options.items()}
    later = (
        replace(own, **{name: max(value, getattr(own, name)) for name, value in asked.items()})
        for own in attempts[1:]
    )
    return [replace(attempts[0], **asked), *later]


def sample_with_pymc(
    model: pm.Model, draws: int, chains: int, rng: np.random.Generator, options: Options
) -> xr.DataTree:
    quiet = {"progressbar": False, "compute_convergence_checks": False}
    return pm.sample(draws, chains=chains, model=model, random_seed=rng, **{**quiet, **options})


def run_from(
    traces: Sequence[xr.DataTree],
    graph: Graph,
    layout: Layout,
    derive: Callable[[np.ndarray], Arrays],
    judged: list[str],
) -> Run:
    """PyMC's draws as one run. Each trace is checked on its own, as each has a prior of its own."""
    xs = []
    for posterior in (trace["posterior"].dataset for trace in traces):
        if absent := [name for name in graph.free if name not in posterior]:
            raise ValueError(f"These draws are not from this model: they lack {', '.join(absent)}.")
        shape = posterior.sizes["chain"], posterior.sizes["draw"]
        free = {name: np.concatenate(posterior[name].values) for name in graph.free}
        xs.append(graph.unconstrain(free, layout, shape[0] * shape[1]).reshape(*shape, -1))
    if len({x.shape for x in xs}) > 1:
        raise ValueError("Give the same number of chains and draws from each model.")
    # In turn, so that every stretch of a chain holds each trace equally.
    x = np.stack(xs, axis=2).reshape(shape[0], -1, xs[0].shape[2])
    stats = {
        name: np.stack([trace["sample_stats"][name] for trace in traces], axis=2).reshape(
            x.shape[:2]
        )
        for name in ("diverging", "energy", "step_size", "n_steps", "tree_depth")
        if all("sample_stats" in trace and name in trace["sample_stats"] for trace in traces)
    }
    values, diverging = (
        derived(derive, x),
        stats.setdefault("diverging", np.zeros(x.shape[:2], bool)),
    )
    checks = [
        diagnose(
            {k: values[k][own] for k in judged}, int(diverging[own].sum()), diverging[own].size
        )
        for own in (np.s_[:, at :: len(xs)] for at in range(len(xs)))
    ]
    return Run(x, values, stats, min(checks, key=lambda check: (check.reliable, check.ess_bulk)))
