"""The mixture's normaliser and the posterior of λ."""

import numpy as np
import pymc as pm
import pytest
from scipy.special import log_softmax, logsumexp

import bayesmix as bm
from bayesmix.engine.fast.graph import NUMPY
from bayesmix.selection.normaliser import by_enumeration, by_importance, by_recursion

from . import oracles
from .quick import verdict_only


def fitted_grids(answers, priors=None):
    return [bm.fit(answers, model(priors=priors)).point.grid.binary for model in (bm.Rasch, bm.LSM)]


def rasch_answers(n_items, n_people, slope=1.0):
    return oracles.simulate(*oracles.rasch_grid(slope, np.linspace(-1, 1, n_items)), n_people, 0)


@pytest.mark.parametrize("boundary", [False, True])
def test_the_recursion_matches_enumeration(boundary):
    answers = rasch_answers(16, 500, 1.5)
    if boundary:
        low, high = np.r_[1e-12, np.full(15, 0.25)], np.r_[np.full(15, 0.8), 1 - 1e-12]
        answers = oracles.simulate(*oracles.lsm_grid(0.5, low, high), 300, 0)
    grids = fitted_grids(answers, "flat")
    assert (np.abs(grids[1][1]).max() > 12) == boundary
    lams = np.array([-3, -1, 0.5, 2, 4.0])
    np.testing.assert_allclose(
        by_recursion(*grids)(lams), by_enumeration(*grids)(lams), atol=1e-6, rtol=0
    )


def test_the_recursion_matches_importance_sampling_on_60_items():
    grids, lams = fitted_grids(rasch_answers(60, 1000)), np.array([-0.2, 0.0, 0.3, 0.7, 1.0, 1.2])
    rng = np.random.default_rng(0)
    estimates = np.array([by_importance(*grids, 40_000, rng)(lams) for _ in range(10)])
    error = estimates.std(axis=0, ddof=1) / np.sqrt(10)
    assert error.max() < 0.005
    assert np.all(np.abs(by_recursion(*grids)(lams) - estimates.mean(axis=0)) < 4 * error + 1e-6)


def held_out_by_brute_force(result, holdout, lams):
    """Eq. 7, with each person's mixture over the items that they answered."""
    rows = np.nan_to_num(holdout, nan=-1).astype(int)
    grids = [oracles.fitted_grid(fit) for fit in result.fits.values()]
    total = np.zeros(len(lams))
    for mask in np.unique(rows >= 0, axis=0):
        own = rows[((rows >= 0) == mask).all(axis=1)][:, mask]
        seen, every = (
            [oracles.grid_log_prob(weights, success[:, mask], cells) for weights, success in grids]
            for cells in (own, oracles.patterns(mask.sum()))
        )
        total += (1 - lams) * seen[0].sum() + lams * seen[1].sum()
        total -= len(own) * logsumexp(
            np.outer(1 - lams, every[0]) + np.outer(lams, every[1]), axis=1
        )
    return total


@pytest.mark.parametrize(
    ("gaps", "tolerance"), [("none", 1e-3), ("booklets", 1e-3), ("scattered", 0.03)]
)
def test_the_holdout_posterior_matches_brute_force(gaps, tolerance):
    answers = rasch_answers(7, 1600, 1.5).astype(float)
    if gaps == "booklets":
        answers[::2, :2] = answers[1::2, -2:] = np.nan
    if gaps == "scattered":
        answers[:, 1:] = oracles.blanked(answers[:, 1:], 0.2, 1)
    result = verdict_only(answers[:800], holdout=answers[800:])
    lams = np.linspace(-2, 2, 4001)
    curve = held_out_by_brute_force(result, answers[800:], lams)
    assert result.lam == pytest.approx(lams[curve.argmax()], abs=tolerance)
    mean = np.exp(log_softmax(curve - (lams - 0.5) ** 2 / 2)) @ lams
    ours = np.average(result.lam_curve.index, weights=result.lam_curve["posterior"])
    assert ours == pytest.approx(mean, abs=tolerance)
    if gaps != "scattered":
        differences = 2 * (curve.max() - np.interp([0, 1], lams, curve))
        np.testing.assert_allclose(
            result.tests.loc["relative", "statistic"], differences, atol=0.01
        )


def test_the_posterior_is_that_of_the_pymc_model():
    first, second = np.split(rasch_answers(5, 1200, 1.5), 2)
    result = verdict_only(first, holdout=second)
    lams = result.lam_curve.index[50::100]
    log_density = np.log(result.lam_curve["posterior"].iloc[50::100])
    for built in (bm.GeometricMixture(*result.fits.values()).build(second), result.lam_model()):
        logp = built.compile_logp(mode=NUMPY)
        assert np.ptp([logp({"lam": np.array(lam)}) for lam in lams] - log_density) < 0.01


def test_a_users_prior_bounds_lam():
    data = bm.datasets.load("lsat6")
    result = verdict_only(data, lam_prior=pm.Uniform.dist(0, 1))
    possible = result.lam_curve.index[result.lam_curve["posterior"] > 0]
    assert 0 <= possible.min() < 0.01 and 0.99 < possible.max() <= 1
    assert result.lam < 0
