"""Statistics of a model's fit relative to its rival: eq. 5's difference χ², and Cox's."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from ..data.responses import MISSING
from ..data.tally import tally_answers
from ..inference.point import PointFit
from ..models.geometric import mix
from ..models.observed import draw_answers

_REFERENCE_PEOPLE = 4000


def signed_root(counts: np.ndarray, null: np.ndarray, rival: np.ndarray) -> np.ndarray:
    """The root of the difference χ² between the null model and the best mixture with its rival.

    It is positive where the mixture leans toward the rival. Arguments are (sample, cell): counts
    and the two models' log probabilities.
    """
    people = counts.sum(axis=1)
    ratio = rival - null
    target = (counts * ratio).sum(axis=1) / people
    lam, gain = np.zeros(len(counts)), np.zeros(len(counts))
    trial, active = np.zeros(len(counts)), np.arange(len(counts))
    # The likelihood is concave in λ, so Newton's method needs only to halve a step that overshoots.
    for _ in range(60):
        log_weights = mix(null[active], rival[active], trial[active, None])
        top = log_weights.max(axis=1)
        weights = np.exp(log_weights - top[:, None])
        total = weights.sum(axis=1)
        value = trial[active] * target[active] - top - np.log(total)
        weights *= ratio[active]
        mean = weights.sum(axis=1) / total
        variance = np.einsum("sc,sc->s", weights, ratio[active]) / total - mean**2
        step = (target[active] - mean) / np.maximum(variance, 1e-14)
        better = value >= gain[active] - 1e-12
        lam[active] = np.where(better, trial[active], lam[active])
        gain[active] = np.where(better, value, gain[active])
        trial[active] = np.where(better, lam[active] + step, (lam[active] + trial[active]) / 2)
        active = active[~better | (people[active] * step * (target[active] - mean) > 1e-7)]
        if not len(active):
            break
    return np.sign(lam) * np.sqrt(2 * people * np.maximum(gain, 0))


def expected_ratio_shift(
    null: PointFit, rival: PointFit, rng: np.random.Generator
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """How much the log-likelihood ratio that the null expects changes, from these fits to others.

    Cox's statistic is the ratio less that expectation. Without it, a replicate is judged by
    estimates that are not its own, and the test rejects a true LSM twice as often as it should.
    One sample from the null, reweighted for each replicate, gives all the expectations.
    """
    tally = null.tally
    answers = draw_answers(*null.grid, _REFERENCE_PEOPLE, rng)
    like = rng.choice(len(tally.counts), _REFERENCE_PEOPLE, p=tally.counts / tally.n_people)
    answers[tally.events.rows[like] == MISSING] = MISSING
    sample = tally_answers(tally.space, answers)
    null_at, rival_at = (fit.engine.surface(sample.events) for fit in (null, rival))
    drawn_from = null_at(null.x[None]) - np.log(sample.counts)

    def expected(null_x: np.ndarray, rival_x: np.ndarray) -> np.ndarray:
        own = null_at(null_x)
        weights = softmax(own - drawn_from, axis=1)
        return tally.n_people * np.sum(weights * (rival_at(rival_x) - own), axis=1)

    original = expected(null.x[None], rival.x[None])
    return lambda null_x, rival_x: expected(null_x, rival_x) - original
