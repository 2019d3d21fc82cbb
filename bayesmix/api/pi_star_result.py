"""The mixture index of fit of one model, and of a series."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr
from scipy.special import ndtri

from ..data.categories import category_labels
from ..data.tally import Data, Tally, labelled_cells
from ..engine.sampling import Run
from ..limits import check_share
from ..misfit import classical_limits
from ..misfit.coarsen import Choice
from ..misfit.estimate import Problem, decompose
from ..misfit.index_posterior import PI_STAR_DRAWS, PRIORS, residual_model, sample_index
from ..progress import stage
from ..results.pi_star import PiStarRecord, SeriesRecord
from ..threads import exclusively
from .inputs import Seed, working
from .result import ModelResult, Result
from .trees import checked_tree, draws_dataset

_QUICK_CELLS = 36


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PiStar(PiStarRecord, ModelResult):
    """The decomposition P = (1 - π*) Q + π* R of the observed shares.

    Attributes
    ----------
    estimate
        π* of the observed shares. It is biased upward; `sample` gives the posterior.
    is_proved
        Whether the optimum is proved global. If not, it is the best found from many starts.
    is_bound
        Whether the table is coarser than the answer patterns, so that their π* is at least this.
    observed, fitted, residual
        P, Q and R, each adding up to 1, with the table's dimensions or, for answers, ``cell``.
    parameters
        The parameters of Q.
    categories, people
        In words, the table that was used and who is in it.
    """

    @classmethod
    def of(cls, choice: Choice, data: Data) -> PiStar:
        problem = choice.problem
        model, table, engine = problem.model, problem.table, problem.engine
        stage(f"Estimating π* of {model.label}")
        found = decompose(problem)
        values = {name: value[0] for name, value in engine.values(found.optima[:1]).items()}
        index = cls(
            model=model,
            name=model.name,
            label=model.label,
            estimate=found.pi,
            is_proved=found.is_proved,
            is_bound=choice.is_bound,
            df=problem.df,
            categories=choice.categories,
            people=choice.people,
            observed=_by_cell(table, problem.shares),
            fitted=_by_cell(table, found.fitted),
            residual=_by_cell(table, found.residual),
            parameters=engine.labelled(values),
            set_aside=getattr(data, "set_aside", {}),
            opposed=getattr(data, "opposed", ()),
            table=table,
            optima=found.optima,
        )
        vars(index)["problem"] = problem
        return index

    @cached_property
    def problem(self) -> Problem:
        return Problem(self.require_model(), self.table)

    def lower_limit(self, *, ci_prob: float = 0.95) -> float:
        """Rudas, Clogg and Lindsay's one-sided limit: the π at which G² falls to 2.7055 for 95%.

        It takes no account of the table's degrees of freedom, and is too high where they are many.
        """
        check_share("ci_prob", ci_prob, low=0.5)
        self.table.whole_counts("A lower limit")
        return self._remember(
            "lower_limit",
            lambda: classical_limits.lower_limit(self.problem, self.estimate, self.optima, ci_prob),
            ci_prob=ci_prob,
        )

    def profile(self) -> pd.Series:
        """G² of the best decomposition at each π from 0 to the estimate."""
        self.table.whole_counts("The curve of G²")

        def compute() -> pd.Series:
            pis = np.unique(np.linspace(0, self.estimate, 21))
            g2 = np.minimum.accumulate(classical_limits.profile(self.problem, self.optima, pis))
            return pd.Series(g2, pd.Index(pis, name="pi"), name="G2")

        return self._remember("profile", compute)

    def jackknife(self, *, ci_prob: float = 0.95) -> pd.Series:
        """The estimate, its leave-one-person-out ``se``, and the normal interval around it."""
        check_share("ci_prob", ci_prob)
        self.table.whole_counts("The jackknife")
        se = self._remember(
            "jackknife_se", lambda: classical_limits.jackknife_se(self.problem, self.optima)
        )
        reach = ndtri((1 + ci_prob) / 2) * se
        ends = {"lower": max(self.estimate - reach, 0), "upper": min(self.estimate + reach, 1)}
        return pd.Series({"estimate": self.estimate, "se": se, **ends})

    def sample(
        self,
        *,
        draws: int = PI_STAR_DRAWS,
        chains: int = 4,
        random_seed: Seed = None,
        progressbar: bool = True,
        **options: Any,
    ) -> xr.DataTree:
        """The posterior of ``pi_star`` and of the latent weight ``pi_weight``.

        Convergence is judged on ``pi_star``. ``pi_weight`` is only an upper bound on it, set
        largely by the prior. The draws are kept as `idata`, and shown in the summary. The
        group ``residual_posterior`` holds those of R. For `options`, see `Fit.sample`.
        """
        with working(progressbar):
            rng = np.random.default_rng(random_seed)
            run = sample_index(self.problem, draws=draws, chains=chains, rng=rng, options=options)
        self.tables.update(self.with_run(run).tables)
        return self.tables["idata"]

    @exclusively()
    def pymc_models(self) -> dict[str, pm.Model]:
        """The two PyMC models, by prior, whose draws `sample` pools equally."""
        return {prior: residual_model(self.problem, prior) for prior in PRIORS}

    def with_draws(self, *traces: xr.DataTree, random_seed: Seed = 0) -> Self:
        """A copy whose posterior is that of these draws of `pymc_models`, pooled equally."""
        if not traces:
            raise ValueError("Give what pm.sample returned.")
        sizes = traces[0]["posterior"].sizes
        with working(False):
            rng, size = np.random.default_rng(random_seed), (sizes["draw"], sizes["chain"])
            run = sample_index(self.problem, draws=size[0], chains=size[1], rng=rng, traces=traces)
        return self.with_run(run)

    def with_run(self, run: Run) -> Self:
        cells = {"cell": category_labels(self.table.events)}
        shares = {"pi_star": run.values["pi_star"][..., 0], "pi_weight": run.values["pi_weight"]}
        residual = {"residual": (("cell",), run.values["residual"][:, :, 0])}
        groups = {
            "posterior": draws_dataset(shares),
            # Apart, since ArviZ's plots refuse a posterior with over 40 values.
            "residual_posterior": draws_dataset(residual, cells),
            "sample_stats": draws_dataset(run.sample_stats),
            "observed_data": xr.Dataset({"counts": ("cell", self.table.counts)}, cells),
        }
        groups["posterior"]["pi_star"].attrs["is_lower_bound"] = int(self.is_bound)
        tree = checked_tree(groups, run.diagnostics, f"π* of {self.label}")
        return replace(self, tables=self.tables | {"idata": tree, "checks": run.diagnostics})

    @property
    def _is_quick(self) -> bool:
        return len(self.table.counts) <= _QUICK_CELLS


class PiStarComparison(Result, SeriesRecord):
    """π* of several models on shared draws.

    Attributes
    ----------
    table
        A row for each model, from the smallest: the estimate, the posterior median and interval,
        the gain over the row above, and ``p_below``, the probability of being under the tolerance.
    indices
        Each model's own decomposition.
    idata
        The draws of ``pi_star[component]``.
    """

    indices: Mapping[str, PiStar]

    def record(self, tables: Collection[str], ci_prob: float = 0.95) -> Self:
        return replace(
            self, indices={k: v.record(tables, ci_prob) for k, v in self.indices.items()}
        )


def _by_cell(table: Tally, values: np.ndarray) -> xr.DataArray:
    if table.space.of_items:
        return xr.DataArray(values, {"cell": category_labels(table.events)}, "cell")
    return labelled_cells(table.space, values)
