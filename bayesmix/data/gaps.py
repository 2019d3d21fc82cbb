"""Whether the gaps in a test go with the answers, as on an adaptive test or under a stop rule."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from .responses import MISSING

_ALPHA = 0.004  # For each of three tests.
_VALUES_AT_ONCE = 2_000_000
_FEW_ROWS = 2000
# How far the people who answered an item may differ from everyone: in standard errors before
# tests that hold the gaps fixed go wrong, and in the share right before estimates do.
_ERRORS, _SHARE = 1.5, 0.03


@dataclass(frozen=True)
class Selection:
    """How people's gaps go with doing well on the items that they answered.

    `z` is for the gaps in `item` or, if that is None, for the number of gaps.
    """

    is_found: bool = False
    z: float = 0.0
    item: int | None = None
    #: Samples simulated with the same gaps no longer resemble the data.
    distorts_tests: bool = False
    #: Those who answered an item are far from a random sample, so only the likelihood holds.
    distorts_shares: bool = False


def find_selection(rows: np.ndarray, counts: np.ndarray, item_means: np.ndarray) -> Selection:
    """Test the number of gaps, each item's gaps, and all the items' together."""
    n_people, n_items = counts.sum(), rows.shape[1]
    shares = np.einsum("n,nm->m", counts, rows == MISSING) / n_people
    typical, sums = np.append(shares, shares.sum()), np.zeros((2, n_items + 1))
    step = max(_FEW_ROWS, _VALUES_AT_ONCE // n_items)
    for at in range(0, len(rows), step):
        gaps, some = rows[at : at + step] == MISSING, counts[at : at + step]
        n_gaps = gaps.sum(axis=1)
        surplus = ((rows[at : at + step] == 1).sum(axis=1) - ~gaps @ item_means) / (
            n_items - n_gaps
        )
        products = (np.column_stack([gaps, n_gaps]) - typical) * surplus[:, None]
        sums += some @ products, some @ products**2
    errors = np.sqrt(sums[1] + 1e-12)
    z = sums[0] / errors
    is_clear = np.abs(z[:-1]) > -NormalDist().inv_cdf(_ALPHA / 2 / n_items)
    by_number = abs(z[-1]) > -NormalDist().inv_cdf(_ALPHA / 2)
    if len(rows) <= _FEW_ROWS and not is_clear.any():
        # With few people on each item, no one of them may stand out.
        scaled = np.sqrt(counts)[:, None] * products[:, :-1] / errors[:-1]
        is_clear |= _are_large_together(z[:-1], scaled) & (np.abs(z[:-1]) > 2)
    if not (by_number or is_clear.any()):
        return Selection()
    item = None if by_number else int(np.abs(z[:-1]).argmax())
    in_errors = np.abs(z[:-1]) * np.sqrt(shares)
    in_shares = np.abs(sums[0, :-1]) / (n_people * (1 - shares) + 1)
    distorting = is_clear & (in_errors > _ERRORS)
    strong = distorting & (in_shares > _SHARE)
    return Selection(
        True, float(z[-1 if item is None else item]), item, distorting.any(), strong.any()
    )


def _are_large_together(z: np.ndarray, scaled: np.ndarray) -> bool:
    """The sum of squares against Satterthwaite's χ², as items of one booklet share their z."""
    from scipy.special import chdtrc  # Slow to import, and not needed to read a file.

    gram = scaled.T @ scaled if len(scaled) > len(z) else scaled @ scaled.T
    unit = np.sum(gram**2) / (np.trace(gram) + 1e-12) + 1e-12
    return bool(chdtrc(np.trace(gram) / unit, z @ z / unit) < _ALPHA)


def standing_of_takers(rows: np.ndarray, counts: np.ndarray, item_means: np.ndarray) -> np.ndarray:
    """Roughly the mean ability of those who answered each item, by reciprocal averaging."""
    from scipy.sparse import csr_array

    answered = csr_array(rows != MISSING).astype(float)
    n_answers, n_takers = answered.sum(axis=1), counts @ answered + 1e-9
    people = ((rows == 1).sum(axis=1) - answered @ item_means) / n_answers
    for _ in range(4):
        people -= np.average(people, weights=counts)
        people /= np.sqrt(np.average(people**2, weights=counts)) + 1e-12
        items = (counts * people) @ answered / n_takers
        people = answered @ items / n_answers
    return np.clip(items, -3, 3)
