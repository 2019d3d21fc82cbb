"""The relative fit of a model to the mixture, with both components fixed (eq. 5)."""

import numpy as np

from ..models.geometric import mix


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
