"""A fitted model."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
import pymc as pm
import xarray as xr

from ..checks import items, scores
from ..checks.cautions import doubts, fit_cautions, gap_notes
from ..checks.goodness import expected_counts, goodness_of_fit
from ..checks.local_dependence import item_pairs
from ..data.responses import Responses
from ..data.table import Table
from ..data.tally import Data, as_tally
from ..engine.engine import Engine
from ..engine.identification import n_parameters
from ..engine.map_fit import MapFit
from ..errors import DataError
from ..limits import check_share
from ..models.component import Component
from ..models.mixtures.geometric import Fixed
from ..report.text.notes import worded
from ..report.text.tests import tests_frame
from ..results.findings import FitTest
from ..results.fit import FitRecord
from ..threads import exclusively
from .fit_draws import add_predictive, loo_of, posterior_tree
from .inputs import Seed, same_items, working
from .population import Population
from .result import ModelResult

_QUICK_ITEMS, _QUICK_ANSWERS = 40, 1_000_000


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Fit(FitRecord, ModelResult):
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

    @classmethod
    def of(cls, point: MapFit, data: Data) -> Fit:
        model, rank = point.model, n_parameters(point.engine, point.tally, point.x)
        challenger, is_own = model.challenger(), model.has_own_priors
        lacks_scale = is_own and model.latent == "ability" and np.ndim(point.grid.positions) != 1
        fit = cls(
            model=model,
            name=model.name,
            label=model.label,
            latent=None if lacks_scale else model.latent,
            priors="flat" if model.is_flat else "own" if is_own else "default",
            challenger=challenger.name if challenger else None,
            data=data,
            estimates=point.engine.labelled(point.values),
            log_likelihood=point.log_likelihood,
            n_parameters=rank,
            start_values=point.start_values,
            x=point.x,
            unidentified=tuple(doubts(point, rank)),
            cautions=tuple(fit_cautions(point)),
            gaps=tuple(gap_notes(point.tally)),
        )
        vars(fit)["point"] = point  # It is at hand, so fill the cache below.
        return fit

    @cached_property
    @exclusively()
    def point(self) -> MapFit:
        tally = as_tally(self.data)
        engine = Engine(self.require_model(), tally.space)
        return MapFit(engine, tally, self.x, self.log_likelihood, self.start_values)

    @property
    def doubts(self) -> tuple[str, ...]:
        """The first of the `notes`: why, if at all, the estimates are not identified."""
        return tuple(map(worded, self.unidentified))

    @property
    def notes(self) -> tuple[str, ...]:
        return (*self.doubts, *map(worded, self.cautions))

    def data_notes(self) -> tuple[str, ...]:
        """What reading found, and what is assumed about missing answers."""
        return (*self.data.notes, *map(worded, self.gaps))

    def standard_errors(self) -> xr.Dataset:
        """The standard error of each estimate, from the curvature of the log posterior."""
        return self._remember(
            "standard_errors", lambda: self.point.engine.labelled(self.point.standard_errors)
        )

    def goodness_of_fit(self) -> pd.DataFrame:
        """G², Pearson's X², Cressie-Read (CR) and, for items, M2 with its RMSEA.

        P-values are from χ². Where that would mislead, ``method`` says why there is none.
        """
        return tests_frame(self.fit_tests(), named=False)

    def fit_tests(self) -> dict[str, FitTest]:
        return self._remember("fit_tests", lambda: goodness_of_fit(self.point))

    def items(self) -> pd.DataFrame:
        """Each item's estimates, their standard errors (``_se``) and its fit.

        ``fit_x2`` compares the item with its prediction from the person's other answers, in up to
        ten groups of the share right on those.
        """
        return self._remember("items", lambda: items.item_table(self._item_point))

    def persons(self, data: Any = None) -> pd.DataFrame:
        """Ability (the posterior mean) with its error, or the probability of each class.

        Rows keep the user's IDs and order. Give `data` to score new people on the same items.
        """
        if data is None:
            return self._remember("persons", lambda: self.persons(self.data))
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
        return self._remember("item_pairs", lambda: item_pairs(self._item_point))

    def item_curves(self, *, ci_prob: float = 0.95) -> pd.DataFrame:
        """Each item's chance of success by ability or class, with a pointwise band."""
        check_share("ci_prob", ci_prob)
        return self._remember(
            "item_curves", lambda: items.item_curves(self._nodes, ci_prob), ci_prob=ci_prob
        )

    def item_locations(self) -> pd.Series:
        """The ability that gives an even chance on each item."""
        return items.item_locations(self.item_curves())

    def score_distribution(self) -> pd.DataFrame:
        """The observed and expected number of people with each total score."""
        return self._remember(
            "score_distribution", lambda: scores.score_distribution(self._item_point)
        )

    def expected_counts(self) -> pd.DataFrame:
        """The observed and expected number of people in each cell, or with each pattern seen."""
        return self._remember("expected_counts", lambda: expected_counts(self.point))

    def reliability(self, *, ability: float = 0.0) -> pd.Series:
        """Reliability, classification accuracy for classes, and the best cut on the total score.

        Reliability is the share of the variance in ability, or in the classes' expected totals,
        that the answers explain. For the cut, see `cut_scores`.
        """
        return self._remember(
            "reliability", lambda: scores.reliability(self._nodes, ability), ability=ability
        )

    def cut_scores(self, *, ability: float = 0.0) -> pd.DataFrame:
        """How well passing at each total score finds the top class, or people above `ability`."""
        return self._remember(
            "cut_scores", lambda: scores.cut_scores(self._nodes, ability), ability=ability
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
        **options: Any,
    ) -> xr.DataTree:
        """Draw from the posterior by NUTS.

        A run that fails its checks on R-hat, effective sample size or divergences is lengthened.
        If it still fails there is a warning, and ``posterior.attrs["reliable"]`` is 0.

        Parameters
        ----------
        log_likelihood
            Whether to store each person's log-likelihood, which ``az.loo`` needs. By default it is
            stored if it takes under 100 MB; `loo` works without it.
        **options
            ``tune``, ``target_accept`` and ``max_treedepth``. With any other option of
            ``pm.sample``, such as ``nuts_sampler``, PyMC does the sampling.
        """
        with working(progressbar):
            rng = np.random.default_rng(random_seed)
            return posterior_tree(
                self.point, self.data, draws, chains, log_likelihood, rng, options
            )

    def pymc_model(self) -> pm.Model:
        """The PyMC model whose posterior `sample` draws."""
        return self.require_model().with_proper_priors().build(self.data)

    def add_predictive(
        self, idata: xr.DataTree, *, draws: int | None = None, random_seed: Seed = None
    ) -> xr.DataTree:
        """A copy of `idata` with the prior, and `draws` prior and posterior predictive data sets.

        For items these hold ``answers``, each person's total ``score``, and ``right``, the answers
        in one row. By default there is one for each draw, or 400 if that would take over 100 MB.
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

    def record(self, tables: Collection[str], ci_prob: float = 0.95) -> Self:
        return super().record(without_needless_cells(tables, [self]), ci_prob)

    @property
    def _is_quick(self) -> bool:
        answers = getattr(self.data, "answers", np.empty((0, 0)))
        return answers.shape[1] <= _QUICK_ITEMS and answers.size <= _QUICK_ANSWERS

    @property
    def _item_point(self) -> MapFit:
        if isinstance(self.data, Table):
            raise DataError("This is a fit to a count table, which has no items or persons.")
        return self.point

    @property
    def _nodes(self) -> scores.Nodes:
        return scores.Nodes.of(self._item_point)


def without_needless_cells(tables: Collection[str], fits: Collection[FitRecord]) -> list[str]:
    """Cells, which on a long test are as many as people, are plotted only for want of scores."""
    have_scores = all(fit.offers("score_distribution") for fit in fits)
    return [name for name in tables if name != "expected_counts" or not have_scores]
