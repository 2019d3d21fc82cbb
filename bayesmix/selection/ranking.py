"""Models ranked by how well they predict people who were held out of the fit."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import entr

from ..checks.goodness import m2_test
from ..checks.m2 import PairMoments
from ..data.tally import Tally, random_folds
from ..engine.engine import Engine
from ..engine.fast.ops import batch_log_prob
from ..engine.fast.packing import pack
from ..engine.identification import n_parameters
from ..engine.map_fit import MapFit, fit_from, fit_map
from ..errors import ConvergenceError
from ..models.component import Component
from ..models.family.linear import LinearGridModel
from ..models.family.rivals import Classes, ContinuumAndClass, Logistic, TwoDimensions
from ..models.items.lsm import LSM
from ..models.items.rasch import Rasch
from ..progress import stage
from ..results.fit import information_criteria

N_FOLDS, MOST_CLASSES, MOST_ITEMS_FOR_RMSEA = 5, 6, 50
_CLOSE_ERRORS, _CLOSE_DIFFERENCE = 2.0, 2.0
_COLUMNS = [
    *("label", "held_out", "difference", "difference_se", "close", "log_likelihood"),
    *("parameters", "aic", "bic", "rmsea", "entropy", "smallest_class", "people", "items"),
]


@dataclass(frozen=True, eq=False)
class Ranked:
    """A row for each model, the best first, and the fits of those that converged, likewise."""

    table: pd.DataFrame
    fits: list[MapFit]


def usual_models(tally: Tally) -> dict[str, Component]:
    """The models that people fit after "neither", by name."""
    n = tally.events.most_answers
    models = [
        *(Rasch(), LSM(), Logistic(n_answers=n), Logistic(n_answers=n, has_guessing=True)),
        *(TwoDimensions(n_answers=n), ContinuumAndClass(n_answers=n)),
        *(Classes(k=k, n_answers=n) for k in range(3, MOST_CLASSES + 1)),
    ]
    return {model.name: model for model in models}


def within_reach(tally: Tally) -> list[Component]:
    return [model for model in usual_models(tally).values() if _is_within_reach(model, tally)]


def _is_within_reach(model: Component, tally: Tally) -> bool:
    """Whether there are cells to identify a richer model, and a person for each parameter."""
    if not isinstance(model, LinearGridModel):
        return True
    # Two cells to spare rule out three classes on four items, which only seem identified.
    room = min(tally.space.n_cells - 3, tally.n_people)
    return model.n_parameters(len(tally.space.variables)) <= room


def usual_ranking(tally: Tally) -> Ranked:
    """That of the usual models within reach. The same data always give the same one."""
    return rank(within_reach(tally), tally, np.random.default_rng(0))


def rank(models: Sequence[Component], tally: Tally, rng: np.random.Generator) -> Ranked:
    folds = random_folds(tally, N_FOLDS, rng)[0]
    rows, held_out, fits = {}, {}, {}
    for model, stream in zip(models, rng.spawn(len(models)), strict=True):
        stage("Ranking models", f"({model.label})")
        rows[model.name] = {"label": model.label, "close": False}
        with suppress(ConvergenceError):
            fit = _fit(model, tally, stream)
            held_out[model.name] = _held_out(fit, folds)
            rows[model.name] |= _figures(fit)
            fits[model.name] = fit
    if not held_out:
        raise ConvergenceError("None of the models could be fitted to these data.")
    best = max(held_out.values(), key=lambda each: np.sum(folds * each))
    for name, each in held_out.items():
        behind = np.sum(folds * (each - best))
        error = np.sqrt(np.sum(folds * (each - best - behind / tally.n_people) ** 2))
        rows[name] |= {
            "held_out": np.sum(folds * each),
            "difference": behind,
            "difference_se": error,
        }
        rows[name]["close"] = bool(-behind < max(_CLOSE_ERRORS * error, _CLOSE_DIFFERENCE))
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="model"), _COLUMNS)
    table = table.assign(people=round(tally.n_people), items=len(tally.space.variables))
    table = table.sort_values("held_out", ascending=False, kind="stable")
    return Ranked(table, [fits[name] for name in table.index if name in fits])


def _fit(model: Component, tally: Tally, rng: np.random.Generator) -> MapFit:
    if not isinstance(model, LinearGridModel):
        return fit_map(model, tally, rng)
    engine = Engine(model, tally.space)
    return fit_from(engine, tally, engine.starts(tally, model.n_starts, rng), rough=True)


def _held_out(fit: MapFit, folds: np.ndarray) -> np.ndarray:
    """The log probability (fold, event) under the fit to the other folds."""
    if fit.model.is_flat:  # A boundary fit can call a held-out pattern impossible.
        engine = Engine(fit.model.with_proper_priors(), fit.tally.space)
        fit = fit_from(engine, fit.tally, np.clip(fit.x, -5, 5)[None])
    refits = fit.refit([fit.tally.with_counts(fit.tally.counts - folds)])
    if not refits.converged.all():
        raise ConvergenceError(f"{fit.model.label} could not be refitted.")
    return fit.engine.log_prob_function(fit.tally.events)(refits.x)


def _figures(fit: MapFit) -> dict[str, float]:
    model, tally = fit.model, fit.tally
    n_items = len(tally.space.variables)
    if isinstance(model, LinearGridModel):
        size = model.n_parameters(n_items)
    else:
        size = n_parameters(fit.engine, tally, fit.x)
    row = {"log_likelihood": fit.log_likelihood, "parameters": size}
    row |= information_criteria(fit.log_likelihood, size, tally.n_people)
    if (
        tally.space.of_items
        and n_items <= MOST_ITEMS_FOR_RMSEA
        and not tally.selection.distorts_tests
    ):
        row["rmsea"] = m2_test(fit, PairMoments(fit)).rmsea
    if model.latent == "class":
        log_shares, logits = fit.grid.binary
        joint = log_shares + batch_log_prob(np.zeros(1), logits[:, None], **pack(tally.events)).T
        posterior = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
        doubt = tally.counts @ entr(posterior).sum(axis=1) / tally.n_people
        row |= {
            "entropy": 1 - doubt / np.log(len(logits)),
            "smallest_class": np.exp(log_shares.min()),
        }
    return row
