"""Ranks against exact derivatives, and fits that say first what they cannot settle."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bayesmix as bm
from bayesmix.data.tally import Space
from bayesmix.engine.engine import Engine
from bayesmix.engine.identification import jacobian_rank

from . import oracles
from .quick import flow_only, verdict_only
from .studies.designs import lsm, lsm_c, lsm_d

FIXTURES = Path(__file__).parent / "fixtures"


def grid_shares(weights, logits, cells):
    success = 1 / (1 + np.exp(-logits))
    return np.where(cells[:, None], success, 1 - success).prod(axis=2) @ weights / weights.sum()


def class_shares(x, k, cells):
    return grid_shares(np.exp(np.append(0, x[: k - 1])), x[k - 1 :].reshape(k, -1), cells)


def mixture_shares(x, cells):
    n_items, ability = cells.shape[1], np.linspace(-7, 7, 141)
    logits = np.exp(x[1]) * ability[:, None] + x[2 : 2 + n_items]
    rasch = grid_shares(np.exp(-(ability**2) / 2), logits, cells)
    weights = rasch ** (1 - x[0]) * class_shares(x[2 + n_items :], 2, cells) ** x[0]
    return weights / weights.sum()


def exact_rank(shares, size):
    """By complex steps, which leave no error of differencing."""
    x = np.append([0.5, 0.8], np.random.default_rng(1).normal(0, 1.2, size - 2))
    slopes = np.array([np.log(shares(x + 1e-30j * step)).imag / 1e-30 for step in np.eye(size)])
    return np.linalg.matrix_rank(slopes, rtol=1e-12)


def our_rank(model, n_items, seed=0):
    engine = Engine(model, Space.from_items([f"q{at}" for at in range(n_items)]))
    x = np.random.default_rng(seed).normal(0, 2, engine.size)
    return jacobian_rank(engine.log_prob_function(engine.space.cells), x), engine.size


@pytest.mark.parametrize(("n_items", "rank"), [(5, 16), (6, 19), (7, 22), (8, 25)])
def test_the_mixture_has_the_rank_of_its_exact_derivative(n_items, rank):
    found, size = our_rank(bm.GeometricMixture(), n_items)
    assert found == rank == exact_rank(lambda x: mixture_shares(x, oracles.patterns(n_items)), size)


@pytest.mark.parametrize(("k", "n_items", "rank"), [(3, 4, 13), (3, 5, 17), (4, 4, 15), (5, 5, 29)])
def test_classes_have_the_rank_of_their_exact_derivative(k, n_items, rank):
    found, size = our_rank(bm.LatentClass(k), n_items)
    assert (
        found == rank == exact_rank(lambda x: class_shares(x, k, oracles.patterns(n_items)), size)
    )


@given(st.integers(0, 10**6))
def test_a_rank_does_not_depend_on_where_the_fit_lies(seed):
    assert our_rank(bm.GeometricMixture(), 5, seed)[0] == 16
    assert our_rank(bm.LatentClass(3), 4, seed)[0] == 13


def opening(result):
    return " ".join(result.summary().split("\n\n")[0].split())


def test_three_classes_on_four_items_say_first_that_they_are_not_identified():
    fit = bm.fit(FIXTURES / "three_class_four_items.csv", bm.LatentClass(3))
    assert (fit.n_parameters, fit.goodness_of_fit()["df"]["G2"]) == (13, 2)
    assert "not identified" in opening(fit).split(".")[0] and "13 of the 14" in opening(fit)


def test_a_spare_class_is_named_and_a_real_one_is_not():
    spare = bm.fit(lsm_c(8).simulate(800, random_seed=0), bm.LatentClass(3))
    assert "not identified" in opening(spare).split(".")[0]
    three = oracles.simulate(np.ones(3) / 3, np.array([[0.1], [0.5], [0.9]]) * np.ones(8), 800, 0)
    assert not bm.fit(three, bm.LatentClass(3)).doubts
    assert not bm.fit(lsm_d(8).simulate(800, random_seed=0), bm.LSM()).doubts


def test_booklets_of_two_items_do_not_identify_classes():
    answers = lsm_c(4).simulate(600, random_seed=0).answers.astype(float)
    answers[::2, :2] = answers[1::2, 2:] = np.nan
    fit = bm.fit(answers, bm.LSM())
    assert fit.n_parameters == 6 and "not identified" in opening(fit)


@pytest.mark.parametrize("method", ["bootstrap", "two-stage"])
@pytest.mark.parametrize(
    ("name", "limit", "words"),
    [("perfect_mastery", "all_or_none", "all-or-none"), ("noise", "unrelated", "no common skill")],
)
def test_the_limits_that_both_models_share_are_not_a_continuum(name, limit, words, method):
    result = verdict_only(FIXTURES / f"{name}.csv", method=method)
    assert result.degenerate == limit and result.verdict != "rasch"
    assert words in opening(result) and "continuum" not in result.summary()
    assert "takes in" not in result.summary(full=True)


def test_unrelated_items_are_never_a_continuum():
    noise = lsm(*[np.linspace(0.3, 0.7, 5)] * 2)
    results = [verdict_only(noise.simulate(300, random_seed=seed)) for seed in range(25)]
    assert not any(r.verdict == "rasch" or "looks like a cont" in opening(r) for r in results)


@pytest.mark.parametrize(("error", "n_items", "n_people"), [(0.003, 10, 100), (0.02, 15, 30)])
def test_nearly_error_free_mastery_is_not_rejected_for_it(error, n_items, n_people):
    truth = lsm([error] * n_items, [1 - error] * n_items)
    flows = [flow_only(truth.simulate(n_people, random_seed=seed)) for seed in range(10)]
    assert sum(flow.decision.verdict in ("lsm", "both") for flow in flows) >= 8
