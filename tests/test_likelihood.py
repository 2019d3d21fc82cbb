"""The shared likelihood against plain formulas, reference fits and PyMC itself."""

import numpy as np
import pymc as pm
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, logsumexp, softmax

import bayesmix as bm
from bayesmix.data.tally import Events, Space, as_tally
from bayesmix.engine.engine import Engine
from bayesmix.engine.fast.kernel import evaluate_grid
from bayesmix.engine.fast.ops import batch_log_prob
from bayesmix.engine.fast.packing import pack

from . import oracles

seeds = st.integers(0, 10**6)
DATA_SETS = [
    "alzheimer",
    "dentistry",
    "ecpe",
    "fraction20",
    "hiv",
    "lsat6",
    "lsat7",
    "macready_dayton",
    "myocardial",
    "sat12",
    "stouffer_toby",
    "timss07",
    "verbal_aggression",
]


def space_of(n_items):
    return Space.from_items([f"item{at + 1}" for at in range(n_items)])


def random_case(seed, n_items, gaps):
    rng = np.random.default_rng(seed)
    rows = rng.integers(-1 if gaps else 0, 2, (rng.integers(1, 400), n_items), dtype=np.int8)
    return rng.normal(size=3), rng.normal(0, 2, (3, n_items)), rows, rng


@given(seeds, st.integers(1, 25), st.booleans())
def test_kernel_matches_the_plain_formula(seed, n_items, gaps):
    log_weights, logits, rows, _ = random_case(seed, n_items, gaps)
    found = batch_log_prob(log_weights, logits, **pack(Events(space_of(n_items), rows)))
    expected = oracles.grid_log_prob(softmax(log_weights), expit(logits), rows)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@given(seeds, st.integers(1, 12), st.booleans())
def test_kernel_gradient_matches_differences(seed, n_items, gaps):
    log_weights, logits, rows, rng = random_case(seed, n_items, gaps)
    counts, packed = rng.normal(size=len(rows)), pack(Events(space_of(n_items), rows))
    _, by_weight, by_logit = evaluate_grid(
        log_weights[None], logits[None], *packed.values(), counts
    )
    along, across = rng.normal(size=3), rng.normal(size=logits.shape)
    up, down = (
        counts @ batch_log_prob(log_weights + step * along, logits + step * across, **packed)
        for step in (1e-6, -1e-6)
    )
    slope = by_weight[0] @ along + np.sum(by_logit[0] * across)
    assert slope == pytest.approx((up - down) / 2e-6, abs=1e-5)


def test_a_very_unlikely_pattern_does_not_underflow():
    logits = np.full((2, 400), 5.0) + [[0], [1]]
    rows = np.zeros((1, 400), np.int8)
    found = batch_log_prob(np.zeros(2), logits, **pack(Events(space_of(400), rows)))
    assert found == pytest.approx(oracles.grid_log_prob(np.full(2, 0.5), expit(logits), rows))


@given(seeds)
def test_score_profiles_add_up_their_patterns(seed):
    log_weights, logits, _, _ = random_case(seed, 6, False)
    blocks, cells = ((0, 3, 4), (5,)), oracles.patterns(6)
    profiles = np.indices((4, 2)).reshape(2, -1).T
    found = batch_log_prob(log_weights, logits, **pack(Events(space_of(6), profiles, blocks)))
    shares = np.exp(oracles.grid_log_prob(softmax(log_weights), expit(logits), cells))
    expected = np.bincount(2 * cells[:, [0, 3, 4]].sum(axis=1) + cells[:, 5], shares)
    np.testing.assert_allclose(np.exp(found), expected, atol=1e-12)


@pytest.mark.parametrize(
    "model", [bm.Rasch(), bm.LSM(), bm.TwoPL(), bm.LatentClass(3), bm.GeometricMixture()], ids=repr
)
def test_pattern_probabilities_sum_to_one(model):
    engine = Engine(model, space_of(5))
    x = np.random.default_rng(0).normal(size=(20, engine.size))
    np.testing.assert_allclose(
        logsumexp(engine.log_prob_function(engine.space.cells)(x), axis=1), 0, atol=1e-12
    )


@pytest.mark.parametrize(("slope", "n_items"), [(0.3, 4), (1.5, 60), (7.9, 4), (3.0, 100)])
def test_the_ability_grid_is_fine_enough(slope, n_items):
    difficulty = np.linspace(-1, 1, n_items)
    truth = bm.Population(bm.Rasch(), {"discrimination": slope, "difficulty": difficulty})
    events = as_tally(truth.simulate(200, random_seed=0)).events
    expected = oracles.grid_log_prob(*oracles.rasch_grid(slope, difficulty), events.rows)
    np.testing.assert_allclose(truth.engine.log_prob(truth.x, events), expected, atol=1e-6)


def test_the_mixture_gives_back_its_components_at_the_ends():
    data = bm.datasets.load("lsat7")
    fits = bm.fit(data, bm.Rasch()), bm.fit(data, bm.LSM())
    first, second = (
        oracles.grid_log_prob(*oracles.fitted_grid(f), oracles.patterns(5)) for f in fits
    )
    for lam, expected in [(0, first), (1, second), (-2, 3 * first - 2 * second)]:
        mixture = bm.Population(bm.GeometricMixture(*fits), {"lam": lam}, like=data)
        np.testing.assert_allclose(mixture.cell_shares(), softmax(expected), atol=1e-8)


@pytest.mark.parametrize("name", DATA_SETS)
def test_flat_fits_match_the_reference(name, shared, reference):
    data, expected = bm.read_responses(shared / "items" / f"{name}.csv"), reference["fits"][name]
    rasch, lsm = (bm.fit(data, model(priors="flat")) for model in (bm.Rasch, bm.LSM))
    assert rasch.log_likelihood == pytest.approx(expected["rasch"]["loglik"], abs=1e-3)
    assert lsm.log_likelihood == pytest.approx(expected["lsm"]["loglik"], abs=1e-3)
    np.testing.assert_allclose(rasch.estimates["difficulty"], expected["rasch"]["b"], atol=2e-3)
    np.testing.assert_allclose(lsm.estimates["p_master"], expected["lsm"]["p_master"], atol=2e-3)
    tests = rasch.goodness_of_fit()
    if "M2" in expected["rasch"]:
        assert tests.loc["M2", "statistic"] == pytest.approx(
            expected["rasch"]["M2"]["M2"], rel=5e-3
        )
        assert tests.loc["M2", "df"] == expected["rasch"]["M2"]["df"]
    if "G2" in expected["rasch"]:
        assert tests.loc["G2", "statistic"] == pytest.approx(expected["rasch"]["G2"], abs=2e-3)
        assert tests.loc["G2", "df"] == expected["rasch"]["df"]
    others = {"two_pl": bm.TwoPL(priors="flat"), "three_class": bm.LatentClass(3, priors="flat")}
    for key in others.keys() & expected.keys():
        assert bm.fit(data, others[key]).log_likelihood > expected[key]["loglik"] - 1e-3


def test_fixing_the_discrimination_gives_the_papers_df():
    fit = bm.fit(bm.datasets.load("lsat7"), bm.Rasch(discrimination=0.85))
    assert fit.goodness_of_fit().loc["G2", "df"] == 26
    assert fit.estimates["discrimination"] == 0.85


@pytest.mark.parametrize("model", [bm.Rasch(), bm.LSM()], ids=repr)
def test_map_agrees_with_pymc(model):
    data = bm.datasets.load("stouffer_toby")
    fit = bm.fit(data, model)
    found = pm.find_MAP(
        model=model.build(data),
        return_inferencedata=True,
        jitter=True,
        random_seed=0,
        progressbar=False,
        compile_kwargs={"mode": "JAX"},
    )
    for name, value in fit.estimates.items():
        np.testing.assert_allclose(found["posterior"][name].squeeze(), value, atol=2e-3)
