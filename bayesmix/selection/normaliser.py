"""log Z(λ), the log of the sum over all patterns of P_first^(1 - λ) P_second^λ."""

from collections.abc import Callable
from functools import lru_cache

import numpy as np
from numba import njit
from scipy.special import log_expit, log_softmax, logsumexp

from ..data.tally import Events, Space
from ..engine.fast.ops import batch_log_prob
from ..engine.fast.packing import pack
from ..models.mixtures.geometric import mix
from ..models.observed import draw_answers

type BinaryGrid = tuple[np.ndarray, np.ndarray]
type Normaliser = Callable[[np.ndarray], np.ndarray]

_ALWAYS_LISTED, _LISTED_IF_NEEDED = 10, 13
_STEP = 0.25
_OFFSETS = np.arange(-3, 5)
_LAW_IS_NORMAL = 60  # Items.
_DEVIATES = np.linspace(-6, 6, 31)
_LOG_DENSITY = log_softmax(-(_DEVIATES**2) / 2)


def normaliser(
    first: BinaryGrid, second: BinaryGrid, n_draws: int, rng: np.random.Generator
) -> tuple[Normaliser, bool]:
    """The cheapest way to log Z for these two grids, and whether it is exact."""
    n_items = first[1].shape[1]
    if n_items > _ALWAYS_LISTED:
        if _has_sufficient_score(first) and len(second[0]) == 2:
            return by_recursion(first, second), True
        if _has_sufficient_score(second) and len(first[0]) == 2:
            swapped = by_recursion(second, first)
            return lambda lams: swapped(1 - lams), True
    if n_items <= _LISTED_IF_NEEDED:
        return by_enumeration(first, second), True
    return by_importance(first, second, n_draws, rng), False


def summed(first: np.ndarray, second: np.ndarray) -> Normaliser:
    """log Z (λ, ...) from the two models' log probabilities of every cell (..., cell)."""

    def log_z(lams: np.ndarray) -> np.ndarray:
        log_weights = mix(first, second, lams.reshape(-1, *(1,) * first.ndim))
        top = log_weights.max(axis=-1)
        return top + np.log(np.exp(log_weights - top[..., None]).sum(axis=-1))

    return log_z


def by_enumeration(first: BinaryGrid, second: BinaryGrid) -> Normaliser:
    packed = _all_patterns(first[1].shape[1])
    return summed(batch_log_prob(*first, **packed), batch_log_prob(*second, **packed))


def by_importance(
    first: BinaryGrid, second: BinaryGrid, n_draws: int, rng: np.random.Generator
) -> Normaliser:
    """Draw equally from both models, and use Z(0) = Z(1) = 1 to remove most of the noise."""
    rows = np.vstack([draw_answers(*grid, n_draws // 2, rng) for grid in (first, second)])
    packed = pack(Events(_space(rows.shape[1]), rows))
    one, two = batch_log_prob(*first, **packed), batch_log_prob(*second, **packed)
    proposal = np.logaddexp(one, two)
    rough = summed(one - proposal, two - proposal)
    at_first, at_second = rough(np.array([0.0, 1.0]))
    return lambda lams: rough(lams) - mix(at_first, at_second, lams)


def by_recursion(scored: BinaryGrid, classes: BinaryGrid) -> Normaliser:
    """For a model whose total score s is sufficient, and one with two classes.

    With t the sum of the between-class logit gaps of the right answers, the mixture's weight is
    exp(η·u) times a function of (s, t), so only the joint law of s and t is needed.
    """
    (node_weights, logits), (class_weights, class_logits) = scored, classes
    scores = np.arange(logits.shape[1] + 1)
    easiness = logits[len(logits) // 2]
    all_wrong = node_weights + log_expit(-logits).sum(axis=1)
    by_score = logsumexp(all_wrong + np.outer(scores, logits[:, 0] - easiness[0]), axis=1)
    low, high = class_weights + log_expit(-class_logits).sum(axis=1)
    gaps = class_logits[1] - class_logits[0]
    typical = np.median(gaps)

    def exactly(lam: float) -> float:
        step = _STEP / max(1.0, abs(lam))
        tilts = mix(easiness, class_logits[0], lam)
        log_mass, law, origin = _joint_law(tilts, (gaps - typical) / step)
        t = (np.arange(law.shape[1]) - origin) * step + typical * scores[:, None]
        with np.errstate(divide="ignore"):
            terms = np.log(np.abs(law)) + lam * np.logaddexp(low, high + t)
        terms += (log_mass + (1 - lam) * by_score)[:, None]
        top = terms.max()
        return float(top + np.log(np.sum(np.sign(law) * np.exp(terms - top))))

    def by_moments(lam: float) -> float:
        # With c and d the two classes' terms, (c + d)^λ = c^λ (1 + d/c)^(λ - 1) + the same for d.
        # Only the last factors need the law of t, and as a sum of many items that is normal.
        terms = []
        for own, level, sign in zip(class_logits, (low, high), (1, -1), strict=True):
            log_mass, mean, variance = _moments_by_score(mix(easiness, own, lam), gaps)
            shared = _log_mean_power(sign * (high - low + mean), np.sqrt(variance), lam - 1)
            terms.append(log_mass + (1 - lam) * by_score + lam * level + shared)
        return float(np.logaddexp.reduce(np.concatenate(terms)))

    at = exactly if len(gaps) <= _LAW_IS_NORMAL else by_moments
    return lambda lams: np.array([at(lam) for lam in lams])


@njit(cache=True, error_model="numpy")
def _moments_by_score(tilts: np.ndarray, gaps: np.ndarray) -> tuple[np.ndarray, ...]:
    """The log mass of each score, and the mean and variance of t given it."""
    # Each score's mass is kept as a ratio to the one below, which needs no exponentials.
    old, new = np.zeros((3, len(tilts) + 2)), np.zeros((3, len(tilts) + 2))
    old[0, 0] = new[0, 0] = np.inf
    for item in range(len(tilts)):
        odds, gap = np.exp(min(max(tilts[item], -200.0), 200.0)), gaps[item]
        for below in range(item + 1):
            score = below + 1
            step, apart = odds / (old[0, score] + odds), old[1, below] + gap - old[1, score]
            new[0, score] = (old[0, score] + odds) / (1 + odds / old[0, below])
            new[1, score] = old[1, score] + step * apart
            new[2, score] = (1 - step) * (old[2, score] + step * apart**2) + step * old[2, below]
        old, new = new, old
    old[0, 0] = 1.0
    return np.cumsum(np.log(old[0, :-1])), old[1, :-1], old[2, :-1]


def _log_mean_power(mean: np.ndarray, sd: np.ndarray, power: float) -> np.ndarray:
    """log E (1 + e^z)^power, for each normal z."""
    result = np.where(mean > 0, power * mean + (power * sd) ** 2 / 2, 0.0)
    near = np.abs(mean) < 15 + 6 * sd + abs(power) * sd**2
    terms = power * np.logaddexp(0, mean[near, None] + sd[near, None] * _DEVIATES) + _LOG_DENSITY
    top = terms.max(axis=1)
    result[near] = top + np.log(np.exp(terms - top[:, None]).sum(axis=1))
    return result


def _joint_law(tilts: np.ndarray, shifts: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """The log mass of each score, the law of t on a grid given the score, and where t is 0."""
    whole = np.floor(shifts).astype(np.int64)
    # Each shift falls between grid points, and is spread over eight by Lagrange's weights.
    apart = _OFFSETS[:, None] - _OFFSETS
    ratios = ((shifts - whole)[:, None, None] - _OFFSETS) / np.where(apart, apart, 1)
    weights = np.where(apart, ratios, 1).prod(axis=2)
    moves = whole[:, None] + _OFFSETS
    origin = int(-np.minimum(moves[:, 0], 0).sum())
    law = np.zeros((len(tilts) + 1, origin + np.maximum(moves[:, -1], 0).sum() + 1))
    return _add_items(law, origin, tilts, moves, weights), law, origin


@njit(cache=True)
def _add_items(
    law: np.ndarray, origin: int, tilts: np.ndarray, moves: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    log_mass = np.full(len(law), -np.inf)
    log_mass[0], law[0, origin] = 0.0, 1.0
    low, high = origin, origin + 1
    for item in range(len(tilts)):
        for score in range(item + 1, 0, -1):
            if_right = log_mass[score - 1] + tilts[item]
            total = np.logaddexp(log_mass[score], if_right)
            stay, step = np.exp(log_mass[score] - total), np.exp(if_right - total)
            log_mass[score] = total
            row, below = law[score, low:high], law[score - 1, low:high]
            for t in range(high - low):
                row[t] *= stay
            for at in range(moves.shape[1]):
                row, weight = law[score, low + moves[item, at] :], step * weights[item, at]
                for t in range(high - low):
                    row[t] += weight * below[t]
        low, high = low + min(moves[item, 0], 0), high + max(moves[item, -1], 0)
    return log_mass


def _has_sufficient_score(grid: BinaryGrid) -> bool:
    """Whether moving between nodes shifts every item's logit equally."""
    return bool(np.ptp(grid[1] - grid[1][0], axis=1).max() < 1e-9)


def _space(n_items: int) -> Space:
    return Space.from_items([str(item) for item in range(n_items)])


@lru_cache(maxsize=16)
def _all_patterns(n_items: int) -> dict[str, np.ndarray]:
    return pack(_space(n_items).cells)
