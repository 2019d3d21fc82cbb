"""Values in bins, and a distribution made ready to be fitted to them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pymc as pm
from scipy.optimize import minimize

from ..data.tally import Tally
from ..engine.engine import Engine, with_jacobian
from ..engine.fast.graph import NUMPY
from ..errors import DataError
from ..models.tables.binned import Binned

_MAX_BINS = 30
_PEOPLE_PER_BIN = 5


def checked_cuts(cuts: Sequence[float], is_discrete: bool) -> np.ndarray:
    edges = np.asarray(cuts, dtype=float)
    if edges.ndim != 1 or not np.isfinite(edges).all() or (np.diff(edges) <= 0).any():
        raise ValueError("cuts must be finite numbers that rise. The outer bins are open already.")
    return np.unique(np.floor(edges)) if is_discrete else edges


def default_cuts(people: pd.Series, is_discrete: bool) -> np.ndarray:
    values, counts = people.index.to_numpy(), people.to_numpy()
    total, are_people = counts.sum(), (counts % 1 == 0).all()
    # One bin that is short by chance sets the estimate, so bins grow with the sample.
    least = max(_PEOPLE_PER_BIN, total**0.5 / 2) if are_people else 0.0
    last = _bin_ends(counts, least)
    if len(last) >= _MAX_BINS or (not is_discrete and len(values) > _MAX_BINS):
        n_bins = np.clip(total ** (1 / 3), 6, _MAX_BINS) if are_people else _MAX_BINS
        last = _bin_ends(counts, max(least, total / (round(n_bins) + 0.5)))
    return values[last] if is_discrete else (values[last] + values[last + 1]) / 2


def _bin_ends(counts: np.ndarray, least: float) -> np.ndarray:
    """Where to close bins so that each, and the open one after them, holds at least so many."""
    ends, held, left = [], 0.0, counts.sum()
    for at, count in enumerate(counts[:-1].tolist()):
        held, left = held + count, left - count
        if min(held, left) >= least:
            ends.append(at)
            held = 0.0
    return np.array(ends, dtype=int)


def bin_labels(cuts: np.ndarray, is_discrete: bool) -> tuple[str, ...]:
    if not len(cuts):
        return ("all",)
    if is_discrete:
        spans = zip([0, *(cuts[:-1].astype(int) + 1)], cuts.astype(int), strict=True)
        closed = (f"{low}-{high}" if high > low else str(high) for low, high in spans)
        return *closed, f"{cuts[-1] + 1:.0f} or more"
    for digits in range(4, 18):
        texts = [f"{cut:.{digits}g}" for cut in cuts]
        if len(set(texts)) == len(texts):
            break
    closed = (f"{low} to {high}" for low, high in zip(texts, texts[1:], strict=False))
    return f"up to {texts[0]}", *closed, f"over {texts[-1]}"


def scaled(model: Binned, table: Tally) -> Binned:
    """Start from a rough ordinary fit, in units of what one person says about each parameter."""
    try:
        engine = Engine(model, table.space)
        log_q = engine.log_prob_function(table.events)
        drawn = pm.draw(list(model.own_priors.values()), 200, random_seed=0, mode=NUMPY)
        named = zip(model.own_priors, np.reshape(drawn, (-1, 200)), strict=True)
        x = np.vstack([engine.layout.initial, engine.to_x(dict(named))])
        shares = table.counts / table.n_people
        best = x[np.nanargmax(log_q(x) @ shares)]
    except NotImplementedError as error:
        raise DataError(
            f"Fitting {model.label} needs priors that can be drawn from, and its cumulative "
            f"distribution function, and PyMC lacks one of them: {error}"
        ) from error
    # Line searches find their own scale, which is not yet known.
    best = minimize(lambda x: -log_q(x[None])[0] @ shares, best, method="Powell").x
    fitted, jacobian = with_jacobian(log_q, best[None], 1e-4)
    information = jacobian[0] ** 2 @ np.exp(fitted[0])
    units = 1 / np.sqrt(np.maximum(information, 1 / (1 + best**2) / 100))
    values = engine.values(best[None])
    pairs = zip(engine.graph.free, units.tolist(), strict=True)
    return replace(model, scales=tuple((name, float(values[name][0]), u) for name, u in pairs))
