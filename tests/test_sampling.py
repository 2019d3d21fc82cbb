"""The sampler, on densities whose answers are known."""

import arviz_stats.base
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy.stats import kstest

import bayesmix as bm
from bayesmix import threads
from bayesmix.engine import diagnostics, optimise, sampling
from bayesmix.engine.clusters import find_clusters
from bayesmix.engine.fast.c_density import Whitened
from bayesmix.engine.fast.graph import Objective
from bayesmix.engine.fast.nuts import SamplerSettings
from bayesmix.engine.hmc import hmc_step
from bayesmix.engine.modes import chains_at_modes
from bayesmix.engine.warp_u import warp_u_step

SIZE = 6
CENTRES, SPREADS = np.array([-8.0, 8.0]), np.array([0.3, 1.0])


@njit
def two_modes(x, shares):
    """Two round normal hills, too far apart to walk between, in the form of a compiled density."""
    found = np.zeros(SIZE + 2)
    for k in range(2):
        distance = 0.0
        for i in range(SIZE):
            distance += ((x[i] - CENTRES[k] * (i == 0)) / SPREADS[k]) ** 2
        log_density = shares[k] * np.exp(-distance / 2) / SPREADS[k] ** SIZE
        found[0] += log_density
        for i in range(SIZE):
            found[2 + i] -= log_density * (x[i] - CENTRES[k] * (i == 0)) / SPREADS[k] ** 2
    for i in range(SIZE):
        found[2 + i] /= found[0] + 1e-300
    found[0] = found[1] = np.log(found[0])
    return (found,)


def objective(narrow_share):
    return Objective(two_modes, (np.array([narrow_share, 1 - narrow_share]),))


def chain_at(mode, narrow_share):
    centre = CENTRES[mode] * np.eye(SIZE)[0]
    return Whitened(objective(narrow_share), centre, SPREADS[mode] ** 2 * np.eye(SIZE))


def run(parts, settings, draws=1000, seed=0):
    options = {"derive": lambda x: {"x": x}, "judged": ["x"], "task": ""}
    return sampling.sample(
        parts, draws=draws, attempts=[settings], rng=np.random.default_rng(seed), **options
    )


@pytest.mark.parametrize("narrow_share", [0.15, 0.7])
def test_modes_get_their_true_shares_whatever_the_chains_start_in(narrow_share):
    found = run(
        [[chain_at(mode, narrow_share) for mode in (0, 1, 1, 1)]], SamplerSettings(200, 1, 0.8)
    )
    x = found.x.reshape(-1, SIZE)
    assert found.diagnostics.reliable
    assert np.mean(x[:, 0] < 0) == pytest.approx(narrow_share, abs=0.03)
    for spread, members in zip(SPREADS, (x[:, 0] < 0, x[:, 0] > 0), strict=True):
        assert x[members, 1:].std() == pytest.approx(spread, rel=0.06)
    log_densities = [two_modes(row, *objective(narrow_share)[1])[0][0] for row in x]
    np.testing.assert_allclose(found.sample_stats["lp"].ravel(), log_densities)


def creeping(correlation):
    """In place of NUTS, exact chains in the wide mode whose first coordinate moves slowly."""

    def run_nuts(chains, draws, settings, rng):
        x = rng.normal(size=(len(chains), draws, SIZE))
        for at in range(1, draws):
            x[:, at, 0] = correlation * x[:, at - 1, 0] + np.sqrt(1 - correlation**2) * x[:, at, 0]
        run_nuts.lp = -np.sum(x**2, axis=2) / 2
        x[..., 0] += CENTRES[1]
        steps = np.full(x.shape[:2], 0.5)
        return x, {"lp": run_nuts.lp.copy(), "diverging": steps == 0, "step_size": steps}

    return run_nuts


@pytest.mark.parametrize(
    "settings", [SamplerSettings(1, 4, 0.8), SamplerSettings(1, 1, 0.8, clusters=4)]
)
@pytest.mark.parametrize("correlation", [0.999, 0.9999])
def test_jumps_do_not_pass_off_chains_that_only_creep(correlation, settings, monkeypatch):
    monkeypatch.setattr(sampling, "run_nuts", creeping(correlation))
    for seed in range(10):
        assert not run([[chain_at(1, 0.0)] * 4], settings, 300, seed).diagnostics.reliable


def test_jumps_do_not_narrow_the_posterior(monkeypatch):
    monkeypatch.setattr(sampling, "run_nuts", creeping(0.7))
    rises = []
    for seed in range(40):
        lp = run([[chain_at(1, 0.0)] * 4], SamplerSettings(1, 1, 0.8), 240, seed).sample_stats["lp"]
        assert np.mean(lp != sampling.run_nuts.lp) > 0.3
        rises.append(np.mean(lp - sampling.run_nuts.lp))
    assert abs(np.mean(rises)) < 3 * np.std(rises) / np.sqrt(len(rises))


def test_chains_that_cannot_meet_are_called_unreliable():
    chains = [chain_at(mode, 0.5) for mode in (0, 0, 1, 1)]
    checks = run([chains], SamplerSettings(200, 1, 0.8, clusters=1)).diagnostics
    assert "high_r_hat" in [failed.kind for failed in checks.problems]


def jump_once(target, clusters, x, rng):
    log_densities = np.array([two_modes(row, *target.objective[1])[0][0] for row in x])
    return warp_u_step(target, clusters, x, log_densities, rng)


def glide_often(target, clusters, x, rng):
    for _ in range(5):
        x, log_densities = hmc_step(target, clusters, x, 0.7, rng)
    return x, log_densities


@pytest.mark.parametrize("move", [jump_once, glide_often])
@given(st.integers(0, 2**32 - 1))
def test_a_move_leaves_exact_draws_exact_however_wrong_the_regions(move, seed):
    rng = np.random.default_rng(seed)
    target = Whitened(objective(0.3), np.zeros(SIZE), np.eye(SIZE))
    walks = rng.normal(0.2, 0.6, size=(4, 200, SIZE))
    walks[..., 0] += 8 * np.array([[-1], [1], [1], [1]])
    mode = (rng.random(4000) > 0.3).astype(int)
    x = rng.normal(size=(4000, SIZE)) * SPREADS[mode, None]
    x[:, 0] += CENTRES[mode]
    moved, log_densities = move(target, find_clusters(walks, 5, rng), x, rng)
    assert log_densities[:50] == pytest.approx(
        [two_modes(x, *objective(0.3)[1])[0][0] for x in moved[:50]]
    )
    mode = (moved[:, 0] > 0).astype(int)
    assert np.mean((moved != x).any(axis=1)) > 0.02
    assert np.mean(mode == 0) == pytest.approx(0.3, abs=0.03)
    moved[:, 0] -= CENTRES[mode]
    assert kstest(np.sum((moved / SPREADS[mode, None]) ** 2, 1), "chi2", [SIZE]).pvalue > 1e-4


@pytest.mark.parametrize(
    ("narrow_share", "sides"), [(0.3, [1, -1, 1, -1]), (0.01, [1, -1, 1, 1]), (1e-6, [1, 1, 1, 1])]
)
def test_chains_are_shared_among_the_modes_that_hold_any_mass(narrow_share, sides):
    starts = np.outer([-7, -6, 5, 9], np.eye(SIZE)[0])
    chains = chains_at_modes(objective(narrow_share), starts, 0.1 * np.eye(SIZE), 4)
    assert [chain.centre[0] / 8 for chain in chains] == pytest.approx(sides, abs=0.01)


def test_a_slow_run_cannot_hide_behind_a_quick_one(monkeypatch):
    monkeypatch.setattr(diagnostics, "MAX_R_HAT", np.inf)
    monkeypatch.setattr(diagnostics, "MIN_ESS_PER_CHAIN", 0)
    parts = [[chain_at(mode, 0.5) for mode in modes] for modes in ((1, 1, 1, 1), (0, 1, 1, 1))]
    found = run(parts, SamplerSettings(200, 1, 0.8, clusters=1), draws=300)
    assert [failed.kind for failed in found.diagnostics.problems] == ["slow_part"]


@given(st.integers(0, 2**32 - 1), st.integers(20, 201), st.booleans())
def test_the_diagnostics_are_those_of_arviz(seed, n_draws, has_ties):
    rng = np.random.default_rng(seed)
    draws = rng.standard_t(3, (3, 4, n_draws)) + rng.normal(size=(3, 4, n_draws)).cumsum(2) / 9
    draws = draws.round(1) if has_ties else draws
    found, stats = (
        diagnostics.diagnose({"x": np.moveaxis(draws, 0, 2)}),
        arviz_stats.base.array_stats,
    )
    assert found.r_hat == pytest.approx(max(1, stats.rhat(draws).max()))
    assert found.ess_bulk == pytest.approx(stats.ess(draws, method="bulk").min())
    assert found.ess_tail == pytest.approx(stats.ess(draws, method="tail", prob=(0.05, 0.95)).min())


def test_the_number_of_cores_changes_no_result(monkeypatch):
    params = {"discrimination": 1.5, "difficulty": np.linspace(-1, 1, 14)}
    answers = bm.simulate(bm.Rasch(), 300, params=params, missing=0.05, random_seed=0)

    def analyse(n_cores):
        monkeypatch.setattr(threads, "n_cores", lambda: n_cores)
        result = bm.compare(answers, posterior=False, random_seed=0)
        return result.tests, result.lam

    monkeypatch.setattr(threads, "_MIN_SECONDS", 0)
    monkeypatch.setattr(threads, "_MIN_ANSWERS", 0)
    monkeypatch.setattr(optimise, "_QUICK_EVALUATION", 0)
    one, three = analyse(1), analyse(3)
    assert one[0].equals(three[0]) and one[1] == three[1]
