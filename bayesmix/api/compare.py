"""The main job: which of two models describes the data?"""

from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from ..data.categories import Categories, parse_blocks
from ..data.keying import suspect_items
from ..data.responses import Responses
from ..data.tally import Data, Tally, as_tally, labelled_cells
from ..engine.map_fit import fit_map
from ..errors import ConvergenceError, DataError
from ..limits import check_draws
from ..misfit.index_posterior import PI_STAR_DRAWS
from ..models.component import Component
from ..models.items.lsm import LSM
from ..models.items.rasch import Rasch
from ..models.mixtures.geometric import GeometricMixture
from ..readers.reading import read_tally
from ..results.findings import Note, note
from ..selection.evidence import Evidence
from ..selection.parsimony import parsimony_table, vuong_test
from ..selection.pipeline import run_comparison
from ..selection.ranking import usual_ranking
from ..selection.shared_limits import shared_limit
from ..selection.subsample import manageable
from .compare_draws import draw_posteriors
from .compare_result import Comparison
from .fit_result import Fit
from .inputs import (
    MIN_ITEMS_TO_COMPARE,
    MIN_PEOPLE,
    Seed,
    check_options,
    read_for,
    same_items,
    settle_seed,
    working,
)
from .shape import Shape

_PACKAGES = ("bayesmix", "pymc", "pytensor", "nutpie", "arviz", "numba", "numpy", "scipy")


def compare(
    data: Any,
    *,
    models: Sequence[Component] | None = None,
    method: str | None = None,
    holdout: Any = None,
    alpha: float = 0.05,
    categories: Categories = "auto",
    posterior: bool = True,
    shape: bool = True,
    ranking: bool = True,
    lam_prior: Any = None,
    ci_prob: float = 0.95,
    draws: int = PI_STAR_DRAWS,
    chains: int = 4,
    random_seed: Seed = None,
    progressbar: bool = True,
) -> Comparison:
    """Continuum or classes, and which model? Alvord and Macready's flow, with λ and π*.

    Parameters
    ----------
    data
        Answers or a count table: anything that `read_responses` or `read_table` takes.
    models
        The two models; ``(Rasch(), LSM())`` by default. λ is 0 at the first and 1 at the second.
    method
        ``"bootstrap"`` (the default), or one of the paper's routes: ``"two-stage"``, ``"joint"`` or
        ``"alternating"``.
    holdout
        A second sample, for the two-stage method, which otherwise splits the data in half.
    alpha
        The level of each test. A fit is acceptable if p > alpha.
    categories
        ``"patterns"``, ``"scores"``, or lists of items whose scores are cross-classified, for π*
        and the bootstrap's tests. ``"auto"`` uses patterns, and bounds π* if they are too many.
    posterior
        False gives the verdict without sampling.
    shape, ranking
        False leaves these out. They go with a comparison of Rasch and the LSM, and use no seed.
    lam_prior
        An unnamed PyMC distribution, instead of Normal(0.5, 1).
    draws, chains
        The size of the posterior sample.
    random_seed
        The same seed gives the same result. Without one, the seed drawn is kept in ``settings``.

    Examples
    --------
    >>> import bayesmix as bm
    >>> result = bm.compare(bm.datasets.load("stouffer_toby"), posterior=False, random_seed=1)
    >>> result.tests.index.names
    FrozenList(['kind', 'model'])
    """
    method = method or ("bootstrap" if holdout is None else "two-stage")
    if holdout is not None and method != "two-stage":
        raise ValueError(f'A holdout is for method="two-stage", not {method!r}.')
    check_options(models, alpha, ci_prob)
    check_draws(draws, chains)
    priors = None if lam_prior is None else {"lam": lam_prior}
    data = read_for(data, models or GeometricMixture().parts, MIN_ITEMS_TO_COMPARE)
    mixture = GeometricMixture(*(models or ()), priors=priors)
    tally, seed = as_tally(data), settle_seed(random_seed)
    second = None if holdout is None else _holdout(holdout, data, tally)
    blocks = parse_blocks(categories, tally.space)
    # Separate streams keep the verdict the same with and without the posterior.
    tests_rng, lam_rng, draws_rng = np.random.default_rng(seed).spawn(3)

    with working(progressbar):
        evidence = run_comparison(
            tally,
            mixture,
            method=method,
            alpha=alpha,
            rng=tests_rng,
            lam_rng=lam_rng,
            holdout=second,
            blocks=blocks,
        )
        (first, other), findings = evidence.fits, [*_suspects(evidence, data), *evidence.notes]
        if first.tally is not tally:
            findings.append(note("half_sample", people=first.tally.n_people))
            first, other = (fit_map(part, tally, lam_rng) for part in mixture.parts)
        result = Comparison(
            flow=evidence.flow,
            degenerate=shared_limit(evidence.fits),
            challenger=evidence.challenge,
            fits={fit.model.name: Fit.of(fit, data) for fit in (first, other)},
            mixture=Fit.of(evidence.mixture, data) if evidence.mixture else None,
            parsimony=parsimony_table((first, other)),
            vuong=vuong_test((first, other)),
            findings=tuple(findings),
            lam_prior=lam_prior,
            settings={
                "method": method,
                "alpha": alpha,
                "ci_prob": ci_prob,
                "seed": seed,
                "has_lam_prior": lam_prior is not None,
                "holdout_people": None if second is None else round(second.n_people),
                "versions": {name: version(name) for name in _PACKAGES},
            }
            | _lam_settings(evidence),
            **_lam_fields(evidence),
        )
        ranked = None
        if isinstance(data, Responses) and set(map(type, mixture.parts)) == {Rasch, LSM}:
            # The verdict stands whether or not the richer models converge.
            try:
                result = replace(result, shape=_shape(result, data)) if shape else result
            except ConvergenceError:
                result = _without(result, "shape")
            try:
                ranked = usual_ranking(manageable(tally)) if ranking else None
                result = replace(result, ranking=ranked.table if ranked else None)
            except ConvergenceError:
                result = _without(result, "ranking")
        if not posterior:
            return result
        return draw_posteriors(result, evidence, mixture, blocks, draws, chains, draws_rng, ranked)


def _without(result: Comparison, part: str) -> Comparison:
    return replace(result, findings=(*result.findings, note("unconverged", part=part)))


def _shape(result: Comparison, data: Responses) -> Shape:
    found, is_unrelated = Shape.of(data), result.degenerate == "unrelated"
    return replace(found, answer="undecided", is_unrelated=True) if is_unrelated else found


def _suspects(evidence: Evidence, data: Data) -> list[Note]:
    """Items that may be reversed, where one would be enough to explain a model's rejection."""
    strict = [fit.model.name for fit in evidence.fits if fit.model.needs_one_direction]
    if not isinstance(data, Responses) or evidence.flow.decision.verdict in (*strict, "both"):
        return []
    if not strict or evidence.fits[0].tally.selection.distorts_shares:
        return []
    leaning = compress(data.items, suspect_items(data.answers, data.counts))
    items = [item for item in leaning if item not in (*data.opposed, *data.kept)]
    return [note("suspect_items", items=items)] if items else []


def _lam_settings(evidence: Evidence) -> dict:
    lam = evidence.lam
    return {"lam_splits": lam.n_splits, "lam_mc_error": lam.mc_error} if lam else {}


def _lam_fields(evidence: Evidence) -> dict:
    lam = evidence.lam
    if lam is None:
        estimate = float(evidence.mixture.values["lam"]) if evidence.mixture else np.nan
        return {"lam": estimate, "lam_curve": None}
    columns = {"log_likelihood": lam.log_likelihood - lam.maximum, "posterior": lam.density}
    return {"lam": lam.estimate, "lam_curve": pd.DataFrame(columns, pd.Index(lam.lams, name="lam"))}


def _holdout(holdout: Any, data: Data, first: Tally) -> Tally:
    if isinstance(data, Responses):
        responses = same_items(holdout, data, "The holdout")
        responses.require(1, MIN_PEOPLE)
        return as_tally(responses)
    second = read_tally(holdout, wants_table=True)
    second.whole_counts("A test of fit")
    if (second.space.variables, second.space.labels) == (first.space.variables, first.space.labels):
        counts = labelled_cells(second.space, second.counts).values
        possible = counts[first.space.possible]
        if possible.sum() == counts.sum():
            return first.with_counts(possible)
    raise DataError(
        "The holdout must have the same variables and categories as the data, and nobody in a "
        "category or cell that the data leave out."
    )
