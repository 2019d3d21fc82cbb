"""The whole analysis, by every method."""

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr

import bayesmix as bm
from bayesmix.api.inputs import read_for
from bayesmix.engine import sampling
from bayesmix.engine.fast.nuts import SamplerSettings
from bayesmix.engine.simulate import replicate
from bayesmix.misfit import index_posterior
from bayesmix.selection.relative import expected_ratio_shift

from . import oracles
from .quick import verdict_only
from .studies.designs import lsm_c, rasch_a, rasch_b, two_pl


@pytest.fixture(scope="module")
def lsat7():
    return bm.datasets.load("lsat7")


@pytest.fixture(scope="module")
def result(lsat7):
    return bm.compare(lsat7, random_seed=1)


def test_arviz_reads_the_posterior_and_finds_it_converged(result):
    table = az.summary(result.idata, var_names=["lam", "pi_star"], round_to="none")
    assert list(table.index) == ["lam", "pi_star[rasch]", "pi_star[lsm]"]
    assert table["r_hat"].max() <= 1.01 and table["ess_bulk"].min() >= 400
    draws = result.idata["posterior"]
    assert (draws["pi_star"] <= draws["pi_weight"]).all()


def test_counts_rows_and_a_repeated_seed_give_the_same_result(lsat7, result):
    rows = np.random.default_rng(0).permutation(np.repeat(lsat7.answers, lsat7.counts, axis=0))
    again = bm.compare(pd.DataFrame(rows, columns=lsat7.items), random_seed=1)
    pd.testing.assert_frame_equal(again.tests, result.tests, check_exact=True)
    pd.testing.assert_frame_equal(again.parsimony, result.parsimony)
    xr.testing.assert_identical(again.idata["posterior"].dataset, result.idata["posterior"].dataset)
    pd.testing.assert_frame_equal(verdict_only(lsat7, random_seed=1).tests, result.tests)


@pytest.mark.parametrize("method", ["bootstrap", "two-stage"])
@pytest.mark.parametrize(("truth", "least"), [(rasch_a, 4), (lsm_c, 9)])
def test_the_papers_designs_mostly_give_their_own_model(method, truth, least):
    population = truth(5)
    verdicts = [
        verdict_only(population.simulate(1200, random_seed=seed), method=method).verdict
        for seed in range(15)
    ]
    wrong = ({"rasch", "lsm"} - {population.model.name}).pop()
    assert verdicts.count(population.model.name) >= least
    assert verdicts.count(wrong) <= 3


def test_the_bootstrap_p_value_of_g2_is_near_the_chi_squared_one_in_a_dense_table():
    absolute = verdict_only(rasch_a(5).simulate(5000, random_seed=0)).tests.loc["absolute"]
    assert (
        (absolute["p_value"] - absolute["p_chi2"]).abs() < 4 * absolute["mc_error"] + 0.01
    ).all()


def test_two_stage_warns_of_a_sparse_table_and_uses_m2_with_scattered_gaps(lsat7):
    sparse = verdict_only(rasch_b(5).simulate(60, random_seed=0), method="two-stage")
    assert sparse.tests["method"]["absolute", "rasch"] == "G², χ²"
    assert np.isnan(sparse.tests["p_value"]["absolute", "mixture"])
    assert "30 people in 32 cells are too sparse" in sparse.notes[0]
    gapped = verdict_only(rasch_b(5, missing=0.2).simulate(400, random_seed=0), method="two-stage")
    assert gapped.tests["method"]["absolute", "rasch"] == "M2, χ²"
    assert "sparse" not in " ".join(gapped.notes + verdict_only(lsat7, method="two-stage").notes)


def test_joint_and_alternating_reach_the_same_likelihood(lsat7):
    joint, alternating = (verdict_only(lsat7, method=m) for m in ("joint", "alternating"))
    assert joint.mixture.log_likelihood == pytest.approx(
        alternating.mixture.log_likelihood, abs=1e-2
    )
    assert joint.lam == pytest.approx(alternating.lam, abs=1e-2)
    assert list(joint.tests["df"]) == [10, 5, 25, 20, 15]
    assert "rank 16 for 18" in joint.notes[0] and joint.mixture.n_parameters == 16
    assert "is identified" not in str(joint) and "not identified" in str(joint).split("Why")[0]


@pytest.mark.parametrize(
    ("n_items", "options", "message"),
    [
        (13, {"method": "joint"}, "12 items"),
        (4, {"method": "alternating", "models": (bm.TwoPL(), bm.LSM())}, "cannot be identified"),
        (5, {"method": "two-stage", "models": (bm.Rasch(), bm.TwoPL())}, "contains the other"),
        (4, {"models": (bm.Rasch(), bm.LatentClass(4))}, "could not be tested"),
        (5, {"categories": [["item1", "nope"]]}, "nope"),
        (5, {"holdout": np.eye(12, 4, dtype=int)}, "lacks the items item5"),
    ],
)
def test_what_cannot_work_is_refused(n_items, options, message):
    with pytest.raises(bm.DataError, match=message):
        verdict_only(rasch_b(n_items).simulate(100, random_seed=0), **options)


def test_a_nested_pair_gets_the_difference_test(lsat7):
    flat = {"priors": "flat"}
    inside = verdict_only(lsat7, models=(bm.Rasch(**flat), bm.TwoPL(**flat))).tests.loc["relative"]
    assert inside.loc["rasch", "statistic"] == pytest.approx(
        2 * (2664.900891 - 2658.805114), abs=1e-3
    )
    assert (inside.loc["rasch", "df"], inside.loc["two_pl", "p_value"]) == (4, 1)
    boundary = verdict_only(lsat7, models=(bm.LSM(), bm.LatentClass(3))).tests.loc["relative"]
    assert boundary.loc["lsm", "method"] == "nested difference, bootstrap"
    assert boundary.loc["lsm", "p_value"] < 0.05


def test_table_models_are_compared_too():
    table = bm.datasets.load("occupational_status")
    truth = bm.fit(table, bm.UniformAssociation())
    result = verdict_only(
        truth.simulate(random_seed=0), models=(bm.QuasiIndependence(), truth.model)
    )
    assert result.tests.loc[("relative", "quasi_independence"), "p_value"] < 0.05
    assert result.lam == pytest.approx(1, abs=0.15)


def test_a_mixture_of_table_models_reads_a_table():
    counts = bm.datasets.load("eye_hair").counts.to_pandas()
    for first in bm.Independence(), bm.fit(counts, bm.Independence()):
        mixture = bm.GeometricMixture(first, bm.UniformAssociation())
        assert isinstance(read_for(counts, [mixture]), bm.Table)
    assert bm.GeometricMixture(bm.Independence(), bm.LSM()).reads == "items"


def test_quasi_independence_refuses_a_diagonal_through_shifted_labels():
    moves = pd.DataFrame([[9, 2, 3], [4, 8, 7], [7, 8, 2]], list("ABC"), list("BCD"))
    with pytest.raises(bm.DataError, match="row 'B' with column 'C'"):
        bm.fit(moves, bm.QuasiIndependence())


def test_all_or_none_is_claimed_for_mastery_but_not_for_unequal_slopes():
    def claims(truth, n_people):
        results = [verdict_only(truth.simulate(n_people, random_seed=seed)) for seed in range(8)]
        return [not r.challenge["fits_as_well"] for r in results if r.verdict == "lsm"]

    continuum = claims(two_pl([0.6, 1.2, 2, 3], [-0.9, -0.3, 0.3, 0.9]), 300)
    mastery = claims(lsm_c(5), 1200)
    assert len(continuum) >= 3 and sum(continuum) <= 2
    assert len(mastery) >= 5 and all(mastery)


def test_vuong_and_bic_match_their_formulas(lsat7, result):
    rows = np.repeat(lsat7.answers, lsat7.counts, axis=0)
    first, second = (
        oracles.grid_log_prob(*oracles.fitted_grid(f), rows) for f in result.fits.values()
    )
    ratio = second - first
    assert 0 < ratio.sum() < 5 and result.vuong == {"z": 0, "p_value": 1}
    expected = [-2 * first.sum() + 6 * np.log(1000), -2 * second.sum() + 11 * np.log(1000)]
    np.testing.assert_allclose(result.parsimony["bic"], expected, atol=1e-3)


def test_vuong_charges_the_larger_model_for_its_size():
    answers = lsm_c(5).simulate(3000, random_seed=0)
    result = verdict_only(answers, models=(bm.Rasch(priors="flat"), bm.LSM(priors="flat")))
    first, second = (
        oracles.grid_log_prob(*oracles.fitted_grid(f), answers.answers)
        for f in result.fits.values()
    )
    expected = (np.sum(second - first) - 5) / np.sqrt(3000 * np.var(second - first) + 5)
    assert result.vuong["z"] == pytest.approx(expected, abs=1e-4)


def test_vuong_does_not_name_the_lsm_in_rasch_classes():
    classes = (rasch_b(12).simulate(28, random_seed=seed) for seed in range(30))
    results = [verdict_only(answers, method="two-stage") for answers in classes]
    assert max(result.vuong["z"] for result in results) < 1.96
    assert not any("Vuong" in result.summary(full=True) for result in results)


def test_total_scores_as_categories_are_tested_by_bootstrap_and_give_no_pi_star():
    result = bm.compare(lsm_c(5).simulate(1200, random_seed=0), categories="scores", random_seed=0)
    assert result.tests.loc[("absolute", "rasch"), "method"] == "G² on score categories, bootstrap"
    assert result.tests.loc[("absolute", "rasch"), "p_value"] < 0.05
    assert not result.pi_star and "no degrees of freedom" in result.notes[0]


def test_a_long_test_with_gaps_gets_a_verdict_and_a_bound():
    result = bm.compare(lsm_c(14, missing=0.05).simulate(500, random_seed=0), random_seed=0)
    assert result.tests.loc[("relative", "rasch"), "p_value"] < 0.05
    assert result.tests.loc[("absolute", "lsm"), "method"] == "M2, bootstrap"
    table = result.intervals()
    assert table.loc["lam", "lower"] < 1 < table.loc["lam", "upper"]
    assert table.loc["pi_star[rasch]", "is_bound"]
    assert table.loc["pi_star[rasch]", "lower"] == result.pi_star["rasch"].at_least > 0.2
    assert result.pi_star["lsm"].at_least == 0 and result.pi_star["lsm"].n_people == 500


def test_a_failed_run_is_tried_again_and_then_withheld(monkeypatch):
    attempts = []

    def counted(*args):
        attempts.append(args[2])
        return real(*args)

    real = sampling.run_nuts
    monkeypatch.setattr(sampling, "run_nuts", counted)
    monkeypatch.setattr(
        index_posterior,
        "ATTEMPTS",
        [SamplerSettings(20, 1, 0.99, 1), SamplerSettings(21, 1, 0.99, 1)],
    )
    result = bm.compare(bm.datasets.load("stouffer_toby"), draws=100, random_seed=0)
    assert {effort.tune for effort in attempts} == {20, 21}
    row = result.intervals().loc["pi_star[lsm]"]
    assert not row["reliable"] and np.isnan(row["median"])
    assert result.idata["posterior"].attrs["reliable"] == 0
    assert "withheld" in result.summary() and "unreliable" in result.summary(full=True)


@pytest.mark.long
def test_the_joint_posterior_finds_the_true_end():
    answers = lsm_c(5).simulate(1200, random_seed=0)
    result = bm.compare(answers, method="joint", categories="scores", random_seed=0)
    lam = result.intervals().loc["lam"]
    assert lam["reliable"] and 0 < lam["lower"] < 1 < lam["upper"]


def test_coxs_correction_matches_the_exact_expectation():
    answers = lsm_c(11).simulate(400, random_seed=0)
    null, rival = (bm.fit(answers, model).point for model in (bm.LSM(), bm.Rasch()))
    rng = np.random.default_rng(0)
    samples = replicate(null, 30, rng)
    own, other = (np.vstack([fit.x, fit.refit(samples).x]) for fit in (null, rival))
    cells = null.tally.space.cells
    log_null, log_rival = (
        null.engine.log_prob_function(cells)(own),
        rival.engine.log_prob_function(cells)(other),
    )
    exact = 400 * np.sum(np.exp(log_null) * (log_rival - log_null), axis=1)
    found = expected_ratio_shift(null, rival, rng)(own, other)
    assert np.std(found - (exact - exact[0])) < 0.4 * np.std(exact)


def test_a_comparison_never_disagrees_with_itself():
    result = bm.compare(bm.datasets.load("stouffer_toby"), random_seed=1)
    before, index = (result.summary(), result.intervals()), result.pi_star["rasch"]
    index.sample(random_seed=5)
    assert index.interval()["median"] != before[1]["median"]["pi_star[rasch]"]
    assert result.summary() == before[0] and result.intervals().equals(before[1])
    drawn = result.idata["posterior"]["pi_star"].sel(component="rasch").median()
    assert result.pi_star["rasch"].interval()["median"] == pytest.approx(float(drawn))
    with pytest.raises(ValueError, match="Call sample"):
        bm.pi_star(bm.datasets.load("eye_hair"), bm.Independence()).interval()


def test_an_overwhelming_misfit_has_a_p_value_to_print():
    tests = verdict_only(lsm_c(14).simulate(1000, random_seed=0)).tests
    assert tests["p_value"]["relative", "rasch"] < 0.001
    assert tests["replicates"]["relative", "rasch"] < 200
