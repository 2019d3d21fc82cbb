"""Priors as users write them."""

import numpy as np
import pymc as pm
import pytensor
import pytest
from pytensor.graph.replace import graph_replace
from scipy.optimize import minimize
from scipy.stats import multivariate_normal, norm

import bayesmix as bm
from bayesmix.engine import engine
from bayesmix.engine.fast.graph import NUMPY

from . import oracles
from .quick import verdict_only

NORMAL, JEFFREYS = pm.Normal.dist, pm.Beta.dist(0.5, 0.5)


@pytest.fixture(scope="module")
def data():
    return bm.datasets.load("stouffer_toby")


def test_a_joint_prior_over_items_gives_the_mode_that_scipy_finds(data):
    covariance = 0.05 * (np.eye(4) + 1)
    prior = pm.MvNormal.dist(np.zeros(4), covariance)
    fit = bm.fit(data, bm.Rasch(discrimination=1.5, priors={"difficulty": prior}))

    def loss(difficulty):
        grid = oracles.rasch_grid(1.5, difficulty, 201)
        log_prior = multivariate_normal.logpdf(difficulty, cov=covariance)
        return -oracles.grid_log_prob(*grid, data.answers).sum() - log_prior

    np.testing.assert_allclose(fit.estimates["difficulty"], minimize(loss, [0] * 4).x, atol=1e-4)


def test_a_zero_sum_prior_centres_the_items(data):
    fit = bm.fit(data, bm.Rasch(priors={"difficulty": pm.ZeroSumNormal.dist(2, shape=4)}))
    assert fit.estimates["difficulty"].sum() == pytest.approx(0, abs=1e-9) and fit.n_parameters == 4


def test_priors_by_name_follow_their_items_past_one_set_aside(data):
    means = {"D": -1.0, "gift": 9.0, "B": 0.5, "A": 2.0, "C": 0.0}
    model = bm.Rasch(priors={"difficulty": {k: NORMAL(mean, 0.001) for k, mean in means.items()}})
    found = bm.fit(data.to_frame().assign(gift=1), model).items()["difficulty"]
    assert found.to_dict() == pytest.approx({k: means[k] for k in "ABCD"}, abs=0.01)


def test_jeffreys_priors_give_a_finite_fit_and_a_posterior_of_lam(data):
    perfect = np.repeat([[0] * 4, [1] * 4], [30, 10], axis=0)
    fit = bm.fit(perfect, bm.LSM(priors=dict.fromkeys(bm.LSM.prior_names, JEFFREYS)))
    # On the logit scale Beta(a, b) has its mode at a / (a + b), and here the classes are certain.
    np.testing.assert_allclose(fit.estimates["p_master"], 10.5 / 11, atol=1e-3)
    assert "logit scale" in " ".join(fit.notes)
    curve = verdict_only(data, lam_prior=JEFFREYS).lam_curve
    assert np.isfinite(curve["posterior"]).all() and not curve["posterior"][curve.index > 1].any()


@pytest.mark.parametrize(
    ("model", "priors", "message"),
    [
        (bm.Rasch, {"discrimination": 1.5}, r"pm.Normal.dist\(1.5, 0.001\) to hold"),
        (bm.Rasch, {"discrimination": norm()}, "must be a PyMC distribution"),
        (bm.Rasch, {"discrimination": pm.HalfNormal}, r"made with .dist\(\)"),
        (bm.Rasch, {"discrimination": pm.Poisson.dist(1)}, "continuous"),
        (bm.Rasch, {"discrimination": pm.HalfNormal.dist(np.ones(4))}, "4 values, and needs one"),
        (bm.Rasch, {"difficulty": NORMAL(np.zeros(5))}, "needs 4 for item.*by item name"),
        (bm.Rasch, {"difficulty": NORMAL(0, pm.HalfNormal.dist())}, "hierarchical"),
        (bm.Rasch, {"difficulty": {"A": NORMAL()}}, "no prior for 'B', 'C', 'D'"),
        (bm.Rasch, {"difficulty": {"A": NORMAL(), "B": JEFFREYS}}, "one plain family"),
        (bm.LSM, {"master_share": {"A": JEFFREYS}}, "not a parameter of each item"),
        (lambda priors: bm.LatentClass(3, priors=priors), {"share": JEFFREYS}, "Dirichlet"),
    ],
)
def test_a_prior_that_cannot_work_says_what_to_write(data, model, priors, message):
    with pytest.raises(ValueError, match=message):
        bm.fit(data, model(priors=priors))


def test_equal_priors_share_a_graph_and_single_precision_changes_nothing(data):
    def fit(sd):
        return bm.fit(data, bm.Rasch(priors={"discrimination": pm.HalfNormal.dist(sd)}))

    usual, n_graphs = fit(2.0), len(engine._graphs)
    assert fit(2.0).log_likelihood == usual.log_likelihood and len(engine._graphs) == n_graphs
    with pytensor.config.change_flags(floatX="float32"):
        assert fit(2.0).log_likelihood == pytest.approx(usual.log_likelihood, abs=1e-6)
        assert pytensor.config.floatX == "float32"


def test_the_pymc_model_of_lam_keeps_the_prior(data):
    prior = pm.Beta.dist(8, 2)
    result = verdict_only(data, lam_prior=prior)

    def log_density(model):
        lam = model["lam"]
        terms = graph_replace(model["held_out"] + pm.logp(lam, lam), {lam: (at := lam.type())})
        function = pytensor.function([at], terms, mode=NUMPY, on_unused_input="ignore")
        return np.array([function(value) for value in (0.5, 0.7, 0.9)])

    kept, given = log_density(result.lam_model()), log_density(result.lam_model(prior=prior))
    np.testing.assert_allclose(np.diff(kept), np.diff(given), atol=1e-3)
