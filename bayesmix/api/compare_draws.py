"""The posteriors of a comparison, λ and each model's π*, gathered in one DataTree."""

import warnings
from dataclasses import replace

import numpy as np
import pymc as pm
import xarray as xr
from pymc.distributions.shape_utils import change_dist_size

from ..data.tally import Blocks
from ..engine.diagnostics import diagnose
from ..engine.fast.graph import NUMPY
from ..engine.posterior import sample_parameters
from ..errors import UnreliableWarning
from ..models.mixtures.geometric import GeometricMixture
from ..results.findings import Diagnostics, note
from ..selection.evidence import Evidence
from ..selection.pipeline import measure_misfit
from ..selection.ranking import Ranked
from .compare_result import Comparison
from .fit_draws import observed_data
from .pi_star_bound import PiStarBound
from .pi_star_result import PiStar
from .trees import draws_dataset, problem_attrs


def draw_posteriors(
    result: Comparison,
    evidence: Evidence,
    mixture: GeometricMixture,
    blocks: Blocks | None,
    draws: int,
    chains: int,
    rng: np.random.Generator,
    ranked: Ranked | None,
) -> Comparison:
    fit, lam_rng = next(iter(result.fits.values())), rng.spawn(1)[0]
    if evidence.lam is not None:
        lam, diverging = evidence.lam.draw(chains, draws, lam_rng), np.zeros((chains, draws), bool)
        # The draws are exact, so what can go wrong is the mean over splits behind them.
        error = evidence.lam.mc_error
        noisy = (note("noisy_splits", error=error),) if error > evidence.lam.sd / 2 else ()
        checks = replace(diagnose({"lam": lam}), problems=noisy)
    elif evidence.mixture is not None:
        run = sample_parameters(
            evidence.mixture,
            draws=draws,
            chains=chains,
            rng=lam_rng,
            optima=evidence.mixture_optima,
        )
        lam, diverging, checks = run.values["lam"], run.sample_stats["diverging"], run.diagnostics
    else:
        return replace(result, lam_checks=Diagnostics(problems=(note("gaps_follow_answers"),)))

    misfit = measure_misfit(mixture.parts, fit.point.tally, blocks, draws, chains, rng, ranked)
    sampled = misfit.sampled
    with warnings.catch_warnings(action="ignore", category=UnreliableWarning):  # The summary says.
        indices = {c.problem.model.name: PiStar.of(c, fit.data).with_run(run) for c, run in sampled}
    result = replace(
        result,
        indices=indices,
        bounds={found["name"]: PiStarBound(**found, data=fit.data) for found in misfit.bounds},
        lam_checks=checks,
        findings=(*result.findings, *misfit.notes),
    )

    posterior = draws_dataset({"lam": lam})
    for variable in ("pi_star", "pi_weight") if indices else ():
        by_model = [index.tables["idata"]["posterior"][variable] for index in indices.values()]
        stacked = xr.concat(by_model, "component", combine_attrs="drop")
        posterior[variable] = stacked.transpose(..., "component").assign_coords(
            component=[*indices]
        )
    posterior.attrs = problem_attrs({name: own.problems for name, own in result.checks.items()})
    posterior.attrs["lower_bounds"] = ", ".join(k for k, index in indices.items() if index.is_bound)
    diverging = np.any([diverging, *(run.sample_stats["diverging"] for _, run in sampled)], axis=0)
    prior = pm.draw(change_dist_size(mixture.lam_prior(), lam.size), random_seed=rng, mode=NUMPY)
    groups = {
        "posterior": posterior,
        "sample_stats": draws_dataset({"diverging": diverging}),
        "prior": draws_dataset({"lam": prior[None]}),
        "observed_data": observed_data(fit.point, fit.data),
    }
    return replace(result, idata=xr.DataTree.from_dict(groups))
