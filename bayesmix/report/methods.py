"""A methods paragraph that says what was run, and the works that it cites."""

import math
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .words import data_size, has_items, joined, level, people, sentences, the_model, when

if TYPE_CHECKING:
    from ..api.compare_result import Comparison
    from ..api.dif_result import Dif
    from ..api.fit_result import Fit
    from ..api.pi_star_result import PiStar, PiStarComparison
    from ..api.study_result import Study

# A work is listed if the paragraph cites it in these words.
_REFERENCES = {
    "Alvord & Macready, 1985": (
        "Alvord, G., & Macready, G. B. (1985). Comparing fit of nonsubsuming probability models. "
        "Applied Psychological Measurement, 9, 233–240."
    ),
    "Cox, 1962": (
        "Cox, D. R. (1962). Further results on tests of separate families of hypotheses. Journal "
        "of the Royal Statistical Society, Series B, 24, 406–424."
    ),
    "Hoffman & Gelman, 2014": (
        "Hoffman, M. D., & Gelman, A. (2014). The No-U-Turn sampler: Adaptively setting path "
        "lengths in Hamiltonian Monte Carlo. Journal of Machine Learning Research, 15, 1593–1623."
    ),
    "Macready & Dayton, 1977": (
        "Macready, G. B., & Dayton, C. M. (1977). The use of probabilistic models in the "
        "assessment of mastery. Journal of Educational Statistics, 2, 99–120."
    ),
    "Mantel & Haenszel, 1959": (
        "Mantel, N., & Haenszel, W. (1959). Statistical aspects of the analysis of data from "
        "retrospective studies of disease. Journal of the National Cancer Institute, 22, 719–748."
    ),
    "Maydeu-Olivares & Joe, 2005": (
        "Maydeu-Olivares, A., & Joe, H. (2005). Limited- and full-information estimation and "
        "goodness-of-fit testing in 2ⁿ contingency tables: A unified framework. Journal of the "
        "American Statistical Association, 100, 1009–1020."
    ),
    "Rudas, Clogg, & Lindsay, 1994": (
        "Rudas, T., Clogg, C. C., & Lindsay, B. G. (1994). A new index of fit based on mixture "
        "methods for the analysis of contingency tables. Journal of the Royal Statistical Society, "
        "Series B, 56, 623–639."
    ),
    "Rudas & Zwick, 1997": (
        "Rudas, T., & Zwick, R. (1997). Estimating the importance of differential item "
        "functioning. Journal of Educational and Behavioral Statistics, 22, 31–45."
    ),
    "Vuong, 1989": (
        "Vuong, Q. H. (1989). Likelihood ratio tests for model selection and non-nested "
        "hypotheses. Econometrica, 57, 307–333."
    ),
}
_FORMAL_NAMES = {"LSM": "the Latent State Mastery model (LSM; Macready & Dayton, 1977)"}
_ESTIMATION = {
    "flat": "maximum likelihood",
    "own": "maximum a posteriori estimation with the analyst’s own priors",
    "default": "maximum a posteriori estimation with the package’s weak default priors",
}
_M2 = "M2 (Maydeu-Olivares & Joe, 2005)"
_NUTS = "the No-U-Turn sampler (Hoffman & Gelman, 2014)"
_INDEX = (
    "the mixture index of fit π* (Rudas, Clogg, & Lindsay, 1994), the smallest share of the "
    "population that lies outside the model"
)


def methods(result: Any) -> str:
    return _WRITERS[result.kind](result)


def references(paragraph: str) -> list[str]:
    return [work for citation, work in _REFERENCES.items() if citation in paragraph]


def _named(label: str) -> str:
    return _FORMAL_NAMES.get(label, the_model(label))


def _comparison(result: "Comparison") -> str:
    fits = list(result.fits.values())
    challenge, indices = result.challenge, list(result.pi_star.values())
    return sentences(
        f"We compared {joined(_named(fit.label) for fit in fits)} on {data_size(fits[0].data)}, "
        "by a decision procedure on their relative and absolute fit (Alvord & Macready, 1985), at "
        f"α = {result.settings['alpha']:g}.",
        _estimation(fits),
        _tests(result),
        f"{fits[result.verdict != fits[0].name].label} was also compared with "
        f"{_named(challenge['model'])}, with the latter as the null hypothesis."
        if challenge
        else "",
        when(result.verdict in ("both", "neither"), "AIC and BIC played no part in the verdict."),
        _lam(result),
        f"Misfit was measured by {_INDEX}. {_tables(indices)}" if indices else "",
        _posterior(result.idata, result.settings["ci_prob"]) if indices else "",
    )


def _estimation(fits: Sequence["Fit"]) -> str:
    def how(fit: "Fit") -> str:
        return _ESTIMATION[fit.trait("priors") or "own"]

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


def _tests(result: "Comparison") -> str:
    method, used = result.settings["method"], " ".join(result.tests["method"])
    own = " ".join(result.tests["method"]["absolute"][list(result.fits)])
    absolute = _M2 if "M2" in own else "G² on score categories" if "score" in own else "G²"
    if "looser" in own:
        absolute = "likelihood ratios with looser models"
    elif "Q3" in own:
        absolute = "the sum of squared residual correlations (Q3)"
    if method == "bootstrap" and "replicates" not in result.tests:
        statistic = "Vuong’s test (Vuong, 1989), corrected for the models’ sizes and overlap"
        relative = when("Vuong" in used, f"Relative fit was tested by {statistic}.")
        tested = when("χ²" in own, f"Absolute fit was tested by {absolute}, against χ².")
        return sentences("No samples were simulated.", relative, tested)
    if method == "bootstrap":
        statistic = "the signed root of the difference χ² between each model and the mixture"
        if "nested" in used:
            reference = "χ²" if "nested difference, χ²" in used else "the bootstrap"
            statistic = f"the nested models’ difference in G², referred to {reference}"
        elif "Cox" in used:
            statistic = "the log-likelihood ratio of the two models (Cox, 1962)"
        which = "Other p" if "nested difference, χ²" in used else "P"
        counts = result.tests["replicates"].dropna()
        drawn = " and ".join(dict.fromkeys(f"{n:,.0f}" for n in (counts.min(), counts.max())))
        tested = f"Relative fit was tested by {statistic}, and absolute fit by {absolute}."
        if result.degenerate == "unrelated":
            tested = f"As the items looked unrelated, only absolute fit was tested, by {absolute}."
        return (
            f"{tested} "
            f"{which}-values came from a parametric bootstrap under each model in turn, with "
            f"refitting in every replicate ({drawn} "
            "replicates; drawing stopped once the decision was clear or a limit was reached)."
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


def _lam(result: "Comparison") -> str:
    if result.mixture is not None:
        return when(result.idata is not None, f"The posterior of λ was drawn with {_NUTS}.")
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


def _tables(indices: Sequence["PiStar"]) -> str:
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
        f"residual, with {_NUTS}, keeping {sizes['draw']:,} draws from each of {sizes['chain']} "
        f"chains, and π* was found for each. We report medians and equal-tailed {level(ci_prob)} "
        "intervals, and withhold them where R-hat, effective sample size or divergences failed "
        "their checks."
    )


def _fit(fit: "Fit") -> str:
    pairs = when(has_items(fit.data), f", and {_M2}")
    return sentences(
        f"We fitted {_named(fit.label)} to {data_size(fit.data)}.",
        _estimation([fit]),
        "Standard errors come from the curvature at the optimum. Fit was assessed by G², Pearson’s "
        f"X² and the Cressie-Read statistic{pairs}, against χ² where the data allow it.",
    )


def _pi_star(index: "PiStar") -> str:
    return sentences(
        f"We measured the misfit of {_named(index.label)} by {_INDEX}.",
        _tables([index]),
        _posterior(index.idata, 0.95),
        when(
            index.table.counts_people,
            "The lower limit is the π at which G² falls to 2.7055, and the jackknife leaves out "
            "one person at a time.",
        ),
    )


def _series(result: "PiStarComparison") -> str:
    indices = list(result.indices.values())
    return sentences(
        f"We measured the misfit of {joined(_named(i.label) for i in indices)} by {_INDEX}.",
        _tables(indices),
        _posterior(result.idata, result.settings["ci_prob"]),
        f"All models were judged on the same draws, made under {_named(indices[-1].label)}.",
    )


def _dif(result: "Dif") -> str:
    settings = result.settings
    return sentences(
        f"We compared {people(settings['n_reference'])} in the reference group with "
        f"{settings['n_focal']:,} in the focal group on {len(result.table)} items, matched on a "
        "total score that includes the studied item, with thin score levels pooled. Differential "
        f"item functioning (DIF) was measured by {_INDEX}, under no DIF and under uniform DIF "
        "(Rudas & Zwick, 1997).",
        _posterior(result.idata, settings["ci_prob"]),
        "The Mantel-Haenszel test (Mantel & Haenszel, 1959) used the unpooled scores and a "
        "continuity correction.",
    )


def _study(study: "Study") -> str:
    settings, labels, rows = study.settings, study.settings["labels"], study.replicates
    if rows.empty:
        return ""
    used, sizes = rows["method"].unique(), (f"{n:,}" for n in sorted(rows["n_people"].unique()))
    return (
        f"We simulated {len(rows) // len(used):,} data sets of {joined(sizes)} people from "
        f"{_named(labels[settings['truth']])}. On each, we compared "
        f"{joined(_named(labels[name]) for name in settings['models'])} with a decision procedure "
        f"based on their geometric mixture (Alvord & Macready, 1985), by the {joined(used)} "
        f"method{when(len(used) > 1, 's')} at α = {settings['alpha']:g}. Rates have binomial "
        "standard errors, and failed analyses count as an outcome."
    )


_WRITERS: dict[str, Callable[[Any], str]] = {
    "comparison": _comparison,
    "fit": _fit,
    "pi_star": _pi_star,
    "pi_star_comparison": _series,
    "dif": _dif,
    "study": _study,
}
