"""CmdStan on the marginal models. cmdstanpy finds it through the CMDSTAN variable.

With conda-forge's build, activate its environment or set CXX to its compiler.
"""

import hashlib
import os
from functools import partial

import numpy as np
import xarray as xr
from cmdstanpy import CmdStanModel, cmdstan_path
from scipy.special import roots_hermitenorm

from ..paths import CACHE, HERE
from ..protocol import ACCURACY, CHAINS, DRAWS, PARAMETERS
from . import likelihood, optimum
from .answers import distinct, load, margins
from .ess import over_seeds


def _compiled(model):
    source = (HERE / "stan" / f"{model}.stan").read_text()
    key = hashlib.sha256((source + cmdstan_path()).encode()).hexdigest()[:12]
    # CmdStan builds beside the source, so build a copy outside the repository.
    copy = CACHE / "stan" / f"{model}_{key}.stan"
    if not copy.exists():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_text(source)
    return CmdStanModel(stan_file=copy, stanc_options={"O1": True})


def _coarsest_grid(answers):
    """The fewest nodes, Gauss-Hermite or even, that are accurate at the optimum."""
    point = (*margins(answers), *optimum.rasch(answers))
    exact = likelihood.rasch(*point)
    for nodes in range(5, 200, 2):
        even = np.linspace(-5.5, 5.5, nodes)
        for ability, weight in (roots_hermitenorm(nodes), (even, np.exp(-(even**2) / 2))):
            grid = (ability, np.log(weight / weight.sum()))
            if abs(likelihood.rasch(*point, grid) - exact) <= ACCURACY:
                return grid
    return likelihood.FINE_GRID


def _data(model, answers):
    if model == "lsm":
        patterns, counts = distinct(answers)
        return {"distinct": len(counts), "patterns": patterns, "counts": counts}
    item_totals, score_counts = margins(answers)
    ability, log_weight = _coarsest_grid(answers)
    return {
        "item_totals": item_totals,
        "score_counts": score_counts,
        "nodes": len(ability),
        "ability": ability,
        "log_weight": log_weight,
    }


def _posterior(model, fit):
    variables = {}
    for name in PARAMETERS[model]:
        draws = fit.stan_variable(name)
        draws = draws.reshape(CHAINS, DRAWS, *draws.shape[1:])
        variables[name] = (("chain", "draw", "item")[: draws.ndim], draws)
    return xr.Dataset(variables)


def sample(model, name, metric):
    answers = load(name)
    program = _compiled(model)
    data = _data(model, answers) | {"items": answers.shape[1]}

    def run(seed):
        return program.sample(
            data,
            chains=CHAINS,
            parallel_chains=os.cpu_count(),
            iter_sampling=DRAWS,
            metric=metric,
            seed=seed,
            show_progress=False,
        )

    return over_seeds(model, run, partial(_posterior, model))
