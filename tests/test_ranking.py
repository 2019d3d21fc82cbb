"""The ranking of models, and the 3PL."""

import json

import numpy as np
import pandas as pd
import pymc as pm
import pytest
from scipy.special import entr

import bayesmix as bm
from bayesmix.data.tally import as_tally, random_parts

from . import oracles
from .test_shape import sample


@pytest.mark.parametrize(
    ("population", "best"),
    [("Rasch", "rasch"), ("two dimensions", "two_dimensions"), ("LSM", "lsm")],
)
def test_the_true_model_is_the_best_or_close(population, best):
    ranking = bm.rank_models(sample(population, 800, 12))
    assert ranking["close"][best] and len(ranking) == 10 and ranking["held_out"].notna().all()
    assert not ranking["close"]["lsm" if best == "rasch" else "rasch"]


def test_the_shared_graph_gives_the_figures_of_the_models_themselves():
    answers = sample("steep, guess and slip", 600, 8)
    names = ["two_pl", "three_pl", "3_class"]
    shared = bm.rank_models(answers, models=names).loc[names]
    fits = [bm.fit(answers, model) for model in (bm.TwoPL(), bm.ThreePL(), bm.LatentClass(3))]
    np.testing.assert_allclose(shared["aic"], [fit.aic for fit in fits], atol=0.3)
    np.testing.assert_allclose(shared["bic"], [fit.bic for fit in fits], atol=0.3)
    rmsea = [fit.goodness_of_fit()["rmsea"]["M2"] for fit in fits]
    np.testing.assert_allclose(shared["rmsea"], rmsea, atol=2e-3)
    doubt = entr(fits[2].persons().filter(like="p_class")).sum(axis=1).mean()
    assert shared["entropy"]["3_class"] == pytest.approx(1 - doubt / np.log(3), abs=0.01)
    smallest = float(fits[2].estimates["share"].min())
    assert shared["smallest_class"]["3_class"] == pytest.approx(smallest, abs=0.01)


def test_held_out_figures_match_fits_made_one_by_one():
    data, models = bm.datasets.load("lsat7"), [bm.Rasch(), bm.LSM()]
    tally = as_tally(data)
    folds = random_parts(tally, [200] * 4, np.random.default_rng(0))[0].astype(int)
    patterns, each = pd.DataFrame(tally.events.rows), {model.name: [] for model in models}
    for model in models:
        for fold in folds:
            fit = bm.fit(patterns.assign(count=tally.counts.astype(int) - fold), model)
            log_prob = oracles.grid_log_prob(*oracles.fitted_grid(fit), tally.events.rows)
            each[model.name].extend(np.repeat(log_prob, fold))
    people, ranking = pd.DataFrame(each), bm.rank_models(data, models=models)
    np.testing.assert_allclose(ranking["held_out"], people.sum()[ranking.index], atol=0.1)
    error = (people["rasch"] - people["lsm"]).std() * np.sqrt(1000)
    assert ranking["difference_se"].iloc[1] == pytest.approx(error, rel=0.02)


def test_models_that_the_data_cannot_identify_are_left_out():
    assert "3_class" not in bm.rank_models(bm.datasets.load("hiv")).index
    assert set(bm.rank_models(sample("2PL", 28, 12)).index) == {"rasch", "lsm", "two_pl"}


def test_table_models_are_ranked_too():
    table = bm.datasets.load("occupational_status")
    ranking = bm.rank_models(table, models=[bm.Independence(), bm.QuasiUniformAssociation()])
    assert list(ranking["close"].items()) == [
        ("quasi_uniform_association", True),
        ("independence", False),
    ]
    with pytest.raises(bm.DataError, match="Give table models"):
        bm.rank_models(table)


@pytest.mark.parametrize(
    ("models", "message"),
    [([], "must be a list"), (["4pl"], "Choose from rasch"), (["lsm", bm.LSM()], "same name")],
)
def test_bad_lists_are_refused(models, message):
    with pytest.raises(ValueError, match=message):
        bm.rank_models(bm.datasets.load("lsat7"), models=models)


def test_the_3pl_matches_mirt_under_its_prior(shared):
    expected = json.loads((shared / "reference_wider.json").read_text())["fits"]["sat12"]
    expected, vague = expected["three_pl_prior"], pm.Normal.dist(0, 1000)
    priors = {"logit_guess": pm.Normal.dist(-1.4, 0.5), "discrimination": vague, "intercept": vague}
    fit = bm.fit(shared / "items" / "sat12.csv", bm.ThreePL(priors=priors))
    assert fit.log_likelihood == pytest.approx(expected["loglik"], abs=5e-3)
    assert fit.n_parameters == expected["npar"]
    for ours, theirs in ("discrimination", "a"), ("difficulty", "b"), ("guess", "g"):
        np.testing.assert_allclose(fit.estimates[ours], expected["numpy"][theirs], atol=2e-3)
