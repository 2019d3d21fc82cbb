"""The posterior of π*: draws of the population's table P, and the index of each."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import pymc as pm
import xarray as xr
from scipy.linalg import block_diag
from scipy.special import gammaincc, gammainccinv, logit

from ..engine.engine import shared_graph
from ..engine.fast.c_density import Whitened
from ..engine.fast.contaminated_counts import ContaminatedCounts
from ..engine.fast.graph import Objective
from ..engine.fast.kernel_numerics import KERNEL
from ..engine.fast.nuts import SamplerSettings
from ..engine.map_fit import plain_covariance
from ..engine.modes import chains_at_modes
from ..engine.optimise import maximise
from ..engine.sampler_options import Options, following, need_pymc, run_from, sample_with_pymc
from ..engine.sampling import Run, sample
from ..limits import check_draws
from ..models.component import LIKELIHOOD, Component
from ..models.grid import Arrays, Tensors
from ..models.mixtures.residual import (
    ResidualPrior,
    build_residual,
    residual_inputs,
    residual_parameters,
)
from .batch_solve import solve_similar
from .estimate import Problem, find_optima
from .slp import index_at, residual_of

PI_STAR_DRAWS = 300
_N_MODE_STARTS = 3
_FEW_CELLS = 1.5
_TOLERANCE = 2e-5
# No one prior keeps its coverage both where a model is true and where it is slightly wrong. So
# half the draws come from one that is slow to see misfit, and half from one that is quick to.
# Each is (a multiple of the anchor's strength, the shape of the weight's prior).
PRIORS = {"sceptical": (4.0, 0.5), "open": (0.07, 1.5)}
ATTEMPTS = [
    SamplerSettings(150, 4, 0.87, 6),
    SamplerSettings(200, 6, 0.94, 6, clusters=4, rounds=10),
    SamplerSettings(400, 24, 0.97, 7, clusters=6, rounds=30),
    SamplerSettings(600, 48, 0.99, 7, clusters=6, rounds=30),
]


def sample_index(
    problem: Problem,
    others: Sequence[Problem] = (),
    *,
    draws: int,
    chains: int,
    rng: np.random.Generator,
    options: Options | None = None,
    traces: Sequence[xr.DataTree] = (),
) -> Run:
    """Draw P under `problem`'s model, and find the index of it, and of `others`, on each draw.

    Values are `pi_weight`, `shares` (P), and `pi_star` and `residual` with an axis for the model.
    Given `traces` of the PyMC models, nothing is sampled.
    """
    table, model = problem.table, problem.model.with_proper_priors()
    table.whole_counts("A posterior")
    check_draws(draws, chains, 4 * len(table.counts) * (1 + len(others)))
    options, priors = options or {}, [residual_prior(problem, name) for name in PRIORS]
    with KERNEL.in_use():
        inputs, *_ = each_inputs = [residual_inputs(model, table, prior) for prior in priors]
    graph = shared_graph(model, table.space, "residual", inputs, partial(_compiled_mixture, model))
    layout = graph.layout(problem.engine.coords)
    size = problem.engine.size

    problems = [problem, *others]
    smooth = (table.counts + 0.5) / (table.counts + 0.5).sum()
    optima = [
        find_optima(each, smooth, thorough=each.family.design is not None)[0] for each in problems
    ]

    def derive(x: np.ndarray) -> Arrays:
        names = "residual_size", "model_total", "contaminated_chance"
        residual_size, total, chance = graph.evaluate(
            "cells", lambda: [graph.model[name] for name in names], x, layout, inputs
        )
        means = total[:, None] * np.exp(problem.family.log_q(x[:, :size]))
        rates = draw_rates(table.counts, means, residual_size, chance, rng)
        shares = rates / rates.sum(axis=1, keepdims=True)
        pis, residuals = indices_of(problems, optima, shares, x[:, :size])
        weight = np.maximum(1 - total / rates.sum(axis=1), 0)
        pis[:, 0] = np.minimum(pis[:, 0], weight)  # Rounding aside, this is so already.
        return {"pi_star": pis, "pi_weight": weight, "residual": residuals, "shares": shares}

    if need_pymc(options):
        built = (residual_model(problem, name) for name in PRIORS)
        traces = [sample_with_pymc(each, -(-draws // 2), chains, rng, options) for each in built]
    if traces:
        return run_from(traces, graph, layout, derive, ["pi_star"])
    starts = _starts(problem, smooth, optima[0][:_N_MODE_STARTS])
    data = ((layout.sizes, np.ones(2), *graph.data(own)) for own in each_inputs)
    return sample(
        [_chains(problem, Objective(graph.density, own), starts, chains) for own in data],
        draws=draws,
        attempts=following(ATTEMPTS, options),
        derive=derive,
        judged=["pi_star"],
        rng=rng,
        task=f"Sampling π* of {model.label}",
    )


def _starts(problem: Problem, shares: np.ndarray, optima: np.ndarray) -> np.ndarray:
    """Modes tend to lie at the ordinary fit or an optimum of π*, with residuals few or many."""
    weights = logit(np.clip(index_at(problem.family, shares[None], optima)[0], 1e-3, 0.99))
    pairs = zip([problem.centre, *optima], [-2, *weights], strict=True)
    few = logit(_FEW_CELLS / len(shares))
    return np.array([[*x, weight, share, 0] for x, weight in pairs for share in (few, 1)])


def _chains(
    problem: Problem, objective: Objective, starts: np.ndarray, n_chains: int
) -> list[Whitened]:
    guess = plain_covariance(problem.table, problem.engine.size)
    # Unless the residual's weight and share are held at first, a climb slides past narrow modes.
    held = block_diag(guess, 0, 0, 1)
    settled = maximise([objective] * len(starts), starts, held, 1e-2).x
    return chains_at_modes(objective, settled, block_diag(guess, np.eye(3)), n_chains)


def residual_prior(problem: Problem, name: str) -> ResidualPrior:
    strength, shape = PRIORS[name]
    fitted = np.exp(problem.family.log_q(problem.centre[None])[0])
    people = min(2 * problem.rank**2 / max(problem.df, 1), problem.table.n_people / 4)
    return ResidualPrior(strength * people * fitted, shape)


def residual_model(problem: Problem, prior: str) -> pm.Model:
    model = problem.model.with_proper_priors()
    return build_residual(model, problem.table, residual_prior(problem, prior))


def _compiled_mixture(model: Component, inputs: Tensors) -> Tensors:
    parameters = residual_parameters(model, inputs)
    total, *_, chance = ContaminatedCounts()(inputs["observed_counts"], *parameters)
    pm.Deterministic("contaminated_chance", chance)
    pm.Potential(LIKELIHOOD, total)
    return {}


def draw_rates(
    counts: np.ndarray,
    means: np.ndarray,
    residual_size: np.ndarray,
    chance: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Each cell's rate μ + r, given how likely it is to be contaminated.

    If it is, the rate is Gamma(y + 1, scale c / (1 + c)), cut off below at μ.
    """
    draw, cell = np.nonzero(rng.random(means.shape) < chance)
    scale = (residual_size / (1 + residual_size))[draw]
    shape, cut = counts[cell] + 1, means[draw, cell] / scale
    gamma = rng.standard_gamma(shape)
    low = np.flatnonzero(gamma < cut)
    shape, cut = shape[low], cut[low]
    tail = gammaincc(shape, cut)
    inverted = gammainccinv(shape, (1 - rng.random(len(low))) * tail)
    # Where the tail underflows it is exponential.
    far = cut + rng.standard_exponential(len(low)) / np.maximum(1 - (shape - 1) / cut, 1e-12)
    gamma[low] = np.maximum(np.where(tail > 1e-280, inverted, far), cut)
    rates = means.copy()
    rates[draw, cell] = gamma * scale
    return rates


def indices_of(
    problems: Sequence[Problem], optima: Sequence[np.ndarray], shares: np.ndarray, x: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """π* (table, model) and R (table, model, cell). `x` is a start for the first model."""
    pis, fitted = [], []
    for problem, shared in zip(problems, optima, strict=True):
        family = problem.family
        own = x if problem is problems[0] else np.tile(problem.centre, (len(shares), 1))
        unsolved = index_at(family, shares, own)[0] > 0
        best = own.copy()
        if unsolved.any():
            best[unsolved] = solve_similar(
                family, shares[unsolved], own[unsolved], shared, _TOLERANCE
            )
        pi, q = index_at(family, shares, best)
        pis.append(np.where(pi < _TOLERANCE / 20, 0.0, pi))  # What is left is the search's error.
        fitted.append(q)
    _respect_nesting(problems, pis, fitted)
    residuals = [residual_of(shares, pi, q) for pi, q in zip(pis, fitted, strict=True)]
    return np.stack(pis, axis=1), np.stack(residuals, axis=1)


def _respect_nesting(problems: Sequence[Problem], pis: list, fitted: list) -> None:
    """A smaller model's Q belongs to a larger one too, which takes it if it is better."""
    for large, outer in enumerate(problems):
        for small, inner in enumerate(problems):
            if outer.model.contains(inner.model, outer.table.space):
                better = pis[small] < pis[large]
                pis[large][better], fitted[large][better] = (
                    pis[small][better],
                    fitted[small][better],
                )
