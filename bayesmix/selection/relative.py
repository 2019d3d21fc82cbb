"""Statistics of a model's fit relative to its rival: eq. 5's difference χ², Cox's and Vuong's."""

from collections.abc import Callable

import numpy as np
from scipy.special import softmax

from ..engine.fast.ops import batch_log_prob
from ..engine.fast.packing import pack
from ..engine.map_fit import MapFit
from ..engine.simulate import drawn_like
from ..models.mixtures.geometric import mix
from ..results.flow import Pair

_REFERENCE_PEOPLE, _REFERENCE_MULTIPLE = 4000, 10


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
    null: MapFit, rival: MapFit, rng: np.random.Generator
) -> Callable[[np.ndarray, np.ndarray], np.ndarray]:
    """How much the log-likelihood ratio that the null expects changes, from these fits to others.

    Cox's statistic is the ratio less that expectation. Without it, a replicate is judged by
    estimates that are not its own, and the test rejects a true LSM twice as often as it should.
    """
    has_few_people = null.tally.n_people < len(null.x)
    expected = (_by_own_samples if has_few_people else _by_reweighting)(null, rival, rng)
    original = expected(null.x[None], rival.x[None])
    return lambda null_x, rival_x: null.tally.n_people * (expected(null_x, rival_x) - original)


def _by_reweighting(null: MapFit, rival: MapFit, rng: np.random.Generator) -> Callable:
    """One sample from the null, reweighted for each replicate, gives all the mean ratios."""
    sample = drawn_like(null.tally, null.grid.binary, _REFERENCE_PEOPLE, rng)
    null_at, rival_at = (fit.engine.log_prob_function(sample.events) for fit in (null, rival))
    drawn_from = null_at(null.x[None]) - np.log(sample.counts)

    def expected(null_x: np.ndarray, rival_x: np.ndarray) -> np.ndarray:
        own = null_at(null_x)
        return np.sum(softmax(own - drawn_from, axis=1) * (rival_at(rival_x) - own), axis=1)

    return expected


def _by_own_samples(null: MapFit, rival: MapFit, rng: np.random.Generator) -> Callable:
    """With more parameters than people, replicates' estimates are too far apart to reweight."""
    size, seed = _REFERENCE_MULTIPLE * round(null.tally.n_people), rng.integers(2**31)

    def mean_ratio(pair: tuple[np.ndarray, np.ndarray]) -> float:
        own, other = null.engine.grid_at(pair[0]).binary, rival.engine.grid_at(pair[1]).binary
        # The same random numbers each time let much of their noise cancel.
        sample = drawn_like(null.tally, own, size, np.random.default_rng(seed))
        packed = pack(sample.events)
        return sample.counts @ (batch_log_prob(*other, **packed) - batch_log_prob(*own, **packed))

    return lambda *xs: np.array(list(map(mean_ratio, zip(*xs, strict=True)))) / size


def vuong_z(fits: Pair[MapFit]) -> float:
    """Vuong's z, positive where the second model is closer to the truth.

    Fitted to noise, a parameter gains up to about a unit of log-likelihood, so a gain between 0 and
    the difference in size counts as none. Such noise also sets a floor under the variance, which
    would otherwise vanish where the models overlap.
    """
    tally = fits[0].tally
    first, second = (fit.unshrunk.log_prob(tally.events) for fit in fits)
    gain, extra = tally.counts @ (second - first), len(fits[1].x) - len(fits[0].x)
    variance = tally.counts @ (second - first - gain / tally.n_people) ** 2 + max(abs(extra), 1)
    return float((gain - np.clip(gain, min(extra, 0), max(extra, 0))) / np.sqrt(variance))
