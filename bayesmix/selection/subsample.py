"""The part of a very large data set on which shape and ranking are judged."""

import numpy as np

from ..data.tally import Space, Tally, tally_answers

MOST_PATTERNS, MOST_ANSWERS_EACH = 4000, 100


def manageable(tally: Tally, may_drop_items: bool = True) -> Tally:
    """At most so many patterns of so many answers. The same data always give the same part."""
    if not tally.space.of_items:
        return tally
    share = MOST_ANSWERS_EACH / tally.events.most_answers
    # Gaps that follow the answers can be ignored only with all those answers at hand.
    if may_drop_items and share < 1 and not tally.selection.distorts_tests:
        n_items = len(tally.space.variables)
        kept = np.linspace(0, n_items - 1, round(share * n_items)).astype(int)
        space = Space.from_items([tally.space.variables[at] for at in kept])
        tally = tally_answers(space, tally.events.rows[:, kept], tally.counts)
    if len(tally.events) <= MOST_PATTERNS:
        return tally
    counts, rng = tally.whole_counts("Shape or ranking"), np.random.default_rng(0)
    return tally.with_counts(rng.binomial(counts, MOST_PATTERNS / len(counts))).occupied()
