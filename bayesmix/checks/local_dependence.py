"""Whether pairs of items share more than the model allows.

Below, r is an answer less its chance at a node, and E is over the nodes given a person's answers.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import expit, ndtr, softmax

from ..data.responses import MISSING
from ..data.tally import Tally
from ..engine.engine import with_jacobian
from ..engine.map_fit import MapFit
from ..engine.simulate import reference_sample
from .m2 import PairMoments

_VALUES_AT_ONCE = 2_000_000
_REFERENCE_PEOPLE = 3000
_RIDGE = 0.1
# On a longer test, refitting could absorb only about a hundredth of a pair's variance.
_MOST_ITEMS_TO_ADJUST = 100


def item_pairs(fit: MapFit) -> pd.DataFrame:
    """Each pair's correlations and score test, the clearest misfit first."""
    fit.tally.require_unselected("The correlations of item pairs")
    moments = PairMoments(fit)
    table = moments.correlations()
    z = _score_z(fit.unshrunk, *moments.pairs, table["n"].to_numpy())
    return table.assign(z=z, p_value=2 * ndtr(-np.abs(z))).iloc[
        np.argsort(-np.abs(z), kind="stable")
    ]


def residual_dependence(fit: MapFit, samples: Sequence[Tally], x: np.ndarray) -> np.ndarray:
    """The sum of Yen's Q3 squared over all pairs, for each sample at its own estimate."""
    found = []
    each = (sample for several in samples for sample in several.samples())
    for sample, own in zip(map(Tally.occupied, each), x, strict=True):
        log_weights, logits = fit.engine.grid_at(own).binary
        right, answered = _flags(sample.events.rows, np.float32)
        chances = _posterior(log_weights, logits, right, answered) @ expit(logits)
        residuals = (right - chances) * answered * np.sqrt(sample.counts)[:, None]
        residuals /= np.linalg.norm(residuals, axis=0) + 1e-9
        # The people's Gram matrix has the same sum of squares as the items', and may be smaller.
        gram = residuals @ residuals.T if len(right) < right.shape[1] else residuals.T @ residuals
        found.append(sample.n_people * (np.sum(gram**2) - np.trace(gram)) / 2)
    return np.array(found)


def _score_z(fit: MapFit, first: np.ndarray, second: np.ndarray, n: np.ndarray) -> np.ndarray:
    """The sum of E r r' over people, less what refitting would absorb, over its null SD."""
    log_weights, logits = fit.grid.binary
    if fit.model.latent is None:  # Its nodes are the patterns themselves, so pool them in one.
        means = np.clip(np.exp(log_weights) @ expit(logits), 1e-9, 1 - 1e-9)
        log_weights, logits = np.zeros(1), np.log(means / (1 - means))[None]
    success = expit(logits)

    def scores(tally: Tally, powers: Sequence[int]) -> Iterator[tuple[np.ndarray, ...]]:
        step = max(1, _VALUES_AT_ONCE // (len(first) + len(fit.x)))
        for at in range(0, len(tally.counts), step):
            events = replace(tally.events, rows=tally.events.rows[at : at + step])
            right, answered = _flags(events.rows, float)
            posterior = _posterior(log_weights, logits, right, answered)
            own = np.empty((len(events), 0))
            if len(logits[0]) <= _MOST_ITEMS_TO_ADJUST:
                own = with_jacobian(fit.engine.log_prob_function(events), fit.x[None])[1][0].T
            both = answered[:, first] * answered[:, second]
            products = (_products(posterior, success, right, first, second, p) for p in powers)
            yield tally.counts[at : at + step], own, both, *(each * both for each in products)

    def sums(counts: np.ndarray, own: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
        both, product, square = columns
        weighted = own.T * counts
        moments = counts @ np.stack([both, product, product**2, square])
        return [weighted @ own, weighted @ product, weighted @ both, moments]

    reference = reference_sample(fit, _REFERENCE_PEOPLE, np.random.default_rng(0))
    chunks = (sums(*chunk) for chunk in scores(reference, (1, 2)))
    information, with_own, with_both, (people, mean, variance, full) = _added(chunks)
    # With a latent variable the mean is 0; without one, it is the pair's covariance.
    mean = mean / people if fit.model.latent is None else np.zeros(len(first))
    with_own -= with_both * mean
    # A parameter on a boundary has no information, and cannot move to absorb anything.
    ridge = _RIDGE * reference.n_people / fit.tally.n_people
    slopes = np.linalg.solve(information + ridge * np.eye(len(information)), with_own)
    left = variance - people * mean**2 - np.sum(slopes * (with_own + ridge * slopes), axis=0)
    if fit.model.latent is None:
        per_person = left / people
    else:  # Simulation is poor at rare pairs of answers, so take from it only the share left.
        spread = success * (1 - success)
        per_person = np.exp(log_weights) @ (spread[:, first] * spread[:, second]) * left / full
    own, total = _added([c @ own, c @ product] for c, own, _, product in scores(fit.tally, (1,)))
    with np.errstate(all="ignore"):
        z = (total - n * mean - own @ slopes) / np.sqrt(n * per_person)
    return np.where(left > 1e-6 * variance, z, 0.0)  # Otherwise the model fits the pair exactly.


def _added(chunks: Iterator[list[np.ndarray]]) -> list[np.ndarray]:
    totals = next(chunks)
    for chunk in chunks:
        totals = [total + part for total, part in zip(totals, chunk, strict=True)]
    return totals


def _flags(rows: np.ndarray, dtype: type) -> tuple[np.ndarray, np.ndarray]:
    return (rows == 1).astype(dtype), (rows != MISSING).astype(dtype)


def _posterior(
    log_weights: np.ndarray, logits: np.ndarray, right: np.ndarray, answered: np.ndarray
) -> np.ndarray:
    return softmax(log_weights + right @ logits.T - answered @ np.logaddexp(0, logits).T, axis=1)


def _products(
    posterior: np.ndarray,
    success: np.ndarray,
    right: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
    power: int,
) -> np.ndarray:
    """E (r r')^power for each person and pair."""
    if_wrong, if_right = (-success) ** power, (1 - success) ** power

    def given_first(own: np.ndarray) -> np.ndarray:
        wrong, hit = (posterior @ (own[:, first] * r[:, second]) for r in (if_wrong, if_right))
        return np.where(right[:, second], hit, wrong)

    return np.where(right[:, first], given_first(if_right), given_first(if_wrong))
