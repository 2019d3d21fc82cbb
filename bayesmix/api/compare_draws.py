"""The posteriors of a comparison, λ and each model's π*, gathered in one DataTree."""

import warnings
from dataclasses import replace

import numpy as np
import pymc as pm
import xarray as xr
from pymc.distributions.shape_utils import change_dist_size

from ..data.tally import Blocks
from ..errors import DataError
from ..inference.diagnostics import Diagnostics, diagnose
from ..inference.graph import NUMPY
from ..inference.posterior import draws_dataset, sample_parameters
from ..inference.sampling import Run
from ..misfit.choose import choose_problem
from ..misfit.posterior import sample_index
from ..models.geometric import GeometricMixture
from ..selection.methods import Evidence
from .compare_result import Comparison
from .draws import diagnostics_table
from .fit_draws import observed_data
from .pi_star_result import PiStar


def draw_posteriors(
    result: Comparison,
    evidence: Evidence,
    mixture: GeometricMixture,
    blocks: Blocks | None,
    draws: int,
    chains: int,
    rng: np.random.Generator,
) -> Comparison:
    if not (evidence.lam or evidence.mixture):
        withheld = Diagnostics(np.nan, np.nan, np.nan, 0, "the gaps follow the answers")
        return replace(result, diagnostics=diagnostics_table({"lam": withheld}))
    # Tables come first, so that asking for more draws does not change what is measured.
    choices, notes = {}, list(result.notes)
    for name, fit in result.fits.items():
        try:
            choices[name] = choose_problem(fit.point.model, fit.point.tally, blocks, rng)
        except DataError as refusal:
            notes.append(f"There is no π* for {fit.label}. {refusal}")

    runs: dict[str, Run] = {}
    if evidence.lam is not None:
        lam = evidence.lam.draw(chains, draws, rng)
        # The draws are exact, so what can go wrong is the mean over splits behind them.
        error = evidence.lam.mc_error
        problem = f"splitting leaves an error of {error:.2f}" if error > evidence.lam.sd / 2 else ""
        checks = {"lam": replace(diagnose({"lam": lam}), problem=problem)}
    else:
        assert evidence.mixture is not None
        options = {"draws": draws, "chains": chains, "rng": rng, "optima": evidence.mixture_optima}
        runs["lam"] = sample_parameters(evidence.mixture, **options)  # type: ignore[arg-type]
        lam, checks = runs["lam"].values["lam"], {}

    indices = {}
    for name, choice in choices.items():
        indices[name] = PiStar.of(choice, result.fits[name].data)
        runs[f"pi_star[{name}]"] = sample_index(choice.problem, draws=draws, chains=chains, rng=rng)
        with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
            indices[name].keep(runs[f"pi_star[{name}]"])  # The summary reports any failure.
    checks |= {name: run.diagnostics for name, run in runs.items()}

    posterior = draws_dataset({"lam": lam})
    for variable in ("pi_star", "pi_weight") if indices else ():
        by_model = [index.memo["idata"]["posterior"][variable] for index in indices.values()]
        stacked = xr.concat(by_model, "model", combine_attrs="drop").transpose(..., "model")
        posterior[variable] = stacked.assign_coords(model=list(indices))
    posterior.attrs = {
        "reliable": int(all(check.reliable for check in checks.values())),
        "problem": "; ".join(f"{name}: {c.problem}" for name, c in checks.items() if c.problem),
        "lower_bounds": ", ".join(name for name, index in indices.items() if index.is_bound),
    }
    diverging = np.zeros(lam.shape, bool)
    for run in runs.values():
        diverging |= run.sample_stats["diverging"]
    fit = next(iter(result.fits.values()))
    groups = {
        "posterior": posterior,
        "sample_stats": draws_dataset({"diverging": diverging}),
        "prior": draws_dataset({"lam": _prior_draws(mixture, lam.size, rng)[None]}),
        "observed_data": observed_data(fit.point, fit.data),
    }
    idata, table = xr.DataTree.from_dict(groups), diagnostics_table(checks)
    return replace(result, idata=idata, pi_star=indices, diagnostics=table, notes=tuple(notes))


def _prior_draws(mixture: GeometricMixture, size: int, rng: np.random.Generator) -> np.ndarray:
    return pm.draw(change_dist_size(mixture.lam_prior(), size), random_seed=rng, mode=NUMPY)
