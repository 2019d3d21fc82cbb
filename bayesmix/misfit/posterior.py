"""The posterior of π*: draws of the population's table P, and the index of each."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.linalg import block_diag
from scipy.special import gammaincc, gammainccinv, logit

from ..inference.callback import Whitened
from ..inference.engine import Objective, shared_graph
from ..inference.modes import chains_at_modes
from ..inference.nuts import Effort
from ..inference.optimise import maximise
from ..inference.point import plain_covariance
from ..inference.sampling import Run, sample
from ..limits import check_draws
from ..models.component import Arrays
from ..models.contamination import Stance, build_contamination, contamination_inputs
from .estimate import Problem, find_optima
from .search import index_at, residual_of
from .similar import solve_similar

_N_MODE_STARTS = 3
_FEW_CELLS = 1.5
_TOLERANCE = 2e-5
# No one prior keeps its coverage both where a model is true and where it is slightly wrong. So
# half the draws come from one that is slow to see misfit, and half from one that is quick to.
# Each is (a multiple of the anchor's strength, the shape of the weight's prior).
_STANCES = [(4.0, 0.5), (0.07, 1.5)]
EFFORTS = [
    Effort(150, 4, 0.87, 6),
    Effort(200, 6, 0.94, 6, regions=4, rounds=10),
    Effort(400, 24, 0.97, 7, regions=6, rounds=30),
    Effort(600, 48, 0.99, 7, regions=6, rounds=30),
]


def sample_index(
    problem: Problem,
    others: Sequence[Problem] = (),
    *,
    draws: int,
    chains: int,
    rng: np.random.Generator,
) -> Run:
    """Draw P under `problem`'s model, and find the index of it, and of `others`, on each draw.

    Values are `pi_weight`, `shares` (P), and `pi_star` and `residual` with an axis for the model.
    """
    table, model = problem.table, problem.model.with_proper_priors()
    table.whole_counts("A posterior")
    check_draws(draws, chains, 4 * len(table.counts) * (1 + len(others)))
    stances = _stances(problem)
    inputs = contamination_inputs(model, table, stances[0])
    build = partial(build_contamination, model, table, stances[0])
    graph = shared_graph(model, table.space, "residual", inputs, build)
    layout = graph.layout(problem.engine.coords)
    objectives = [
        (
            graph.density,
            (layout.sizes, np.ones(2), *graph.data(contamination_inputs(model, table, s))),
        )
        for s in stances
    ]
    size = problem.engine.size

    problems = [problem, *others]
    smooth = (table.counts + 0.5) / (table.counts + 0.5).sum()
    optima = [
        find_optima(each, smooth, thorough=each.family.design is not None)[0] for each in problems
    ]
    starts = _starts(problem, smooth, optima[0][:_N_MODE_STARTS])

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

    return sample(
        [_chains(problem, objective, starts, chains) for objective in objectives],
        draws=draws,
        efforts=EFFORTS,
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


def _stances(problem: Problem) -> list[Stance]:
    fitted = np.exp(problem.family.log_q(problem.centre[None])[0])
    people = min(2 * problem.rank**2 / max(problem.df, 1), problem.table.n_people / 4)
    return [Stance(strength * people * fitted, shape) for strength, shape in _STANCES]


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
