"""The result of comparing two models."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from ..models.geometric import GeometricMixture
from .draws import interval
from .fit_result import Fit
from .inputs import Seed, check_share, working
from .pi_star_result import PiStar
from .result import Result


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result):
    """Which of two models describes the data, where between them the data sit, and the misfit.

    Attributes
    ----------
    verdict
        A model's name, ``"both"`` or ``"neither"``.
    path
        The steps taken in the flow, such as ``("I-C", "IV-A")``.
    tests
        The relative and absolute test of each model. A bootstrap adds each p-value's
        ``mc_error``, the ``replicates`` used and ``failed``, and whether its side of α is
        ``settled``.
    borderline
        Whether the verdict rests on a p-value too near α for simulation to settle.
    degenerate
        ``"unrelated"`` if the items show no common skill, and ``"all_or_none"`` if nearly everyone
        has every answer right or every answer wrong. Both models have these as limits, so the
        verdict then says nothing about a continuum. Otherwise None.
    challenge
        After a win for the LSM, the test of the 2PL against it; ``fits_as_well`` is true if a
        continuum with unequal slopes describes the data as well.
    lam
        The λ of highest held-out likelihood: 0 at the first model, 1 at the second. For the joint
        and alternating methods, their own estimate. NaN on an adaptive test; the notes say why.
    lam_curve
        The held-out log-likelihood and the posterior density of λ.
    fits, pi_star
        Each model's `Fit` and `PiStar`, by name.
    mixture
        The fit of the mixture itself, for the joint and alternating methods.
    parsimony, vuong
        AIC and BIC, and Vuong's ``z`` (positive for the second model) with its ``p_value``,
        corrected for the models' sizes and overlap.
    idata
        The posterior of ``lam``, ``pi_star[model]`` and ``pi_weight[model]``, if it was drawn.
    diagnostics
        R-hat, effective sample sizes and divergences, and whether each posterior is ``reliable``.
    settings
        The method, α, the seed and the versions of the packages used.
    """

    kind = "comparison"

    verdict: str
    path: tuple[str, ...]
    tests: pd.DataFrame
    borderline: bool
    challenge: dict[str, Any] | None
    lam: float
    lam_curve: pd.DataFrame | None
    fits: dict[str, Fit]
    mixture: Fit | None
    parsimony: pd.DataFrame
    vuong: dict[str, float]
    notes: tuple[str, ...]
    settings: dict[str, Any]
    pi_star: dict[str, PiStar] = field(default_factory=dict)
    idata: xr.DataTree | None = None
    diagnostics: pd.DataFrame | None = None
    degenerate: str | None = None

    @property
    def set_aside(self) -> dict[str, str]:
        """Items left out, each with the reason."""
        return next(iter(self.fits.values())).set_aside

    def intervals(self, *, ci_prob: float | None = None) -> pd.DataFrame:
        """The estimate, posterior median and interval of λ and of each π*.

        A posterior that failed its checks has NaN for its figures, and ``reliable`` false.
        """
        if self.diagnostics is None:
            raise ValueError("No posterior was drawn. Run compare again without posterior=False.")
        ci_prob = self.settings["ci_prob"] if ci_prob is None else ci_prob
        check_share("ci_prob", ci_prob)
        reliable = self.diagnostics["reliable"]
        draws = np.nan if self.idata is None else self.idata["posterior"].dataset["lam"].values
        lam = interval(np.asarray(draws), ci_prob, reliable["lam"])
        rows = {"lam": {"estimate": self.lam, **lam, "is_bound": False}}
        for name, index in self.pi_star.items():
            limits = index.interval(ci_prob=ci_prob)
            rows[f"pi_star[{name}]"] = {
                "estimate": index.estimate,
                **limits,
                "is_bound": index.is_bound,
            }
        table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("quantity")
        return table.assign(reliable=reliable)

    def lam_model(self, *, prior: Any = None) -> pm.Model:
        """The PyMC model of λ given its held-out likelihood, under its own prior or `prior`."""
        if np.isnan(self.lam):
            raise ValueError("There is no λ for these data. The result's notes say why.")
        if self.lam_curve is None:
            raise ValueError("This method has no held-out likelihood. Build result.mixture.model.")
        curve = self.lam_curve["log_likelihood"]
        if prior is None and self.settings.get("has_lam_prior"):
            # A result holds no PyMC objects, but its posterior density has the prior in it.
            curve = self.lam_curve.query("posterior > 0")["posterior"].map(np.log)
            prior = pm.Uniform.dist(curve.index[0], curve.index[-1])
        mixture = GeometricMixture(priors=None if prior is None else {"lam": prior})
        return mixture.build_held_out(curve.index.to_numpy(), curve.to_numpy())

    def loo(self, *, random_seed: Seed = None, progressbar: bool = True) -> pd.DataFrame:
        """Sample both models, and rank them by ``az.compare`` on PSIS-LOO for each person."""
        import arviz_stats as azs

        rng = np.random.default_rng(self.settings["seed"] if random_seed is None else random_seed)
        with working(progressbar):
            return azs.compare({name: fit.loo(random_seed=rng) for name, fit in self.fits.items()})
