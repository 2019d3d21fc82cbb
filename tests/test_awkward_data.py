"""Data whose shape could mislead a test or a reader."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.stats import chi2_contingency

import bayesmix as bm
from bayesmix.selection.bootstrap import bootstrap_tests

from . import oracles
from .quick import verdict_only
from .studies.designs import rasch_b


def test_short_booklets_of_a_long_test_get_a_fair_g2():
    answers = rasch_b(12).simulate(900, random_seed=0).answers.astype(float)
    answers[np.arange(900)[:, None] % 3 != np.arange(12) // 4] = np.nan
    # A small α makes the bootstrap start with 400 replicates, not 40.
    fits = (bm.fit(answers, model).point for model in (bm.Rasch(), bm.LSM()))
    options = {"alpha": 0.005, "blocks": None, "rng": np.random.default_rng(0)}
    test = bootstrap_tests(*fits, kinds=["absolute"], **options)["absolute"]
    assert test.name == "G2" and test.replicates >= 400
    assert test.p_value == pytest.approx(test.p_chi2, abs=4 * test.mc_error + 0.03)


def test_a_sparse_binary_table_is_tested_beyond_its_pairs():
    cells = oracles.patterns(6)
    shares = np.where(cells[:, 0] ^ cells[:, 1] == cells[:, 2], 19, 1) / 640
    counts = np.random.default_rng(0).multinomial(300, shares).reshape((2,) * 6)
    table = xr.DataArray(counts, dims=list("ABCDEF"))
    pairs = bm.LogLinear([[a, b] for a in table.dims for b in table.dims if a < b], name="pairs")
    assert verdict_only(table, models=(bm.Independence(), pairs)).verdict == "neither"


def test_an_empty_category_adds_no_df():
    fit = bm.fit([[20, 10, 12], [0, 0, 0], [10, 20, 12]], bm.Independence())
    expected, found = (
        chi2_contingency([[20, 10, 12], [10, 20, 12]]),
        fit.goodness_of_fit().loc["X2"],
    )
    assert (found["df"], found["p_value"]) == pytest.approx((expected.dof, expected.pvalue))
    assert "Nobody is in row = 2" in fit.data_notes()[-1]


def test_categories_that_nobody_completed_are_refused():
    answers = rasch_b(6).simulate(200, random_seed=0).answers.astype(float)
    answers[::2, 0] = answers[1::2, 5] = np.nan
    with pytest.raises(bm.DataError, match="answered all of their items"):
        verdict_only(answers, categories="scores")


def test_answers_are_not_mistaken_for_a_table_nor_labels_for_answers():
    answers = rasch_b(5).simulate(30, random_seed=0).answers
    with pytest.raises(bm.DataError, match="read_responses"):
        bm.pi_star(answers, bm.Independence())
    frame = pd.DataFrame(np.where(oracles.patterns(4), "wrong", "right"), columns=list("abcd"))
    with pytest.raises(bm.DataError, match="second category"):
        bm.fit(bm.read_table(frame.assign(count=np.arange(1, 17))), bm.Rasch())


def test_a_table_model_builds_from_an_array():
    built = bm.Independence().build(np.array([[208, 162], [252, 378]]))
    assert list(built["observed_counts"].get_value()) == [208, 162, 252, 378]


def test_a_holdout_table_is_matched_cell_by_cell():
    table = bm.datasets.load("occupational_status")
    models = bm.QuasiIndependence(), bm.UniformAssociation()
    assert np.isfinite(verdict_only(table, models=models, holdout=table).lam)
    with pytest.raises(bm.DataError, match="same variables"):
        verdict_only(table, models=models, holdout=np.ones((3, 3)))
