"""Which model predicts new people best?"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data.tally import as_tally
from ..errors import DataError
from ..models.component import Component
from ..models.items.rasch import Rasch
from ..selection.ranking import rank, usual_models, within_reach
from ..selection.subsample import manageable
from .inputs import MIN_ITEMS_TO_COMPARE, Seed, read_for, working


def rank_models(
    data: Any,
    *,
    models: Sequence[Component | str] | None = None,
    random_seed: Seed = 0,
    progressbar: bool = True,
) -> pd.DataFrame:
    """Rank models by their log-likelihood on held-out people, in five folds.

    Parameters
    ----------
    data
        Answers or, for table models, a count table.
    models
        Any models, and names from the default list: ``"rasch"``, ``"two_pl"``, ``"three_pl"``,
        ``"two_dimensions"``, ``"continuum_and_class"``, ``"lsm"``, and ``"3_class"`` to
        ``"6_class"``. By default, all of those that the items and people can identify.
    random_seed
        Seeds the folds and the starts.

    Returns
    -------
    DataFrame
        A row for each model, the best first. ``difference`` is its ``held_out`` log-likelihood
        less the best one's, with the error ``difference_se``; within two errors, or 2, it is
        ``close``. Then come ``log_likelihood``, ``parameters``, ``aic``, ``bic``, the ``rmsea`` of
        M2, for classes their ``entropy`` and ``smallest_class``, and the ``people`` and ``items``
        used. A model that did not converge has no figures.

    Examples
    --------
    >>> import bayesmix as bm
    >>> ranking = bm.rank_models(bm.datasets.load("hiv"), models=[bm.Rasch(), "lsm"])
    >>> ranking.index[0]
    'lsm'
    """
    if isinstance(models, str | Component) or (models is not None and not len(models)):
        raise ValueError("models must be a list, such as [bm.Rasch(), bm.TwoPL()].")
    given = [Rasch() if isinstance(model, str) else model for model in models or ["default"]]
    everyone = as_tally(read_for(data, given, MIN_ITEMS_TO_COMPARE))
    everyone.whole_counts("A ranking")
    if not everyone.space.of_items and (not models or any(isinstance(m, str) for m in models)):
        raise DataError(
            "The default models are for answers to items. Give table models as models=."
        )
    # A model of one's own may be written for these very items.
    tally = manageable(everyone, all(model.holds_for_subsets for model in given))
    usual = usual_models(tally)
    if unknown := [
        model for model in models or () if isinstance(model, str) and model not in usual
    ]:
        raise ValueError(f"There is no model {unknown[0]!r}. Choose from {', '.join(usual)}.")
    chosen = [usual[model] if isinstance(model, str) else model for model in models or ()]
    chosen = chosen or within_reach(tally)
    if len({model.name for model in chosen}) < len(chosen):
        raise ValueError("Two models have the same name. Give one a name=.")
    with working(progressbar):
        return rank(chosen, tally, np.random.default_rng(random_seed)).table
