"""Users' own priors and models."""

import numpy as np
import pymc as pm
import pytensor.tensor as pt
import pytest

import bayesmix as bm

from . import oracles


class ScoreLogLinear(bm.Component):
    """Item effects, and a quadratic in the total score."""

    def parameters(self):
        return {"easiness": pm.Normal("easiness", 0, 3, dims="item"), "spread": pm.Normal("spread")}

    def log_weight(self, params, cells):
        return cells @ params["easiness"] + params["spread"] * cells.sum(axis=1) ** 2


class CommonErrors(bm.GridModel):
    """Mastery with one guess rate and one slip rate."""

    latent = "class"

    def parameters(self):
        rates = {name: pm.Beta(name, 2, 6) for name in ("guess", "slip")}
        return rates | {"share": pm.Beta("share", 2, 2)}

    def latent_grid(self, params):
        success = pt.stack([params["guess"], 1 - params["slip"]])
        weights = pt.stack([1 - params["share"], params["share"]])
        return pt.log(weights), pm.math.logit(success)[:, None] * pt.ones(self.n_items)


def test_a_model_of_cells_matches_its_sufficient_statistics_and_goes_through_everything():
    data = bm.datasets.load("lsat6")
    model = ScoreLogLinear(priors="flat")
    shares, cells = bm.fit(data, model).population().cell_shares(), oracles.patterns(5)
    observed = data.counts @ data.answers.sum(axis=1) ** 2 / data.n_people
    assert shares @ cells.sum(axis=1) ** 2 == pytest.approx(observed, abs=1e-4)
    result = bm.compare(data, models=(model, bm.LSM()), posterior=False, random_seed=0)
    assert result.tests.loc[("absolute", "scoreloglinear"), "df"] == 25
    assert result.verdict in ("scoreloglinear", "both")
    assert 0 < bm.pi_star(bm.datasets.load("lsat7"), model).estimate < 0.3


def test_a_grid_model_recovers_its_truth_on_a_long_test():
    grid = oracles.lsm_grid(0.4, np.full(20, 0.2), np.full(20, 0.9))
    fit = bm.fit(oracles.blanked(oracles.simulate(*grid, 2000, 0), 0.1, 1), CommonErrors())
    found = [float(fit.estimates[name]) for name in ("guess", "slip", "share")]
    np.testing.assert_allclose(found, [0.2, 0.1, 0.4], atol=0.025)
    assert fit.persons()["p_class_2"].mean() == pytest.approx(0.4, abs=0.025)


def test_a_firm_prior_moves_the_estimate():
    model = bm.LSM(priors={"master_share": pm.Beta.dist(40_000, 60_000)})
    fit = bm.fit(bm.datasets.load("lsat7"), model)
    assert min(abs(float(fit.estimates["master_share"]) - end) for end in (0.4, 0.6)) < 0.002


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: bm.Rasch(priors={"slope": None}), "Choose from: discrimination"),
        (lambda: bm.Rasch(priors="weak"), "priors must be"),
        (lambda: bm.LatentClass(1), "from 2 to 20"),
        (lambda: bm.GeometricMixture(bm.LSM(), bm.LSM()), "name="),
        (lambda: bm.simulate(bm.LSM(), 10, params={"p_master": [0.9] * 4}), "master_share"),
        (
            lambda: bm.simulate(bm.Rasch(), 9, params={"discrimination": -1, "difficulty": [0]}),
            "range",
        ),
    ],
)
def test_bad_models_are_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


class OwnNodes(bm.GridModel):
    """Rasch on Gauss-Hermite nodes."""

    says_where = True

    def parameters(self):
        return {
            "slope": pm.LogNormal("slope"),
            "easiness": pm.Normal("easiness", 0, 3, dims="item"),
        }

    def latent_grid(self, params):
        nodes, weights = np.polynomial.hermite_e.hermegauss(41)
        logits = nodes[:, None] * params["slope"] + params["easiness"]
        return (np.log(weights), logits, nodes)[: 2 + self.says_where]


class UnplacedNodes(OwnNodes):
    says_where = False


def test_nodes_of_ones_own_give_the_right_scores_or_none():
    data = bm.datasets.load("stouffer_toby")
    own, rasch, unplaced = (bm.fit(data, m) for m in (OwnNodes(), bm.Rasch(), UnplacedNodes()))
    np.testing.assert_allclose(own.persons(), rasch.persons(), atol=1e-3)
    np.testing.assert_allclose(own.cut_scores(), rasch.cut_scores(), atol=3e-3)
    np.testing.assert_allclose(own.item_curves(), rasch.item_curves(), atol=1e-3)
    with pytest.raises(bm.DataError, match="third from latent_grid"):
        unplaced.persons()
    assert "fits these data" in unplaced.summary()
