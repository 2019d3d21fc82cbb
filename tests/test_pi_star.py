"""The estimate of π* and its classical limits."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import linprog
from scipy.special import ndtri, xlogy

import bayesmix as bm
from bayesmix.misfit import estimate
from bayesmix.misfit.simplex import best_steps

from . import oracles
from .studies.designs import lsm_c, rasch_b

seeds = st.integers(0, 10**6)
MODELS = {
    "independence": bm.Independence(),
    "quasi_independence": bm.QuasiIndependence(),
    "quasi_uniform_association": bm.QuasiUniformAssociation(),
    "no_three_way": bm.LogLinear([["Admit", "Gender"], ["Admit", "Dept"], ["Gender", "Dept"]]),
    "conditional_independence": bm.LogLinear([["Admit", "Dept"], ["Gender", "Dept"]]),
}
TABLES = ["eye_hair", "children_income", "ucb", "blau_duncan", "glass", "occupational_status"]


def random_table(seed, shape, empty):
    rng = np.random.default_rng(seed)
    counts = rng.integers(1, 60, shape)
    counts.flat[rng.choice(counts.size, empty, replace=False)] = 0
    return counts


def test_the_papers_example():
    index = bm.pi_star([[0.208, 0.162], [0.252, 0.378]], bm.Independence())
    assert index.estimate == pytest.approx(0.1, abs=1e-9) and index.is_proved
    np.testing.assert_allclose(index.fitted, [[0.12, 0.18], [0.28, 0.42]], atol=1e-9)
    np.testing.assert_allclose(index.residual, [[1, 0], [0, 0]], atol=1e-7)
    for needs_n in (index.lower_limit, index.jackknife, index.sample):
        with pytest.raises(bm.DataError, match="proportions"):
            needs_n()


@pytest.mark.parametrize("name", TABLES)
def test_tables_match_the_reference(name, shared, reference):
    table = bm.read_table(shared / "tables" / f"{name}.csv")
    for key, expected in reference["pi_star"][name].items():
        index, tests = bm.pi_star(table, MODELS[key]), bm.fit(table, MODELS[key]).goodness_of_fit()
        assert index.estimate == pytest.approx(expected["pi_star"], abs=1e-5) and index.is_proved
        assert index.df == tests.loc["G2", "df"] == expected["df"]
        for statistic in ("G2", "X2"):
            assert tests.loc[statistic, "statistic"] == pytest.approx(expected[statistic], abs=2e-3)
        if "lower_limit_95" in expected:
            assert index.lower_limit() == pytest.approx(expected["lower_limit_95"], abs=2e-4)
        if "jackknife_se" in expected:
            assert index.jackknife()["se"] == pytest.approx(expected["jackknife_se"], abs=1e-4)


@pytest.mark.parametrize("model", list(MODELS.values())[:3], ids=repr)
def test_the_search_alone_finds_the_proved_optimum(model, monkeypatch):
    table = bm.datasets.load("occupational_status")
    proved = bm.pi_star(table, model)
    monkeypatch.setattr(estimate, "best_vertices", lambda *_: None)
    searched = bm.pi_star(table, model)
    assert not searched.is_proved and searched.estimate == pytest.approx(proved.estimate, abs=1e-6)


def test_item_models_match_or_beat_the_best_known():
    assert bm.pi_star(bm.datasets.load("stouffer_toby"), bm.LSM()).estimate < 0.075217
    assert bm.pi_star(bm.datasets.load("lsat6"), bm.Rasch()).estimate <= 0.148


@given(seeds, st.sampled_from([(2, 3), (3, 3), (3, 4)]), st.integers(0, 3))
def test_small_tables_match_brute_force(seed, shape, empty):
    counts = random_table(seed, shape, empty)
    found = bm.pi_star(counts, bm.Independence()).estimate
    assert found == pytest.approx(oracles.independence_pi_star(counts), abs=1e-6)


@given(seeds, st.integers(0, 4))
def test_decompositions_add_up_ignore_sample_size_and_respect_nesting(seed, empty):
    counts, found = random_table(seed, (4, 4), empty), {}
    for model in (*list(MODELS.values())[:3], bm.UniformAssociation()):
        index = bm.pi_star(counts, model)
        found[model.name], pi = index.estimate, index.estimate
        for part in (index.fitted, index.residual):
            assert part.min() >= 0 and float(part.sum()) == pytest.approx(1)
        total = (1 - pi) * index.fitted + pi * index.residual
        np.testing.assert_allclose(total, counts / counts.sum(), atol=1e-8)
        assert bm.pi_star(counts * 1000, model).estimate == pytest.approx(pi, abs=1e-9)
    for middle in ("quasi_independence", "uniform_association"):
        assert (
            found["quasi_uniform_association"] - 1e-7
            <= found[middle]
            <= found["independence"] + 1e-7
        )


@given(seeds)
def test_a_table_inside_the_model_gives_zero(seed):
    rng = np.random.default_rng(seed)
    counts = np.outer(rng.integers(1, 9, 4), rng.integers(1, 9, 4))
    assert bm.pi_star(counts, bm.Independence()).estimate < 1e-7
    assert (
        bm.pi_star(counts + np.diag(rng.integers(0, 50, 4)), bm.QuasiIndependence()).estimate < 1e-7
    )


@pytest.mark.parametrize("truth", [rasch_b, lsm_c])
def test_patterns_inside_an_item_model_give_zero(truth):
    population = truth(5)
    table = bm.read_table(population.cell_shares().reshape((2,) * 5))
    assert bm.pi_star(table, population.model).estimate < 1e-6


def test_structural_zeros_on_the_diagonal_act_like_a_quasi_model():
    counts = random_table(0, (4, 4), 0)
    off_diagonal = bm.pi_star(bm.read_table(counts, structural_zeros="diagonal"), bm.Independence())
    share = 1 - np.trace(counts) / counts.sum()
    assert off_diagonal.df == 5
    assert share * off_diagonal.estimate == pytest.approx(
        bm.pi_star(counts, bm.QuasiIndependence()).estimate
    )


def test_the_curve_runs_from_g2_through_the_limit_to_zero():
    table = bm.datasets.load("eye_hair")
    index = bm.pi_star(table, bm.Independence())
    counts, curve = table.counts.values, index.profile()
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    assert curve.iloc[0] == pytest.approx(2 * xlogy(counts, counts / expected).sum(), abs=1e-3)
    assert curve.iloc[-1] == pytest.approx(0, abs=1e-6)
    assert np.interp(index.lower_limit(), curve.index, curve**0.5) == pytest.approx(
        ndtri(0.95), abs=0.02
    )


def test_a_coarser_table_gives_a_lower_bound():
    data = lsm_c(6).simulate(100_000, random_seed=0)
    blocks = [["item1", "item2"], ["item3"], ["item4"], ["item5"]]
    patterns, coarse = (bm.pi_star(data, bm.Rasch(), categories=c) for c in ("patterns", blocks))
    assert coarse.is_bound and not patterns.is_bound
    assert 0.1 < coarse.estimate < patterns.estimate
    with pytest.raises(bm.DataError, match="lower bound"):
        coarse.probability_below(0.5)


@pytest.mark.parametrize(
    ("shape", "model", "message"),
    [
        ((3, 4), bm.QuasiIndependence(), "square"),
        ((2, 2, 2), bm.UniformAssociation(), "two-way"),
        ((3, 3), bm.LogLinear([["row", "colour"]]), "colour"),
        ((3, 3), bm.LogLinear([["row", "column"]]), "no degrees of freedom"),
        ((3, 3), bm.Rasch(), "right/wrong"),
    ],
)
def test_a_model_that_does_not_suit_the_table_is_refused(shape, model, message):
    with pytest.raises(bm.DataError, match=message):
        bm.pi_star(bm.read_table(random_table(0, shape, 0)), model)


@given(seeds, st.integers(1, 8), st.integers(2, 40))
def test_the_simplex_matches_scipy(seed, size, n_cells):
    rng = np.random.default_rng(seed)
    room, slopes = rng.normal(size=n_cells), rng.normal(size=(size, n_cells))
    steps, heights = best_steps(room[None], slopes[None], np.array([0.7]))
    bounds = [(-0.7, 0.7)] * size + [(None, None)]
    best = linprog(-np.eye(size + 1)[-1], np.c_[slopes.T, np.ones(n_cells)], room, bounds=bounds)
    assert heights[0] == pytest.approx(-best.fun, abs=1e-7)
    assert (room - steps[0] @ slopes).min() == pytest.approx(heights[0], abs=1e-7)


def test_an_optimum_at_a_degenerate_slope_says_so():
    steep, usual = (bm.pi_star(bm.datasets.load(name), bm.Rasch()) for name in ("hiv", "lsat6"))
    assert steep.degenerate_slope > 15 and "Guttman" in steep.summary()
    assert usual.degenerate_slope is None and "Guttman" not in usual.summary()


def test_a_table_of_proportions_has_cells():
    cells = bm.pi_star([[0.2, 0.1], [0.3, 0.4]], bm.Independence()).cells()
    assert cells["residual"].tolist() == pytest.approx([1, 0, 0, 0], abs=1e-6)
