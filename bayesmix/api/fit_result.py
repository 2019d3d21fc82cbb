"""A fitted model."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from ..data.responses import Responses
from ..data.table import Table
from ..data.tally import as_tally
from ..errors import DataError
from ..inference import items, scores
from ..inference.cautions import doubts, fit_cautions, gap_notes
from ..inference.engine import Engine
from ..inference.goodness import expected_counts, goodness_of_fit
from ..inference.identification import n_parameters
from ..inference.local_dependence import item_pairs
from ..inference.point import PointFit, count_at_best
from ..models.component import Component
from ..models.geometric import Fixed
from ..threads import exclusively
from .fit_draws import add_predictive, loo_of, posterior_tree
from .inputs import Data, Seed, check_share, same_items, working
from .population import Population
from .result import ModelResult


@dataclass(frozen=True, eq=False, repr=False)
class Fit(ModelResult):
    """A model's MAP estimates, and what follows from them.

    Attributes
    ----------
    estimates
        The parameters, labelled by item.
    log_likelihood
        The sum over people of log P(answers): no prior, and no multinomial constant.
    n_parameters
        The number of parameters that the data can identify.
    start_values
        The log posterior that each start reached; NaN if it did not converge.
    notes
        Cautions about this fit, such as estimates on a boundary.
    data
        What was fitted, less any items set aside.
    """

    kind = "fit"

    data: Data
    estimates: xr.Dataset
    log_likelihood: float
    n_parameters: int
    start_values: np.ndarray
    notes: tuple[str, ...]
    x: np.ndarray
    memo: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, point: PointFit, data: Data) -> "Fit":
        model, rank = point.model, n_parameters(point.engine, point.tally, point.x)
        first = doubts(point, rank)
        fit = cls(
            model,
            model.name,
            model.label,
            data,
            point.engine.labelled(point.values),
            point.log_likelihood,
            rank,
            point.start_values,
            (*first, *fit_cautions(point)),
            point.x,
            {"latent": model.latent, "doubts": tuple(first), **_traits(model)},
        )
        vars(fit)["point"] = point
        return fit

    @cached_property
    @exclusively()
    def point(self) -> PointFit:
        tally = as_tally(self.data)
        engine = Engine(self.require_model(), tally.space)
        return PointFit(engine, tally, self.x, self.log_likelihood, self.start_values)

    @property
    def n_people(self) -> float:
        return self.data.n_people

    @property
    def latent(self) -> str | None:
        """What people differ in under the model, known even where a loaded result lacks it."""
        return self.memo["latent"]

    def trait(self, name: str) -> str | None:
        """What the summary says of the model. A file may lack this, the model, or both."""
        return self.memo.get(name, self.model and _traits(self.model)[name])

    @property
    def doubts(self) -> tuple[str, ...]:
        """The first of the `notes`: why, if at all, the estimates are not identified."""
        return self.memo.get("doubts", ())

    @property
    def starts_at_best(self) -> int:
        """How many starts reached the best value."""
        return count_at_best(self.start_values)

    @property
    def set_aside(self) -> dict[str, str]:
        """Items left out, each with the reason."""
        return getattr(self.data, "set_aside", {})

    def data_notes(self) -> tuple[str, ...]:
        """What reading found, and what is assumed about missing answers."""
        return (*self.data.notes, *self.remember("gap_notes", lambda: gap_notes(self.point.tally)))

    def standard_errors(self) -> xr.Dataset:
        """The standard error of each estimate, from the curvature of the log posterior."""
        return self.remember(
            "standard_errors", lambda: self.point.engine.labelled(self.point.standard_errors)
        )

    def goodness_of_fit(self) -> pd.DataFrame:
        """G², Pearson's X², Cressie-Read (CR) and, for items, M2 with its RMSEA.

        P-values are from χ². Where that would mislead, ``method`` says why there is none.
        """
        return self.remember("goodness_of_fit", lambda: goodness_of_fit(self.point))

    def items(self) -> pd.DataFrame:
        """Each item's estimates, their standard errors (``_se``) and its fit.

        ``fit_x2`` compares the item with its prediction from the person's other answers, in up to
        ten groups of the share right on those.
        """
        return self.remember("items", lambda: items.item_table(self._item_point))

    def persons(self, data: Any = None) -> pd.DataFrame:
        """Ability (the posterior mean) with its error, or the probability of each class.

        Rows keep the user's IDs and order. Give `data` to score new people on the same items.
        """
        if data is None:
            return self.remember("persons", lambda: self.persons(self.data))
        with working(False):
            nodes = scores.Nodes.of(self._item_point)
            assert isinstance(self.data, Responses)
            responses = same_items(data, self.data, "The new data")
            table = scores.person_table(nodes, responses.answers).set_axis(responses.ids)
        return table.assign(count=responses.counts) if (responses.counts != 1).any() else table

    def item_pairs(self) -> pd.DataFrame:
        """Each pair's observed and expected correlation, and a test of its local dependence.

        ``z`` is a score test, standard normal under the model, and the largest in size comes
        first. ``p_value`` makes no allowance for the number of pairs.
        """
        return self.remember("item_pairs", lambda: item_pairs(self._item_point))

    def item_curves(self, *, ci_prob: float = 0.95) -> pd.DataFrame:
        """Each item's chance of success by ability or class, with a pointwise band."""
        check_share("ci_prob", ci_prob)
        return self.remember(
            f"item_curves {ci_prob}", lambda: items.item_curves(self._nodes, ci_prob)
        )

    def score_distribution(self) -> pd.DataFrame:
        """The observed and expected number of people with each total score."""
        return self.remember(
            "score_distribution", lambda: scores.score_distribution(self._item_point)
        )

    def expected_counts(self) -> pd.DataFrame:
        """The observed and expected number of people in each cell, or with each pattern seen."""
        return self.remember("expected_counts", lambda: expected_counts(self.point))

    def reliability(self, *, ability: float = 0.0) -> pd.Series:
        """Reliability, classification accuracy for classes, and the best cut on the total score.

        Reliability is the share of the variance in ability, or in the classes' expected totals,
        that the answers explain. For the cut, see `cut_scores`.
        """
        return self.remember(
            f"reliability {ability}", lambda: scores.reliability(self._nodes, ability)
        )

    def cut_scores(self, *, ability: float = 0.0) -> pd.DataFrame:
        """How well passing at each total score finds the top class, or people above `ability`."""
        return self.remember(
            f"cut_scores {ability}", lambda: scores.cut_scores(self._nodes, ability)
        )

    def population(self) -> Population:
        """The estimates as a truth to simulate from."""
        params = {str(name): value.values for name, value in self.estimates.items()}
        return Population(self.require_model(), params, self.point.tally.space, known_x=self.x)

    def simulate(self, n_people: int | None = None, *, random_seed: Seed = None) -> Data:
        """Complete new data from the estimates, for as many people as were fitted by default."""
        size = round(self.n_people) if n_people is None else n_people
        return self.population().simulate(size, random_seed=random_seed)

    def sample(
        self,
        *,
        draws: int = 1000,
        chains: int = 4,
        log_likelihood: bool | None = None,
        random_seed: Seed = None,
        progressbar: bool = True,
    ) -> xr.DataTree:
        """Draw from the posterior by NUTS.

        A run that fails its checks on R-hat, effective sample size or divergences is lengthened.
        If it still fails there is a warning, and ``posterior.attrs["reliable"]`` is 0.

        Parameters
        ----------
        log_likelihood
            Whether to store each person's log-likelihood, which ``az.loo`` needs. By default it is
            stored if it takes under 100 MB; `loo` works without it.
        """
        with working(progressbar):
            rng = np.random.default_rng(random_seed)
            return posterior_tree(self.point, self.data, draws, chains, log_likelihood, rng)

    def add_predictive(
        self, idata: xr.DataTree, *, draws: int = 400, random_seed: Seed = None
    ) -> xr.DataTree:
        """A copy of `idata` with the prior, and `draws` prior and posterior predictive data sets.

        For items these hold ``answers`` and each person's total ``score``.
        """
        with working(False):
            return add_predictive(
                self.point, self.data, idata, draws, np.random.default_rng(random_seed)
            )

    def loo(self, idata: xr.DataTree | None = None, *, random_seed: Seed = None) -> Any:
        """ArviZ's PSIS-LOO, leaving out one person, at a cost that grows only with patterns."""
        if idata is None:
            idata = self.sample(log_likelihood=False, random_seed=random_seed)
        with working(False):
            return loo_of(self.point, self.data, idata)

    @exclusively()
    def as_component(self) -> Component:
        """The fit as a model with no free parameters, for `GeometricMixture`."""
        space = self.point.tally.space
        return Fixed(name=self.name, space=space, cell_log_prob=self.point.log_prob(space.cells))

    @property
    def _item_point(self) -> PointFit:
        if isinstance(self.data, Table):
            raise DataError("This is a fit to a count table, which has no items or persons.")
        return self.point

    @property
    def _nodes(self) -> scores.Nodes:
        return scores.Nodes.of(self._item_point)


def _traits(model: Component) -> dict[str, str | None]:
    """The kind of priors and the challenger's name, kept since a file may not hold the model."""
    own_or_default = "own" if model.has_own_priors else "default"
    challenger = model.challenger()
    return {
        "priors": "flat" if model.is_flat else own_or_default,
        "challenger": challenger.name if challenger else None,
    }
