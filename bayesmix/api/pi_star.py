"""Rudas's mixture index of fit, for one model or a series of them."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..data.categories import Categories, parse_blocks
from ..data.tally import as_tally
from ..limits import check_draws, check_share
from ..misfit.coarsen import choose_problem, is_too_long, with_model
from ..misfit.index_posterior import PI_STAR_DRAWS, sample_index
from ..models.component import Component
from ..results.draws import interval
from ..selection.witness import find_bounds
from .inputs import Seed, read_for, settle_seed, working
from .pi_star_bound import PiStarBound, PiStarBounds
from .pi_star_result import PiStar, PiStarComparison
from .trees import checked_tree, draws_dataset


def pi_star(
    data: Any,
    model: Component,
    *,
    categories: Categories = "auto",
    random_seed: Seed = 0,
    progressbar: bool = True,
) -> PiStar | PiStarBound:
    """π*: the smallest share of people that `model` cannot describe.

    It is the least π with P = (1 - π) Q + π R, where Q is in the model and R is anything. Rudas
    calls 1 - π* the index of fit; this is the share of misfit. The estimate is biased upward, so
    report the posterior, from the result's `sample`. A test with too many patterns for its people
    gets a `PiStarBound`, whose figure is ``at_least``.

    Parameters
    ----------
    data
        A count table or answers: anything that `read_table` or `read_responses` takes.
    categories
        For answers: ``"patterns"``, ``"scores"``, or lists of items whose scores are
        cross-classified. ``"auto"`` uses patterns if there are enough people, and otherwise gives
        the bound.
    random_seed
        Seeds the simulation behind a bound.

    Examples
    --------
    >>> import bayesmix as bm
    >>> index = bm.pi_star([[208, 162], [252, 378]], bm.Independence())
    >>> round(index.estimate, 6)
    0.1
    """
    data = read_for(data, [model])
    tally = as_tally(data)
    blocks = parse_blocks(categories, tally.space)
    with working(progressbar):
        if is_too_long(tally, blocks):
            (found,) = find_bounds([model], tally, np.random.default_rng(random_seed))
            return PiStarBound(**found, data=data)
        return PiStar.of(choose_problem(model, tally, blocks), data)


def compare_pi_star(
    data: Any,
    models: Sequence[Component],
    *,
    tolerance: float | None = None,
    categories: Categories = "auto",
    ci_prob: float = 0.95,
    draws: int = PI_STAR_DRAWS,
    chains: int = 4,
    random_seed: Seed = None,
    progressbar: bool = True,
) -> PiStarComparison | PiStarBounds:
    """π* of several models on shared posterior draws.

    The table P is drawn under the largest model, and every model's index is found on each draw. So
    π* never rises from a model to one that contains it, and differences have intervals. A test
    too long for a table gets each model's bound, and no draws.

    Parameters
    ----------
    tolerance
        A share of misfit too small to matter. The table then gives the posterior probability that
        each π* is under it.
    """
    check_share("ci_prob", ci_prob)
    check_draws(draws, chains)
    if tolerance is not None:
        check_share("tolerance", tolerance)
    names = [model.name for model in models]
    if len(set(names)) < max(len(names), 2):
        raise ValueError("Give two or more models, with different names.")
    data, seed = read_for(data, models), settle_seed(random_seed)
    tally, rng = as_tally(data), np.random.default_rng(seed)
    tally.whole_counts("A posterior")
    blocks = parse_blocks(categories, tally.space)
    settings = {"tolerance": tolerance, "ci_prob": ci_prob, "seed": seed}
    with working(progressbar):
        if is_too_long(tally, blocks):
            bounds = [PiStarBound(**found, data=data) for found in find_bounds(models, tally, rng)]
            return _series_of_bounds(bounds, settings)
        first = choose_problem(models[0], tally, blocks, models)
        choices = sorted(
            (with_model(first, model) for model in models), key=lambda c: c.problem.rank
        )
        indices = {choice.problem.model.name: PiStar.of(choice, data) for choice in choices}
        largest, *others = (choice.problem for choice in choices[::-1])
        run = sample_index(largest, others, draws=draws, chains=chains, rng=rng)
    values = run.values["pi_star"][..., ::-1]
    posterior = draws_dataset({"pi_star": (("component",), values)}, {"component": list(indices)})
    groups = {"posterior": posterior, "sample_stats": draws_dataset(run.sample_stats)}
    idata = checked_tree(groups, run.diagnostics, "π*")

    rows, reliable = {}, run.diagnostics.reliable
    for at, (name, index) in enumerate(indices.items()):
        model = choices[at].problem.model
        # A contained model's decomposition is also one of the larger model's.
        inner = [
            i.estimate for i in indices.values() if model.contains(i.require_model(), tally.space)
        ]
        rows[name] = {"df": index.df, "estimate": min([index.estimate, *inner])}
        rows[name] |= interval(values[..., at], ci_prob, reliable)
        gain = interval(values[..., at - 1] - values[..., at], ci_prob, reliable and at > 0)
        rows[name] |= {f"gain_{part}": value for part, value in gain.items()}
        if tolerance is not None and not first.is_bound:
            rows[name]["p_below"] = np.mean(values[..., at] < tolerance) if reliable else np.nan
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    return PiStarComparison(table, indices, idata, settings, run.diagnostics)


def _series_of_bounds(bounds: list[PiStarBound], settings: dict[str, Any]) -> PiStarBounds:
    rows = {
        bound.name: {"estimate": bound.estimate, **bound.interval(ci_prob=settings["ci_prob"])}
        for bound in bounds
    }
    table = pd.DataFrame.from_dict(rows, orient="index").rename_axis("model")
    return PiStarBounds(table, {bound.name: bound for bound in bounds}, settings)
