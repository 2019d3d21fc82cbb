"""Matching people on their total score, and pooling scores that too few people have."""

import numpy as np
from scipy.special import expit, logit

from ..data.responses import MISSING

MIN_LEVELS = 2
_ENOUGH_LEVELS = 6  # More cost time, and are kept only to hold down the bias of pooling.
_THIN = 3.0  # People expected in a cell.
# Pooling may shift the count of right answers by a part of its error, or by a trifling share.
_BIAS_IN_ERRORS, _BIAS_IN_PEOPLE = 0.4, 0.001


def matched_scores(answers: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Each row's total on all the items; 0 or full marks if its answers are all alike.

    A row with gaps gets the total expected at the ability that explains its own answers, so that
    an easy booklet is not taken for skill.
    """
    right, answered = answers == 1, answers != MISSING
    n_items, totals = answers.shape[1], right.sum(axis=1)
    easiness = logit((counts @ right + 0.5) / (counts @ answered + 1))
    n_answered = answered.sum(axis=1)
    gapped = np.flatnonzero((n_answered < n_items) & (totals > 0) & (totals < n_answered))
    asked, ability = answered[gapped], np.zeros(len(gapped))
    for step in 8 * 0.5 ** np.arange(14):
        expected = (expit(ability[:, None] + easiness) * asked).sum(axis=1)
        ability += step * np.sign(totals[gapped] - expected)
    scores = np.where((totals == n_answered) & (totals > 0), n_items, totals)
    equated = np.rint(expit(ability[:, None] + easiness).sum(axis=1))
    scores[gapped] = np.clip(equated, 1, n_items - 1)
    return scores


def expected_counts(tables: np.ndarray) -> np.ndarray:
    """The counts (level, group, answer) that each level's margins give without DIF."""
    people = np.maximum(tables.sum(axis=(1, 2), keepdims=True), 1)
    return tables.sum(axis=2, keepdims=True) * tables.sum(axis=1, keepdims=True) / people


def null_variance(tables: np.ndarray) -> float:
    """The variance of one cell's sum over levels, given the margins and no DIF."""
    expected, people = expected_counts(tables), tables.sum(axis=(1, 2))
    return float(np.sum(expected[:, 0, 0] * expected[:, 1, 1] / np.maximum(people - 1, 1)))


def pool_levels(by_score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest score of each level, and its counts (level, group, answer).

    The thinnest level joins a neighbour for as long as the difference in ability that this hides
    cannot pass for DIF. Only margins are consulted, so the choice does not favour a result. Levels
    left with one group or one answer fit any model, and are dropped.
    """
    scores = np.flatnonzero(by_score[1:-1].any(axis=(1, 2))) + 1
    tables, ranges = by_score[scores], np.column_stack([scores, scores])
    unpooled = expected_counts(tables)[:, 0, 1].sum()
    allowed = max(_BIAS_IN_ERRORS * null_variance(tables) ** 0.5, _BIAS_IN_PEOPLE * by_score.sum())
    while len(tables) > MIN_LEVELS:
        expected = expected_counts(tables)
        joined = tables[:-1] + tables[1:]
        cell, thinnest = expected[:, 0, 1], expected.min(axis=(1, 2))
        added = cell[:-1] + cell[1:] - expected_counts(joined)[:, 0, 1]
        thinner = np.minimum(thinnest[:-1], thinnest[1:])
        wanted = (thinner < _THIN) | (len(tables) > _ENOUGH_LEVELS)
        harmless = np.abs(unpooled - cell.sum() + added) <= allowed
        pairs = np.flatnonzero(wanted & harmless)
        if not len(pairs):
            break
        at = min(pairs, key=lambda pair: (thinner[pair] >= _THIN, joined[pair].sum()))
        tables[at], ranges[at, 1] = joined[at], ranges[at + 1, 1]
        tables, ranges = np.delete(tables, at + 1, axis=0), np.delete(ranges, at + 1, axis=0)
    telling = expected_counts(tables).all(axis=(1, 2))
    return ranges[telling], tables[telling]
