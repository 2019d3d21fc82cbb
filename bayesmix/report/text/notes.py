"""Each kind of note, in words."""

from collections.abc import Callable, Iterable
from typing import Any

from ...data.messages import counted, listing
from ...results.findings import Diagnostics, Note, NoteKind
from .audience import advice

_SUMMED_OUT = "Missing answers are summed out, not scored wrong."
_NO_SHARES = "so their shares are not identified."


def _related_gaps(item: str | None, z: float) -> str:
    who = "more gaps" if item is None else f"no answer to {item}"
    return (
        f"{_SUMMED_OUT} They go with the answers: people with {who} did "
        f"{'worse' if z < 0 else 'better'} on the items that they answered (z = {z:.1f})."
    ) + advice(
        ' If a gap means that the person could not answer, read the file with omitted="wrong".',
        " If a gap means that the person could not answer, add --omitted wrong.",
    )


# Text is formatted with the note's facts, and a function is called with them.
_WORDING: dict[NoteKind, str | Callable[..., str]] = {
    "barely_identified": lambda latent: (
        f"The {'classes are' if latent == 'class' else 'scale is'} barely identified: with items "
        "chosen to suit each person, unrelated items would give much the same answers."
    ),
    "classes_coincide": f"The classes coincide, to within chance, {_NO_SHARES}",
    "unrelated_items": "The items look unrelated to each other, so the scale is not identified.",
    "low_rank": (
        "The parameters are not identified: the data can settle only {rank} of the {size}, so "
        "other estimates fit as well as these."
    ),
    "empty_class": "A class is empty, so the class shares are not identified.",
    "pair_coincides": "Classes {first} and {second} coincide, to within chance, " + _NO_SHARES,
    "steep_slope": (
        "A discrimination of {slope:.1f} is at the boundary where curves become steps, as on a "
        "Guttman scale, so its size is poorly determined."
    ),
    "certain_items": lambda items: (
        f"On the boundary: one class all but always, or never, gets right {', '.join(items)}. "
        "Standard errors there are rough."
    ),
    "empty_cells": (
        "On the boundary: some cells are fitted as empty. Their coefficients have no finite value, "
        "and the df may be too many."
    ),
    "unbounded_prior": (
        "A prior has infinite density at an edge, so the estimates are the posterior mode on the "
        "log or logit scale."
    ),
    "lone_start": (
        "Only 1 of {starts} starts reached the best value, so a better optimum may exist."
    ),
    "gaps_unrelated": f"{_SUMMED_OUT} The tests assume that the gaps are unrelated to ability.",
    "gaps_related": _related_gaps,
    "likelihood_tests_only": (
        "So fit is tested by likelihoods alone, which hold if the gaps depend only on answers that "
        "were given, as on an adaptive test or under a stop rule. They look at slopes and at the "
        "distribution of ability, and not at pairs of items."
    ),
    "tables_withheld": "Item fit, item pairs and expected counts would mislead, and are withheld.",
    "suspect_items": lambda items: (
        f"Check the key before you rely on this: {listing(items)} may run against the other items. "
        "These people are too few to be sure, but one such item is enough to reject Rasch."
    ),
    "sparse_table": (
        "The absolute tests refer G² to χ², and {people:,.0f} people in {cells:,} cells are too "
        "sparse for that, so their p-values and the verdict may mislead. The default method, "
        '"bootstrap", does not rely on χ².'
    ),
    "mixture_rank": lambda rank, size: (
        f"The mixture's Jacobian has rank {rank} for {size} parameters."
        + " The tests use the rank, and priors do the rest." * (rank < size)
    ),
    "failed_splits": "λ leaves out {count} splits, in whose round a refit failed.",
    "no_lam": (
        "There is no λ and no π*. Both take the people who answered an item for a random sample, "
        "and here that goes with their other answers."
    ),
    "half_sample": (
        "The tests rest on fits to a random half, {people:,.0f} people. The estimates, scores and "
        "π* use everyone."
    ),
    "no_pi_star": lambda label, refusal: (
        f"There is no π* for {label}." + advice(f" {refusal}", f" {refusal}")
    ),
    "unconverged": "There is no {part}, as its models did not converge.",
    "not_finite": "some draws are not finite",
    "high_r_hat": "R-hat is {r_hat:.3f}",
    "low_ess": "the effective sample size is only {ess:.0f}",
    "divergences": "{count} iterations diverged",
    "slow_part": (
        "under one of the priors R-hat is {r_hat:.3f} and the effective sample size is {ess:.0f}"
    ),
    "noisy_splits": "splitting leaves an error of {error:.2f}",
    "gaps_follow_answers": "the gaps follow the answers",
    "few_scores": "too few scores have both groups and both answers",
    "ungrouped": lambda count: f"Left out {counted(count, 'person', 'people')} without a group.",
    "equated_scores": (
        "People with missing answers are matched on the total that their other answers predict, "
        "and each item's table holds only those who answered it."
    ),
    "unmeasured_items": lambda items: (
        f"There is no π* for {listing(items)}: too few scores have both groups and both answers."
    ),
    "withheld_items": lambda items: (
        f"The posterior failed its checks for {listing(items)}, so those figures are withheld."
        + advice(" Try more draws.")
    ),
    "text": "{text}",
}


def worded(note: Note) -> str:
    wording = _WORDING[note.kind]
    return (wording.format if isinstance(wording, str) else wording)(**note.facts)


def problem(failed_checks: Iterable[Note]) -> str:
    return " and ".join(map(worded, failed_checks))


def unreliable(what: str, checks: Diagnostics) -> str:
    return (
        f"The posterior of {what} is unreliable ({problem(checks.problems)}), so its figures are "
        "withheld."
    ) + advice(" More draws may mend it.", " Another seed may mend it.")


def diagnostics_row(checks: Diagnostics) -> dict[str, Any]:
    figures = {name: value for name, value in vars(checks).items() if name != "problems"}
    return figures | {"problem": problem(checks.problems), "reliable": checks.reliable}
