"""Answers from a latent grid: simulated, and as the observed variable of a PyMC model."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit, softmax

from .grid import Grid, Tensor

_PEOPLE_AT_ONCE = 2048  # So that the work stays in the processor's cache.


def draw_answers(
    log_weights: np.ndarray, logits: np.ndarray, n_people: int, rng: np.random.Generator
) -> np.ndarray:
    cumulative = np.cumsum(softmax(log_weights))[:-1]
    nodes = np.searchsorted(cumulative, rng.random(n_people))
    success, answers = expit(logits).astype(np.float32), np.empty((n_people, logits.shape[1]), bool)
    for at in range(0, n_people, _PEOPLE_AT_ONCE):
        chances = success.take(nodes[at : at + _PEOPLE_AT_ONCE], axis=0)
        answers[at : at + _PEOPLE_AT_ONCE] = rng.random(chances.shape, np.float32) < chances
    return answers.view(np.int8)


def _log_prob(answers: Tensor, log_weights: Tensor, logits: Tensor) -> Tensor:
    # PyMC gives the parameters a leading dimension of length one.
    grid = Grid.of_binary(log_weights.flatten(), logits.reshape((-1, logits.shape[-1])))
    return grid.log_prob(pt.atleast_2d(answers))


def _random(log_weights: np.ndarray, logits: np.ndarray, rng: Any = None, size: Any = None) -> Any:
    shape = tuple(size or ())
    grid = log_weights.ravel(), logits.reshape(logits.shape[-2:])
    return draw_answers(*grid, int(np.prod(shape)), rng).reshape(*shape, -1)


def with_gaps_as_nan(answers: np.ndarray) -> np.ndarray:
    """Answers as users see them."""
    return np.where(answers < 0, np.float32("nan"), answers) if answers.min() < 0 else answers


def observe_answers(grid: Grid, rows: np.ndarray) -> None:
    dims, shown = ("person", "item"), with_gaps_as_nan(rows)
    data = pm.Data("observed_answers", np.nan_to_num(shown), dims=dims)
    data.set_value(shown.astype(data.dtype))  # `pm.Data` refuses NaN, which here is summed out.
    pm.CustomDist(
        "answers",
        *grid.binary,
        logp=_log_prob,
        random=_random,
        signature="(q),(q,m)->(m)",
        dtype=data.dtype,
        observed=data,
        dims=dims,
    )
