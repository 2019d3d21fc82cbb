"""Populations with the flaws of real tests. Each takes people, items and a generator."""

import numpy as np
from scipy.special import expit


def _items(n_items, rng, slope=1.35):
    return slope * np.exp(rng.normal(0, 0.3, n_items)), rng.normal(0, 0.8, n_items)


def _answers(chances, rng):
    return (rng.random(chances.shape) < chances).astype(np.int8)


def _logistic(ability, n_items, rng, slope=1.35, guess=0.0, slip=0.0, extra=0.0):
    """`ability` has a row for each person, and one column or one for each item."""
    slopes, difficulty = _items(n_items, rng, slope)
    ability = (ability - ability.mean()) / ability.std()
    return _answers(
        guess + (1 - guess - slip) * expit(slopes * (ability - difficulty) + extra), rng
    )


def _normal(n, rng):
    return rng.normal(size=(n, 1))


def _two_normals(n, rng, apart, share=0.5, upper_sd=1.0):
    is_upper = rng.random((n, 1)) < share
    return apart * is_upper + _normal(n, rng) * np.where(is_upper, upper_sd, 1)


def _testlets(n, m, rng):
    return rng.normal(0, 0.9, (n, m))[:, np.arange(m) // 4]


def _correlated(n, k, rho, rng):
    return np.sqrt(rho) * _normal(n, rng) + np.sqrt(1 - rho) * rng.normal(size=(n, k))


def _mastery(is_master, m, rng, extra=0.0):
    low, high = rng.uniform(0.1, 0.35, m), rng.uniform(0.7, 0.92, m)
    chances = np.where(is_master, high, low)
    return _answers(expit(np.log(chances / (1 - chances)) + extra), rng)


def _masters(n, rng):
    return rng.random((n, 1)) < rng.uniform(0.35, 0.65)


def _dina(n, m, rng):
    needs = np.eye(3, dtype=bool)[np.arange(m) % 3] | (rng.random((m, 3)) < 0.25)
    lacks = _correlated(n, 3, 0.7, rng) < -0.25
    return _mastery(~(lacks @ needs.T), m, rng)


def _careless(answers, share, rng):
    is_careless = rng.random((len(answers), 1)) < share
    return np.where(is_careless, _answers(np.full(answers.shape, 0.25), rng), answers)


def _speeded(answers, rng):
    """A fifth of people run out of time, and guess the rest."""
    n, m = answers.shape
    reached = np.where(rng.random((n, 1)) < 0.2, rng.uniform(0.6, 1, (n, 1)) * m, m)
    return np.where(np.arange(m) < reached, answers, _answers(np.full((n, m), 0.25), rng))


CONTINUA = {
    "Rasch": lambda n, m, r: _answers(expit(1.35 * (_normal(n, r) - r.normal(0, 0.8, m))), r),
    "2PL": lambda n, m, r: _logistic(_normal(n, r), m, r),
    "guessing": lambda n, m, r: _logistic(_normal(n, r), m, r, guess=r.uniform(0.1, 0.3, m)),
    "gamma(3) ability": lambda n, m, r: _logistic(r.gamma(3, size=(n, 1)), m, r),
    "testlets": lambda n, m, r: _logistic(_normal(n, r), m, r, extra=_testlets(n, m, r)),
    "two dimensions": lambda n, m, r: _logistic(
        _correlated(n, 2, 0.65, r)[:, np.arange(m) % 2], m, r
    ),
    "steep, guess and slip": lambda n, m, r: _logistic(
        _normal(n, r), m, r, 2.5, r.uniform(0.1, 0.3, m), r.uniform(0.02, 0.12, m)
    ),
}
CLASSES = {
    "LSM": lambda n, m, r: _mastery(_masters(n, r), m, r),
    "normals 4 SDs apart": lambda n, m, r: _logistic(_two_normals(n, r, 4), m, r),
    "12% class 5 SDs apart": lambda n, m, r: _logistic(_two_normals(n, r, 5, 0.12), m, r),
    "LSM with testlets": lambda n, m, r: _mastery(_masters(n, r), m, r, _testlets(n, m, r)),
    "LSM with a response style": lambda n, m, r: _mastery(
        _masters(n, r), m, r, 0.5 * _normal(n, r)
    ),
    "DINA on three skills": _dina,
}
FURTHER_CONTINUA = {
    "uniform ability": lambda n, m, r: _logistic(r.random((n, 1)), m, r),
    "beta(2, 2) ability": lambda n, m, r: _logistic(r.beta(2, 2, (n, 1)), m, r),
    "the upper half, selected": lambda n, m, r: _logistic(np.abs(_normal(n, r)), m, r),
    "heavy tails": lambda n, m, r: _logistic(r.standard_t(4, (n, 1)), m, r),
    "left skew, guessing": lambda n, m, r: _logistic(-r.gamma(4, size=(n, 1)), m, r, guess=0.2),
    "an easy test": lambda n, m, r: _logistic(_normal(n, r), m, r, extra=1.5),
    "3% careless": lambda n, m, r: _careless(_logistic(_normal(n, r), m, r), 0.03, r),
    "speeded": lambda n, m, r: _speeded(_logistic(_normal(n, r), m, r), r),
}
FURTHER_CLASSES = {
    "LSM, 5% careless": lambda n, m, r: _careless(_mastery(_masters(n, r), m, r), 0.05, r),
    "LSM, 85% masters": lambda n, m, r: _mastery(r.random((n, 1)) < 0.85, m, r),
    "7% class 6 SDs apart": lambda n, m, r: _logistic(_two_normals(n, r, 6, 0.07), m, r),
    "unequal spreads": lambda n, m, r: _logistic(_two_normals(n, r, 7, 0.6, 2.0), m, r),
    "5 SDs apart, guessing": lambda n, m, r: _logistic(_two_normals(n, r, 5), m, r, guess=0.2),
}
POPULATIONS = CONTINUA | CLASSES | FURTHER_CONTINUA | FURTHER_CLASSES
TRUTH = {
    name: "classes" if name in CLASSES | FURTHER_CLASSES else "continuum" for name in POPULATIONS
}
