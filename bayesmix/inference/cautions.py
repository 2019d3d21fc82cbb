"""Signs that a fit, or the data behind it, should be read with care."""

from itertools import combinations

import numpy as np
from scipy.special import expit, logit, xlogy

from ..data.tally import Tally
from ..models.ops import batch_log_prob
from ..models.packing import pack
from .point import PointFit
from .scores import Nodes


def doubts(fit: PointFit, rank: int) -> list[str]:
    """Why the estimates are not identified, given the rank of the model's Jacobian."""
    notes = []
    if not is_like_independence(fit):
        notes += _spare_class(fit) if fit.model.latent == "class" else []
    elif fit.tally.selection.distorts_shares:
        what = "classes are" if fit.model.latent == "class" else "scale is"
        notes.append(
            f"The {what} barely identified: with items chosen to suit each person, unrelated items "
            "would give much the same answers."
        )
    elif fit.model.latent == "class":
        notes.append("The classes coincide, to within chance, so their shares are not identified.")
    else:
        notes.append("The items look unrelated to each other, so the scale is not identified.")
    if rank < len(fit.x):
        notes.append(
            f"The parameters are not identified: the data can settle only {rank} of the "
            f"{len(fit.x)}, so other estimates fit as well as these."
        )
    return notes


def fit_cautions(fit: PointFit) -> list[str]:
    notes = fit.model.cautions(fit.values, fit.tally.space, fit.tally.n_people)
    if fit.engine.prior_is_unbounded and not fit.model.is_flat:
        notes.append(
            "A prior has infinite density at an edge, so the estimates are the posterior mode on "
            "the log or logit scale."
        )
    if fit.starts_at_best == 1 and len(fit.start_values) > 1:
        notes.append(
            f"Only 1 of {len(fit.start_values)} starts reached the best value, so a better optimum "
            "may exist. Fit again with more starts."
        )
    return notes


def is_like_independence(fit: PointFit) -> bool:
    """Whether a latent model gains no more over unrelated items than it would by chance."""
    if fit.model.latent is None:
        return False
    right, answered = fit.tally.item_totals
    wrong = answered - right
    independent = np.sum(xlogy(right, right) + xlogy(wrong, wrong) - xlogy(answered, answered))
    extra = len(fit.x) - len(right)
    if fit.model.latent == "class":  # Further classes are judged one by one, in `_spare_class`.
        extra = min(extra, 2 * len(right) + 2)
    return _is_chance(fit.log_likelihood - independent, extra) and (
        fit.log_likelihood > independent - len(fit.x) - 10  # A model may also just be far worse.
    )


def _is_chance(gain: float, n_extra: int) -> bool:
    # Classes fitted to noise gain about twice their extra parameters, more than χ² would say.
    n_extra = max(n_extra, 1)
    return bool(2 * gain < 2 * n_extra + 3 * np.sqrt(n_extra) + 4)


def _spare_class(fit: PointFit) -> list[str]:
    nodes = Nodes.of(fit)
    shares, success = np.exp(nodes.log_weights), expit(nodes.logits)
    if fit.tally.n_people * shares.min() < 2:
        return ["A class is empty, so the class shares are not identified."]
    if len(shares) == 2:
        return []

    def distance(pair: tuple[int, int]) -> float:
        one, other = pair
        return np.sum((success[one] - success[other]) ** 2) / (1 / shares[one] + 1 / shares[other])

    pair = list(min(combinations(range(len(shares)), 2), key=distance))
    success[pair] = np.average(success[pair], axis=0, weights=shares[pair])
    merged = batch_log_prob(nodes.log_weights, logit(success), **pack(fit.tally.events))
    if not _is_chance(fit.log_likelihood - fit.tally.counts @ merged, len(fit.x) // len(shares)):
        return []
    return [
        f"Classes {pair[0] + 1} and {pair[1] + 1} coincide, to within chance, so their shares are "
        "not identified."
    ]


def gap_notes(tally: Tally) -> list[str]:
    """State the assumption about missing answers, and whether the data speak against it."""
    if not tally.events.has_gaps:
        return []
    summed, found = "Missing answers are summed out, not scored wrong.", tally.selection
    if not found.is_found:
        return [f"{summed} The tests assume that the gaps are unrelated to ability."]
    who = "more gaps" if found.item is None else f"no answer to {tally.space.variables[found.item]}"
    notes = [
        f"{summed} They go with the answers: people with {who} did "
        f"{'worse' if found.z < 0 else 'better'} on the items that they answered "
        f"(z = {found.z:.1f}). If a gap means that the person could not answer, read the file "
        'with omitted="wrong" (--omitted wrong).'
    ]
    if found.distorts_tests:
        notes.append(
            "So fit is tested by likelihoods alone, which hold if the gaps depend only on answers "
            "that were given, as on an adaptive test or under a stop rule. They look at slopes and "
            "at the distribution of ability, and not at pairs of items."
        )
    if found.distorts_shares:
        notes.append("Item fit, item pairs and expected counts would mislead, and are withheld.")
    return notes
