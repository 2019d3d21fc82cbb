"""A mixture of two normals with one spread, and how far its density dips between them."""

from functools import cache

import numpy as np
from scipy.special import expit

from ..grid import Tensor

#: One hump has at most this valley. Classes have at least that, and this share of people each.
SHALLOW, DEEP, SMALLEST_CLASS = 0.15, 0.5, 0.05


def valley(separation: np.ndarray, share: np.ndarray) -> np.ndarray:
    """The dip as a share of the lower hump, for means so many spreads apart: 0 for one hump."""
    separation, share = np.minimum(separation, 30)[..., None], np.asarray(share)[..., None]
    x = np.linspace(0, 1, 401) * separation  # Both peaks lie between the means.
    density = (1 - share) * np.exp(-(x**2) / 2) + share * np.exp(-((x - separation) ** 2) / 2)
    left = np.maximum.accumulate(density, axis=-1)
    right = np.maximum.accumulate(density[..., ::-1], axis=-1)[..., ::-1]
    return np.max(1 - density / np.minimum(left, right), axis=-1)


def separation_for(depth: float, log_odds: Tensor | np.ndarray) -> Tensor | np.ndarray:
    """The separation that gives this valley to a share with these log odds, to within 0.03."""
    return sum(c * term for c, term in zip(_coefficients(depth), _terms(log_odds), strict=True))


def _terms(log_odds: Tensor | np.ndarray) -> list:
    # The humps change places at even shares, and a search would stall on that corner.
    size = (log_odds**2 + 0.01) ** 0.5
    return [1 + 0 * size, size, (1 + size) ** 0.5]


@cache
def _coefficients(depth: float) -> np.ndarray:
    log_odds = np.linspace(0, 6, 25)
    low, high = np.zeros(25), np.full(25, 12.0)
    for _ in range(16):
        middle = (low + high) / 2
        is_deeper = valley(middle, expit(log_odds)) > depth
        low, high = np.where(is_deeper, low, middle), np.where(is_deeper, middle, high)
    return np.linalg.lstsq(np.column_stack(_terms(log_odds)), low)[0]
