"""The verdict alone, for tests and studies that run many."""

import bayesmix as bm


def verdict_only(data, **options):
    bare = {"posterior": False, "shape": False, "ranking": False, "random_seed": 0}
    return bm.compare(data, **bare | options)
