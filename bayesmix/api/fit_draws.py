"""A fit's posterior as a DataTree, with people in the user's own order and under their IDs."""

from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from ..data.categories import category_labels
from ..data.limits import MAX_ANSWERS, check_people_limit
from ..data.responses import Responses, has_answer
from ..data.tally import distinct_rows
from ..errors import ConvergenceError, DataError
from ..inference.graph import NUMPY
from ..inference.point import PointFit
from ..inference.posterior import (
    SAMPLE_DIMS,
    answers_group,
    checked,
    draws_dataset,
    predictive_group,
    sample_parameters,
    with_draw_coords,
)
from ..limits import check_draws
from ..selection.parsimony import person_loo
from .inputs import Data

_STORED_BY_DEFAULT = 12_500_000
_MANY_PEOPLE = 2_000_000
_MAX_PREDICTED_ANSWERS = 1_000_000_000


def posterior_tree(
    fit: PointFit,
    data: Data,
    draws: int,
    chains: int,
    log_likelihood: bool | None,
    rng: np.random.Generator,
) -> xr.DataTree:
    if log_likelihood:
        check_draws(draws, chains, round(fit.tally.n_people / 10) + 1)
    run = sample_parameters(fit, draws=draws, chains=chains, rng=rng)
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
        each = fit.engine.surface(fit.tally.events)(flat).take(order, axis=1)
        name = "answers" if fit.tally.space.of_items else "counts"
        variables = {name: (("person",), each.reshape(chains, draws, -1))}
        groups["log_likelihood"] = draws_dataset(variables, {"person": people})
    return checked(xr.DataTree.from_dict(groups), run.diagnostics, fit.model.label)


def observed_data(fit: PointFit, data: Data) -> xr.Dataset:
    """A row for each person or, for a table or for millions given as patterns, the counts."""
    tally = fit.tally
    most = min(max(_MANY_PEOPLE, 100 * len(tally.events)), MAX_ANSWERS / len(tally.space.variables))
    if not tally.space.of_items or tally.n_people > most:
        counts = tally.whole_counts("A posterior")
        return xr.Dataset({"counts": ("cell", counts)}, {"cell": category_labels(tally.events)})
    order, people = people_of(fit, data)
    return labelled_people(answers_group(tally, tally.events.rows[order], ()), people)


def _parameter_group(fit: PointFit, values: dict[str, np.ndarray], x: np.ndarray) -> xr.Dataset:
    group = with_draw_coords(fit.engine.labelled(values, SAMPLE_DIMS))
    if len(group) == 1:  # az.plot_psense_dist fails on a group with only one variable.
        log_prob, flat = fit.engine.surface(fit.tally.events), x.reshape(-1, x.shape[2])
        sums = [log_prob(flat[at : at + 256]) @ fit.tally.counts for at in range(0, len(flat), 256)]
        group["deviance"] = SAMPLE_DIMS, -2 * np.concatenate(sums).reshape(x.shape[:2])
        group["deviance"].attrs["long_name"] = "-2 log-likelihood"
    return group


def add_predictive(
    fit: PointFit, data: Data, idata: xr.DataTree, draws: int, rng: np.random.Generator
) -> xr.DataTree:
    x, of_items = _draws_of(fit, idata), fit.tally.space.of_items
    size = (
        fit.tally.n_people * len(fit.tally.space.variables) if of_items else len(fit.tally.counts)
    )
    if min(draws, x[..., 0].size) * size > _MAX_PREDICTED_ANSWERS:
        raise DataError("So many predictive draws would need gigabytes. Lower draws=.")
    order, people = people_of(fit, data) if of_items else (np.empty(0), np.empty(0))
    kept = np.unique(
        np.linspace(0, x.shape[1] - 1, np.clip(draws // len(x), 1, x.shape[1])).astype(int)
    )
    predicted = predictive_group(fit, x[:, kept], order, rng).assign_coords(draw=kept)
    built = fit.model.with_proper_priors().build(fit.tally, weighted=True)
    from_prior = pm.draw(built.free_RVs, x[..., 0].size, random_seed=rng, mode=NUMPY)
    named = dict(zip(fit.engine.graph.free, from_prior, strict=True))
    prior_x = fit.engine.graph.unconstrain(named, fit.engine.layout, x[..., 0].size)
    values = {name: value[None] for name, value in fit.engine.values(prior_x).items()}
    extended = idata.copy()
    extended["prior"] = _parameter_group(fit, values, prior_x[None])
    before = predictive_group(fit, prior_x[None, :draws], order, rng)
    extended["prior_predictive"] = labelled_people(before, people)
    extended["posterior_predictive"] = labelled_people(predicted, people)
    return extended


def loo_of(fit: PointFit, data: Data, idata: xr.DataTree) -> Any:
    x = _draws_of(fit, idata)
    if not idata["posterior"].attrs.get("reliable", 1):
        raise ConvergenceError(
            f"The posterior of {fit.model.label} is unreliable, so its LOO would be too: "
            f"{idata['posterior'].attrs['problem']}. Sample it with more draws or firmer priors."
        )
    return person_loo(fit, x, *people_of(fit, data))


def _draws_of(fit: PointFit, idata: xr.DataTree) -> np.ndarray:
    group = idata.children.get("unconstrained_posterior")
    if group is None or "x" not in group or group.sizes["parameter"] != len(fit.x):
        raise ValueError("Give the DataTree that this fit's own sample() returned.")
    return group["x"].data


def people_of(fit: PointFit, data: Data) -> tuple[np.ndarray, np.ndarray]:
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


def labelled_people(group: xr.Dataset, people: np.ndarray) -> xr.Dataset:
    return group.assign_coords(person=people) if "person" in group.dims else group
