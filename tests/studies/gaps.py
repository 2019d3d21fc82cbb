"""Tests whose gaps follow the answers, and tests with a few ordinary gaps."""

import numpy as np
from scipy.special import expit, logit


def full_answers(truth, n_people, n_items, rng):
    """Everyone's answer to every item, with the items from easy to hard."""
    difficulty = np.linspace(-2, 2, n_items)
    ability, slope = rng.normal(size=(n_people, 1)), 1.3
    if truth == "lsm":
        master = logit(np.linspace(0.95, 0.6, n_items))
        logits = np.where(ability > 0, master, logit(np.linspace(0.5, 0.08, n_items)))
    else:
        slope = rng.permutation(np.linspace(0.5, 2.5, n_items)) if truth == "two_pl" else slope
        logits = slope * (ability - difficulty)
    return (rng.random((n_people, n_items)) < expit(logits)).astype(float)


def adaptive(answers, rng, length=8, choices=1):
    """Each next item is among the `choices` nearest to the person's estimated ability."""
    n_people, n_items = answers.shape
    difficulty, nodes = np.linspace(-2, 2, n_items), np.linspace(-4, 4, 41)
    belief, asked = np.tile(np.exp(-(nodes**2) / 2), (n_people, 1)), np.zeros(answers.shape, bool)
    everyone = np.arange(n_people)
    for _ in range(length):
        distance = np.abs((belief @ nodes / belief.sum(axis=1))[:, None] - difficulty) + 99 * asked
        item = np.argsort(distance, axis=1)[everyone, rng.integers(choices, size=n_people)]
        asked[everyone, item] = True
        sign = 2 * answers[everyone, item, None] - 1
        belief *= expit(sign * 1.3 * (nodes - difficulty[item, None]))
    return np.where(asked, answers, np.nan)


def stop_rule(answers, rng, run=3):
    """The test ends after so many wrong answers in a row."""
    answers, wrong = answers.copy(), np.zeros(len(answers))
    for column in answers.T:
        column[wrong >= run] = np.nan
        wrong = np.where(column == 1, 0, wrong + 1)
    return answers


def two_stage(answers, rng, router=6):
    """A few middling items send people to the easier or the harder half of the rest."""
    place = np.arange(answers.shape[1]) - (answers.shape[1] - 1) / 2
    routes = np.abs(place) < router / 2
    goes_up = answers[:, routes].mean(axis=1, keepdims=True) > 0.5
    return np.where(routes | ((place > 0) == goes_up), answers, np.nan)


def not_reached(answers, rng, share=0.1):
    """Some people, more of them weak than strong, miss up to four items at the end."""
    is_slow = rng.random(len(answers)) < 2 * share * (1 - answers.mean(axis=1))
    left = is_slow * rng.integers(1, 5, len(answers))
    return np.where(np.arange(answers.shape[1])[::-1] < left[:, None], np.nan, answers)


def skipped(answers, rng, share=0.04):
    """Weak people skip more items than strong ones."""
    chance = 2 * share * (1 - answers.mean(axis=1, keepdims=True))
    return np.where(rng.random(answers.shape) < chance, np.nan, answers)


def booklets(answers, rng):
    """Each person has two of three interleaved blocks, at random."""
    without = rng.integers(3, size=(len(answers), 1))
    return np.where(np.arange(answers.shape[1]) % 3 == without, np.nan, answers)
