"""The held-out log-likelihood of λ (eq. 7), with both components fitted to other people."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..data.tally import Tally, gap_groups, random_folds
from ..engine.map_fit import MapFit
from ..engine.simulate import is_listable
from ..errors import ConvergenceError
from ..models.mixtures.geometric import mix
from ..results.flow import Pair
from .normaliser import normaliser, summed

N_FOLDS = 5
_MASKS_PER_SPLIT = 4
_MAX_BOOKLETS = 24


@dataclass(frozen=True)
class Curves:
    """Log-likelihoods (round, λ), each a mean over splits. If not exact, Z was simulated."""

    at: Callable[[np.ndarray], np.ndarray]
    is_exact: bool


def held_out_curves(
    fits: Pair[MapFit],
    estimates: Pair[np.ndarray],
    held_out: Tally,
    rng: np.random.Generator,
    n_rounds: int = 1,
) -> Curves:
    """`estimates` has a row for each split, as has `held_out.counts`, round after round."""
    counts = np.atleast_2d(held_out.counts)
    pairs = list(zip(fits, estimates, strict=True))
    first, second = (
        np.sum(counts * f.engine.log_prob_function(held_out.events)(x), 1) for f, x in pairs
    )
    if is_listable(held_out):
        log_z = summed(*(fit.engine.log_prob_function(held_out.space.cells)(x) for fit, x in pairs))
        terms, is_exact = [(slice(None), counts.sum(axis=1), log_z)], True
    else:
        terms, is_exact = _grid_terms(
            [fit.engine.grid(x).binary for fit, x in pairs], held_out, rng
        )

    def at(lams: np.ndarray) -> np.ndarray:
        by_split = mix(first, second, lams[:, None])
        for split, people, log_z in terms:
            by_split[:, split] -= people * log_z(lams)
        return by_split.reshape(len(lams), n_rounds, -1).mean(axis=2).T

    return Curves(at, is_exact)


def _grid_terms(grids: list, held_out: Tally, rng: np.random.Generator) -> tuple[list, bool]:
    """Each person's mixture is over the items that they answered, so each set has its own Z."""
    masks, group = gap_groups(held_out)
    sampled = len(masks) > _MAX_BOOKLETS
    terms, is_exact = [], not sampled
    for split, counts in enumerate(np.atleast_2d(held_out.counts)):
        people = np.bincount(group, counts, len(masks))
        if sampled:
            people = _representatives(masks, people, rng)
        for mask, weight in zip(masks[people > 0], people[people > 0], strict=True):
            one, two = ((weights[split], logits[split][:, mask]) for weights, logits in grids)
            log_z, exact = normaliser(one, two, int(np.clip(weight, 4000, 40_000)), rng)
            terms.append((split, weight, log_z))
            is_exact &= exact
    return terms, is_exact


def _representatives(masks: np.ndarray, people: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Let a few people's gaps stand for everyone's, spread over how many items they answered."""
    order = np.lexsort((rng.random(len(masks)), masks.sum(axis=1)))
    points = (np.arange(_MASKS_PER_SPLIT) + rng.random(_MASKS_PER_SPLIT)) / _MASKS_PER_SPLIT
    chosen = order[np.searchsorted(np.cumsum(people[order]), points * people.sum())]
    return np.bincount(chosen, minlength=len(masks)) * people.sum() / _MASKS_PER_SPLIT


def split_curves(fits: Pair[MapFit], n_rounds: int, rng: np.random.Generator) -> list[Curves]:
    """A curve for each round of five 60:40 splits, in which everyone is held out twice.

    That balance removes most of the noise of splitting at random.
    """
    tally = fits[0].tally
    folds = random_folds(tally, N_FOLDS, rng, n_rounds)
    held_out = folds + np.roll(folds, 1, axis=1)
    training = tally.with_counts(tally.counts - held_out.reshape(n_rounds * N_FOLDS, -1))
    first, second = (fit.refit([training]) for fit in fits)
    usable = (first.converged & second.converged).reshape(n_rounds, N_FOLDS).all(axis=1)
    if not usable.any():
        raise ConvergenceError("The models could not be refitted to parts of the sample.")
    one, two = (optima.x.reshape(n_rounds, N_FOLDS, -1) for optima in (first, second))
    rounds = np.flatnonzero(usable)
    # Where Z is dear, rounds stay apart, so that one alone can scout for the range of λ.
    return [
        held_out_curves(
            fits,
            (one[group].reshape(-1, one.shape[2]), two[group].reshape(-1, two.shape[2])),
            tally.with_counts(held_out[group].reshape(-1, len(tally.counts))),
            rng,
            len(group),
        )
        for group in ([rounds] if is_listable(tally) else rounds[:, None])
    ]
