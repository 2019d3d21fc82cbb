"""Setting aside the items that run against the rest, before they can decide an analysis."""

from dataclasses import replace
from itertools import compress

import numpy as np

from ..data.keying import critical_z, opposed_items
from ..data.responses import Responses
from ..data.tally import as_tally
from ..threads import exclusively

_REASON = "it runs against the other items"
# With more than this share, the test has two directions, and neither is the odd one out.
_MINORITY = 1 / 3


def screened(responses: Responses, *, set_aside: bool) -> Responses:
    """Name such items in `opposed` and, if asked, set a minority of them aside."""
    found = list(compress(responses.items, _opposed(responses)))
    unwanted = [name for name in found if name not in responses.kept]
    earlier = [name for name in responses.opposed if name in responses.set_aside]
    if (opposed := (*earlier, *found)) != responses.opposed:
        responses = replace(responses, opposed=opposed)
    if set_aside and len(found) <= _MINORITY * responses.n_items:
        return responses.without(dict.fromkeys(unwanted, _REASON))
    return responses


def _opposed(responses: Responses) -> np.ndarray:
    if not (responses.has_gaps and (tally := as_tally(responses)).selection.distorts_shares):
        return opposed_items(responses.answers, responses.counts)
    # Choosing items by earlier answers makes any two run against each other, but not their slopes.
    from ..engine.map_fit import fit_map
    from ..models.items.two_pl import TwoPL

    with exclusively():
        fit = fit_map(TwoPL(), tally, np.random.default_rng(0))
        slopes = fit.values["discrimination"]
        if (slopes > 0).all():
            return slopes < 0
        return slopes < critical_z(len(slopes)) * fit.standard_errors["discrimination"]
