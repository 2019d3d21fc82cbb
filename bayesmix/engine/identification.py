"""How many of a model's parameters the data can tell apart."""

from collections.abc import Callable

import numpy as np

from ..data.responses import MISSING
from ..data.tally import Events, Space, Tally, gap_groups
from .engine import Engine

_MAX_CELLS = 2**12
_STEP = 1e-3
_N_POINTS = 8


def n_parameters(engine: Engine, tally: Tally, x: np.ndarray) -> int:
    """The number of parameters that the probabilities of all that was asked can identify."""
    events = _booklet_cells(tally)
    if events is None:
        if engine.model.is_identified or engine.space.n_cells > _MAX_CELLS:
            return engine.size
        events = engine.space.cells
    return jacobian_rank(engine.log_prob_function(events), x)


def jacobian_rank(log_prob: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> int:
    """The rank of the derivatives of the cell probabilities: the highest at a few points near `x`.

    At any one point, such as a boundary, the rank may drop by coincidence or be lost in rounding.
    """
    rank, rng = 0, np.random.default_rng(0)
    for spread in np.linspace(0.3, 2, _N_POINTS):
        rank = max(rank, _rank_at(log_prob, np.clip(x, -2, 2) + rng.normal(0, spread, len(x))))
        if rank == len(x):
            break
    return rank


def _rank_at(log_prob: Callable[[np.ndarray], np.ndarray], x: np.ndarray) -> int:
    steps = _STEP * np.array([1, 2, 4])[:, None, None]
    shifts = (steps * np.eye(len(x))).reshape(-1, len(x))
    values = log_prob(np.vstack([x, x + shifts, x - shifts]))
    if not np.isfinite(values).all():
        return 0
    up, down = values[1:].reshape(2, 3, len(x), -1)
    jacobian = (up - down) / (2 * steps) * np.exp(values[0] / 2)
    # Richardson's extrapolation from two pairs of steps. Their difference measures the error.
    fine, coarse = (4 * jacobian[:2] - jacobian[1:]) / 3
    singular = np.linalg.svd(fine, compute_uv=False)
    return int(np.sum(singular > 3 * np.linalg.norm(fine - coarse, 2) + 1e-12 * singular[0]))


def _booklet_cells(tally: Tally) -> Events | None:
    """Every pattern of each booklet, if there are few and nobody answered every item."""
    n_items, most = len(tally.space.variables), tally.events.most_answers
    if most == n_items or 2**most > _MAX_CELLS or len(tally.events) > _MAX_CELLS:
        return None
    masks = gap_groups(tally)[0]
    if np.sum(2 ** masks.sum(axis=1)) > _MAX_CELLS or n_items > 100:
        return None
    booklets = []
    for mask in masks:
        patterns = Space.from_items(np.array(tally.space.variables)[mask]).cells.rows
        booklets.append(np.full((len(patterns), n_items), MISSING, np.int8))
        booklets[-1][:, mask] = patterns
    return Events(tally.space, np.vstack(booklets))
