"""A methods paragraph that says what was run, and the works that it cites."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from ...results.comparison import ComparisonRecord
from ...results.dif import DifRecord
from ...results.findings import TestName
from ...results.fit import FitRecord
from ...results.pi_star import PiStarRecord, SeriesRecord
from ...results.pi_star_bound import BoundRecord
from ...results.shape import ShapeRecord
from ...results.study import StudyRecord
from .references import cite, citing
from .words import data_size, has_items, joined, level, people, sentences, the_model, when

_ESTIMATION = {
    "flat": "maximum likelihood",
    "own": "maximum a posteriori estimation with the analyst’s own priors",
    "default": "maximum a posteriori estimation with the package’s weak default priors",
}
_ABSOLUTE: dict[TestName | None, str] = {
    "G2_on_scores": "G² on score categories",
    "looser": "likelihood ratios with looser models",
    "Q3": "the sum of squared residual correlations (Q3)",
}


def methods(result: Any) -> tuple[str, list[str]]:
    """The paragraph, and its references."""
    with citing() as works:
        return _WRITERS[result.kind](result), sorted(works)


def _named(label: str) -> str:
    if label != "LSM":
        return the_model(label)
    return f"the Latent State Mastery model (LSM; {cite('Macready & Dayton, 1977')})"


def _m2() -> str:
    return f"M2 ({cite('Maydeu-Olivares & Joe, 2005')})"


def _nuts() -> str:
    return f"the No-U-Turn sampler ({cite('Hoffman & Gelman, 2014')})"


def _index() -> str:
    return (
        f"the mixture index of fit π* ({cite('Rudas, Clogg, & Lindsay, 1994')}), the smallest "
        "share of the population that lies outside the model"
    )


def _comparison(result: ComparisonRecord) -> str:
    fits = list(result.fits.values())
    challenge, indices = result.challenger, list(result.indices.values())
    return sentences(
        f"We compared {joined(_named(fit.label) for fit in fits)} on {data_size(fits[0].data)}, "
        "by a decision procedure on their relative and absolute fit "
        f"({cite('Alvord & Macready, 1985')}), at α = {result.settings['alpha']:g}.",
        _estimation(fits),
        _tests(result),
        f"{fits[result.verdict != fits[0].name].label} was also compared with "
        f"{_named(challenge.label)}, with the latter as the null hypothesis."
        if challenge
        else "",
        when(result.verdict in ("both", "neither"), "AIC and BIC played no part in the verdict."),
        _shape(result.shape) if result.shape else "",
        when(
            result.ranking is not None,
            "These and richer models were ranked by their log-likelihood in five-fold "
            "cross-validation over people.",
        ),
        _lam(result),
        f"Misfit was measured by {_index()}. {_tables(indices)}" if indices else "",
        _posterior(result.idata, result.settings["ci_prob"]) if indices else "",
        _bounds(list(result.bounds.values()), result.settings["ci_prob"]),
    )


def _estimation(fits: Sequence[FitRecord]) -> str:
    def how(fit: FitRecord) -> str:
        return _ESTIMATION[fit.priors]

    ways = joined(f"by {how(fit)} for {fit.label}" for fit in fits)
    if len({how(fit) for fit in fits}) == 1:
        ways = f"by {how(fits[0])}"
    data, n_aside = fits[0].data, len(fits[0].set_aside)
    return sentences(
        f"Parameters were fitted {ways}, keeping the best of "
        f"{joined(dict.fromkeys(str(len(fit.start_values)) for fit in fits))} starting points"
        f"{when(len({len(fit.start_values) for fit in fits}) > 1, ' respectively')}.",
        when(
            n_aside, f"Items that did not vary or ran against the rest ({n_aside}) were set aside."
        ),
        when(
            has_items(data) and data.has_gaps,
            "Missing answers were summed out of the likelihood, on the assumption that they are "
            "missing at random.",
        ),
    )


def _tests(result: ComparisonRecord) -> str:
    method, flow = result.settings["method"], result.flow
    relative = {test.name: test for test in flow.relative.values() if test.name}
    own = [flow.absolute[name] for name in result.fits if flow.absolute[name].name]
    absolute = joined(
        dict.fromkeys(_m2() if t.name == "M2" else _ABSOLUTE.get(t.name, "G²") for t in own)
        or ["G²"]
    )
    if method == "bootstrap" and not flow.is_simulated:
        said = ["No samples were simulated."]
        if "vuong" in relative:
            said.append(
                f"Relative fit was tested by Vuong’s test ({cite('Vuong, 1989')}), corrected for "
                "the models’ sizes and overlap."
            )
        return sentences(*said, when(own, f"Absolute fit was tested by {absolute}, against χ²."))
    if method == "bootstrap":
        statistic = "the signed root of the difference χ² between each model and the mixture"
        by_chi2 = "nested" in relative and not relative["nested"].replicates
        if "nested" in relative:
            reference = "χ²" if by_chi2 else "the bootstrap"
            statistic = f"the nested models’ difference in G², referred to {reference}"
        elif "cox" in relative:
            statistic = f"the log-likelihood ratio of the two models ({cite('Cox, 1962')})"
        counts = [test.replicates for test in flow.by_kind.values() if test.replicates]
        drawn = " and ".join(dict.fromkeys(f"{n:,}" for n in (min(counts), max(counts))))
        tested = f"Relative fit was tested by {statistic}, and absolute fit by {absolute}."
        if result.degenerate == "unrelated":
            tested = f"As the items looked unrelated, only absolute fit was tested, by {absolute}."
        return (
            f"{tested} {'Other p' if by_chi2 else 'P'}-values came from a parametric bootstrap "
            f"under each model in turn, with refitting in every replicate ({drawn} replicates; "
            "drawing stopped once the decision was clear or a limit was reached)."
        )
    if method == "two-stage":
        held_out = result.settings["holdout_people"]
        second = f"a second sample of {people(held_out)}" if held_out else "a random half"
        return (
            f"In the two-stage design, {second} was held out of these fits. Relative fit was "
            "tested there by the difference χ² between each model and the mixture, on 1 df, and "
            f"absolute fit on the first sample by {absolute} against χ²."
        )
    how = "all at once" if method == "joint" else "in alternation"
    return (
        f"The mixture’s weight λ and both models’ parameters were then fitted {how}. Relative fit "
        "was tested by the difference χ² between each model and the mixture, with df from the rank "
        f"of the Jacobian, and absolute fit by {absolute} against χ²."
    )


def _lam(result: ComparisonRecord) -> str:
    if result.mixture is not None:
        return f"The posterior of λ was drawn with {_nuts()}." if result.idata else ""
    if math.isnan(result.lam):
        return ""
    source = "the held-out sample"
    if result.settings["method"] == "bootstrap":
        splits = result.settings["lam_splits"]
        source = f"the held-out 40%, averaged over {splits} random 60:40 splits of the sample"
    interval = when(
        result.idata is not None, " Its posterior combines that likelihood with its prior."
    )
    return f"The mixture’s weight λ was estimated from its likelihood in {source}.{interval}"


def _shape(shape: ShapeRecord) -> str:
    return (
        "The shape of ability was judged from a mixture of two normals of equal spread, under 2PL "
        "items with a common guessing and slipping rate. Its posterior mode was found twice: with "
        "the dip between the humps at most 15% of the lower one, and with it at least 50% and 5% "
        f"of people in each. A continuum needed a lead of {shape.margins['continuum']:.1f} in log "
        f"posterior, and classes one of {shape.margins['classes']:.1f}."
    )


def _tables(indices: Sequence[PiStarRecord]) -> str:
    bases = {index.label: f"{index.categories}, using {index.people}" for index in indices}
    each = joined(f"{basis} for {label}" for label, basis in bases.items())
    bound = when(any(index.is_bound for index in indices), ", which gives a lower bound")
    search = "proved global" if all(i.is_proved for i in indices) else "the best of many starts"
    used = each if len(set(bases.values())) > 1 else bases.popitem()[1]
    return f"It was computed on {used}{bound}; the optimum was {search}."


def _posterior(idata: Any, ci_prob: float) -> str:
    if idata is None:
        return "No posterior was drawn, and the estimate of π* is biased upward."
    sizes = idata["posterior"].sizes
    return (
        "For the posterior of π*, the population’s table was drawn from the model plus a sparse "
        f"residual, with {_nuts()}, keeping {sizes['draw']:,} draws from each of {sizes['chain']} "
        f"chains, and π* was found for each. We report medians and equal-tailed {level(ci_prob)} "
        "intervals, and withhold them where R-hat, effective sample size or divergences failed "
        "their checks."
    )


def _fit(fit: FitRecord) -> str:
    pairs = f", and {_m2()}" if has_items(fit.data) else ""
    return sentences(
        f"We fitted {_named(fit.label)} to {data_size(fit.data)}.",
        _estimation([fit]),
        "Standard errors come from the curvature at the optimum. Fit was assessed by G², Pearson’s "
        f"X² and the Cressie-Read statistic{pairs}, against χ² where the data allow it.",
    )


def _pi_star(index: PiStarRecord) -> str:
    return sentences(
        f"We measured the misfit of {_named(index.label)} by {_index()}.",
        _tables([index]),
        _posterior(index.idata, 0.95),
        when(
            index.table.counts_people,
            "The lower limit is the π at which G² falls to 2.7055, and the jackknife leaves out "
            "one person at a time.",
        ),
    )


def _bounds(bounds: Sequence[BoundRecord], ci_prob: float = 0.95) -> str:
    if not bounds:
        return ""
    return (
        f"For {joined(_named(bound.label) for bound in bounds)}, we found a {level(ci_prob)} lower "
        f"limit on {_index()}. An equal mixture of the best-predicting models "
        f"({', '.join(bounds[0].witnesses)}) picked out the answer patterns that a model "
        "over-predicts, and held-out people were counted on them, by five-fold cross-validation. "
        "The limit is that of the most favourable parameters found."
    )


def _series(result: SeriesRecord) -> str:
    indices = list(result.indices.values())
    return sentences(
        f"We measured the misfit of {joined(_named(i.label) for i in indices)} by {_index()}.",
        _tables(indices),
        _posterior(result.idata, result.settings["ci_prob"]),
        f"All models were judged on the same draws, made under {_named(indices[-1].label)}.",
    )


def _dif(result: DifRecord) -> str:
    settings = result.settings
    return sentences(
        f"We compared {people(settings['n_reference'])} in the reference group with "
        f"{settings['n_focal']:,} in the focal group on {len(result.table)} items, matched on a "
        "total score that includes the studied item, with thin score levels pooled. Differential "
        f"item functioning (DIF) was measured by {_index()}, under no DIF and under uniform DIF "
        f"({cite('Rudas & Zwick, 1997')}).",
        _posterior(result.idata, settings["ci_prob"]),
        f"The Mantel-Haenszel test ({cite('Mantel & Haenszel, 1959')}) used the unpooled scores "
        "and a continuity correction.",
    )


def _study(study: StudyRecord) -> str:
    settings, labels, rows = study.settings, study.settings["labels"], study.replicates
    if rows.empty:
        return ""
    used, sizes = rows["method"].unique(), (f"{n:,}" for n in sorted(rows["n_people"].unique()))
    return (
        f"We simulated {len(rows) // len(used):,} data sets of {joined(sizes)} people from "
        f"{_named(labels[settings['truth']])}. On each, we compared "
        f"{joined(_named(labels[name]) for name in settings['models'])} with a decision procedure "
        f"based on their geometric mixture ({cite('Alvord & Macready, 1985')}), by the "
        f"{joined(used)} method{when(len(used) > 1, 's')} at α = {settings['alpha']:g}. Rates have "
        "binomial standard errors, and failed analyses count as an outcome."
    )


_WRITERS: dict[str, Callable[[Any], str]] = {
    "comparison": _comparison,
    "fit": _fit,
    "pi_star": _pi_star,
    "pi_star_comparison": _series,
    "pi_star_bound": lambda bound: _bounds([bound]),
    "pi_star_bounds": lambda each: _bounds([*each.bounds.values()], each.settings["ci_prob"]),
    "dif": _dif,
    "study": _study,
    "shape": _shape,
}
