"""Bounds on π* for a long test, with the best models of the ranking as their witness."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..data.tally import Tally, random_folds
from ..engine.map_fit import fit_map
from ..errors import ConvergenceError, DataError
from ..misfit.witness_bound import BinaryGrid, Witness, find_bound
from ..models.component import Component
from ..progress import stage
from .ranking import N_FOLDS, Ranked, usual_ranking
from .subsample import manageable

_N_MODELS, _N_DIVISIONS = 5, 4
_MANY_ITEMS = 100  # Refits are then most of the time, so there is one round of them.
_MOST_PATTERNS_AS_NODES = 4096


def find_bounds(
    models: Sequence[Component],
    tally: Tally,
    rng: np.random.Generator,
    ranked: Ranked | None = None,
) -> list[dict[str, Any]]:
    """The fields of each model's `BoundRecord`, but its data. `ranked` saves ranking again."""
    tally.require_unselected("π*, unless categories= names items that everyone answered,")
    for model in models:
        if model.latent is None and tally.space.n_cells > _MOST_PATTERNS_AS_NODES:
            raise DataError(
                f"{model.label} has no ability or classes, so beyond 12 items its π* needs a "
                "table. Name some items, or blocks of them, with categories=."
            )
    may_drop_items = all(model.holds_for_subsets for model in models)
    if ranked is None or not may_drop_items:
        ranked = usual_ranking(manageable(tally, may_drop_items))
    witness, found = _witness(ranked, rng), []
    for model in models:
        stage(f"Bounding π* of {model.label}")
        fit = fit_map(model.with_proper_priors(), witness.tally, rng)
        names = {"model": model, "name": model.name, "label": model.label}
        found.append(names | find_bound(fit, witness, rng))
    return found


def _witness(ranked: Ranked, rng: np.random.Generator) -> Witness:
    """An equal mixture of the best few, which sees more kinds of misfit than any one of them."""
    stage("Refitting the best models, to bound π*")
    tally = ranked.fits[0].tally
    n_divisions = _N_DIVISIONS if len(tally.space.variables) <= _MANY_ITEMS else 1
    folds = random_folds(tally, N_FOLDS, rng, n_divisions).reshape(-1, len(tally.counts))
    refits = [
        (f, f.refit([tally.with_counts(tally.counts - folds)])) for f in ranked.fits[:_N_MODELS]
    ]
    # A refit that stalled where it began would still know its held-out people.
    refits = [(fit, optima) for fit, optima in refits if optima.converged.all()]
    if not refits:
        raise ConvergenceError("No model could be refitted to parts of the sample, to bound π*.")
    return Witness(
        tuple(fit.model.label for fit, _ in refits),
        tally,
        _pooled([fit.grid.binary for fit, _ in refits]),
        folds,
        _pooled([fit.engine.grid(optima.x).binary for fit, optima in refits]),
    )


def _pooled(grids: list[BinaryGrid]) -> BinaryGrid:
    log_weights, logits = zip(*grids, strict=True)
    return np.concatenate(log_weights, -1) - np.log(len(grids)), np.concatenate(logits, -2)
