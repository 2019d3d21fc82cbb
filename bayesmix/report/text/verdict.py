"""The verdict of a comparison in words: what it is, why, and what to do next."""

from ...results.comparison import ComparisonRecord
from ...results.findings import Note
from ...results.fit import FitRecord
from . import shape as shape_words
from .audience import advice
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
    return (
        f"{answer} The verdict on the exact models is borderline." if result.borderline else answer
    )


def doubts_in_headline(result: ComparisonRecord) -> tuple[Note, ...]:
    if result.degenerate == "unrelated":
        return tuple(fit.unidentified[0] for fit in result.fits.values() if fit.unidentified)
    winner = None if result.degenerate else result.fits.get(result.verdict)
    return winner.unidentified if winner else ()


def is_rejected(result: ComparisonRecord, kind: str, name: str) -> bool:
    return result.flow.by_kind[kind, name].rejects(result.flow.alpha)


def _answer(result: ComparisonRecord) -> str:
    """The shape and then the verdict, or the other way round where only the verdict decides."""
    shape, winner = result.shape, result.fits.get(result.verdict)
    doubts = [worded(doubt) for doubt in winner.unidentified] if winner else []
    if shape is None:
        return sentences(*doubts, _verdict(result), _rival_story(result))
    if winner and shape.answer == "undecided":
        unsure = "They do not settle whether people differ by degree or fall into classes."
        return sentences(*doubts, _verdict(result), unsure)
    return sentences(
        *doubts, shape_words.answer(shape), _verdict(result), _tension(result, shape.answer)
    )


def _verdict(result: ComparisonRecord) -> str:
    first, second = (the_model(fit.label) for fit in result.fits.values())
    if result.verdict == "neither":
        return f"Neither {first} nor {second} fully describes these data."
    if result.verdict == "both":
        return f"The tests cannot tell {first} and {second} apart: neither is rejected."
    if result.verdict != next(iter(result.fits)):
        first, second = second, first
    (loser,) = (name for name in result.fits if name != result.verdict)
    choice = "As a choice between two exact models,"
    if not result.flow.absolute[result.verdict].is_made:
        return f"{choice} {second} is rejected, and {first} cannot be tested."
    if is_rejected(result, "absolute", loser):
        return f"{choice} {first} fits and {second} does not."
    alone = when(result.flow.absolute[loser].is_made, ", though taken alone each of them fits")
    p = p_clause(result.flow.relative[loser], with_error=False)
    return f"{choice} the data favour {first} over {second}, with {p}{alone}."


def _rival_story(result: ComparisonRecord) -> str:
    """Without a shape, only the 2PL's test says whether a win for classes means classes."""
    if (challenge := result.challenger) is None:
        return ""
    rival = f"continuum with unequal slopes ({challenge.label})"
    if challenge.fits_as_well:
        return f"But a {rival} fits as well, so that does not show that people fall into classes."
    if challenge.test.settled:
        return f"Even a {rival} does not fit as well."
    return f"Whether a {rival} fits as well is too close to call."


def _tension(result: ComparisonRecord, shape: str) -> str:
    """Where the winner is of the other kind than the shape, or the 2PL is not ruled out."""
    if (winner := result.fits.get(result.verdict)) is None:
        return ""
    slopes_explain = result.challenger is not None and result.challenger.fits_as_well
    if shape == "continuum" and slopes_explain:
        return "That happens on a continuum whose items differ in slope."
    if slopes_explain:
        return "A test of the 2PL does not rule out a continuum, so the evidence is modest."
    is_opposed = (winner.latent == "class") != (shape == "classes")
    return when(is_opposed, "The two findings point different ways, so treat both as weak.")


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
    steps = [f"Against each other{advice(f' (step {result.path[0]})')}. {first}"]
    if standing:
        found = {labels[name]: _absolute_outcome(result, name) for name in standing}
        outcomes = joined(f"{label} {outcome}" for label, outcome in found.items())
        if len(found) > len(set(found.values())):
            outcomes = f"each {found.popitem()[1]}"
        step = advice(f" (step {result.path[1]})")
        steps.append(f"Against the data{step}. Taken alone, {outcomes}.")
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
    """Advice, where the flow names no model, and parsimony, where there is no ranking."""
    if result.degenerate == "unrelated":
        check = "Check the key and the coding. A weak skill takes more people or items to show."
        return Section("What next", check)
    if result.verdict not in ("both", "neither") or result.degenerate:
        return Section("")
    lines = _after_both(result) if result.verdict == "both" else _after_neither(result)
    rows = [
        {
            "Model": fit.label,
            "Log-likelihood": number(fit.log_likelihood, 1),
            "Parameters": str(fit.n_parameters),
            "AIC": number(fit.aic, 1),
            "BIC": number(fit.bic, 1),
        }
        for fit in result.fits.values()
        if result.ranking is None
    ]
    caution = "the lower of two rejected models is still rejected"
    if result.verdict == "both":
        caution = "they do not break the tie: they often favour the smaller model when it is false"
    note = f"Lower AIC and BIC mean a more economical model, but {caution}."
    return Section("What next", Bullets([*filter(None, lines)]), TextTable(rows, ["Model"], note))


def _after_both(result: ComparisonRecord) -> list[str]:
    name, fit = next(iter(result.fits.items()))
    n, n_items = round(fit.n_people), getattr(fit.data, "n_items", _SHORT_TEST)
    return [
        f"With {people(n)}, the two models predict much the same. Choose between them on what you "
        "know of the subject, and say that their tests did not decide.",
        advice(
            f"To see how many people would: bm.study(result.fits[{name!r}], [{2 * n}, {5 * n}])."
        ),
        when(
            n_items < _SHORT_TEST, f"More items would help: on {n_items}, the models differ little."
        ),
    ]


def _after_neither(result: ComparisonRecord) -> list[str]:
    fit = min(result.fits.values(), key=lambda fit: fit.aic)
    if not has_items(fit.data):
        cells = "See which cells hold the misfit, then free those cells or add terms"
        return [
            _size_of_misfit(result, fit),
            advice(f"{cells}: bm.pi_star, bm.LogLinear.", f"{cells}."),
        ]
    return [
        _size_of_misfit(result, fit),
        when(result.ranking is None, advice("To rank richer models: bm.rank_models(data).")),
        advice(
            f"Look for a few items at fault: result.fits[{fit.name!r}].items() tests each one, and "
            ".item_pairs() finds pairs that share more than the skill.",
            "Look for a few items at fault: --items-csv has a test of each one.",
        ),
    ]


def _size_of_misfit(result: ComparisonRecord, fit: FitRecord) -> str:
    small = [
        f"{index.label} misses at most {percent(upper)} of people"
        for index in result.indices.values()
        if index.is_reliable and not index.is_bound
        if (upper := index.interval(ci_prob=result.settings["ci_prob"])["upper"]) < _SMALL_MISFIT
    ]
    if small:
        return f"The misfit may be too small to matter: by its interval, {joined(small)}."
    is_large = fit.n_people >= _LARGE_SAMPLE
    return when(is_large, f"With {people(fit.n_people)}, even slight misfit is detected.")
