"""What a comparison asks of its inputs, whether it is run once or in a study."""

from collections.abc import Sequence
from typing import Any

from ..models.component import Component
from ..models.geometric import GeometricMixture
from .inputs import MIN_ITEMS_TO_COMPARE, Data, check_share, read_for


def check_options(models: Sequence[Component] | None, alpha: float, ci_prob: float) -> None:
    if models is not None and (isinstance(models, Component) or len(models) != 2):
        raise ValueError("models must be two models, such as (bm.Rasch(), bm.LSM()).")
    check_share("alpha", alpha, low=0.0009)
    check_share("ci_prob", ci_prob)


def read_to_compare(data: Any, models: Sequence[Component] | None) -> Data:
    return read_for(data, models or GeometricMixture().parts, MIN_ITEMS_TO_COMPARE)
