"""A fit's posterior as a DataTree, with people in the user's own order and under their IDs."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from ..data.categories import category_labels
from ..data.limits import MAX_ANSWERS, check_people_limit
from ..data.responses import Responses, has_answer
from ..data.tally import Data, distinct_rows
from ..engine.fast.graph import NUMPY
from ..engine.map_fit import MapFit
from ..engine.posterior import sample_parameters
from ..engine.sampler_options import Options
from ..errors import ConvergenceError, DataError
from ..limits import check_draws
from ..models.observed import draw_answers, with_gaps_as_nan
from ..selection.parsimony import person_loo
from .trees import SAMPLE_DIMS, checked_tree, draws_dataset, with_draw_coords

_STORED_BY_DEFAULT = 12_500_000
_MANY_PEOPLE = 2_000_000
_PREDICTED_BY_DEFAULT, _MAX_PREDICTED_ANSWERS, _FEW_DRAWS = 25_000_000, 500_000_000, 400


def posterior_tree(
    fit: MapFit,
    data: Data,
    draws: int,
    chains: int,
    log_likelihood: bool | None,
    rng: np.random.Generator,
    options: Options,
) -> xr.DataTree:
    if log_likelihood:
        check_draws(draws, chains, round(fit.tally.n_people / 10) + 1)
    run = sample_parameters(fit, draws=draws, chains=chains, rng=rng, options=options)
    flat = run.x.reshape(chains * draws, -1)
    groups = {
        "posterior": _parameter_group(fit, run.values, run.x),
        "sample_stats": draws_dataset(run.sample_stats),
        "unconstrained_posterior": draws_dataset({"x": (("parameter",), run.x)}),
        "log_prior": draws_dataset({"parameters": fit.engine.log_prior(flat).reshape(chains, -1)}),
        "observed_data": observed_data(fit, data),
    }
    is_small = len(flat) * fit.tally.n_people <= _STORED_BY_DEFAULT
    if log_likelihood or (log_likelihood is None and is_small):
        order, people = people_of(fit, data)
        each = fit.engine.log_prob_function(fit.tally.events)(flat).take(order, axis=1)
        # It is of all a person's answers, but ArviZ pairs it by name with one figure a person.
        name = "score" if fit.tally.space.of_items else "counts"
        variables = {name: (("person",), each.reshape(chains, draws, -1))}
        groups["log_likelihood"] = draws_dataset(variables, {"person": people})
    return checked_tree(groups, run.diagnostics, fit.model.label)


def observed_data(fit: MapFit, data: Data) -> xr.Dataset:
    """A row for each person or, for a table or for millions given as patterns, the counts."""
    tally = fit.tally
    most = min(max(_MANY_PEOPLE, 100 * len(tally.events)), MAX_ANSWERS / len(tally.space.variables))
    if not tally.space.of_items or tally.n_people > most:
        counts = tally.whole_counts("A posterior")
        return xr.Dataset({"counts": ("cell", counts)}, {"cell": category_labels(tally.events)})
    order, people = people_of(fit, data)
    return _answers_group(fit, tally.events.rows[order], (), people)


def _parameter_group(fit: MapFit, values: dict[str, np.ndarray], x: np.ndarray) -> xr.Dataset:
    group = with_draw_coords(fit.engine.labelled(values, SAMPLE_DIMS))
    if len(group) == 1:  # az.plot_psense_dist fails on a group with only one variable.
        log_prob, flat = fit.engine.log_prob_function(fit.tally.events), x.reshape(-1, x.shape[2])
        sums = [log_prob(flat[at : at + 256]) @ fit.tally.counts for at in range(0, len(flat), 256)]
        group["deviance"] = SAMPLE_DIMS, -2 * np.concatenate(sums).reshape(x.shape[:2])
        group["deviance"].attrs["long_name"] = "-2 log-likelihood"
    return group


def add_predictive(
    fit: MapFit, data: Data, idata: xr.DataTree, draws: int | None, rng: np.random.Generator
) -> xr.DataTree:
    x, of_items = _draws_of(fit, idata), fit.tally.space.of_items
    size = (
        fit.tally.n_people * len(fit.tally.space.variables) if of_items else len(fit.tally.counts)
    )
    if draws is None:
        draws = x[..., 0].size if x[..., 0].size * size <= _PREDICTED_BY_DEFAULT else _FEW_DRAWS
    if min(draws, x[..., 0].size) * size > _MAX_PREDICTED_ANSWERS:
        raise DataError("So many predictive draws would need gigabytes. Lower draws=.")
    order, people = people_of(fit, data) if of_items else (np.empty(0), np.empty(0))
    kept = np.unique(
        np.linspace(0, x.shape[1] - 1, np.clip(draws // len(x), 1, x.shape[1])).astype(int)
    )
    predicted = _predictive_group(fit, x[:, kept], order, people, rng).assign_coords(draw=kept)
    built = fit.model.with_proper_priors().build(fit.tally, weighted=True)
    from_prior = pm.draw(built.free_RVs, x[..., 0].size, random_seed=rng, mode=NUMPY)
    named = dict(zip(fit.engine.graph.free, from_prior, strict=True))
    prior_x = fit.engine.graph.unconstrain(named, fit.engine.layout, x[..., 0].size)
    values = {name: value[None] for name, value in fit.engine.values(prior_x).items()}
    extended = idata.copy()
    extended["prior"] = _parameter_group(fit, values, prior_x[None])
    few = prior_x[None, : min(draws, _FEW_DRAWS)]
    extended["prior_predictive"] = _predictive_group(fit, few, order, people, rng)
    extended["posterior_predictive"] = predicted
    return extended


def _predictive_group(
    fit: MapFit, x: np.ndarray, order: np.ndarray, people: np.ndarray, rng: np.random.Generator
) -> xr.Dataset:
    """New data for each draw of x (chain, draw, parameter), with the observed gaps."""
    tally, flat = fit.tally, x.reshape(-1, x.shape[2])
    if not tally.space.of_items:
        shares = np.exp(fit.engine.log_prob_function(tally.events)(flat))
        counts = rng.multinomial(round(tally.n_people), shares / shares.sum(axis=1, keepdims=True))
        variables = {"counts": (("cell",), counts.reshape(*x.shape[:2], -1))}
        return draws_dataset(variables, {"cell": category_labels(tally.events)})
    tally.require_unselected("Predictive answers")
    gaps = np.minimum(tally.events.rows[order], 0)
    answers = [
        draw_answers(*grid, len(order), rng) | gaps
        for at in range(0, len(flat), 64)
        for grid in zip(*fit.engine.grid(flat[at : at + 64]).binary, strict=True)
    ]
    shaped = np.reshape(answers, (*x.shape[:2], *gaps.shape))
    return with_draw_coords(_answers_group(fit, shaped, SAMPLE_DIMS, people))


def _answers_group(
    fit: MapFit, answers: np.ndarray, leading: tuple[str, ...], people: np.ndarray
) -> xr.Dataset:
    in_a_row = answers.reshape(*answers.shape[:-2], -1)
    if fit.tally.events.has_gaps:
        in_a_row = in_a_row[..., in_a_row[(0,) * len(leading)] >= 0]
    variables = {
        "answers": ((*leading, "person", "item"), with_gaps_as_nan(answers)),
        "score": ((*leading, "person"), (answers == 1).sum(axis=-1, dtype=np.int16)),
        "right": ((*leading, "response"), in_a_row),
    }
    return xr.Dataset(variables, {"item": list(fit.tally.space.variables), "person": people})


def loo_of(fit: MapFit, data: Data, idata: xr.DataTree) -> Any:
    x = _draws_of(fit, idata)
    if not idata["posterior"].attrs.get("reliable", 1):
        raise ConvergenceError(
            f"The posterior of {fit.model.label} is unreliable, so its LOO would be too: "
            f"{idata['posterior'].attrs['problem']}. Sample it with more draws or firmer priors."
        )
    return person_loo(fit, x, *people_of(fit, data))


def _draws_of(fit: MapFit, idata: xr.DataTree) -> np.ndarray:
    group = idata.children.get("unconstrained_posterior")
    if group is None or "x" not in group or group.sizes["parameter"] != len(fit.x):
        raise ValueError("Give the DataTree that this fit's own sample() returned.")
    return group["x"].data


def people_of(fit: MapFit, data: Data) -> tuple[np.ndarray, np.ndarray]:
    """Each person's event in the tally, and their label: the user's ID if it names one person."""
    if not isinstance(data, Responses):
        order = fit.tally.person_rows()
        return order, np.arange(len(order))
    check_people_limit(data.n_people, data.n_items)
    used = (data.counts > 0) & has_answer(data.answers)
    rows = fit.tally.events.rows
    group = distinct_rows(np.vstack([rows, data.answers[used]]))[1]
    event_of_group = np.argsort(group[: len(rows)])
    order = np.repeat(event_of_group[group[len(rows) :]], data.counts[used])
    ids = data.ids[used]
    if len(ids) != len(order) or not ids.is_unique:
        return order, np.arange(len(order))
    return order, ids.to_numpy() if pd.api.types.is_integer_dtype(ids) else np.array(
        list(map(str, ids))
    )
