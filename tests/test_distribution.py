import subprocess
import sys

import numpy as np
import pymc as pm
import pytest
from scipy import stats

import bayesmix as bm

RATE = {"mu": pm.HalfNormal.dist(10)}


def test_the_papers_correlation_and_back():
    assert bm.pi_star_correlation(0.6) == bm.pi_star_correlation(-0.6) == 0.5
    for correlation in (0, 0.25, 1):
        pi = bm.pi_star_correlation(correlation)
        assert bm.correlation_from_pi_star(pi) == pytest.approx(correlation)
    with pytest.raises(ValueError, match="between -1 and 1"):
        bm.pi_star_correlation(1.2)


def test_a_correlation_needs_no_pymc():
    code = "import sys, bayesmix; bayesmix.pi_star_correlation(0.6); exit('pymc' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("slope", [0.0, -1.0])
def test_the_interval_follows_fishers(slope):
    x, noise = np.random.default_rng(0).normal(size=(2, 50))
    found = stats.pearsonr(x, slope * x + noise)
    low, high = found.confidence_interval()
    ends = sorted(map(bm.pi_star_correlation, (low, high)))
    expected = 0 if low < 0 < high else ends[0], ends[1]
    assert bm.pi_star_correlation_interval(found.statistic, 50) == pytest.approx(expected)
    assert (expected[0] == 0) == (slope == 0)


def brute_force(shares, below):
    """The least π over candidates, given each one's distribution function at the cuts."""
    with np.errstate(divide="ignore"):
        return 1 - (shares / np.diff(below, prepend=0, append=1)).min(axis=-1).max()


@pytest.mark.parametrize("seed", range(3))
def test_poisson_agrees_with_brute_force(seed):
    counts = np.random.default_rng(seed).integers(5, 200, 7)
    index = bm.pi_star_distribution(range(7), pm.Poisson, RATE, counts=counts, cuts=range(6))
    below = stats.poisson.cdf(np.arange(6), np.linspace(0.01, 30, 100_000)[:, None])
    best = brute_force(counts / counts.sum(), below)
    assert best - 5e-4 < index.estimate <= best + 1e-9
    assert index.observed["value"][-1] == "6 or more" and not index.is_bound


def test_normal_agrees_with_brute_force():
    counts, cuts = np.array([30, 80, 150, 60, 20, 90]), np.arange(5.0)
    priors = {"mu": pm.Normal.dist(0, 10), "sigma": pm.HalfNormal.dist(5)}
    index = bm.pi_star_distribution(np.arange(6) - 0.5, pm.Normal, priors, counts=counts, cuts=cuts)
    mu, sigma = np.meshgrid(np.linspace(-1, 6, 700), np.geomspace(0.3, 6, 700))
    best = brute_force(counts / counts.sum(), stats.norm.cdf(cuts, mu[..., None], sigma[..., None]))
    assert best - 5e-3 < index.estimate <= best + 1e-9


@pytest.mark.parametrize("unit", [1e-3, 1e4])
def test_outliers_go_to_the_residual_in_any_units(unit):
    ranks = (np.arange(4000) + 0.5) / 4000
    values = unit * np.append(stats.norm.ppf(ranks, 17, 1), stats.norm.ppf(ranks[::4], 25, 0.5))
    priors = {"mu": pm.Normal.dist(0, 30 * unit), "sigma": pm.HalfNormal.dist(5 * unit)}
    index = bm.pi_star_distribution(values, pm.Normal, priors)
    assert index.estimate == pytest.approx(0.2, abs=0.005) and index.is_bound
    assert float(index.parameters["mu"]) == pytest.approx(17 * unit, rel=0.002)
    assert float(index.parameters["sigma"]) == pytest.approx(unit, rel=0.01)


def test_extra_zeros_are_found_and_the_open_tail_is_counted():
    shares = 0.7 * np.append(stats.poisson.pmf(range(5), 4), stats.poisson.sf(4, 4))
    shares[0] += 0.3
    index = bm.pi_star_distribution(range(6), pm.Poisson, RATE, counts=np.round(shares * 20_000))
    assert index.estimate == pytest.approx(0.3, abs=1e-3) and index.residual[0] > 0.99
    assert float(index.parameters["mu"]) == pytest.approx(4, abs=0.01)
    draws = index.sample(chains=2, random_seed=0)["posterior"]["pi_star"]
    assert float(draws.median()) == pytest.approx(0.3, abs=0.015)


@pytest.mark.parametrize(
    ("values", "options", "message"),
    [
        ([0, 1, 2.5], {}, "whole numbers"),
        ([0, 1, np.nan], {}, "missing"),
        ([1] * 50, {}, "at least 3 bins"),
        ([0, 1, 3], {"cuts": [0, 1, 2]}, "No value lies in '2'"),
        ([0, 1, 3], {"cuts": [1, 0]}, "rise"),
        ([0, 1, 3], {"counts": [4, -1, 2]}, "negative"),
    ],
)
def test_unusable_values_are_refused(values, options, message):
    with pytest.raises(ValueError, match=message):
        bm.pi_star_distribution(values, pm.Poisson, RATE, **options)


def test_values_outside_the_support_do_not_hide_in_an_open_bin():
    with pytest.raises(bm.DataError, match="cannot give the values '-1'"):
        bm.pi_star_distribution([-1, 1, 2, 3], pm.Exponential, {"lam": pm.HalfNormal.dist()})
