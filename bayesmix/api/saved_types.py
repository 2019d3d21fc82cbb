"""The names under which results, data and models are saved.

These lists are the file format. If a class changes, keep its entry readable by giving `builders`
a function that takes the old fields.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..data.responses import Responses
from ..data.table import Table
from ..data.tally import Events, Space, Tally
from ..errors import DataError
from ..misfit.dif import RANKED_BY, judged
from ..models import loglinear
from ..models.component import Component
from ..models.geometric import Fixed, GeometricMixture
from ..models.latent_class import LatentClass
from ..models.lsm import LSM
from ..models.rasch import Rasch
from ..models.two_pl import TwoPL
from .compare_result import Comparison
from .dif_result import Dif
from .fit_result import Fit
from .pi_star_result import PiStar, PiStarComparison
from .study_result import Study

RECORDS: dict[str, tuple[type, str]] = {
    "comparison": (
        Comparison,
        "verdict path tests borderline challenge lam lam_curve fits mixture parsimony vuong notes "
        "settings pi_star idata diagnostics degenerate",
    ),
    "fit": (
        Fit,
        "model name label data estimates log_likelihood n_parameters start_values notes x memo",
    ),
    "pi_star": (
        PiStar,
        "model name label estimate is_proved is_bound df categories people observed fitted "
        "residual parameters set_aside table optima memo opposed",
    ),
    "pi_star_comparison": (PiStarComparison, "table indices idata settings"),
    "study": (Study, "replicates settings"),
    "dif": (Dif, "table levels idata settings notes"),
    "responses": (Responses, "answers items counts ids groups set_aside notes turned kept opposed"),
    "table": (Table, "counts structural_zeros notes"),
    "tally": (Tally, "events counts"),
    "events": (Events, "space rows blocks"),
    "space": (Space, "variables labels of_items impossible"),
}
MODELS: dict[str, tuple[type, str]] = {
    "rasch": (Rasch, "name priors discrimination"),
    "lsm": (LSM, "name priors"),
    "two_pl": (TwoPL, "name priors"),
    "latent_class": (LatentClass, "name priors k"),
    "mixture": (GeometricMixture, "name priors first second"),
    "fixed": (Fixed, "name priors space cell_log_prob"),
    "independence": (loglinear.Independence, "name priors"),
    "quasi_independence": (loglinear.QuasiIndependence, "name priors"),
    "uniform_association": (loglinear.UniformAssociation, "name priors"),
    "quasi_uniform_association": (loglinear.QuasiUniformAssociation, "name priors"),
    "log_linear": (loglinear.LogLinear, "name priors margins"),
}
_ENTRIES = {cls: (kind, fields.split()) for kind, (cls, fields) in (RECORDS | MODELS).items()}


def describe(value: Any) -> tuple[str, dict[str, Any]] | None:
    """The saved type and fields of one of this package's objects."""
    if isinstance(value, Component) and (type(value) not in _ENTRIES or value.own_priors):
        return "own_model", {"name": value.name, "class_name": type(value).__name__}
    if type(value) not in _ENTRIES:
        return None
    kind, fields = _ENTRIES[type(value)]
    return kind, {name: getattr(value, name) for name in fields}


def builders(models: Sequence[Component]) -> dict[str, Callable[..., Any]]:
    """What builds each saved type from its fields, given the user's own models."""
    known = {kind: cls for kind, (cls, _) in (RECORDS | MODELS).items()}
    return {**known, "dif": _dif, "mixture": _mixture, "own_model": partial(_own_model, models)}


def _dif(table: Any, settings: dict[str, Any], **fields: Any) -> Dif:
    if "flagged" not in table:  # Format 1 left the flags to the headline.
        table, settings = (
            judged(table.assign(trend_p=float("nan"))),
            settings | {"ranked_by": RANKED_BY, "opposed": []},
        )
    return Dif(table=table, settings=settings, **fields)


def _mixture(first: Any, second: Any, **options: Any) -> Component | None:
    if first is None or second is None:
        return None
    return GeometricMixture(first, second, **options)


def _own_model(models: Sequence[Component], name: str, class_name: str) -> Component | None:
    model = next((model for model in models if model.name == name), None)
    if model is not None and type(model).__name__ != class_name:
        raise DataError(
            f"The saved model {name!r} was a {class_name}, and the one given is a "
            f"{type(model).__name__}. Give the model that was fitted."
        )
    return model
