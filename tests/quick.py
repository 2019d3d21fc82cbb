"""The verdict alone, for tests and studies that run many."""

import numpy as np

import bayesmix as bm
from bayesmix.api.inputs import read_for
from bayesmix.data.tally import as_tally
from bayesmix.selection.evidence import gather_evidence


def verdict_only(data, **options):
    bare = {"posterior": False, "shape": False, "ranking": False, "random_seed": 0}
    return bm.compare(data, **bare | options)


def flow_only(data):
    """The tests of `verdict_only`, without λ, which is half the work on a small sample."""
    mixture, rng = bm.GeometricMixture(), np.random.default_rng(0).spawn(1)[0]
    tally = as_tally(read_for(data, mixture.parts))
    return gather_evidence(tally, mixture, method="bootstrap", alpha=0.05, rng=rng).flow
