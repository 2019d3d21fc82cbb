"""The one judge of accuracy: plain NumPy that shares no code with any package measured."""

import numpy as np
from scipy.special import log_softmax, logsumexp

from .answers import distinct, margins

_ABILITY = np.linspace(-9, 9, 361)
FINE_GRID = (_ABILITY, log_softmax(-(_ABILITY**2) / 2))


def rasch(item_totals, score_counts, discrimination, difficulty, grid=FINE_GRID):
    ability, log_weight = grid
    logits = discrimination * (ability[:, None] - difficulty)
    all_wrong = log_weight - np.logaddexp(0, logits).sum(axis=1)
    scores = np.arange(len(score_counts))
    by_score = logsumexp(all_wrong + discrimination * np.outer(scores, ability), axis=1)
    return score_counts @ by_score - discrimination * (item_totals @ difficulty)


def lsm_joint(patterns, master_share, p_master, p_nonmaster):
    """log P(class, pattern), masters first."""
    # Maximum likelihood may put a probability at exactly 0 or 1.
    p = np.clip([p_master, p_nonmaster], 1e-15, 1 - 1e-15)
    all_wrong = np.log([master_share, 1 - master_share]) + np.log1p(-p).sum(axis=1)
    return all_wrong[:, None] + (np.log(p) - np.log1p(-p)) @ patterns.T


def log_likelihood(model, answers, estimates):
    if model == "rasch":
        return float(rasch(*margins(answers), *estimates))
    patterns, counts = distinct(answers)
    return float(np.logaddexp(*lsm_joint(patterns, *estimates)) @ counts)
