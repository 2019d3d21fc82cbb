"""Continuum or classes?"""

from typing import Any

import numpy as np
import pymc as pm
import xarray as xr

from ..data.responses import Responses
from ..data.tally import Data, as_tally
from ..errors import DataError
from ..models.items.rasch import Rasch
from ..results.shape import ShapeRecord
from ..selection.shape import ABILITIES, engine_of, judge_shape, sample_shape
from ..selection.subsample import manageable
from ..threads import exclusively
from .inputs import MIN_ITEMS_TO_COMPARE, Seed, read_for, working
from .result import Result
from .trees import checked_tree, draws_dataset


class Shape(Result, ShapeRecord):
    """Whether ability has one hump or two.

    Attributes
    ----------
    answer
        ``"continuum"``, ``"classes"`` or ``"undecided"``.
    lead
        The log posterior of the best two humps less that of the best one.
    margins
        The lead that each answer needs.
    fits
        The best ``"continuum"`` and ``"classes"``, each with its ``valley``, ``upper_share``,
        ``separation``, ``guess`` and ``slip``.
    small_group
        The same for a separate group of under 5% of people, if there is one. It is not a class.
    n_people, n_items
        How many were used: on very large data, only a part.
    """

    @classmethod
    def of(cls, data: Data) -> Shape:
        return cls(data=data, **judge_shape(manageable(as_tally(data))))

    def sample(
        self,
        *,
        draws: int = 500,
        chains: int = 4,
        random_seed: Seed = None,
        progressbar: bool = True,
        **options: Any,
    ) -> xr.DataTree:
        """The posterior of the ``valley``, with equal prior odds on one hump and on two.

        The group ``ability_posterior`` holds the ``density`` of ability in each draw. The answer
        does not depend on these draws. For `options`, see `Fit.sample`.
        """
        with working(progressbar):
            rng = np.random.default_rng(random_seed)
            run = sample_shape(manageable(as_tally(self.data)), draws, chains, rng, options)
        density = {"density": (("ability",), run.values["density"])}
        groups = {
            "posterior": draws_dataset({k: run.values[k] for k in ("valley", "guess", "slip")}),
            "ability_posterior": draws_dataset(density, {"ability": ABILITIES}),
            "sample_stats": draws_dataset(run.sample_stats),
        }
        return checked_tree(groups, run.diagnostics, "the shape")

    @exclusively()
    def pymc_model(self) -> pm.Model:
        """The PyMC model whose posterior `sample` draws."""
        tally = manageable(as_tally(self.data))
        return engine_of("either", tally).model.build(tally)


def shape(data: Any, *, progressbar: bool = True) -> Shape:
    """Do people differ by degree, or fall into two groups with a gap between them?

    Unlike the verdict of `compare`, the answer holds up where items differ in slope, can be
    guessed or come in clusters. It uses no seed.

    Parameters
    ----------
    data
        Answers: anything that `read_responses` takes.

    Examples
    --------
    >>> import bayesmix as bm
    >>> bm.shape(bm.datasets.load("hiv")).answer
    'classes'
    """
    data = read_for(data, [Rasch()], MIN_ITEMS_TO_COMPARE)
    if not isinstance(data, Responses):
        raise DataError("Shape needs answers to items, and this is a count table.")
    with working(progressbar):
        return Shape.of(data)
