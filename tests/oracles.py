"""Plain, slow formulas that share nothing with the package."""

import itertools

import numpy as np
from scipy.special import expit, logsumexp
from scipy.stats import norm


def patterns(n_items):
    return np.array(list(itertools.product([0, 1], repeat=n_items)))


def grid_log_prob(weights, success, rows):
    """log P of each row, where -1 is a gap."""
    rows = np.asarray(rows)
    given_node = (rows == 1) @ np.log(success).T + (rows == 0) @ np.log1p(-success).T
    return logsumexp(given_node, axis=1, b=weights)


def rasch_grid(slope, difficulty, n_nodes=2001):
    ability = np.linspace(-8, 8, n_nodes)
    success = expit(np.asarray(slope) * (ability[:, None] - np.asarray(difficulty)))
    return norm.pdf(ability) / norm.pdf(ability).sum(), np.clip(success, 1e-300, 1 - 1e-16)


def lsm_grid(share, p_nonmaster, p_master):
    return np.array([1 - share, share]), np.array([p_nonmaster, p_master])


def fitted_grid(fit):
    values = {name: value.values for name, value in fit.estimates.items()}
    if "difficulty" in values:
        return rasch_grid(values["discrimination"], values["difficulty"])
    return lsm_grid(values["master_share"], values["p_nonmaster"], values["p_master"])


def simulate(weights, success, n_people, seed):
    rng = np.random.default_rng(seed)
    nodes = rng.choice(len(weights), n_people, p=weights)
    return (rng.random((n_people, success.shape[1])) < success[nodes]).astype(int)


def blanked(answers, share, seed):
    return np.where(np.random.default_rng(seed).random(answers.shape) < share, np.nan, answers)


def independence_pi_star(counts):
    """Brute force over spanning trees of tight cells; an empty cell is a tiny one."""
    log_p = np.log(np.maximum(counts / counts.sum(), 1e-40)).ravel()
    n_rows, n_columns = counts.shape
    rows, columns = np.indices(counts.shape).reshape(2, -1)
    design = np.hstack([np.eye(n_rows)[rows], np.eye(n_columns)[columns][:, 1:]])
    best = 0.0
    for tight in map(list, itertools.combinations(range(counts.size), design.shape[1])):
        if abs(np.linalg.det(design[tight])) > 0.5:
            log_mass = design @ np.linalg.solve(design[tight], log_p[tight])
            if np.all(log_mass <= log_p + 1e-9):
                best = max(best, np.exp(log_mass).sum())
    return 1 - best
