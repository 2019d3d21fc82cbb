"""Answers from a latent grid: simulated, and as the observed variable of a PyMC model."""

from typing import Any

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import expit, softmax

from .ops import GridLogProb, Tensor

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


def rows_log_prob(rows: Tensor, log_weights: Tensor, logits: Tensor) -> Tensor:
    """Log probability of each symbolic row of answers, with -1 for a gap."""
    item = pt.arange(logits.shape[-1])
    plan = pt.stack([item, item, pt.ones_like(item), pt.full_like(item, 2)], axis=1).astype("int32")
    codes = (1 + 3 * item + pt.switch(rows < 0, 2, rows)).astype("int32")
    # PyMC gives the parameters a leading dimension of length one.
    grid = log_weights.flatten(), logits.reshape((-1, logits.shape[-1]))
    return GridLogProb()(*grid, plan, pt.atleast_2d(codes))


def _random(log_weights: np.ndarray, logits: np.ndarray, rng: Any = None, size: Any = None) -> Any:
    shape = tuple(size or ())
    grid = log_weights.ravel(), logits.reshape(logits.shape[-2:])
    return draw_answers(*grid, int(np.prod(shape)), rng).reshape(*shape, -1)


def observe_answers(log_weights: Tensor, logits: Tensor, rows: np.ndarray) -> None:
    pm.CustomDist(
        "answers",
        log_weights,
        logits,
        logp=rows_log_prob,
        random=_random,
        signature="(q),(q,m)->(m)",
        dtype="int8",
        observed=rows,
        dims=("person", "item"),
    )
