"""The default method's tests of one model: by simulation where that holds, and else without."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from ..data.tally import Blocks
from ..errors import DataError
from ..inference.goodness import (
    asymptotic_test,
    chi_squared_row,
    loosening_row,
    passed_row,
)
from ..inference.identification import n_parameters
from ..inference.point import PointFit
from ..inference.simulate import can_replicate
from .bootstrap import bootstrap_tests
from .relative import vuong_z
from .shared_limits import REPRODUCES, reproduces_data, shared_limit

KINDS = ("relative", "absolute")


def default_tests(
    null: PointFit,
    rival: PointFit,
    *,
    alpha: float,
    blocks: Blocks | None,
    rng: np.random.Generator,
    kinds: Sequence[str] = KINDS,
) -> dict[str, dict]:
    """Rows of the table of tests, by kind."""
    if reproduces_data(null):
        return dict.fromkeys(kinds, REPRODUCES)
    if shared_limit((null, rival)) == "unrelated":  # The relative test would be void.
        kinds = [kind for kind in kinds if kind != "relative"] or kinds
    known = _known_relative(null, rival) if "relative" in kinds else None
    rows = {"relative": known} if known else {}
    left = [kind for kind in kinds if kind not in rows]
    if left and can_replicate(null.tally):
        return rows | bootstrap_tests(null, rival, alpha=alpha, blocks=blocks, rng=rng, kinds=left)
    if left and blocks is not None and null.tally.selection.distorts_shares:
        raise DataError(
            "The gaps in these data follow the answers, so only the likelihood can test a model. "
            "Leave out categories=."
        )
    if "relative" in left:
        rows["relative"] = _vuong_row(null, rival)
    if "absolute" in left:
        is_selected = null.tally.selection.distorts_tests
        rows["absolute"] = loosening_row(null) if is_selected else asymptotic_test(null)
    return rows


def challenger_test(
    challenger: PointFit, winner: PointFit, alpha: float, rng: np.random.Generator
) -> dict:
    """The one test of whether another explanation fits as well as the winner."""
    tally = winner.tally
    # With more parameters than people refits are slow, and a plain defeat needs none.
    if len(challenger.x) > tally.n_people:
        row = _vuong_row(challenger, winner)
        if row["p_value"] < alpha / 10:
            return row
    # Without simulation, it is the absolute test that looks for two humps.
    kind = "absolute" if tally.selection.distorts_tests else "relative"
    return default_tests(challenger, winner, alpha=alpha, blocks=None, rng=rng, kinds=[kind])[kind]


def _vuong_row(null: PointFit, rival: PointFit) -> dict:
    z, method = vuong_z((null, rival)), "Vuong's test, corrected for size and overlap"
    return {"statistic": z, "df": np.nan, "p_value": float(ndtr(-z)), "method": method}


def _known_relative(null: PointFit, rival: PointFit) -> dict | None:
    """The relative test where there is no mixture to estimate."""
    space = null.tally.space
    if null.model.contains(rival.model, space):
        return passed_row("it contains the other model")
    if rival.model.contains(null.model, space) == "inside":
        difference = 2 * (rival.log_likelihood - null.log_likelihood)
        larger, smaller = (n_parameters(fit.engine, fit.tally, fit.x) for fit in (rival, null))
        return chi_squared_row(difference, larger - smaller, "nested difference, χ²")
    return None
