"""The arrays that every package is given, made without bayesmix."""

import numpy as np

from ..paths import data_file
from ..protocol import SEED, SIMULATED


def load(name):
    """Zeros and ones, a row a person."""
    if name in SIMULATED:
        return _simulate_rasch(*SIMULATED[name])
    header, *lines = data_file(name).read_text().splitlines()
    rows = np.loadtxt(lines, delimiter=",", dtype=int)
    return np.repeat(rows[:, :-1], rows[:, -1], axis=0) if header.endswith(",count") else rows


def _simulate_rasch(people, items):
    rng = np.random.default_rng(SEED)
    ability = rng.normal(size=people)
    columns = [ability + rng.logistic(size=people) > b for b in np.linspace(-2, 2, items)]
    return np.column_stack(columns).astype(int)


def distinct(answers):
    """Patterns and their counts, for up to 63 items."""
    # Sorting integers is far quicker than sorting rows, and peers are charged for this step.
    codes = answers @ (1 << np.arange(answers.shape[1]))
    _, first, counts = np.unique(codes, return_index=True, return_counts=True)
    return answers[first].astype(float), counts.astype(float)


def margins(answers):
    """Item totals and score counts, which are sufficient for Rasch."""
    return answers.sum(axis=0), np.bincount(answers.sum(axis=1), minlength=answers.shape[1] + 1)
