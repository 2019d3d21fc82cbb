"""The default method's tests of one model: by simulation where that holds, and else without."""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr

from ..checks.goodness import asymptotic_test, chi_squared_test
from ..checks.loosening import loosening_test
from ..data.tally import Blocks
from ..engine.identification import n_parameters
from ..engine.map_fit import MapFit
from ..engine.simulate import can_replicate
from ..errors import DataError
from ..results.findings import FitTest, not_needed
from .bootstrap import bootstrap_tests
from .relative import vuong_z
from .shared_limits import REPRODUCES, reproduces_data, shared_limit

KINDS = ("relative", "absolute")


def default_tests(
    null: MapFit,
    rival: MapFit,
    *,
    alpha: float,
    blocks: Blocks | None,
    rng: np.random.Generator,
    kinds: Sequence[str] = KINDS,
) -> dict[str, FitTest]:
    """The tests, by kind."""
    if reproduces_data(null):
        return dict.fromkeys(kinds, REPRODUCES)
    if shared_limit((null, rival)) == "unrelated":  # The relative test would be void.
        kinds = [kind for kind in kinds if kind != "relative"] or kinds
    known = _known_relative(null, rival) if "relative" in kinds else None
    tests = {"relative": known} if known else {}
    left = [kind for kind in kinds if kind not in tests]
    if left and can_replicate(null.tally):
        return tests | bootstrap_tests(null, rival, alpha=alpha, blocks=blocks, rng=rng, kinds=left)
    if left and blocks is not None and null.tally.selection.distorts_shares:
        raise DataError(
            "The gaps in these data follow the answers, so only the likelihood can test a model. "
            "Leave out categories=."
        )
    if "relative" in left:
        tests["relative"] = _vuong_test(null, rival)
    if "absolute" in left:
        is_selected = null.tally.selection.distorts_tests
        tests["absolute"] = loosening_test(null) if is_selected else asymptotic_test(null)
    return tests


def challenger_test(
    challenger: MapFit, winner: MapFit, alpha: float, rng: np.random.Generator
) -> FitTest:
    """The one test of whether another explanation fits as well as the winner."""
    tally = winner.tally
    # With more parameters than people refits are slow, and a plain defeat needs none.
    if len(challenger.x) > tally.n_people:
        test = _vuong_test(challenger, winner)
        if test.rejects(alpha / 10):
            return test
    # Without simulation, it is the absolute test that looks for two humps.
    kind = "absolute" if tally.selection.distorts_tests else "relative"
    return default_tests(challenger, winner, alpha=alpha, blocks=None, rng=rng, kinds=[kind])[kind]


def _vuong_test(null: MapFit, rival: MapFit) -> FitTest:
    z = vuong_z((null, rival))
    return FitTest("vuong", z, p_value=float(ndtr(-z)))


def _known_relative(null: MapFit, rival: MapFit) -> FitTest | None:
    """The relative test where there is no mixture to estimate."""
    space = null.tally.space
    if null.model.contains(rival.model, space):
        return not_needed("contains_rival")
    if rival.model.contains(null.model, space) == "inside":
        difference = 2 * (rival.log_likelihood - null.log_likelihood)
        larger, smaller = (n_parameters(fit.engine, fit.tally, fit.x) for fit in (rival, null))
        return chi_squared_test("nested", difference, larger - smaller)
    return None
