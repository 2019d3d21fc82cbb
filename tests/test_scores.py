"""Tables for items and people, against plain formulas and simulation."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import power_divergence

import bayesmix as bm

from . import oracles

RASCH = oracles.rasch_grid(1.3, np.linspace(-1, 1, 8))
MASTERY = oracles.lsm_grid(0.4, np.linspace(0.4, 0.2, 8), np.linspace(0.7, 0.9, 8))


def test_persons_keep_their_ids_and_order_and_match_bayes_rule():
    answers = oracles.blanked(oracles.simulate(*RASCH, 300, 0), 0.1, 1)
    answers[5] = np.nan
    frame = pd.DataFrame(answers, [f"{n:03}" for n in range(300, 0, -1)], list("abcdefgh"))
    for model in (bm.Rasch(), bm.LSM()):
        fit = bm.fit(frame, model)
        weights, success = oracles.fitted_grid(fit)
        joint = weights * np.exp(
            (answers == 1) @ np.log(success).T + (answers == 0) @ np.log1p(-success).T
        )
        values = np.linspace(-8, 8, len(weights)) if len(weights) > 2 else np.array([0, 1])
        expected = joint @ values / joint.sum(axis=1)
        expected[5] = np.nan
        people = fit.persons()
        assert list(people.index) == list(frame.index)
        np.testing.assert_allclose(people.iloc[:, 2], expected, atol=1e-5)
        pd.testing.assert_frame_equal(fit.persons(frame.iloc[:3, ::-1]), people.iloc[:3])


@pytest.mark.parametrize(("model", "name"), [(bm.Rasch(), "difficulty"), (bm.LSM(), "p_master")])
def test_standard_errors_and_item_fit_match_repeated_sampling(model, name):
    grid = RASCH if name == "difficulty" else MASTERY
    samples = (
        oracles.blanked(oracles.simulate(*grid, 800, seed), 0.1, seed + 999) for seed in range(100)
    )
    tables = pd.concat(bm.fit(sample, model).items() for sample in samples)
    ratio = tables.groupby("item")[name].std() / tables.groupby("item")[f"{name}_se"].mean()
    assert ratio.mean() == pytest.approx(1, abs=0.1)
    assert 0.015 < (tables["fit_p"] < 0.05).mean() < 0.085


def test_item_fit_and_pair_residuals_find_planted_faults():
    answers = oracles.simulate(*RASCH, 2000, 0)
    answers[:, 2] = np.random.default_rng(1).integers(0, 2, 2000)
    answers[:700, 7] = answers[:700, 6]
    fit = bm.fit(answers, bm.Rasch())
    assert fit.items()["fit_x2"].idxmax() == "item3"
    pairs = fit.item_pairs()
    assert pairs.index[0] == ("item7", "item8") and pairs["z"].abs().is_monotonic_decreasing
    assert pairs["observed"]["item1", "item2"] == pytest.approx(np.corrcoef(answers.T)[0, 1])


def test_accuracy_and_cut_scores_match_the_true_classes():
    rng = np.random.default_rng(0)
    is_master = rng.random(40_000) < 0.4
    answers = (rng.random((40_000, 8)) < MASTERY[1][is_master.astype(int)]).astype(int)
    fit = bm.fit(answers, bm.LSM())
    accuracy = [np.mean((answers.sum(axis=1) >= cut) == is_master) for cut in range(9)]
    np.testing.assert_allclose(fit.cut_scores()["accuracy"], accuracy, atol=0.01)
    figures, right = fit.reliability(), (fit.persons()["class"] == "master") == is_master
    assert figures["best_cut"] == np.argmax(accuracy)
    assert figures["classification_accuracy"] == pytest.approx(right.mean(), abs=0.005)
    np.testing.assert_allclose(fit.items()["slip"], 1 - MASTERY[1][1], atol=0.015)


def test_reliability_is_the_squared_correlation_with_true_ability():
    rng = np.random.default_rng(0)
    ability = rng.normal(size=40_000)
    answers = (
        rng.logistic(size=(40_000, 8)) < 1.3 * (ability[:, None] - np.linspace(-1, 1, 8))
    ).astype(int)
    fit = bm.fit(answers, bm.Rasch())
    squared = np.corrcoef(ability, fit.persons()["ability"])[0, 1] ** 2
    assert fit.reliability()["reliability"] == pytest.approx(squared, abs=0.01)
    accuracy = np.mean((answers.sum(axis=1) >= 6) == (ability > 0.5))
    assert fit.cut_scores(ability=0.5).loc[6, "accuracy"] == pytest.approx(accuracy, abs=0.01)


def test_full_table_statistics_and_scores_match_scipy():
    data = bm.datasets.load("lsat7")
    fit = bm.fit(data, bm.Rasch())
    expected = np.exp(oracles.grid_log_prob(*oracles.fitted_grid(fit), data.answers)) * 1000
    for name, power in {"G2": 0, "X2": 1, "CR": 2 / 3}.items():
        statistic = power_divergence(data.counts, expected, lambda_=power).statistic
        assert fit.goodness_of_fit().loc[name, "statistic"] == pytest.approx(statistic, abs=1e-4)
    by_score = np.bincount(data.answers.sum(axis=1), expected)
    np.testing.assert_allclose(fit.score_distribution()["expected"], by_score, atol=1e-4)


def test_m2_with_gaps_averages_its_df():
    samples = (
        oracles.blanked(oracles.simulate(*RASCH, 600, seed), 0.25, seed + 999)
        for seed in range(100)
    )
    m2 = pd.DataFrame(bm.fit(sample).goodness_of_fit().loc["M2"] for sample in samples)
    assert set(m2["df"]) == {27}
    assert m2["statistic"].mean() == pytest.approx(27, abs=3 * np.sqrt(54 / 100))


def test_gaps_that_go_with_ability_are_reported():
    answers = oracles.simulate(*RASCH, 1500, 0)
    chance = np.where(answers.sum(axis=1, keepdims=True) < 4, 0.2, 0.05)
    by_chance, by_ability = (
        " ".join(bm.fit(oracles.blanked(answers, c, 1)).data_notes()) for c in (0.1, chance)
    )
    assert "unrelated to ability" in by_chance and "speak against" not in by_chance
    assert "people with more gaps did worse" in by_ability


@pytest.mark.parametrize(
    ("model", "grid", "blank"),
    [
        (bm.Rasch(), oracles.rasch_grid(1.5, np.linspace(-1, 1, 4), 81), 0),
        (bm.Rasch(), RASCH, 0.2),
        (bm.LSM(), oracles.lsm_grid(0.5, np.full(4, 0.15), np.full(4, 0.9)), 0),
        (bm.Independence(), (np.ones(1), np.linspace(0.2, 0.7, 5)[None]), 0),
    ],
)
def test_the_z_of_a_pair_is_standard_normal_under_the_model(model, grid, blank):
    samples = (oracles.blanked(oracles.simulate(*grid, 500, s), blank, s + 999) for s in range(120))
    z = pd.concat(bm.fit(bm.read_responses(each), model).item_pairs()["z"] for each in samples)
    assert z.std() == pytest.approx(1, abs=0.12) and abs(z.mean()) < 0.1


def test_under_independence_the_z_of_a_pair_is_pearsons():
    data = bm.read_responses(oracles.simulate(*RASCH, 300, 0))
    pairs = bm.fit(data, bm.Independence()).item_pairs()
    np.testing.assert_allclose(pairs["z"], np.sqrt(300) * pairs["observed"], rtol=2e-3)


def test_the_dependent_pair_of_hiv_tests_comes_first(shared):
    pairs = bm.fit(shared / "items" / "hiv.csv", bm.LSM()).item_pairs()
    # Freeing the pair takes G² from 20 to 4, and the root of that fall is 4.
    assert pairs.index[0] == ("test2", "test3") and pairs["z"].iloc[0] == pytest.approx(4, abs=0.5)
