"""The verdict of a comparison in words: what it is, why, and what to do next."""

from ...results.comparison import ComparisonRecord
from ...results.findings import Note
from ...results.fit import FitRecord
from .document import Bullets, Section, TextTable
from .notes import worded
from .tests import p_clause
from .words import (
    has_items,
    joined,
    number,
    opening,
    people,
    percent,
    sentences,
    the_model,
    when,
)

_LARGE_SAMPLE = 2000
_SMALL_MISFIT = 0.1
_SHORT_TEST = 10
_ITEMS_FOR_THREE_CLASSES = 5
_DEGENERATE = {
    "unrelated": (
        "These answers show no common skill: for a sample of this size, the items go together too "
        "little to rule out chance, so the models cannot be told apart."
    ),
    "all_or_none": (
        "These answers are all-or-none: nearly everyone got either every item right or every item "
        "wrong. Both models have that as a limit, so their tests add little."
    ),
}


def headline(result: ComparisonRecord) -> str:
    if result.degenerate:
        misfit = "The tests do find something in them that neither model describes."
        return sentences(_DEGENERATE[result.degenerate], when(result.verdict == "neither", misfit))
    answer = _answer(result)
    return f"{answer} This verdict is borderline." if result.borderline else answer


def doubts_in_headline(result: ComparisonRecord) -> tuple[Note, ...]:
    if result.degenerate == "unrelated":
        return tuple(fit.unidentified[0] for fit in result.fits.values() if fit.unidentified)
    winner = None if result.degenerate else result.fits.get(result.verdict)
    return winner.unidentified if winner else ()


def is_rejected(result: ComparisonRecord, kind: str, name: str) -> bool:
    return result.flow.by_kind[kind, name].rejects(result.flow.alpha)


def _sets_continuum_against_classes(result: ComparisonRecord) -> bool:
    return {fit.latent for fit in result.fits.values()} == {"ability", "class"}


def _answer(result: ComparisonRecord) -> str:
    first, second = (the_model(fit.label) for fit in result.fits.values())
    is_about_skill = _sets_continuum_against_classes(result)
    if result.verdict == "neither":
        return f"Neither {first} nor {second} fully describes these data."
    if result.verdict == "both":
        if is_about_skill:
            return (
                "These answers cannot tell whether people differ by degree or fall into distinct "
                f"groups: {first} and {second} both fit."
            )
        return f"These data cannot tell {first} and {second} apart: neither is rejected."
    winner = result.fits[result.verdict]
    (loser,) = (fit for fit in result.fits.values() if fit is not winner)
    is_tested = result.flow.absolute[winner.name].is_made
    does = "fits" if is_tested else "cannot be tested"
    outcome = f"{the_model(winner.label)} {does}, and {the_model(loser.label)} does not"
    if winner.unidentified:
        return sentences(*map(worded, winner.unidentified), f"With that caution, {outcome}.")
    if not is_tested:
        return f"{opening(outcome)} fit."
    if winner.latent == "class":
        return _answer_for_classes(result, winner, loser, outcome)
    if is_about_skill:
        return f"The skill looks like a continuum, on which people differ by degree: {outcome}."
    return f"For these data, {outcome}."


def _answer_for_classes(
    result: ComparisonRecord, winner: FitRecord, loser: FitRecord, outcome: str
) -> str:
    """Classes are claimed only once a continuum with unequal slopes has been ruled out."""
    claim = f"The skill looks all-or-none, with masters and nonmasters: {outcome}."
    if (challenge := result.challenger) is not None:
        if challenge.fits_as_well:
            return (
                f"{opening(outcome)}. But a continuum with unequal slopes ({challenge.label}) "
                "fits as well, so these answers do not show that the skill is all-or-none."
            )
        if challenge.test.settled:
            return f"{claim} Even a continuum with unequal slopes does not fit as well."
        return (
            f"{opening(outcome)}. Whether a continuum with unequal slopes ({challenge.label}) "
            "fits as well is too close to call."
        )
    if winner.challenger == loser.name and is_rejected(result, "relative", loser.name):
        return claim
    return f"For these data, {outcome}. That alone does not show that people fall into classes."


def why(result: ComparisonRecord) -> Section:
    """The steps taken in the flow."""
    labels = {name: fit.label for name, fit in result.fits.items()}
    standing = [name for name in labels if not is_rejected(result, "relative", name)]
    fallen = [labels[name] for name in labels if name not in standing]
    by_vuong = result.settings["method"] == "bootstrap" and not result.flow.is_simulated
    if not any(test.is_made for test in result.flow.relative.values()):
        first = "On unrelated items the two models are the same, so both go on."
    elif not fallen:
        how = "clearly the closer to the data" if by_vuong else "improved by mixing in the other"
        first = f"Neither model is {how}, so both go on."
    elif by_vuong and standing:
        kept = labels[standing[0]]
        first = f"{opening(kept)} is clearly closer to the data, so only it goes on."
    elif not standing:
        first = "Each model is improved by mixing in the other, so each misses something."
    else:
        kept = labels[standing[0]]
        first = (
            f"Mixing in {kept} improves on {fallen[0]}, but not the other way round, so only "
            f"{kept} goes on."
        )
    steps = [f"Against each other (step {result.path[0]}). {first}"]
    if standing:
        found = {labels[name]: _absolute_outcome(result, name) for name in standing}
        outcomes = joined(f"{label} {outcome}" for label, outcome in found.items())
        if len(found) > len(set(found.values())):
            outcomes = f"each {found.popitem()[1]}"
        steps.append(f"Against the data (step {result.path[1]}). Taken alone, {outcomes}.")
    if (challenge := result.challenger) is not None:
        winner = labels[result.verdict]
        outcome = "is not" if challenge.fits_as_well else "is"
        steps.append(
            f"Against {challenge.label}. {opening(winner)} can win merely because some items "
            f"separate people more sharply than others. {opening(the_model(challenge.label))} "
            f"allows that too, and {outcome} improved by a move toward {winner} "
            f"({p_clause(challenge.test)})."
        )
    doubt = (
        "A p-value that the verdict rests on is too near α for simulation to settle, so another "
        "seed could change the verdict. Treat the evidence as weak."
    )
    return Section("Why", Bullets(steps), doubt if result.borderline else "")


def _absolute_outcome(result: ComparisonRecord, name: str) -> str:
    if not result.flow.absolute[name].is_made:
        return "cannot be tested, and so is not rejected"
    if is_rejected(result, "absolute", name):
        return "is further from the data than chance explains"
    return "is within chance of the data"


def next_steps(result: ComparisonRecord) -> Section:
    """Parsimony and advice, where the flow names no model."""
    if result.degenerate == "unrelated":
        check = "Check the key and the coding. A weak skill takes more people or items to show."
        return Section("What next", check)
    if result.verdict not in ("both", "neither") or result.degenerate:
        return Section("")
    rows = [
        {
            "Model": result.fits[str(name)].label,
            "Log-likelihood": number(row["log_likelihood"], 1),
            "Parameters": number(row["parameters"], 0),
            "AIC": number(row["aic"], 1),
            "BIC": number(row["bic"], 1),
        }
        for name, row in result.parsimony.iterrows()
    ]
    if result.verdict == "both":
        caution = "they do not break the tie: they often favour the smaller model when it is false"
        advice = _after_both(result)
    else:
        caution, advice = (
            "the lower of two rejected models is still rejected",
            _after_neither(result),
        )
    note = sentences(
        f"Lower AIC and BIC mean a more economical model, but {caution}.",
        "result.loo() compares how well they predict new people.",
    )
    return Section("What next", Bullets(advice), TextTable(rows, ["Model"], note))


def _after_both(result: ComparisonRecord) -> list[str]:
    name, fit = next(iter(result.fits.items()))
    n = round(fit.n_people)
    advice = [
        f"With {people(n)}, the two models predict much the same. Choose on what you know of the "
        "subject, and say that the data did not decide.",
        f"To see how many people would decide it: bm.study(result.fits[{name!r}], "
        f"[{2 * n}, {5 * n}]).",
    ]
    if has_items(fit.data) and (n_items := len(fit.data.items)) < _SHORT_TEST:
        advice.append(f"More items would help too: with only {n_items}, the models differ little.")
    return advice


def _after_neither(result: ComparisonRecord) -> list[str]:
    fit = result.fits[str(result.parsimony["aic"].idxmin())]
    advice = [line for line in [_size_of_misfit(result, fit)] if line]
    if not has_items(fit.data):
        return [
            *advice,
            "See which cells hold the misfit (the residual of bm.pi_star), then free those cells "
            "or add terms with bm.LogLinear.",
        ]
    untried = {"two_pl": "unequal slopes (bm.TwoPL())"}
    if len(fit.data.items) >= _ITEMS_FOR_THREE_CLASSES:
        untried["3_class"] = "a third class (bm.LatentClass(3))"
    if wider := [text for name, text in untried.items() if name not in result.fits]:
        advice.append(f"Compare again with models= that allow {' or '.join(wider)}.")
    advice.append(
        f"Look for a few items at fault: result.fits[{fit.name!r}].items() tests each one, and "
        ".item_pairs() finds pairs that share more than the skill."
    )
    return advice


def _size_of_misfit(result: ComparisonRecord, fit: FitRecord) -> str:
    small = [
        f"{index.label} misses at most {percent(upper)} of people"
        for index in result.indices.values()
        if index.is_reliable and not index.is_bound
        if (upper := index.interval(ci_prob=result.settings["ci_prob"])["upper"]) < _SMALL_MISFIT
    ]
    if small:
        return f"The misfit may be too small to matter: by its interval, {joined(small)}."
    if fit.n_people >= _LARGE_SAMPLE:
        return f"With {people(fit.n_people)}, even slight misfit is detected. π* gives its size."
    return ""
