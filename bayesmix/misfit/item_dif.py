"""One item's differential functioning: Rudas and Zwick's π*, and Mantel and Haenszel's test."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc

from ..data.tally import Space, Tally
from ..models.grid import Arrays
from ..models.tables.loglinear import LogLinear
from ..results.findings import Diagnostics
from .estimate import Decomposition, Problem, decompose
from .index_posterior import indices_of, sample_index
from .matching import expected_counts, null_variance

QUANTITIES = ("no_dif", "uniform", "gain", "balanced")

_NO_DIF = LogLinear([["level", "group"], ["level", "answer"]], name="no DIF")
_UNIFORM = LogLinear([*_NO_DIF.margins, ["group", "answer"]], name="uniform DIF")
_ETS_SCALE = -2.35
_UNBOUNDED_LOG_ODDS = 30


def mantel_haenszel(tables: np.ndarray) -> dict[str, float]:
    """From counts (score, group, answer), with the reference group and wrong answers first."""
    variance = null_variance(tables)
    if not variance:
        return dict.fromkeys(("odds_ratio", "chi2", "p", "delta"), np.nan)
    people = np.maximum(tables.sum(axis=(1, 2)), 1)
    favouring = np.sum(tables[:, 0, 1] * tables[:, 1, 0] / people)
    against = np.sum(tables[:, 0, 0] * tables[:, 1, 1] / people)
    excess = np.sum(tables[:, 0, 1] - expected_counts(tables)[:, 0, 1])
    chi2 = max(abs(excess) - 0.5, 0) ** 2 / variance
    with np.errstate(divide="ignore"):
        ratio = favouring / against
        delta = _ETS_SCALE * np.log(ratio)
    return {"odds_ratio": ratio, "chi2": chi2, "p": chdtrc(1, chi2), "delta": delta}


def trend_p(tables: np.ndarray) -> float:
    """Whether the groups' difference changes with the score, which Mantel and Haenszel miss."""
    variances = np.array([null_variance(table[None]) for table in tables])
    if np.count_nonzero(variances) < 2:
        return np.nan
    scores = np.arange(len(tables)) - np.average(np.arange(len(tables)), weights=variances)
    excess = tables[:, 0, 1] - expected_counts(tables)[:, 0, 1]
    return float(chdtrc(1, (scores @ excess) ** 2 / (scores**2 @ variances)))


class _CentredOnNoDif(Problem):
    """The posterior's prior leans toward the centre. Centred on the uniform model's own fit, it
    would count a chance odds ratio twice, and find DIF in clean items."""

    @cached_property
    def centre(self) -> np.ndarray:
        no_dif = Problem(_NO_DIF, self.table)
        values = dict(zip(no_dif.engine.coords["term"], no_dif.centre, strict=True))
        return np.array([values.get(term, 0.0) for term in self.engine.coords["term"]])


@dataclass(frozen=True, eq=False)
class ItemTable:
    """Counts (level, group, answer), and how many in each group answered the item.

    People outside the levels fit either model exactly, so they count in π*'s denominator only.
    """

    counts: np.ndarray
    group_sizes: np.ndarray

    def estimates(self) -> dict[str, float]:
        no_dif, uniform, balanced = self._decompositions
        return self._quantities(no_dif.pi, min(uniform.pi, no_dif.pi), balanced.pi)

    def odds_ratio(self) -> float:
        """The common odds ratio of the uniform model's best decomposition."""
        terms = self._problems[1].engine.coords["term"]
        log_ratio = -self._decompositions[1].optima[0][terms.index("group=1:answer=1")]
        # An empty cell can put the optimum at a limit.
        is_limit = abs(log_ratio) > _UNBOUNDED_LOG_ODDS
        return float(np.exp(log_ratio * np.inf if is_limit else log_ratio))

    def residual_by_level(self) -> np.ndarray:
        no_dif = self._decompositions[0]
        return self._by_level(no_dif.pi * no_dif.residual)

    def sample(
        self, draws: int, chains: int, rng: np.random.Generator
    ) -> tuple[Arrays, np.ndarray, Diagnostics]:
        """Draws of each quantity, all from the same tables P, and the mean residual by level."""
        no_dif, uniform, balanced = self._problems
        run = sample_index(uniform, [no_dif], draws=draws, chains=chains, rng=rng)
        shares = run.values["shares"].reshape(chains * draws, -1) * self._weights
        shares /= shares.sum(axis=1, keepdims=True)
        starts = np.tile(balanced.starts(1), (len(shares), 1))
        optima = self._decompositions[2].optima[:1]
        reweighted = indices_of([balanced], [optima], shares, starts)[0].reshape(chains, draws)
        pi = run.values["pi_star"]
        residual = (pi[..., 1, None] * run.values["residual"][:, :, 1]).mean(axis=(0, 1))
        values = self._quantities(pi[..., 1], pi[..., 0], reweighted)
        return values, self._by_level(residual), run.diagnostics

    def _quantities[T: (float, np.ndarray)](self, no_dif: T, uniform: T, balanced: T) -> dict:
        inside = self.counts.sum() / self.group_sizes.sum()
        weighted = self.counts.ravel() @ self._weights
        values = no_dif * inside, uniform * inside, (no_dif - uniform) * inside, balanced * weighted
        return dict(zip(QUANTITIES, values, strict=True))

    def _by_level(self, residual: np.ndarray) -> np.ndarray:
        return residual.reshape(len(self.counts), -1).sum(axis=1) / (residual.sum() or 1)

    @cached_property
    def _weights(self) -> np.ndarray:
        """For each cell, the weight that makes its group half of everyone."""
        return np.broadcast_to(0.5 / self.group_sizes[:, None], self.counts.shape).ravel()

    @cached_property
    def _problems(self) -> tuple[Problem, Problem, Problem]:
        labels = tuple(tuple(map(str, range(length))) for length in self.counts.shape)
        space = Space(("level", "group", "answer"), labels)
        table = Tally(space.cells, self.counts.ravel().astype(float))
        balanced = table.with_counts(table.counts * self._weights)
        uniform = _CentredOnNoDif(_UNIFORM, table)
        return Problem(_NO_DIF, table), uniform, Problem(_NO_DIF, balanced)

    @cached_property
    def _decompositions(self) -> list[Decomposition]:
        return [decompose(problem) for problem in self._problems]
