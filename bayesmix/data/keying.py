"""Items that run against the rest of the test, as reversed or mis-keyed ones do."""

from statistics import NormalDist

import numpy as np

from .responses import MISSING

_ALPHA = 0.01  # A bound on the chance of naming any item that is merely unrelated to the rest.
_FIRST_LOOK, _MOST_ANSWERS = 1500, 4_000_000
_SUSPECT_Z = -1.5


def critical_z(n_items: int) -> float:
    return NormalDist().inv_cdf(_ALPHA / n_items)


def opposed_items(answers: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which items go beyond chance against the larger part of the test, which hangs together."""
    n_items = answers.shape[1]
    everything = np.ones(n_items, bool)
    some, their_counts = _residuals(answers, counts, _FIRST_LOOK)
    if (_rest_z(some, their_counts, everything) > 1).all():
        return ~everything
    residuals, counts = _residuals(answers, counts, _MOST_ANSWERS // n_items)
    covariances = residuals.T * counts @ residuals
    np.fill_diagonal(covariances, 0)
    signs, with_rest = np.ones(n_items), covariances.sum(axis=1)
    while (signs * with_rest)[worst := np.argmin(signs * with_rest)] < -1e-9:
        signs[worst] *= -1
        with_rest += 2 * signs[worst] * covariances[worst]
    most = signs * (signs.sum() or signs[0]) > 0
    # Some choice of signs makes even noise look related, so allow for having tried them all.
    squares = residuals**2
    variance = counts @ (squares.sum(axis=1) ** 2 - (squares**2).sum(axis=1)) / 2
    needed = 2 * (n_items * np.log(2) - np.log(_ALPHA))
    if (signs @ with_rest / 2) ** 2 < needed * variance:
        return ~everything
    return ~most & (_rest_z(residuals, counts, most) < critical_z(n_items))


def rest_z(answers: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The z of each item's covariance with the total of the others."""
    residuals, counts = _residuals(answers, counts, _MOST_ANSWERS // answers.shape[1])
    return _rest_z(residuals, counts, np.ones(answers.shape[1], bool))


def suspect_items(answers: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which items lean against the rest, by too little to be sure among so many."""
    return rest_z(answers, counts) < _SUSPECT_Z


def _residuals(answers: np.ndarray, counts: np.ndarray, n_rows: int) -> tuple[np.ndarray, ...]:
    """Answers less their item's mean, with 0 for a gap, in about so many evenly spaced rows."""
    step = -(-len(answers) // n_rows)
    right, answered = answers[::step] == 1, answers[::step] != MISSING
    counts = counts[::step].astype(float)
    return (right - counts @ right / (counts @ answered + 1e-9)) * answered, counts


def _rest_z(residuals: np.ndarray, counts: np.ndarray, scored: np.ndarray) -> np.ndarray:
    """The z of each item's covariance with the total of the other `scored` items."""
    rest = (residuals @ scored)[:, None] - residuals * scored
    products, asked = residuals * rest, residuals != 0
    if_unrelated = (counts @ residuals**2) * (counts @ (asked * rest**2)) / (counts @ asked + 1e-9)
    # The larger variance keeps one odd person on a very easy item from passing for evidence.
    observed = counts @ products**2 - (counts @ products) ** 2 / counts.sum()
    return counts @ products / np.sqrt(np.maximum(if_unrelated, observed) + 1e-12)
