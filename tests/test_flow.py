"""The decision flow and the tests that feed it."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from scipy.stats import chi2

from bayesmix.results.flow import decide
from bayesmix.selection.relative import signed_root

NAMES = ("rasch", "lsm")
T, F, ANY = (True,), (False,), (True, False)

# Relative fit of each model, then absolute fit, as the paper lists the steps.
PATHS = [
    (T, T, T, T, "both", ("I-A", "II-A")),
    (T, T, F, T, "lsm", ("I-A", "II-B")),
    (T, T, T, F, "rasch", ("I-A", "II-C")),
    (T, T, F, F, "neither", ("I-A", "II-D")),
    (F, T, ANY, T, "lsm", ("I-B", "III-A")),
    (F, T, ANY, F, "neither", ("I-B", "III-B")),
    (T, F, T, ANY, "rasch", ("I-C", "IV-A")),
    (T, F, F, ANY, "neither", ("I-C", "IV-B")),
    (F, F, ANY, ANY, "neither", ("I-D",)),
]


@pytest.mark.parametrize("row", PATHS, ids=lambda row: " ".join(row[-1]))
def test_every_path(row):
    *choices, verdict, path = row
    for outcomes in itertools.product(*choices):
        decision = decide(NAMES, outcomes[:2], outcomes[2:])
        assert (decision.verdict, decision.path) == (verdict, path)


@pytest.mark.parametrize("untested", ANY)
def test_the_papers_tables(untested):
    def passes(statistic, df):
        return chi2.sf(statistic, df) > 0.05

    first = decide(NAMES, (passes(0.462, 1), passes(5.750, 1)), (passes(25.702, 26), untested))
    second = decide(NAMES, (passes(23.353, 1), passes(1.749, 1)), (untested, passes(19.452, 20)))
    assert (first.verdict, first.path) == ("rasch", ("I-C", "IV-A"))
    assert (second.verdict, second.path) == ("lsm", ("I-B", "III-A"))


@given(st.integers(0, 10**6), st.floats(0.01, 3))
def test_the_signed_root_matches_a_direct_search(seed, distance):
    rng = np.random.default_rng(seed)
    null = log_softmax(rng.normal(size=16))
    rival = log_softmax(null + distance * rng.normal(size=16))
    counts = rng.multinomial(300, rng.dirichlet(np.ones(16))).astype(float)
    best = minimize_scalar(lambda lam: -counts @ log_softmax((1 - lam) * null + lam * rival))
    expected = np.sign(best.x) * np.sqrt(2 * (-best.fun - counts @ null))
    assert signed_root(counts[None], null[None], rival[None])[0] == pytest.approx(
        expected, abs=1e-3
    )
