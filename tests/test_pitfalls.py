"""Behaviour that trips users of similar software."""

import arviz as az
import numpy as np
import pandas as pd
import pytest

import bayesmix as bm
from bayesmix.engine.fast import graph
from bayesmix.engine.map_fit import MapFit
from bayesmix.engine.optimise import Optima
from bayesmix.engine.posterior import sample_parameters

from . import oracles
from .quick import verdict_only
from .studies.designs import lsm_c, rasch_b


@pytest.fixture(scope="module")
def rows():
    data = bm.datasets.load("lsat7")
    return pd.DataFrame(np.repeat(data.answers, data.counts, axis=0), columns=data.items)


def test_chains_started_with_swapped_classes_agree_on_the_masters():
    fit = bm.fit(lsm_c(5).simulate(500, random_seed=0), bm.LSM()).point
    swapped = np.r_[-fit.x[0], fit.x[6:], fit.x[1:6]]
    run = sample_parameters(
        fit, draws=300, chains=8, rng=np.random.default_rng(0), optima=np.array([fit.x, swapped])
    )
    assert 0.2 < np.mean(run.x[:, :, 1] > 0) < 0.8  # Both labellings are among the draws.
    assert run.diagnostics.reliable and run.values["p_master"].min() > 0.7


@pytest.mark.parametrize("model", [bm.Rasch(), bm.LSM(), bm.TwoPL(priors="flat")], ids=repr)
def test_perfect_scores_are_kept_finite_and_in_order_under_any_seed(model, rows):
    for seed in range(5):
        people = bm.fit(rows, model, random_seed=seed).persons()
        by_score = people.groupby("score")[people.columns[2]].mean()
        assert len(people) == 1000 and np.isfinite(by_score).all() and by_score[5] > by_score[0]


def test_starts_are_counted_and_a_lone_best_one_is_flagged(rows):
    fit = bm.fit(rows, bm.LSM())
    assert len(fit.start_values) == 10 and fit.starts_at_best > 1 and not fit.notes
    noise = np.random.default_rng(0).integers(0, 2, (200, 30))
    lone = bm.fit(noise, bm.LatentClass(3), starts=4)
    assert lone.starts_at_best == 1 and "Only 1 of 4 starts" in " ".join(lone.notes)


@pytest.mark.parametrize("n_items", [5, 20])
def test_unrelated_items_flag_collapsed_classes(n_items):
    noise = np.random.default_rng(0).integers(0, 2, (500, n_items))
    assert "not identified" in " ".join(bm.fit(noise, bm.LSM()).notes)


@pytest.mark.parametrize("priors", [None, "flat"])
def test_guttman_data_give_finite_flagged_results(priors):
    guttman = np.repeat(np.tri(6, 5, -1, dtype=int), 40, axis=0)
    models = bm.Rasch(priors=priors), bm.LSM(priors=priors)
    result = verdict_only(guttman, models=models)
    assert np.isfinite(result.tests[["statistic", "p_value"]]).all(axis=None) and np.isfinite(
        result.lam
    )
    for fit in result.fits.values():
        assert "boundary" in " ".join(fit.notes)
        assert np.isfinite(fit.items()).all(axis=None)


def test_a_sparse_table_withholds_chi_squared_with_a_reason_and_rests_on_m2():
    result = verdict_only(rasch_b(20).simulate(200, random_seed=0))
    assert set(result.tests.loc["absolute", "method"]) == {"M2, bootstrap"}
    g2 = result.fits["rasch"].goodness_of_fit().loc["G2"]
    assert np.isfinite(g2["statistic"]) and np.isnan(g2["p_value"]) and "sparse" in g2["method"]


@pytest.mark.parametrize("gap", [np.nan, None, pd.NA])
def test_missing_values_are_summed_out_not_scored_wrong(gap, rows):
    frame = rows.astype(object)
    frame.iloc[::3, 0] = gap
    fit = bm.fit(frame)
    coded = rows.copy()
    coded.iloc[::3, 0] = -1
    assert fit.log_likelihood == pytest.approx(
        oracles.grid_log_prob(*oracles.fitted_grid(fit), coded).sum()
    )
    assert fit.n_people == 1000
    assert (
        bm.fit(bm.read_responses(frame, omitted="wrong")).log_likelihood < fit.log_likelihood - 100
    )


def test_an_empty_row_changes_nothing(rows):
    padded = rows.reindex(range(1003))
    first, second = (verdict_only(data) for data in (rows, padded))
    pd.testing.assert_frame_equal(first.tests, second.tests)
    assert second.fits["lsm"].n_people == 1000


def test_booleans_are_answers_and_other_codes_are_named(rows):
    assert bm.fit(rows.astype(bool)).log_likelihood == bm.fit(rows).log_likelihood
    for bad, message in [(rows + 1, "right="), (rows.replace({"item2": {0: -99}}), "item2.*-99")]:
        with pytest.raises(bm.DataError, match=message):
            bm.compare(bad)


def test_constant_items_are_set_aside_and_named(rows):
    result = verdict_only(rows.assign(gift=1, trap=0))
    assert set(result.set_aside) == {"gift", "trap"} and "gift" in result.summary()
    assert result.fits["rasch"].log_likelihood == pytest.approx(bm.fit(rows).log_likelihood)


def test_the_least_solved_item_is_the_most_difficult(rows):
    assert bm.fit(rows).items()["difficulty"].idxmax() == rows.mean().idxmin()


def test_too_few_items_or_people_are_refused(rows):
    with pytest.raises(bm.DataError, match="at least 3 items"):
        bm.fit(rows.iloc[:, :2])
    with pytest.raises(bm.DataError, match="at least 4 items"):
        bm.compare(rows.iloc[:, :3])
    with pytest.raises(bm.DataError, match="at least 10 people"):
        bm.compare(rows.iloc[::200])
    saturated = bm.fit(rows.iloc[:, :3], bm.LSM()).goodness_of_fit().loc["G2"]
    assert saturated["df"] == 0 and "no degrees of freedom" in saturated["method"]


def test_loo_leaves_out_a_person_whether_given_counts_or_rows(rows):
    by_counts, by_rows = (bm.fit(data, bm.LSM()) for data in (bm.datasets.load("lsat7"), rows))
    idata = by_rows.sample(draws=250, random_seed=0)
    ours, arviz = by_counts.loo(by_counts.sample(draws=250, random_seed=0)), az.loo(idata)
    assert ours.n_data_points == arviz.n_data_points == 1000
    assert (ours.elpd, ours.se, ours.p) == pytest.approx((arviz.elpd, arviz.se, arviz.p), abs=0.05)
    # With class summed out, the effective number of parameters is about the real one.
    assert ours.p == pytest.approx(11, abs=2)


def test_loo_compares_default_fits(rows):
    table = verdict_only(lsm_c(5).simulate(600, random_seed=0)).loo()
    assert list(table.index) == ["lsm", "rasch"]


def test_the_bootstrap_compiles_nothing_new_and_counts_failed_refits(rows, monkeypatch):
    verdict_only(rows)

    def one_fails(self, *args):
        found = real(self, *args)
        converged = found.converged & (np.arange(len(found.x)) > 0)
        return Optima(found.x, found.value, found.log_likelihood, converged)

    real = MapFit.refit
    monkeypatch.setattr(MapFit, "refit", one_fails)
    monkeypatch.setattr(graph, "_function", None)
    result = verdict_only(rasch_b(7).simulate(3000, random_seed=0))
    assert (result.tests["failed"] >= 1).all()
    monkeypatch.undo()
    monkeypatch.setattr(MapFit, "refit", one_fails)
    result = verdict_only(rows, ranking=True)
    assert result.ranking is None and "There is no ranking" in result.summary()


def test_cost_follows_patterns_and_progress_is_shown(capsys, monkeypatch):
    monkeypatch.setattr("bayesmix.progress._QUIET_SECONDS", 0)
    frame = bm.datasets.load("lsat7").to_frame()
    crowd = frame.assign(count=frame["count"] * 100_000)
    result = verdict_only(crowd)
    assert (
        result.fits["rasch"].n_people == 10**8
        and len(result.fits["rasch"].point.tally.events) == 32
    )
    assert "Testing Rasch" in capsys.readouterr().err
    verdict_only(frame, progressbar=False)
    assert capsys.readouterr() == ("", "")
