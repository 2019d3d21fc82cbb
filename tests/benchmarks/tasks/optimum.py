"""The maximum of the judge's likelihood, found without any package measured."""

import numpy as np
from scipy.optimize import minimize

from . import likelihood
from .answers import distinct, load, margins


def rasch(answers):
    statistics = margins(answers)
    share = answers.mean(axis=0)
    best = minimize(
        lambda x: -likelihood.rasch(*statistics, x[0], x[1:]) / len(answers),
        np.append(1, np.log((1 - share) / share)),
        jac="3-point",
        tol=1e-7,
    ).x
    return best[0], best[1:]


def lsm(answers):
    """EM from a split at the mean score."""
    patterns, counts = distinct(answers)
    mastery = np.where(patterns.sum(axis=1) > answers.sum(axis=1).mean(), 0.9, 0.1)
    previous = -np.inf
    while True:
        weights = np.array([mastery, 1 - mastery]) * counts
        sizes = weights.sum(axis=1)
        estimates = (sizes[0] / len(answers), *(weights @ patterns / sizes[:, None]))
        joint = likelihood.lsm_joint(patterns, *estimates)
        marginal = np.logaddexp(*joint)
        if (value := marginal @ counts) - previous < 1e-9:
            return estimates
        mastery, previous = np.exp(joint[0] - marginal), value


def find(model, name):
    answers = load(name)
    estimates = {"rasch": rasch, "lsm": lsm}[model](answers)
    return {"log_likelihood": likelihood.log_likelihood(model, answers, estimates)}
