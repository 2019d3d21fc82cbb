"""Signs that a fit, or the data behind it, should be read with care."""

from itertools import combinations

import numpy as np
from scipy.special import expit, logit, xlogy

from ..data.tally import Tally
from ..engine.fast.ops import batch_log_prob
from ..engine.fast.packing import pack
from ..engine.map_fit import MapFit
from ..results.findings import Note, note
from .scores import Nodes


def doubts(fit: MapFit, rank: int) -> list[Note]:
    """Why the estimates are not identified, given the rank of the model's Jacobian."""
    has_classes = fit.model.latent == "class"
    if not is_like_independence(fit):
        notes = _spare_class(fit) if has_classes else []
    elif fit.tally.selection.distorts_shares:
        notes = [note("barely_identified", latent=fit.model.latent)]
    else:
        notes = [note("classes_coincide" if has_classes else "unrelated_items")]
    return notes + [note("low_rank", rank=rank, size=len(fit.x))] * (rank < len(fit.x))


def fit_cautions(fit: MapFit) -> list[Note]:
    notes = fit.model.cautions(fit.values, fit.tally.space, fit.tally.n_people)
    if fit.engine.prior_is_unbounded and not fit.model.is_flat:
        notes.append(note("unbounded_prior"))
    if fit.starts_at_best == 1 and len(fit.start_values) > 1:
        notes.append(note("lone_start", starts=len(fit.start_values)))
    return notes


def is_like_independence(fit: MapFit) -> bool:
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


def _spare_class(fit: MapFit) -> list[Note]:
    nodes = Nodes.of(fit)
    shares, success = np.exp(nodes.log_weights), expit(nodes.logits)
    if fit.tally.n_people * shares.min() < 2:
        return [note("empty_class")]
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
    return [note("pair_coincides", first=pair[0] + 1, second=pair[1] + 1)]


def gap_notes(tally: Tally) -> list[Note]:
    """The assumption about missing answers, and whether the data speak against it."""
    if not (found := tally.selection).is_found:
        return [note("gaps_unrelated")] * tally.events.has_gaps
    item = None if found.item is None else tally.space.variables[found.item]
    notes = [note("gaps_related", item=item, z=found.z)]
    notes += [note("likelihood_tests_only")] * bool(found.distorts_tests)
    return notes + [note("tables_withheld")] * bool(found.distorts_shares)
