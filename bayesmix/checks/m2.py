"""Limited-information fit from single items and item pairs: M2 (Maydeu-Olivares and Joe, 2005)."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.linalg import cholesky, orth, solve_triangular
from scipy.special import expit

from ..data.pairs import cross_products
from ..data.responses import MISSING
from ..data.tally import Tally, gap_groups
from ..engine.engine import with_jacobian
from ..engine.map_fit import MapFit
from ..threads import for_each_sample

MAX_MOMENTS = 5050  # All those of 100 items.
_MIN_PEOPLE = 5
_CHUNK = 4096


class PairMoments:
    """The shares who get an item, or both of a pair, right, among those who answered.

    A moment is a pair (first, second) of items, equal for a single item.
    """

    def __init__(self, fit: MapFit) -> None:
        self.fit = fit
        answered = cross_products(fit.tally.events.rows != MISSING, fit.tally.counts)
        n_items = len(answered)
        first, second = np.triu_indices(n_items)
        kept = answered[first, second] >= min(_MIN_PEOPLE, answered.max())
        if kept.sum() > MAX_MOMENTS:  # Pair each item with its neighbours only.
            kept &= second - first < MAX_MOMENTS // n_items
        self.first, self.second = first[kept], second[kept]
        self.people = answered[self.first, self.second]

    @property
    def df(self) -> int:
        return len(self.first) - self._whitening[1].shape[1]

    @property
    def pairs(self) -> tuple[np.ndarray, np.ndarray]:
        """The items of the moments that are of two."""
        return self.first[self.first != self.second], self.second[self.first != self.second]

    def observed(self, samples: Sequence[Tally]) -> np.ndarray:
        def totals(sample: Tally) -> list[np.ndarray]:
            right, each = sample.events.rows == 1, np.atleast_2d(sample.counts)
            return [cross_products(right, counts)[self.first, self.second] for counts in each]

        return (
            np.vstack(for_each_sample(totals, samples, samples[0].events.rows.size)) / self.people
        )

    def expected(self, x: np.ndarray) -> np.ndarray:
        parts, n_items = [], len(self.fit.tally.space.variables)
        for at in range(0, len(x), step := max(1, 4096 // n_items)):
            log_weights, logits = self.fit.engine.grid(x[at : at + step]).binary
            success = expit(logits)
            weighted = np.exp(log_weights)[..., None] * success
            if n_items**2 > 20 * len(self.first):
                pairs = np.einsum(
                    "bqm,bqm->bm", weighted[..., self.first], success[..., self.second]
                )
            else:
                pairs = (weighted.mT @ success)[:, self.first, self.second]
            singles = weighted.sum(axis=1)[:, self.first]
            parts.append(np.where(self.first == self.second, singles, pairs))
        return np.vstack(parts)

    def statistic(self, samples: Sequence[Tally], x: np.ndarray) -> np.ndarray:
        """M2 of each sample at its own estimate, all with the weights of the original fit."""
        root, basis = self._whitening
        residuals = (self.observed(samples) - self.expected(x)).T
        whitened = solve_triangular(root, residuals, lower=True, check_finite=False)
        return np.sum((whitened - basis @ (basis.T @ whitened)) ** 2, axis=0)

    def correlations(self) -> pd.DataFrame:
        """For each pair of items, how much more they agree than the model expects."""
        observed, expected = self.observed([self.fit.tally])[0], self.expected(self.fit.x[None])[0]
        (first, second), is_pair = self.pairs, self.first != self.second
        rows, counts, people = (
            self.fit.tally.events.rows,
            self.fit.tally.counts,
            self.people[is_pair],
        )
        # Margins of each pair's own 2x2 table, which differ from the item means if there are gaps.
        margins = cross_products(rows == 1, counts, rows != MISSING)
        seen = _correlation(
            observed[is_pair], margins[first, second] / people, margins[second, first] / people
        )
        log_weights, logits = self.fit.grid.binary
        means = np.exp(log_weights) @ expit(logits)
        predicted = _correlation(expected[is_pair], means[first], means[second])
        names = np.array(self.fit.tally.space.variables)
        columns = {"observed": seen, "expected": predicted, "residual": seen - predicted}
        return pd.DataFrame(
            {"n": np.rint(people).astype(int), **columns},
            index=pd.MultiIndex.from_arrays([names[first], names[second]], names=["item", "other"]),
        )

    @cached_property
    def _whitening(self) -> tuple[np.ndarray, np.ndarray]:
        """The covariance's Cholesky factor, and the directions in which refitting can move."""
        covariance = self._covariance()
        covariance[np.diag_indices_from(covariance)] += 1e-11 / self.people
        root = cholesky(covariance, lower=True, overwrite_a=True, check_finite=False)
        # Far out on a boundary derivatives vanish in rounding, but their direction is settled.
        jacobian = with_jacobian(self.expected, np.clip(self.fit.x, -12, 12)[None], 1e-5)[1][0]
        jacobian = solve_triangular(root, jacobian.T, lower=True, check_finite=False)
        return root, orth(jacobian / (np.linalg.norm(jacobian, axis=0) + 1e-300), rcond=1e-6)

    def _covariance(self) -> np.ndarray:
        log_weights, logits = self.fit.grid.binary
        weights, success = np.exp(log_weights), expit(logits)
        is_pair = self.first != self.second
        at_node = success[:, self.first] * np.where(is_pair, success[:, self.second], 1)
        means = weights @ at_node
        centred = (at_node - means) * np.sqrt(weights)[:, None]
        covariance = centred.T @ centred
        # Given a node, moments covary only through the items that they share.
        for item in range(success.shape[1]):
            sharing = np.flatnonzero((self.first == item) | (self.second == item))
            partner = self.first[sharing] + self.second[sharing] - item
            others = np.where(is_pair[sharing], success[:, partner], 1)
            within = others.T * (weights * success[:, item] * (1 - success[:, item])) @ others
            np.fill_diagonal(within, 0)
            covariance[np.ix_(sharing, sharing)] += within
        covariance[np.diag_indices_from(covariance)] += weights @ (at_node * (1 - at_node))
        covariance *= self._people_in_common()
        covariance /= self.people
        covariance /= self.people[:, None]
        return covariance

    def _people_in_common(self) -> np.ndarray:
        masks, group = gap_groups(self.fit.tally)
        people = np.bincount(group, self.fit.tally.counts)
        if len(masks) == 1:
            return people
        common = np.zeros((len(self.first),) * 2)
        for at in range(0, len(masks), _CHUNK):
            chunk = masks[at : at + _CHUNK]
            both = chunk[:, self.first] & chunk[:, self.second]
            common += cross_products(both, people[at : at + _CHUNK])
        return common


def _correlation(both: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    variance = first * (1 - first) * second * (1 - second)
    return (both - first * second) / np.sqrt(np.maximum(variance, 1e-300))
