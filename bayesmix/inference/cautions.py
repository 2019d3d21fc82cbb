"""Signs that a fit, or the data behind it, should be read with care."""

import numpy as np
from scipy.special import ndtr, xlogy

from ..data.responses import MISSING
from ..data.tally import Tally
from .point import PointFit

_ROWS_AT_ONCE = 50_000
_GAP_ALPHA = 0.01


def fit_cautions(fit: PointFit) -> list[str]:
    tally, model = fit.tally, fit.model
    notes = model.cautions(fit.values, tally.space, tally.n_people)
    if fit.starts_at_best == 1 and len(fit.start_values) > 1:
        notes.append(
            f"Only 1 of {len(fit.start_values)} starts reached the best value, so a better optimum "
            "may exist. Fit again with more starts."
        )
    if model.latent is not None and _no_better_than_independence(fit):
        what = "classes coincide, so their shares are" if model.latent == "class" else "scale is"
        notes.append(f"The items look unrelated to each other: the {what} not identified.")
    return notes


def _no_better_than_independence(fit: PointFit) -> bool:
    right, answered = fit.tally.item_totals
    wrong = answered - right
    independent = np.sum(xlogy(right, right) + xlogy(wrong, wrong) - xlogy(answered, answered))
    # Classes fitted to noise gain about twice their extra parameters, more than χ² would say.
    extra = max(fit.engine.size - len(right), 1)
    return bool(2 * (fit.log_likelihood - independent) < 2 * extra + 3 * np.sqrt(extra))


def gap_notes(tally: Tally) -> list[str]:
    """State the assumption about missing answers, and whether the data speak against it."""
    if not tally.events.has_gaps:
        return []
    notes = [
        "Missing answers are summed out, not scored wrong. The tests assume that the gaps are "
        "unrelated to ability."
    ]
    z = _gap_z(tally)
    worst = int(np.abs(z).argmax())
    # Half of α goes to the number of gaps, and the items share the other half.
    overall = 2 * ndtr(-abs(z[-1])) < _GAP_ALPHA / 2
    if overall or 2 * ndtr(-abs(z[worst])) * len(z) < _GAP_ALPHA / 2:
        worst = -1 if overall else worst
        who = "more gaps" if overall else f"no answer to {tally.space.variables[worst]}"
        notes.append(
            f"These data speak against that: people with {who} did "
            f"{'worse' if z[worst] < 0 else 'better'} on the items that they answered "
            f"(z = {z[worst]:.1f}), so treat the p-values with caution. If a gap means that the "
            'person could not answer, read the file with omitted="wrong".'
        )
    return notes


def _gap_z(tally: Tally) -> np.ndarray:
    """How each item's gaps, and last the number of gaps, go with doing well on the other items."""
    shares = 1 - tally.item_totals[1] / tally.n_people
    typical = np.append(shares, shares.sum())
    sums = np.zeros((2, len(typical)))
    for at in range(0, len(tally.events), _ROWS_AT_ONCE):
        rows, counts = (a[at : at + _ROWS_AT_ONCE] for a in (tally.events.rows, tally.counts))
        gaps = rows == MISSING
        surplus = np.where(gaps, 0, rows - tally.item_means).sum(axis=1) / (~gaps).sum(axis=1)
        products = (np.column_stack([gaps, gaps.sum(axis=1)]) - typical) * surplus[:, None]
        sums += counts @ products, counts @ products**2
    return sums[0] / np.sqrt(sums[1] + 1e-300)
