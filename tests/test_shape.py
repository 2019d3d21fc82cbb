"""Continuum or classes."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import argrelmax
from scipy.special import expit, logit
from scipy.stats import norm

import bayesmix as bm
from bayesmix.data.tally import as_tally
from bayesmix.engine.fast.graph import NUMPY
from bayesmix.models.family.valley import DEEP, SHALLOW, separation_for, valley
from bayesmix.selection.shape import engine_of, hump_values

from . import oracles
from .studies import gaps
from .studies.populations import POPULATIONS, TRUTH
from .test_portable import value_and_gradient


def sample(name, n_people=1000, n_items=20, seed=0):
    return POPULATIONS[name](n_people, n_items, np.random.default_rng(seed))


@given(st.floats(0, 9), st.floats(0.02, 0.98))
def test_the_valley_matches_the_peaks_of_the_density(separation, share):
    x = np.linspace(-3, 12, 15_001)
    density = (1 - share) * norm.pdf(x) + share * norm.pdf(x, separation)
    peaks = argrelmax(density)[0]
    expected = 1 - density[slice(*peaks)].min() / density[peaks].min() if len(peaks) == 2 else 0
    assert valley(np.array(separation), np.array(share)) == pytest.approx(expected, abs=1e-3)


@given(st.sampled_from([SHALLOW, DEEP]), st.floats(0.01, 0.99))
def test_each_sides_limit_has_the_valley_that_it_should(depth, share):
    found = valley(separation_for(depth, np.array(logit(share))), np.array(share))
    assert found == pytest.approx(depth, abs=0.03)


@pytest.mark.long
def test_the_density_matches_brute_force_and_the_pymc_model():
    shape = bm.shape(oracles.blanked(sample("guessing", 200, 6), 0.1, 0))
    tally = as_tally(shape.data)
    engine = engine_of("either", tally)
    x = np.random.default_rng(0).normal(0, 0.7, engine.size)
    ((density, data),) = engine.objectives(tally)
    found = density(x, *data)[0]
    plain = value_and_gradient(shape.pymc_model(), x, NUMPY)
    np.testing.assert_allclose(np.delete(found, 1), plain, atol=1e-6)

    values = {name: value[0] for name, value in hump_values(engine, x[None]).items()}
    share, gap, ability = values["upper_share"], values["separation"], np.linspace(-12, 18, 3001)
    weights = (1 - share) * norm.pdf(ability) + share * norm.pdf(ability, gap)
    ability = (ability - share * gap) / np.sqrt(1 + share * (1 - share) * gap**2)
    intercept, slope = engine.expressions(
        "items", lambda *given: [engine.model.quantities(*given)["coefficient"]], x[None]
    )[0][0]
    chances = expit(intercept + slope * ability[:, None])
    success = values["guess"] + (1 - values["guess"] - values["slip"]) * chances
    expected = oracles.grid_log_prob(weights / weights.sum(), success, tally.events.rows)
    assert found[1] == pytest.approx(tally.counts @ expected, abs=0.01)


@pytest.mark.parametrize(
    "name", ["2PL", "testlets", "two dimensions", "LSM with testlets", "normals 4 SDs apart"]
)
def test_flaws_and_booklets_do_not_change_the_answer(name):
    answers = sample(name, 1500, 21)
    assert bm.shape(answers).answer == TRUTH[name]
    assert bm.shape(gaps.booklets(answers, np.random.default_rng(0))).answer == TRUTH[name]


def test_the_order_of_people_changes_nothing():
    answers = sample("gamma(3) ability", 300, 8)
    assert bm.shape(answers).lead == bm.shape(answers[::-1]).lead


def test_a_small_group_is_reported_but_is_not_the_answer():
    rare = oracles.lsm_grid(0.03, np.full(6, 0.1), np.full(6, 0.9))
    alike = bm.shape(oracles.simulate(*rare, 2000, 0))
    assert alike.answer == "undecided" and "separate group" in alike.summary()
    assert alike.small_group.upper_share == pytest.approx(0.03, abs=0.01)


def test_unrelated_items_have_no_shape():
    noise = np.random.default_rng(0).integers(2, size=(10, 300, 8))
    assert {bm.shape(answers).answer for answers in noise} == {"undecided"}


def test_ecpe_is_a_continuum(shared):
    assert bm.shape(shared / "items" / "ecpe.csv").answer == "continuum"


def test_a_table_has_no_shape():
    with pytest.raises(bm.DataError, match="count table"):
        bm.shape(bm.datasets.load("eye_hair"))


@pytest.mark.long
def test_the_posterior_of_the_valley_is_on_the_true_side():
    trees = [bm.shape(sample(name, 600, 10)).sample(random_seed=0) for name in ("Rasch", "LSM")]
    assert all(tree["posterior"].attrs["reliable"] for tree in trees)
    one, two = (tree["posterior"]["valley"] for tree in trees)
    assert (one < SHALLOW).mean() > 0.7 and (two > DEEP).mean() > 0.99
    area = trees[0]["ability_posterior"]["density"].integrate("ability")
    assert area.mean() == pytest.approx(1, abs=0.02)
