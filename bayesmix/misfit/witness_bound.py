"""A lower bound on π* from whole answer patterns, however many there could be.

A model that describes 1 - π of people, and puts a share s on some patterns, needs (1 - π) s of them
to be there. A richer model, the witness, says which patterns to count.
"""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.cluster.vq import kmeans2, vq
from scipy.special import logsumexp

from ..data.responses import MISSING
from ..data.tally import Events, Tally
from ..engine.fast.graph import GRADIENT
from ..engine.fast.ops import batch_log_prob
from ..engine.fast.packing import pack
from ..engine.map_fit import MapFit
from ..engine.simulate import drawn_like
from ..results.pi_star_bound import deciding_trial

type BinaryGrid = tuple[np.ndarray, np.ndarray]

SHARES = np.array([0.04, 0.15, 0.45, 0.85])
_SCOUTED_SHARE, _SEARCHED_SHARES = 0.3, (0.07, 0.15, 0.4)
_DESCRIBED_SHARE, _N_CLUSTERS = 0.15, 5
_STEEPER = 1.5, 6.0
_N_DRAWS, _N_STEPS = 2500, 30
_FIRST_STEP, _HALVING_STEPS, _LONGEST_MOVE = 0.8, 8, 0.5
_TIE = 1e-7
_N_PATTERNS, _N_TO_DESCRIBE, _FEW_DRAWN = 10, 500, 30


@dataclass(frozen=True, eq=False)
class Witness:
    """A rich model's grid for everyone, and for each fold its grid without that fold's people."""

    labels: tuple[str, ...]
    tally: Tally
    grid: BinaryGrid
    folds: np.ndarray
    fold_grids: BinaryGrid

    @cached_property
    def held_out(self) -> np.ndarray:
        """The log probability (fold, event)."""
        return batch_log_prob(*self.fold_grids, **pack(self.tally.events))


def find_bound(fit: MapFit, witness: Witness, rng: np.random.Generator) -> dict[str, Any]:
    """The fields of a `BoundRecord`. `fit` is to the witness's people, under proper priors."""
    n_people = witness.tally.n_people
    effective = 1 / (1 / n_people + 1 / (_N_DRAWS * len(witness.folds)))
    numbers = count()
    rows: list[tuple] = []

    def try_out(*grids: BinaryGrid) -> pd.DataFrame:
        for grid in grids:
            found = _shares_found(grid, witness, rng)
            rows.extend(zip([next(numbers)] * len(SHARES), SHARES, found, strict=True))
        return pd.DataFrame(rows, columns=["candidate", "expected", "found"])

    def grid_at(x: np.ndarray) -> BinaryGrid:
        return fit.engine.grid_at(x).binary

    starts = [fit.x, *_other_starts(fit, witness, rng)]
    ends = [_most_favourable(fit, x, witness, _SCOUTED_SHARE, rng, _N_STEPS // 2) for x in starts]
    best = ends[int(deciding_trial(try_out(*map(grid_at, ends)), effective)["candidate"])]
    nearby = [grid_at(_most_favourable(fit, best, witness, s, rng)) for s in _SEARCHED_SHARES]
    log_weights, logits = nearby[0]
    # With slopes near infinity a model can describe those with the commonest patterns, if no more.
    steeper = [(log_weights, factor * logits) for factor in _STEEPER if fit.model.latent]
    trials = try_out(fit.grid.binary, *nearby, *steeper)
    return {
        "trials": trials,
        "effective_people": effective,
        "n_people": n_people,
        "n_items": len(witness.tally.space.variables),
        "witnesses": witness.labels,
        # The best candidate may ignore a whole group, so it would mislead about the items.
        **_missing(fit.grid.binary, witness, _DESCRIBED_SHARE, rng),
    }


def _log_ratio(witness: BinaryGrid, grid: BinaryGrid, events: Events) -> np.ndarray:
    """Low where the model has too many people."""
    packed = pack(events)
    return batch_log_prob(*witness, **packed) - batch_log_prob(*grid, **packed)


def _among_lowest(share: Any, ratios: np.ndarray, drawn: Tally, of_drawn: np.ndarray) -> np.ndarray:
    """How much of a pattern with each ratio lies in the lowest `share` of the people drawn."""
    order = np.argsort(of_drawn)
    below = np.append(0, np.cumsum(drawn.counts[order])) / drawn.n_people
    low, high = (below[np.searchsorted(of_drawn[order], ratios + tie)] for tie in (-_TIE, _TIE))
    return np.clip((share - low) / (high - low + 1e-12), 0, 1)


def _shares_found(grid: BinaryGrid, witness: Witness, rng: np.random.Generator) -> np.ndarray:
    """Of held-out people, on the most over-predicted patterns that hold each of `SHARES`."""
    ratios = witness.held_out - batch_log_prob(*grid, **pack(witness.tally.events))
    counts = np.zeros(len(SHARES))
    for fold, own, *theirs in zip(witness.folds, ratios, *witness.fold_grids, strict=True):
        drawn = drawn_like(witness.tally, grid, _N_DRAWS, rng)
        of_drawn = _log_ratio((theirs[0], theirs[1]), grid, drawn.events)
        counts += _among_lowest(SHARES[:, None], own[fold > 0], drawn, of_drawn) @ fold[fold > 0]
    return counts / witness.folds.sum()


def _other_starts(fit: MapFit, witness: Witness, rng: np.random.Generator) -> np.ndarray:
    """For each cluster of people, the best fit without it: a model may best ignore a group."""
    tally, rows = fit.tally, fit.tally.events.rows
    points = np.where(rows == MISSING, tally.item_means, rows)
    people = rng.choice(len(rows), _N_DRAWS, p=tally.counts / tally.n_people)
    with warnings.catch_warnings(action="ignore"):  # An empty cluster is left out below.
        centres = kmeans2(points[people], _N_CLUSTERS, minit="++", rng=rng)[0]
    cluster = vq(points, centres, check_finite=False)[0]
    kept = np.array([*product([False, True], repeat=_N_CLUSTERS)])[:-1]
    kept = kept[kept[:, cluster] @ tally.counts > tally.n_people / _N_CLUSTERS]
    subsets = kept[:, cluster] * tally.counts
    x = fit.refit([tally.with_counts(subsets)], fit.engine.starts(tally, 1, rng)).x

    def described(*grid: np.ndarray) -> float:
        drawn = drawn_like(tally, (grid[0], grid[1]), _N_DRAWS // 2, rng)
        ratios = _log_ratio(witness.grid, (grid[0], grid[1]), drawn.events)
        worst = drawn.counts * _among_lowest(0.5, ratios, drawn, ratios)
        return float(logsumexp(ratios, b=worst))

    scores = np.array([*map(described, *fit.engine.grid(x).binary, strict=True)])
    return x[np.unique(np.where(kept.T, -np.inf, scores).argmax(axis=1))]


def _most_favourable(
    fit: MapFit,
    x: np.ndarray,
    witness: Witness,
    share: float,
    rng: np.random.Generator,
    n_steps: int = _N_STEPS,
) -> np.ndarray:
    """The parameters at which the witness has most people on the model's worst `share`.

    The slope of that is minus the mean score of those patterns, so each step draws people from the
    model and moves away from the worst of them, as Fisher scoring would.
    """
    path, engine = [], fit.engine
    inverse_information = fit.tame_covariance * fit.tally.n_people
    for step in range(n_steps):
        grid = engine.grid_at(x).binary
        drawn = drawn_like(fit.tally, grid, _N_DRAWS, rng)
        ratios, mass = _log_ratio(witness.grid, grid, drawn.events), drawn.counts / drawn.n_people
        # Everyone's mean score is 0 but for noise, which subtracting it removes.
        weights = mass * (1 - _among_lowest(share, ratios, drawn, ratios) / share)
        ((density, data),) = engine.objectives(drawn.with_counts(weights), prior_weight=0)
        spread = np.sqrt(np.cov(ratios, aweights=mass, ddof=0))
        move = inverse_information @ density(x, *data)[0][GRADIENT]
        move *= _FIRST_STEP * spread / (1 + step / _HALVING_STEPS)
        x = x + move * _LONGEST_MOVE / max(np.abs(move).max(), _LONGEST_MOVE)
        path.append(x)
    return np.mean(path[n_steps // 2 :], axis=0)


def _missing(
    grid: BinaryGrid, witness: Witness, share: float, rng: np.random.Generator
) -> dict[str, pd.DataFrame]:
    """The commonest of the over-predicted patterns, and each item's part in them."""
    drawn = drawn_like(witness.tally, grid, 8 * _N_DRAWS, rng)
    ratios = _log_ratio(witness.grid, grid, drawn.events)
    missing = drawn.with_counts(drawn.counts * _among_lowest(share, ratios, drawn, ratios))
    chances = np.exp(batch_log_prob(*grid, **pack(drawn.events)))
    top = np.lexsort((-chances, -missing.counts))[: min(_N_PATTERNS, np.sum(missing.counts > 0))]
    rows = drawn.events.rows[top]
    patterns = pd.DataFrame(
        {"score": (rows == 1).sum(axis=1), "times_too_common": np.exp(-ratios[top])},
        pd.Index(["".join(row) for row in np.array(["0", "1", "."])[rows]], name="pattern"),
    )

    some = missing.with_counts(rng.multinomial(_N_TO_DESCRIBE, missing.counts / missing.n_people))
    some = some.occupied()

    def mean_ratio(without: int | slice) -> float:
        rows = some.events.rows.copy()
        rows[:, without] = MISSING
        events = replace(some.events, rows=rows)
        return float(np.average(_log_ratio(witness.grid, grid, events), weights=some.counts))

    names = pd.Index(drawn.space.variables, name="item")
    whole = mean_ratio(slice(0))
    parts = np.maximum([mean_ratio(item) - whole for item in range(len(names))], 0)
    columns = {"part": parts / (parts.sum() or 1)}
    # An item of the wrong slope errs one way among the weak, and the other among the strong.
    right = (drawn.events.rows == 1).sum(axis=1) / (drawn.events.rows != MISSING).sum(axis=1)
    is_high = right > np.average(right, weights=drawn.counts)
    for half, is_in in {"low": ~is_high, "high": is_high}.items():
        for whom, people in {"missing": missing, "all": drawn}.items():
            hits, answered = people.with_counts(people.counts * is_in).item_totals
            columns[f"{half}_{whom}"] = hits / np.where(answered > _FEW_DRAWN, answered, np.nan)
    items = pd.DataFrame(columns, names).sort_values("part", ascending=False, kind="stable")
    return {"patterns": patterns, "items": items}
