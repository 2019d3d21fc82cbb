"""Posterior draws of a fitted model's own parameters, as ArviZ wants them."""

import warnings
from dataclasses import asdict

import numpy as np
import xarray as xr

from ..data.categories import category_labels
from ..data.tally import Tally
from ..limits import check_draws
from ..models.observed import draw_answers
from .callback import Whitened
from .diagnostics import Diagnostics
from .engine import Engine
from .nuts import Effort
from .optimise import laplace_covariance
from .point import PointFit, fit_from
from .sampling import Run, sample

SAMPLE_DIMS = ("chain", "draw")
_EFFORTS = [
    Effort(150, 1, 0.8, regions=4),
    Effort(500, 4, 0.9, rounds=4),
    Effort(1500, 12, 0.97, rounds=20),
]


def sample_parameters(
    fit: PointFit,
    *,
    draws: int,
    chains: int,
    rng: np.random.Generator,
    optima: np.ndarray | None = None,
) -> Run:
    """Chains start at the mode or, to expose any others, among the given `optima`."""
    fit.tally.whole_counts("A posterior")
    check_draws(draws, chains, len(fit.x))
    engine, x = fit.engine, fit.x
    if fit.model.is_flat:
        engine = Engine(fit.model.with_proper_priors(), fit.tally.space)
        x, optima = fit_from(engine, fit.tally, np.clip(x, -5, 5)[None]).x, None
    objective = engine.objectives(fit.tally, for_sampling=True)[0]
    starts = x[None] if optima is None else optima
    starts = starts[np.linspace(0, len(starts) - 1, chains).astype(int)]
    covariance = laplace_covariance(objective, x, 0.25)
    return sample(
        [[Whitened(objective, start, covariance) for start in starts]],
        draws=draws,
        efforts=_EFFORTS,
        derive=engine.values,
        judged=list(engine.dims),
        rng=rng,
        task=f"Sampling {fit.model.label}",
    )


def draws_dataset(variables: dict, coords: dict | None = None) -> xr.Dataset:
    """A group of draws. Each variable is an array, or a pair of further dimensions and an array."""
    pairs = {k: v if isinstance(v, tuple) else ((), v) for k, v in variables.items()}
    group = xr.Dataset({k: ((*SAMPLE_DIMS, *dims), v) for k, (dims, v) in pairs.items()}, coords)
    return with_draw_coords(group)


def with_draw_coords(group: xr.Dataset) -> xr.Dataset:
    return group.assign_coords({dim: np.arange(group.sizes[dim]) for dim in SAMPLE_DIMS})


def checked(tree: xr.DataTree, diagnostics: Diagnostics, what: str) -> xr.DataTree:
    """Record the diagnostics on the posterior, and warn if they failed."""
    tree["posterior"].attrs |= asdict(diagnostics) | {"reliable": int(diagnostics.reliable)}
    if not diagnostics.reliable:
        warnings.warn(
            f"The posterior of {what} is unreliable: {diagnostics.problem}. Do not report it; "
            "try more draws, or firmer priors.",
            RuntimeWarning,
            stacklevel=3,
        )
    return tree


def predictive_group(
    fit: PointFit, x: np.ndarray, order: np.ndarray, rng: np.random.Generator
) -> xr.Dataset:
    """New data for each draw of x (chain, draw, parameter), with the observed gaps."""
    tally, flat = fit.tally, x.reshape(-1, x.shape[2])
    if not tally.space.of_items:
        shares = np.exp(fit.engine.surface(tally.events)(flat))
        counts = rng.multinomial(round(tally.n_people), shares / shares.sum(axis=1, keepdims=True))
        variables = {"counts": (("cell",), counts.reshape(*x.shape[:2], -1))}
        return draws_dataset(variables, {"cell": category_labels(tally.events)})
    tally.require_unselected("Predictive answers")
    gaps = np.minimum(tally.events.rows[order], 0)
    answers = [
        draw_answers(*grid, len(order), rng) | gaps
        for at in range(0, len(flat), 64)
        for grid in zip(*fit.engine.grid(flat[at : at + 64]), strict=True)
    ]
    shaped = np.reshape(answers, (*x.shape[:2], *gaps.shape))
    return with_draw_coords(answers_group(tally, shaped, SAMPLE_DIMS))


def answers_group(tally: Tally, answers: np.ndarray, leading: tuple[str, ...]) -> xr.Dataset:
    variables = {
        "answers": ((*leading, "person", "item"), answers),
        "score": ((*leading, "person"), (answers == 1).sum(axis=-1, dtype=np.int16)),
    }
    return xr.Dataset(variables, {"item": list(tally.space.variables)})
