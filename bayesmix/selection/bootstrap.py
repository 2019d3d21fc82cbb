"""Relative and absolute tests of one model, by a parametric bootstrap that refits both."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import bdtr, bdtrc

from ..checks.goodness import (
    full_table_test,
    is_dense,
    m2_test,
    power_divergence,
    suits_full_table,
)
from ..checks.local_dependence import residual_dependence
from ..checks.m2 import MAX_MOMENTS, PairMoments
from ..data.categories import are_patterns, profile_table
from ..data.tally import Blocks, Tally, tally_answers
from ..engine.map_fit import MapFit
from ..engine.optimise import Optima
from ..engine.simulate import is_listable, replicate
from ..errors import ConvergenceError, DataError
from ..progress import stage
from ..results.findings import FitTest
from .relative import expected_ratio_shift, signed_root

_DOUBT = 0.005  # The chance, at each look, of settling a p-value on the wrong side of α.
_OVERWHELMING, _FAR_OUT = 6.0, 8.0  # In standard deviations of the replicates.
_ANSWERS_IN_MEMORY = 30_000_000
_ANSWER_BUDGET, _CELL_BUDGET = 1_200_000_000, 1_024_000
_MAX_FAILED_SHARE = 0.1
_MOMENTS_A_PERSON = 2


@dataclass(frozen=True)
class Statistic:
    """`of` takes samples with the null's and the rival's fits, and gives a value for each."""

    of: Callable[[Sequence[Tally], Optima, Optima], np.ndarray]
    test: FitTest


def bootstrap_tests(
    null: MapFit,
    rival: MapFit,
    *,
    alpha: float,
    blocks: Blocks | None,
    rng: np.random.Generator,
    kinds: Sequence[str],
) -> dict[str, FitTest]:
    """The tests, by kind. Draws until each p-value's side of α is settled."""
    tally, fitted = null.tally, null
    if not is_listable(tally):  # Over many items, the priors' pull would bias Cox's statistic.
        null, rival = null.unshrunk, rival.unshrunk
    nesting = rival.model.contains(null.model, tally.space)
    makers = {
        "relative": lambda: _relative(null, rival, blocks, nesting is not None, rng),
        "absolute": lambda: _absolute(fitted, blocks),
    }
    statistics = {kind: makers[kind]() for kind in kinds}
    seen = (
        [tally.on_all_cells() if is_listable(tally) else tally],
        _as_optima(null),
        _as_optima(rival),
    )
    observed = {kind: float(statistic.of(*seen)[0]) for kind, statistic in statistics.items()}
    if not np.isfinite(list(observed.values())).all():
        raise DataError(f"The tests of {null.model.label} cannot be computed on these data.")
    draws = {kind: np.empty(0) for kind in statistics}
    starts = _other_starts(null, False, rng), _other_starts(rival, nesting == "boundary", rng)
    first, batch, limit = _schedule(tally, alpha)
    n_drawn = n_failed = 0

    def is_settled(kind: str) -> bool:
        return _is_settled(observed[kind], draws[kind], alpha, is_listable(tally))

    def needs_more() -> bool:
        is_decided = "relative" in draws and is_settled("relative")
        if is_decided and _p_value(observed["relative"], draws["relative"]) <= alpha:
            return False  # The flow never reaches this model's absolute test.
        return n_drawn < limit and not all(map(is_settled, draws))

    goal = first
    while n_drawn < goal:
        stage(f"Testing {null.model.label} by simulation", f"({n_drawn} samples)")
        size = min(batch, goal - n_drawn)
        samples = replicate(null.unshrunk, size, rng)
        own = null.refit(samples, starts[0])
        other = rival.refit(samples, starts[1]) if "relative" in draws else own
        usable = own.converged & other.converged
        found = {kind: statistic.of(samples, own, other) for kind, statistic in statistics.items()}
        usable &= np.isfinite(list(found.values())).all(axis=0)
        draws = {kind: np.append(draws[kind], found[kind][usable]) for kind in found}
        n_drawn, n_failed = n_drawn + size, n_failed + int(np.sum(~usable))
        if n_drawn == goal and needs_more():
            goal = min(limit, goal + min(goal, 500))
    if n_failed > _MAX_FAILED_SHARE * n_drawn:
        raise ConvergenceError(
            f"{n_failed} of {n_drawn} refits failed under {null.model.label}, too many to trust "
            "the bootstrap. Use priors that keep the parameters finite, such as the defaults."
        )
    tests = {}
    for kind, statistic in statistics.items():
        p_value = _p_value(observed[kind], draws[kind])
        variance = p_value * max(1 - p_value, 1 / len(draws[kind]))  # Never 0, even at p = 1.
        tests[kind] = replace(
            statistic.test,
            statistic=observed[kind],
            p_value=min(p_value, _far_tail(observed[kind], draws[kind])),
            mc_error=float(np.sqrt(variance / len(draws[kind]))),
            replicates=len(draws[kind]),
            failed=n_failed,
            settled=is_settled(kind),
        )
    return tests


def _relative(
    null: MapFit, rival: MapFit, blocks: Blocks | None, nested: bool, rng: np.random.Generator
) -> Statistic:
    def log_ratio(samples: Sequence[Tally], own: Optima, other: Optima) -> np.ndarray:
        return 2 * (other.log_likelihood - own.log_likelihood)

    def root(samples: Sequence[Tally], own: Optima, other: Optima) -> np.ndarray:
        table = _stacked_table(samples, blocks)
        log_probs = (
            null.engine.log_prob_function(table.events)(own.x),
            rival.engine.log_prob_function(table.events)(other.x),
        )
        return signed_root(table.counts, *log_probs)

    if nested:
        df = rival.engine.size - null.engine.size
        return Statistic(log_ratio, FitTest("nested", df=df))
    if is_listable(null.tally) or _coarsens(blocks, null.tally):
        return Statistic(root, FitTest("signed_root", df=1))
    shift = expected_ratio_shift(null, rival, rng)

    def centred(samples: Sequence[Tally], own: Optima, other: Optima) -> np.ndarray:
        return log_ratio(samples, own, other) - 2 * shift(own.x, other.x)

    return Statistic(centred, FitTest("cox"))


def _absolute(null: MapFit, blocks: Blocks | None) -> Statistic:
    tally = null.tally

    def on_table(samples: Sequence[Tally], own: Optima, other: Optima) -> np.ndarray:
        table = _stacked_table(samples, blocks)
        return power_divergence(table, null.engine.log_prob_function(table.events)(own.x))

    def on_events(samples: Sequence[Tally], own: Optima, other: Optima) -> np.ndarray:
        # G² compares counts, so people with the same answers must be merged first.
        merged = (tally_answers(s.space, s.events.rows, s.counts) for s in samples)
        pairs = zip(merged, own.x, strict=True)
        return np.array([power_divergence(s, null.engine.log_prob(x, s.events)) for s, x in pairs])

    if _coarsens(blocks, tally):
        return Statistic(on_table, FitTest("G2_on_scores"))
    by_pairs = blocks is None and not suits_full_table(tally)
    if by_pairs and null.model.latent and _has_too_many_pairs(tally):
        q3 = FitTest("Q3")
        return Statistic(lambda samples, own, other: residual_dependence(null, samples, own.x), q3)
    moments = PairMoments(null) if by_pairs else None
    if moments is None or moments.df < 1:
        g2 = full_table_test(null)
        g2 = FitTest("G2", df=g2.df, p_chi2=g2.p_value if is_dense(tally) else np.nan)
        return Statistic(on_table if is_listable(tally) else on_events, g2)
    m2 = m2_test(null, moments)
    m2 = replace(m2, p_chi2=m2.p_value)
    return Statistic(lambda samples, own, other: moments.statistic(samples, own.x), m2)


def _has_too_many_pairs(tally: Tally) -> bool:
    """Whether M2 would leave pairs out, or have too few people to weigh them by."""
    n_items = len(tally.space.variables)
    return n_items * (n_items + 1) / 2 > min(_MOMENTS_A_PERSON * tally.n_people, MAX_MOMENTS)


def _coarsens(blocks: Blocks | None, tally: Tally) -> bool:
    return blocks is not None and not are_patterns(blocks, tally.space)


def _stacked_table(samples: Sequence[Tally], blocks: Blocks | None) -> Tally:
    if blocks is not None and _coarsens(blocks, samples[0]):
        samples = [profile_table(sample, blocks) for sample in samples]
    return samples[0].with_counts(np.vstack([sample.counts for sample in samples]))


def _as_optima(fit: MapFit) -> Optima:
    value = np.array([fit.log_likelihood])
    return Optima(fit.x[None], value, value, np.array([True]))


def _other_starts(fit: MapFit, overfits: bool, rng: np.random.Generator) -> np.ndarray | None:
    """Where the fit had rival optima, replicates get several starts too, or the test is unfair."""
    if overfits:
        return fit.engine.starts(fit.tally, 7, rng)[1:]
    if fit.starts_at_best < 0.7 * len(fit.start_values) and len(fit.tally.events) < 10_000:
        return fit.engine.starts(fit.tally, 3, rng)[1:]
    return None


def _schedule(tally: Tally, alpha: float) -> tuple[int, int, int]:
    """The number of replicates before the first look, held at once, and in all."""
    scale = max(1.0, 0.05 / alpha)
    if is_listable(tally):
        batch = max(1, min(500, _ANSWERS_IN_MEMORY // (20 * tally.space.n_cells)))
        limit = np.clip(_CELL_BUDGET // tally.space.n_cells, 4000, 16_000)
        return round(120 * scale), batch, round(limit * scale)
    answers = round(tally.n_people) * len(tally.space.variables)
    limit = int(np.clip(_ANSWER_BUDGET // answers, 200, 2000) * scale)
    return round(40 * scale), int(np.clip(_ANSWERS_IN_MEMORY // answers, 1, 200)), limit


def _n_as_large(observed: float, draws: np.ndarray) -> int:
    return int(np.sum(draws >= observed - 1e-6))


def _p_value(observed: float, draws: np.ndarray) -> float:
    return (_n_as_large(observed, draws) + 1) / (len(draws) + 1)


def _far_tail(observed: float, draws: np.ndarray) -> float:
    """A p-value far beyond every replicate, from an exponential tail, which errs high there."""
    distance = (observed - draws.mean()) / (draws.std() or np.inf)
    return (
        float(np.exp(-1 - distance)) if distance > _OVERWHELMING and observed > draws.max() else 1.0
    )


def _is_settled(observed: float, draws: np.ndarray, alpha: float, is_cheap: bool) -> bool:
    n_large = _n_as_large(observed, draws)
    if len(draws) < 1 / alpha:
        return False
    # So many standard deviations out, Chebyshev's inequality alone puts p under α.
    distance = _FAR_OUT * np.sqrt(max(1.0, 0.05 / alpha))
    if not is_cheap and not n_large and observed > draws.mean() + distance * draws.std():
        return True
    below, above = bdtr(n_large, len(draws), alpha), bdtrc(n_large - 1, len(draws), alpha)
    return bool(min(below, above) < _DOUBT)
