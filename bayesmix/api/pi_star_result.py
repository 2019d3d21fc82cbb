"""The mixture index of fit of one model, and of a series."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import ndtri

from ..data.categories import category_labels
from ..data.tally import Tally, labelled_cells
from ..errors import DataError
from ..inference.posterior import checked, draws_dataset
from ..inference.sampling import Run
from ..misfit import limits
from ..misfit.choose import Choice
from ..misfit.estimate import Problem, decompose
from ..misfit.posterior import sample_index
from ..progress import stage
from .draws import PI_STAR_DRAWS, interval
from .inputs import Data, Seed, check_share, working
from .result import ModelResult, Result


@dataclass(frozen=True, eq=False, repr=False)
class PiStar(ModelResult):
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

    kind = "pi_star"

    estimate: float
    is_proved: bool
    is_bound: bool
    df: int
    categories: str
    people: str
    observed: xr.DataArray
    fitted: xr.DataArray
    residual: xr.DataArray
    parameters: xr.Dataset
    set_aside: dict[str, str]
    table: Tally
    optima: np.ndarray
    memo: dict[str, Any] = field(default_factory=dict)
    opposed: tuple[str, ...] = ()

    @classmethod
    def of(cls, choice: Choice, data: Data) -> "PiStar":
        problem = choice.problem
        model, table, engine = problem.model, problem.table, problem.engine
        stage(f"Estimating π* of {model.label}")
        found = decompose(problem)
        values = {name: value[0] for name, value in engine.values(found.optima[:1]).items()}
        index = cls(
            model,
            model.name,
            model.label,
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

    @property
    def n_people(self) -> float:
        return self.table.n_people

    @property
    def idata(self) -> xr.DataTree | None:
        """The draws from the last call of `sample`, if any."""
        return self.memo.get("idata")

    def lower_limit(self, *, ci_prob: float = 0.95) -> float:
        """Rudas, Clogg and Lindsay's one-sided limit: the π at which G² falls to 2.7055 for 95%.

        It takes no account of the table's degrees of freedom, and is too high where they are many.
        """
        check_share("ci_prob", ci_prob, low=0.5)
        self.table.whole_counts("A lower limit")
        return self.remember(
            f"lower_limit {ci_prob}",
            lambda: limits.lower_limit(self.problem, self.estimate, self.optima, ci_prob),
        )

    def profile(self) -> pd.Series:
        """G² of the best decomposition at each π from 0 to the estimate."""
        self.table.whole_counts("The curve of G²")

        def compute() -> pd.Series:
            pis = np.unique(np.linspace(0, self.estimate, 21))
            g2 = np.minimum.accumulate(limits.profile(self.problem, self.optima, pis))
            return pd.Series(g2, pd.Index(pis, name="pi"), name="G2")

        return self.remember("profile", compute)

    def jackknife(self, *, ci_prob: float = 0.95) -> pd.Series:
        """The estimate, its leave-one-person-out ``se``, and the normal interval around it."""
        check_share("ci_prob", ci_prob)
        self.table.whole_counts("The jackknife")
        se = self.remember("jackknife_se", lambda: limits.jackknife_se(self.problem, self.optima))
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
    ) -> xr.DataTree:
        """The posterior of ``pi_star``, of the latent weight ``pi_weight``, and of ``residual``.

        Convergence is judged on ``pi_star``. ``pi_weight`` is only an upper bound on it, set
        largely by the prior. The draws are kept as `idata`, and shown in the summary.
        """
        with working(progressbar):
            rng = np.random.default_rng(random_seed)
            run = sample_index(self.problem, draws=draws, chains=chains, rng=rng)
        return self.keep(run)

    def keep(self, run: Run) -> xr.DataTree:
        cells = {"cell": category_labels(self.table.events)}
        variables = {
            "pi_star": run.values["pi_star"][..., 0],
            "pi_weight": run.values["pi_weight"],
            "residual": (("cell",), run.values["residual"][:, :, 0]),
        }
        groups = {
            "posterior": draws_dataset(variables, cells),
            "sample_stats": draws_dataset(run.sample_stats),
            "observed_data": xr.Dataset({"counts": ("cell", self.table.counts)}, cells),
        }
        groups["posterior"]["pi_star"].attrs["is_lower_bound"] = int(self.is_bound)
        tree = checked(xr.DataTree.from_dict(groups), run.diagnostics, f"π* of {self.label}")
        self.memo["idata"] = tree
        return tree

    @property
    def is_reliable(self) -> bool:
        """Whether there are draws, and they passed their checks."""
        return self.idata is not None and bool(self.idata["posterior"].attrs["reliable"])

    def interval(self, *, ci_prob: float = 0.95) -> pd.Series:
        """The posterior median and interval; NaN if the draws failed their checks."""
        check_share("ci_prob", ci_prob)
        return pd.Series(interval(self._posterior["pi_star"].values, ci_prob, self.is_reliable))

    def probability_below(self, tolerance: float) -> float:
        """The posterior probability that π* is under a share too small to matter."""
        check_share("tolerance", tolerance)
        if self.is_bound:
            raise DataError(
                f"π* on {self.categories} is only a lower bound, so it cannot show that the "
                "misfit is small."
            )
        below = float((self._posterior["pi_star"] < tolerance).mean())
        return below if self.is_reliable else np.nan

    def cells(self, *, ci_prob: float = 0.95) -> pd.DataFrame:
        """P, Q and R by cell, with the posterior median and interval of R."""
        check_share("ci_prob", ci_prob)
        draws = self._posterior["residual"].values
        rows = [interval(draws[..., at], ci_prob, self.is_reliable) for at in range(draws.shape[2])]
        parts = {
            name: getattr(self, name).to_series() for name in ("observed", "fitted", "residual")
        }
        table = pd.DataFrame(parts)
        table = table.iloc[np.delete(np.arange(len(table)), list(self.table.space.impossible))]
        return table.assign(**pd.DataFrame(rows, index=table.index).add_prefix("residual_"))

    @property
    def _posterior(self) -> xr.Dataset:
        tree = self.sample(random_seed=0) if self.idata is None else self.idata
        return tree.children["posterior"].to_dataset()


@dataclass(frozen=True, eq=False, repr=False)
class PiStarComparison(Result):
    """π* of several models on shared draws.

    Attributes
    ----------
    table
        A row for each model, from the smallest: the estimate, the posterior median and interval,
        the gain over the row above, and ``p_below``, the probability of being under the tolerance.
    indices
        Each model's own decomposition.
    idata
        The draws of ``pi_star[model]``.
    """

    kind = "pi_star_comparison"

    table: pd.DataFrame
    indices: dict[str, PiStar]
    idata: xr.DataTree
    settings: dict[str, Any]


def _by_cell(table: Tally, values: np.ndarray) -> xr.DataArray:
    if table.space.of_items:
        return xr.DataArray(values, {"cell": category_labels(table.events)}, "cell")
    return labelled_cells(table.space, values)
