"""The posterior of π*."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy.special import gammaln, logsumexp
from scipy.stats import poisson

import bayesmix as bm
from bayesmix.data.tally import as_tally
from bayesmix.engine.fast.contaminated_counts import contaminated_counts
from bayesmix.engine.optimise import maximise
from bayesmix.misfit import batch_solve, index_posterior
from bayesmix.misfit.coarsen import choose_problem
from bayesmix.misfit.estimate import Problem
from bayesmix.misfit.index_posterior import draw_rates, sample_index
from bayesmix.misfit.vertex_enumeration import climb_vertices

from . import oracles
from .studies.designs import rasch_b
from .studies.pi_star_designs import contaminated
from .test_pi_star import MODELS, TABLES


def pattern_counts(shares, n_people):
    counts = np.random.default_rng(0).multinomial(n_people, shares)
    return pd.DataFrame(oracles.patterns(5), columns=list("abcde")).assign(count=counts)


def cases(count):
    means = 1e-6, 0.01, 3.0, 0.9 * count + 1, 2.0 * count + 500
    return [(mean, size) for mean in means for size in (1e-4, 0.05, 2.0, 5000.0)]


def one_cell(count, log_mean, share, size):
    return contaminated_counts(np.array([float(count)]), np.array([log_mean]), share, size)


@pytest.mark.parametrize("count", [0, 1, 7, 150, 299, 300, 20_000])
def test_the_closed_form_matches_summation(count):
    own = np.arange(count + 1)
    for mean, size in cases(count):
        # A Poisson count with an exponential rate is geometric.
        geometric = -(count - own) * np.log1p(1 / size) - np.log1p(size)
        mixed = logsumexp(poisson.logpmf(own, mean) + geometric)
        expected = logsumexp([poisson.logpmf(count, mean), mixed], b=[0.7, 0.3])
        found, *_, chance = one_cell(count, np.log(mean), 0.3, size)
        assert found - gammaln(count + 1) == pytest.approx(expected, abs=1e-7)
        assert chance[0] == pytest.approx(0.3 * np.exp(mixed - expected), abs=1e-7)


@pytest.mark.parametrize("count", [0, 7, 150, 2000])
def test_the_gradients_match_differences(count):
    for mean, size in cases(count):
        point = np.array([np.log(mean), 0.3, size])
        scales = np.array([1, 1, size])
        for scale, step, slope in zip(
            scales, np.diag(1e-5 * scales), one_cell(count, *point)[1:4], strict=True
        ):
            rise = one_cell(count, *point + step)[0] - one_cell(count, *point - step)[0]
            assert scale * slope == pytest.approx(rise / 2e-5, rel=1e-4, abs=1e-4)


@pytest.mark.parametrize(
    ("count", "mean", "size"), [(9, 2.0, 5.0), (3, 30.0, 5.0), (40, 50.0, 0.01)]
)
def test_contaminated_rates_follow_their_exact_law(count, mean, size):
    ones = np.ones((40_000, 1))
    draws = draw_rates(
        np.array([count]), mean * ones, size * ones[:, 0], ones, np.random.default_rng(0)
    )
    extra = np.linspace(0, 60 * min(size, 1), 200_001)
    weights = poisson.pmf(count, mean + extra) * np.exp(-extra / size)
    assert draws.mean() - mean == pytest.approx(np.average(extra, weights=weights), rel=0.02)


@pytest.mark.parametrize(("weight", "tolerance"), [(0.15, 0.03), (0.0, 0.02)])
def test_the_median_is_near_a_known_truth(weight, tolerance):
    index = bm.pi_star(pattern_counts(contaminated(weight), 12_000), bm.Rasch())
    index.sample(random_seed=0)
    assert index.interval()["median"] == pytest.approx(weight, abs=tolerance)
    assert (index.probability_below(0.05) > 0.9) == (weight == 0)
    if weight:
        assert set(index.cells()["residual_median"].nlargest(3).index) == {
            "00111",
            "01010",
            "10001",
        }


def test_empty_patterns_inflate_the_estimate_but_not_the_posterior():
    index = bm.pi_star(bm.datasets.load("lsat6"), bm.Rasch())
    index.sample(random_seed=0)
    assert index.interval()["median"] < index.estimate / 4


@pytest.mark.parametrize("name", TABLES)
def test_tables_converge_and_close_in_on_the_estimate(name, shared, reference):
    table = bm.read_table(shared / "tables" / f"{name}.csv")
    million = bm.read_table((table.counts * 1e6 / table.n_people).round())
    model = MODELS[next(iter(reference["pi_star"][name]))]
    small, large = (bm.pi_star(data, model) for data in (table, million))
    for index in small, large:
        index.sample(random_seed=0)
    widths = [np.ptp(index.interval()) for index in (small, large)]
    assert small.is_reliable and large.is_reliable
    assert widths[1] < widths[0] / 3
    assert large.interval()["median"] == pytest.approx(large.estimate, abs=0.003)


def test_each_draws_index_is_that_of_its_table():
    index = bm.pi_star(bm.datasets.load("eye_hair"), bm.Independence())
    values = sample_index(index.problem, draws=50, chains=2, rng=np.random.default_rng(0)).values
    exact = [
        bm.pi_star(p.reshape(4, 4), index.model).estimate for p in values["shares"].reshape(-1, 16)
    ]
    np.testing.assert_allclose(values["pi_star"].ravel(), exact, atol=1e-3)


def test_draws_with_an_optimum_for_each_choice_in_each_level_find_the_best():
    right = np.linspace(0.25, 0.8, 12)[:, None] - [0, 0.04]
    rng = np.random.default_rng(0)
    counts = rng.multinomial(1500, np.stack([1 - right, right], -1).ravel() / 24).reshape(12, 2, 2)
    table = xr.DataArray(counts, dims=("level", "group", "answer"))
    index = bm.pi_star(table, bm.LogLinear([["level", "group"], ["level", "answer"]]))
    values = sample_index(index.problem, draws=99, chains=2, rng=rng).values
    # A 2 by 2 table needs only one cell lowered, on the diagonal whose product is larger.
    cells = values["shares"].reshape(-1, 12, 2, 2)
    pairs = np.stack([cells[..., [0, 1], [0, 1]], cells[..., [0, 1], [1, 0]]])
    products = pairs.prod(axis=-1)
    removed = ((products - products[::-1]) / pairs.max(axis=-1)).max(axis=0)
    np.testing.assert_allclose(values["pi_star"].ravel(), removed.sum(axis=1), atol=1e-5)


def test_crossing_to_another_vertex_never_loses_ground(monkeypatch):
    def checked(full, log_p, x):
        climbed = climb_vertices(full, log_p, x)
        gains.extend(family.log_described(log_p, climbed) - family.log_described(log_p, x))
        return climbed

    # Cells far from a strong diagonal are all but empty, which makes vertices nearly singular.
    rng, gains = np.random.default_rng(0), []
    shares = np.exp(-0.5 * np.subtract.outer(range(8), range(8)) ** 2).ravel()
    counts = rng.multinomial(2000, shares / shares.sum()).reshape(8, 8) + 3 * np.eye(8, k=-6)
    problem = Problem(bm.UniformAssociation(), as_tally(bm.read_table(counts)))
    family = problem.family
    monkeypatch.setattr(batch_solve, "climb_vertices", checked)
    sample_index(problem, draws=99, chains=4, rng=rng)
    assert min(gains) >= 0


def test_draws_of_an_item_model_are_solved_as_well_as_the_estimate():
    index = bm.pi_star(pattern_counts(0.8 * rasch_b(5).cell_shares() + 0.2 / 32, 1200), bm.LSM())
    values = sample_index(index.problem, draws=15, chains=2, rng=np.random.default_rng(0)).values
    tables = values["shares"].reshape(-1, 2, 2, 2, 2, 2)
    exact = [bm.pi_star(bm.read_table(shares), bm.LSM()).estimate for shares in tables]
    assert np.mean(values["pi_star"].ravel() - exact) < 1e-3


def test_nested_models_keep_their_order_in_every_draw():
    models = [bm.QuasiUniformAssociation(), bm.Independence(), bm.QuasiIndependence()]
    table = bm.datasets.load("occupational_status")
    result = bm.compare_pi_star(table, models, tolerance=0.12, random_seed=0)
    assert list(result.table.index) == [models[at].name for at in (1, 2, 0)]
    assert (result.idata["posterior"]["pi_star"].diff("component") <= 0).all()
    assert list(result.table["p_below"].round()) == [0, 0, 1]


@pytest.mark.parametrize("seed", range(6))
def test_a_chain_starts_in_the_highest_mode_however_narrow(seed, monkeypatch):
    params = {"discrimination": 1.3, "difficulty": np.linspace(-2.5, -0.3, 7)}
    answers = bm.simulate(bm.Rasch(), 2000, params=params, random_seed=seed)
    point, rng = bm.fit(answers, bm.LSM(), random_seed=0).point, np.random.default_rng(seed)
    problem = choose_problem(point.model, point.tally, None).problem
    monkeypatch.setattr(index_posterior, "sample", lambda parts, **options: parts)
    for chains in sample_index(problem, draws=100, chains=4, rng=rng):
        objective = density, data = chains[0].objective
        starts = chains[0].centre + rng.normal(0, 0.3, (200, len(chains[0].centre)))
        starts[:, -3:-1] = rng.uniform([-4, -7], [0, 1], (200, 2))
        found = maximise([objective] * 200, starts, 0.01 * np.eye(starts.shape[1]), 1e-4).value
        assert max(density(chain.centre, *data)[0][0] for chain in chains) > found.max() - 0.1
