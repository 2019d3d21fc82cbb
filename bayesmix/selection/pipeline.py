"""One comparison from start to end, for `compare` and for each data set of a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..data.tally import Blocks, Tally
from ..engine.map_fit import fit_map
from ..engine.sampling import Run
from ..errors import ConvergenceError, DataError
from ..misfit.coarsen import Choice, choose_problem, is_too_long
from ..misfit.index_posterior import sample_index
from ..models.component import Component
from ..models.mixtures.geometric import GeometricMixture
from ..results.findings import Note, note
from ..results.flow import Challenge
from .default_tests import challenger_test
from .evidence import Evidence, gather_evidence
from .lam import LamPosterior, split_posterior
from .ranking import Ranked
from .witness import find_bounds


def run_comparison(
    tally: Tally,
    mixture: GeometricMixture,
    *,
    method: str,
    alpha: float,
    rng: np.random.Generator,
    lam_rng: np.random.Generator | None,
    holdout: Tally | None = None,
    blocks: Blocks | None = None,
) -> Evidence:
    """The tests, the winner's challenge and, given a stream for it, the default method's λ."""
    evidence = gather_evidence(
        tally, mixture, method=method, alpha=alpha, rng=rng, holdout=holdout, blocks=blocks
    )
    evidence = replace(evidence, challenge=_challenge(evidence, rng))
    if method != "bootstrap" or lam_rng is None:
        return evidence
    # Each person's mixture is over the items that they answered, so gaps must not follow answers.
    if tally.selection.distorts_shares:
        return replace(evidence, notes=(note("no_lam"),))
    lam = _split_lam(evidence, mixture, lam_rng)
    failed = (note("failed_splits", count=lam.n_failed),) if lam.n_failed else ()
    return replace(evidence, lam=lam, notes=failed)


@dataclass(frozen=True)
class Misfit:
    """Each model's table and draws of π* or, on a long test, its bound; and why any has none."""

    sampled: list[tuple[Choice, Run]]
    bounds: list[dict[str, Any]]
    notes: list[Note]


def measure_misfit(
    models: Sequence[Component],
    tally: Tally,
    blocks: Blocks | None,
    draws: int,
    chains: int,
    rng: np.random.Generator,
    ranked: Ranked | None = None,
) -> Misfit:
    if is_too_long(tally, blocks):
        try:
            return Misfit([], find_bounds(models, tally, rng, ranked), [])
        except (DataError, ConvergenceError) as refusal:
            return Misfit([], [], [_no_index(model, refusal) for model in models])
    sampled, notes = [], []
    for model in models:
        try:
            choice = choose_problem(model, tally, blocks)
        except DataError as refusal:
            notes.append(_no_index(model, refusal))
        else:
            sampled.append(
                (choice, sample_index(choice.problem, draws=draws, chains=chains, rng=rng))
            )
    return Misfit(sampled, [], notes)


def _no_index(model: Component, refusal: Exception) -> Note:
    return note("no_pi_star", label=model.label, refusal=str(refusal))


def _challenge(evidence: Evidence, rng: np.random.Generator) -> Challenge | None:
    """Test the winner's challenger against it: does another explanation fit as well?"""
    fits = {fit.model.name: fit for fit in evidence.fits}
    winner = fits.get(evidence.flow.decision.verdict)
    if not winner or not (challenger := winner.model.challenger()) or challenger.name in fits:
        return None
    test = challenger_test(fit_map(challenger, winner.tally, rng), winner, evidence.alpha, rng)
    return Challenge(challenger.label, test, not test.rejects(evidence.alpha))


def _split_lam(
    evidence: Evidence, mixture: GeometricMixture, rng: np.random.Generator
) -> LamPosterior:
    # A boundary fit to part of the sample can call a held-out pattern impossible.
    first, second = (
        fit_map(fit.model.with_proper_priors(), fit.tally, rng) if fit.model.is_flat else fit
        for fit in evidence.fits
    )
    return split_posterior((first, second), mixture.lam_prior(), rng)
