"""What a fitted latent model says about people: scores, reliability and cut scores."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline
from scipy.special import expit, log_softmax, softmax

from ..data.responses import MISSING
from ..data.tally import Events, distinct_rows, gap_groups
from ..engine.fast.ops import batch_log_prob
from ..engine.fast.packing import pack
from ..engine.map_fit import MapFit
from ..errors import DataError

_ROWS_AT_ONCE = 20_000
_MAX_MASKS = 300


@dataclass(frozen=True)
class Nodes:
    """A fit's grid, from the lowest node to the highest. Classes have names, and no ability."""

    fit: MapFit
    log_weights: np.ndarray
    logits: np.ndarray
    ability: np.ndarray | None
    names: list[str]

    @classmethod
    def of(cls, fit: MapFit) -> Nodes:
        if fit.model.latent is None:
            raise DataError(f"The model of {fit.model.label} has no ability or classes to score.")
        (log_weights, logits), ability = fit.grid.binary, fit.grid.positions
        if fit.model.latent == "ability":
            if ability is None or ability.ndim > 1:
                raise DataError(
                    f"Scores need one ability for each node of {fit.model.label}. Take the nodes "
                    "from self.abilities, or return your own third from latent_grid."
                )
            order = np.argsort(ability)
            return cls(fit, log_weights[order], logits[order], ability[order], [])
        order = np.argsort(expit(logits).mean(axis=1))
        return cls(fit, log_weights[order], logits[order], None, fit.model.class_names(len(order)))

    def log_given_node(self, events: Events, logits: np.ndarray | None = None) -> np.ndarray:
        """log P(event | node), as (event, node): each node is a grid of its own."""
        logits = self.logits if logits is None else logits
        return batch_log_prob(np.zeros(1), logits[:, None], **pack(events)).T

    def posterior(self, rows: np.ndarray) -> np.ndarray:
        events = Events(self.fit.tally.space, np.ascontiguousarray(rows))
        return softmax(self.log_weights + self.log_given_node(events), axis=1)


def logits_at(logits: np.ndarray, positions: np.ndarray, abilities: np.ndarray) -> np.ndarray:
    """Logits (..., node, item) at other abilities. It is exact where they are linear in ability."""
    positions, distinct = np.unique(positions, return_index=True)
    return make_interp_spline(positions, logits[..., distinct, :], 1, axis=-2)(abilities)


def person_table(nodes: Nodes, answers: np.ndarray) -> pd.DataFrame:
    """A row for each row of answers. Someone who answered nothing gets no score."""
    first, group = distinct_rows(answers)
    starts = range(0, len(first), _ROWS_AT_ONCE)
    parts = [_scores(nodes, answers[first[at : at + _ROWS_AT_ONCE]]) for at in starts]
    return pd.concat(parts).iloc[group]


def _scores(nodes: Nodes, rows: np.ndarray) -> pd.DataFrame:
    posterior = nodes.posterior(rows)
    if nodes.ability is not None:
        mean = posterior @ nodes.ability
        spread = np.sqrt(np.maximum(posterior @ nodes.ability**2 - mean**2, 0))
        table = pd.DataFrame({"ability": mean, "se": spread})
    else:
        table = pd.DataFrame(posterior, columns=[f"p_{name}" for name in nodes.names])
        table = table.iloc[:, 1:] if len(nodes.names) == 2 else table
        table = table.assign(**{"class": np.array(nodes.names)[posterior.argmax(axis=1)]})
    answered = (rows != MISSING).sum(axis=1)
    table = table.where(pd.Series(answered > 0), axis=0)
    table.insert(0, "answered", answered)
    table.insert(1, "score", (rows == 1).sum(axis=1))
    return table


def cut_scores(nodes: Nodes, ability: float) -> pd.DataFrame:
    """How well "total score >= cut" finds the top class, or people above `ability`."""
    log_weights, logits = nodes.log_weights, nodes.logits
    is_above = np.arange(len(logits)) == len(logits) - 1
    if nodes.ability is not None:
        if not abs(ability) <= 4:
            raise ValueError(f"ability must lie between -4 and 4, not {ability!r}.")
        # Cells of a fine grid, with the threshold on an edge.
        fine = ability + 0.02 * (np.arange(-500, 500) + 0.5)
        positions, group = np.unique(nodes.ability, return_inverse=True)
        fine = fine[(positions[0] < fine) & (fine < positions[-1])]
        density = np.bincount(group, np.exp(log_weights)) / np.gradient(positions)
        log_density = make_interp_spline(positions, np.log(density + 1e-300), 2)(fine)
        log_weights, logits = log_softmax(log_density), logits_at(logits, nodes.ability, fine)
        is_above = fine > ability
    events = _total_scores(nodes.fit, np.ones(logits.shape[1], bool))
    joint = np.exp(log_weights + nodes.log_given_node(events, logits))
    above, below = joint[:, is_above].sum(axis=1), joint[:, ~is_above].sum(axis=1)
    passed, failed = np.cumsum(above[::-1])[::-1], np.cumsum(below) - below
    columns = {"sensitivity": passed / above.sum(), "specificity": failed / below.sum()}
    return pd.DataFrame({"accuracy": passed + failed, **columns}).rename_axis("cut")


def reliability(nodes: Nodes, ability: float) -> pd.Series:
    tally = nodes.fit.tally
    values = nodes.ability if nodes.ability is not None else expit(nodes.logits).sum(axis=1)
    sums = np.zeros(4)
    for at in range(0, len(tally.events), _ROWS_AT_ONCE):
        posterior = nodes.posterior(tally.events.rows[at : at + _ROWS_AT_ONCE])
        mean = posterior @ values
        moments = mean, mean**2, posterior @ values**2, posterior.max(axis=1)
        sums += np.array(moments) @ tally.counts[at : at + _ROWS_AT_ONCE]
    mean, explained, total, certainty = sums / tally.n_people
    cuts = cut_scores(nodes, ability)["accuracy"]
    figures = {"reliability": (explained - mean**2) / max(total - mean**2, 1e-300)}
    if nodes.ability is None:
        figures["classification_accuracy"] = certainty
    return pd.Series(figures | {"best_cut": cuts.idxmax(), "accuracy_at_best_cut": cuts.max()})


def score_distribution(fit: MapFit) -> pd.DataFrame:
    """People with each number right, observed and expected, among the items that they answered."""
    tally = fit.tally
    tally.require_unselected("The expected total scores")
    n_scores = len(tally.space.variables) + 1
    masks, group = gap_groups(tally)
    people = np.bincount(group, tally.counts)
    if len(masks) > _MAX_MASKS:  # Evenly spaced people stand for the rest.
        order = np.argsort(masks.sum(axis=1), kind="stable")
        points = (np.arange(_MAX_MASKS) + 0.5) * tally.n_people / _MAX_MASKS
        masks = masks[order[np.searchsorted(np.cumsum(people[order]), points)]]
        people = np.full(_MAX_MASKS, tally.n_people / _MAX_MASKS)
    expected = np.zeros(n_scores)
    for mask, count in zip(masks, people, strict=True):
        log_prob = batch_log_prob(*fit.grid.binary, **pack(_total_scores(fit, mask)))
        expected[: len(log_prob)] += count * np.exp(log_prob)
    observed = np.bincount((tally.events.rows == 1).sum(axis=1), tally.counts, n_scores)
    return pd.DataFrame({"observed": observed, "expected": expected}).rename_axis("score")


def _total_scores(fit: MapFit, mask: np.ndarray) -> Events:
    items = tuple(np.flatnonzero(mask).tolist())
    return Events(fit.tally.space, np.arange(len(items) + 1)[:, None], (items,))
