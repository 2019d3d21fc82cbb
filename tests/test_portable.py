"""The models as plain PyMC: they sample, differentiate and predict, and agree with the engine."""

import numpy as np
import pymc as pm
import pytensor
import pytensor.tensor as pt
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import gammaln, softmax

import bayesmix as bm
from bayesmix.data.tally import as_tally
from bayesmix.engine.engine import Engine
from bayesmix.engine.fast.contaminated_counts import contaminated_counts
from bayesmix.engine.fast.graph import NUMPY
from bayesmix.models.mixtures.residual import contaminated_log_prob

from . import oracles

DATA = bm.datasets.load("stouffer_toby")
PYMC = {"draws": 1000, "tune": 400, "chains": 2, "random_seed": 0, "progressbar": False}
PYMC["backend"] = "jax"  # It compiles in a fraction of numba's time.
PLAIN = {"progressbar": False, "compile_kwargs": {"mode": NUMPY}}
MODELS = [bm.Rasch(), bm.LSM(), bm.GeometricMixture()]


def value_and_gradient(built, x, mode):
    """At a flat vector of the free variables, in the engine's order."""
    start = built.initial_point()
    parts = np.split(x, np.cumsum([value.size for value in start.values()])[:-1])
    point = {name: part.reshape(start[name].shape) for name, part in zip(start, parts, strict=True)}
    value, gradient = built.compile_fn([built.logp(), built.dlogp()], mode=mode)(point)
    return np.append(value, gradient)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_the_kernel_and_jax_give_the_plain_density_and_gradient(model):
    gaps = bm.read_responses(oracles.blanked(DATA.answers, 0.1, 0))
    tally = as_tally(gaps)
    engine = Engine(model, tally.space)
    x = np.random.default_rng(0).normal(0, 0.5, engine.size)
    ((density, data),) = engine.objectives(tally, for_sampling=True)
    ours = np.delete(density(x, *data)[0], 1)
    for mode in NUMPY, "JAX":
        np.testing.assert_allclose(value_and_gradient(model.build(gaps), x, mode), ours, atol=1e-5)


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_pymc_samples_the_engines_posterior(model):
    if isinstance(model, bm.GeometricMixture):  # Free parts are not identified on four items.
        model = bm.GeometricMixture(*(bm.fit(DATA, part) for part in model.parts))
    ours = bm.fit(DATA, model).sample(random_seed=0)["posterior"].dataset
    theirs = pm.sample(model=model.build(DATA), **PYMC)["posterior"]
    for name, mine in ours.drop_vars("deviance", errors="ignore").items():
        sd = mine.std(["chain", "draw"])
        gap = (theirs[name].mean(["chain", "draw"]) - mine.mean(["chain", "draw"])) / sd
        assert abs(gap).max() < 0.2
        np.testing.assert_allclose(theirs[name].std(["chain", "draw"]), sd, rtol=0.2)


def test_a_built_model_predicts_takes_new_data_and_has_a_hessian():
    fit = bm.fit(DATA, bm.Rasch())
    built = fit.pymc_model()
    draws = fit.sample(draws=100, random_seed=0, backend="jax", tune=200).isel(
        draw=slice(20), missing_dims="ignore"
    )
    draws["posterior"]["intercept"] = -draws.posterior.discrimination * draws.posterior.difficulty
    predicted = pm.sample_posterior_predictive(draws, model=built, random_seed=0, **PLAIN)
    means = predicted["posterior_predictive"]["answers"].mean(["chain", "draw", "person"])
    np.testing.assert_allclose(means, DATA.answers.mean(axis=0), atol=0.04)

    point = {"discrimination_log__": fit.x[0], "intercept": fit.x[1:]}
    hessian = built.compile_fn(built.d2logp(jacobian=False, negate_output=False), mode="JAX")(point)
    np.testing.assert_allclose(np.linalg.inv(-hessian), fit.point.covariance, atol=1e-4)

    log_likelihood = built.compile_logp(built.observed_RVs, mode=NUMPY)
    assert log_likelihood(point) == pytest.approx(fit.log_likelihood, abs=1e-5)
    pm.set_data({"observed_answers": np.ones((216, 4), int)}, model=built)
    all_right = oracles.grid_log_prob(*oracles.fitted_grid(fit), [[1] * 4])
    assert log_likelihood(point) == pytest.approx(216 * all_right[0], abs=1e-4)


def test_sampler_options_are_followed():
    fit = bm.fit(DATA, bm.Rasch())
    usual, careful = (fit.sample(random_seed=0, **o) for o in ({}, {"target_accept": 0.99}))
    assert careful.sample_stats.step_size.mean() < 0.8 * usual.sample_stats.step_size.mean()
    with pytest.raises(ValueError, match="between 0 and 1"):
        fit.sample(target_accept=2)


@pytest.fixture(scope="module")
def plain_count_density():
    inputs = [pt.dscalar() for _ in range(4)]
    return pytensor.function(inputs, contaminated_log_prob(*inputs), mode=NUMPY)


@given(st.integers(0, 5000), st.floats(-10, 9), st.floats(0.01, 0.99), st.floats(1e-3, 1e3))
def test_the_residuals_kernel_gives_the_plain_density(
    plain_count_density, y, log_mean, share, size
):
    ours = contaminated_counts(np.array([float(y)]), np.array([log_mean]), share, size)[0]
    expected = plain_count_density(y, log_mean, share, size)
    assert ours - gammaln(y + 1) == pytest.approx(expected, abs=1e-4)


@pytest.mark.long
def test_the_residual_mixture_samples_predicts_and_gives_pi_star():
    table = bm.datasets.load("eye_hair")
    mixtures = [bm.ResidualMixture(bm.Independence(), prior=p) for p in ("sceptical", "open")]
    built = [mixture.build(table) for mixture in mixtures]
    traces = [pm.sample(model=each, target_accept=0.95, **PYMC) for each in built]
    theirs = mixtures[0].pi_star(table, *traces)
    ours = bm.pi_star(table, bm.Independence())
    ours.sample(draws=1000, random_seed=0)
    np.testing.assert_allclose(theirs.interval(), ours.interval(), atol=0.015)
    few = traces[1].isel(draw=slice(200), missing_dims="ignore")
    predicted = pm.sample_posterior_predictive(few, model=built[1], random_seed=0, **PLAIN)
    totals = predicted["posterior_predictive"]["counts"].sum("cell")
    assert totals.median() == pytest.approx(592, rel=0.1)


def test_a_grid_has_categories_and_strata():
    rng = np.random.default_rng(0)
    log_weights, logits = rng.normal(size=(2, 3)), rng.normal(size=(3, 4, 2))
    answers, strata = rng.integers(-1, 3, (30, 4)), rng.integers(2, size=30)
    grid = bm.Grid(pt.as_tensor(log_weights), pt.as_tensor(logits))
    chances = np.dstack([softmax(np.dstack([np.zeros((3, 4)), logits]), axis=2), np.ones((3, 4))])
    expected = [
        softmax(log_weights[stratum]) @ chances[:, range(4), row].prod(axis=1)
        for row, stratum in zip(answers, strata, strict=True)
    ]
    found = grid.log_prob(pt.as_tensor(answers), strata).eval(mode=NUMPY)
    np.testing.assert_allclose(np.exp(found), expected)
