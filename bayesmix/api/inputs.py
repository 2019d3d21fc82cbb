"""Checks on what users pass in. They run before anything heavy is imported or compiled."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from ..checks.screening import screened
from ..data.messages import listing
from ..data.responses import Responses
from ..data.table import Table
from ..data.tally import Data
from ..errors import DataError
from ..limits import check_share
from ..progress import showing
from ..readers.read_responses import read_responses
from ..readers.reading import read_as, without_empty_categories
from ..threads import exclusively

if TYPE_CHECKING:
    from ..models.component import Component

type Seed = int | np.random.Generator | None

MIN_PEOPLE = 10
MIN_ITEMS_TO_FIT, MIN_ITEMS_TO_COMPARE = 3, 4


def read_for(data: Any, models: Sequence[Component], min_items: int = MIN_ITEMS_TO_FIT) -> Data:
    """Read `data` as these models expect it, and set aside items that they cannot use."""
    for model in models:
        if isinstance(model, type) or not hasattr(model, "graph_key"):
            raise TypeError(f"Give a model such as bm.Rasch(), with its brackets, not {model!r}.")
    wants_table = bool(models) and all(model.reads == "table" for model in models)
    read = read_as(data, wants_table)
    if isinstance(read, Table):
        return without_empty_categories(read)
    if not any(model.latent or model.needs_one_direction for model in models):
        return usable_responses(read, 2 if wants_table else min_items)
    return one_scale(read, min_items, any(model.needs_one_direction for model in models))


def one_scale(responses: Responses, min_items: int, set_aside: bool = True) -> Responses:
    """As `usable_responses`, and with any items that run against the rest found too."""
    found = screened(usable_responses(responses, min_items), set_aside=set_aside)
    return usable_responses(found, min_items) if found.opposed else found


def usable_responses(responses: Responses, min_items: int) -> Responses:
    informative = responses.informative()
    informative.require(min_items, MIN_PEOPLE)
    return informative


def same_items(data: Any, fitted: Responses, role: str) -> Responses:
    """Other people's answers, with the items in the order that was fitted."""
    responses, items = read_responses(data), fitted.items
    if fitted.turned and not isinstance(data, Responses):
        raise DataError(
            f"{role} must be read as the fitted answers were, with {listing(fitted.turned)} turned "
            f"round. Pass it through read_responses(..., reverse={list(fitted.turned)}), or "
            "without reverse= if that is done already."
        )
    if absent := [item for item in items if item not in responses.items]:
        raise DataError(
            f"{role} lacks the items {', '.join(absent)}. Give the columns the same names as in "
            "the fitted data; an item that nobody was asked can be an empty column."
        )
    return responses.select(items)


def settle_seed(random_seed: Seed) -> int:
    """A whole number that repeats the run, drawn if none was given."""
    if isinstance(random_seed, int | np.integer):
        if not 0 <= random_seed < 2**63:
            raise ValueError(f"The seed must be a whole number from 0 up, not {random_seed}.")
        return int(random_seed)
    return int(np.random.default_rng(random_seed).integers(2**31))


@contextmanager
def working(progressbar: bool) -> Iterator[None]:
    """The setting in which every public function does its work."""
    with showing(progressbar), exclusively():
        yield


def check_options(models: Sequence[Component] | None, alpha: float, ci_prob: float) -> None:
    if models is not None and (not isinstance(models, Sequence) or len(models) != 2):
        raise ValueError("models must be two models, such as (bm.Rasch(), bm.LSM()).")
    check_share("alpha", alpha, low=0.0009)
    check_share("ci_prob", ci_prob)
