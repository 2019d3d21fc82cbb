"""The result of comparing two models."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
import pymc as pm

from ..models.grid import Tensor
from ..models.mixtures.geometric import GeometricMixture
from ..report.text.notes import diagnostics_row, worded
from ..report.text.tests import challenge_row, tests_frame
from ..results.comparison import ComparisonRecord
from .fit_result import Fit, without_needless_cells
from .inputs import Seed, working
from .pi_star_bound import PiStarBound
from .pi_star_result import PiStar
from .result import ModelResult, Result
from .shape import Shape


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Comparison(Result, ComparisonRecord):
    """Which of two models describes the data, where between them the data sit, and the misfit.

    Attributes
    ----------
    shape
        Whether ability has one hump or two, as from `shape`. It is None, as is the ranking, unless
        Rasch is compared with the LSM.
    ranking
        Those two and richer models, the best at predicting new people first, as from `rank_models`.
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
        Each model's `Fit` and `PiStar`, by name. Each `PiStar` is a copy, so sampling it again
        leaves the comparison as it was. On a long test it is a `PiStarBound`.
    mixture
        The fit of the mixture itself, for the joint and alternating methods.
    parsimony, vuong
        AIC and BIC, and Vuong's ``z`` (positive for the second model) with its ``p_value``,
        corrected for the models' sizes and overlap.
    idata
        The posterior of ``lam``, and of ``pi_star`` and ``pi_weight`` by ``component``, if drawn.
    diagnostics
        R-hat, effective sample sizes and divergences, and whether each posterior is ``reliable``.
    settings
        The method, α, the seed and the versions of the packages used.
    """

    fits: Mapping[str, Fit]
    mixture: Fit | None
    indices: Mapping[str, PiStar] = field(default_factory=dict)
    bounds: Mapping[str, PiStarBound] = field(default_factory=dict)
    shape: Shape | None = None
    lam_prior: Tensor | None = field(default=None, metadata={"is_code": True})

    @property
    def pi_star(self) -> dict[str, PiStar | PiStarBound]:
        return {name: index.record(()) for name, index in self.indices.items()} | {**self.bounds}

    @property
    def tests(self) -> pd.DataFrame:
        return tests_frame(self.flow.by_kind).rename_axis(["kind", "model"])

    @property
    def challenge(self) -> dict[str, Any] | None:
        return challenge_row(self.challenger) if self.challenger else None

    @property
    def diagnostics(self) -> pd.DataFrame | None:
        rows = {name: diagnostics_row(own) for name, own in self.checks.items()}
        return pd.DataFrame.from_dict(rows, "index").rename_axis("quantity") if rows else None

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(worded, self.findings))

    def record(self, tables: Collection[str], ci_prob: float = 0.95) -> Self:
        tables = without_needless_cells(tables, self.fits.values())
        # Past the fit's own rule, as the rival's want of scores calls for its cells too.
        fits = {k: ModelResult.record(v, tables, ci_prob) for k, v in self.fits.items()}
        indices = {name: index.record(tables, ci_prob) for name, index in self.indices.items()}
        return replace(self, fits=fits, indices=indices)

    def lam_model(self, *, prior: Any = None) -> pm.Model:
        """The PyMC model of λ given its held-out likelihood, under its own prior or `prior`."""
        if np.isnan(self.lam):
            raise ValueError("There is no λ for these data. The result's notes say why.")
        if self.lam_curve is None:
            raise ValueError(
                "This method has no held-out likelihood. Use result.mixture.pymc_model()."
            )
        curve = self.lam_curve["log_likelihood"]
        prior = self.lam_prior if prior is None else prior
        if prior is None and self.settings.get("has_lam_prior"):
            # A saved file holds no PyMC objects, but its posterior density has the prior in it.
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
