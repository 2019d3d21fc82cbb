"""What the paper advises after "both" or "neither": parsimony, and prediction of new people."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtr

from ..engine.identification import n_parameters
from ..engine.map_fit import MapFit
from ..results.fit import information_criteria
from ..results.flow import Pair
from .relative import vuong_z

_VALUES_AT_ONCE = 10_000_000


def parsimony_table(fits: Pair[MapFit]) -> pd.DataFrame:
    rows = {}
    for fit in fits:
        size = n_parameters(fit.engine, fit.tally, fit.x)
        criteria = information_criteria(fit.log_likelihood, size, fit.tally.n_people)
        rows[fit.model.name] = {
            "log_likelihood": fit.log_likelihood,
            "parameters": size,
            **criteria,
        }
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")


def vuong_test(fits: Pair[MapFit]) -> dict[str, float]:
    """Vuong's z, corrected for the models' sizes and overlap, and its two-sided p."""
    z = vuong_z(fits)
    return {"z": z, "p_value": float(2 * ndtr(-abs(z)))}


def person_loo(fit: MapFit, x: np.ndarray, order: np.ndarray, people: np.ndarray) -> Any:
    """PSIS-LOO that leaves out one person, from draws x (chain, draw, parameter).

    `order` gives each person's event. People with the same answers have the same value, so ArviZ
    works on each pattern once.
    """
    import arviz_stats as azs

    tally = fit.tally
    flat, batch = x.reshape(-1, x.shape[2]), max(2, _VALUES_AT_ONCE // x[..., 0].size)
    parts = []
    for rows in np.array_split(tally.events.rows, -(-len(tally.events) // batch)):
        log_prob = fit.engine.log_prob_function(replace(tally.events, rows=rows))(flat)
        groups = {
            "posterior": xr.Dataset({"x": (("chain", "draw", "parameter"), x)}),
            "log_likelihood": xr.Dataset(
                {"answers": (("chain", "draw", "person"), log_prob.reshape(*x.shape[:2], -1))}
            ),
        }
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # The result's `warning` field says the same.
            parts.append(azs.loo(xr.DataTree.from_dict(groups), pointwise=True))
        parts[-1].lppd_i = np.log(np.exp(log_prob - log_prob[0]).mean(axis=0)) + log_prob[0]

    def per_person(field: str) -> xr.DataArray:
        values = np.concatenate([np.asarray(getattr(part, field)) for part in parts])
        return xr.DataArray(values[order], coords={"person": people}, dims="person")

    elpd = per_person("elpd_i")
    return replace(
        parts[0],
        elpd=float(elpd.sum()),
        se=float(np.sqrt(len(elpd) * elpd.var())),
        p=float((per_person("lppd_i") - elpd).sum()),
        n_data_points=len(elpd),
        warning=any(part.warning for part in parts),
        elpd_i=elpd,
        pareto_k=per_person("pareto_k"),
        log_weights=None,
    )
