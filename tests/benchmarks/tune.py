"""Find each peer's best settings and store them: `python -m tests.benchmarks.tune`.

The search is too slow for every run, so repeat it when a peer has a new release. The benchmark
still checks the accuracy of every fit that it times.
"""

import json
from functools import cache, partial
from itertools import islice

from .paths import SETTINGS, why_absent
from .protocol import ACCURACY, FIT_DATA
from .tasks import optimum
from .tasks.fitting import measure

PEERS = {"rasch": ("mirt", "girth"), "lsm": ("stepmix",)}
# Each ladder runs from cheap to exact.
LADDERS = {
    "mirt": {
        "nodes": (7, 9, 11, 15, 21, 25, 31, 41, 51, 61, 81),
        "tolerance": (1, 0.1, 0.03, 0.01, 0.001, 1e-4),
        "step_tolerance": (1e-6, 1e-12, 1e-15),
    },
    "girth": {"nodes": (11, 15, 21, 31, 41), "bound": (4.5, 6)},
    "stepmix": {"tolerance": tuple(10.0**-power for power in range(3, 13))},
}


def accurate_settings(ladders, accurate):
    """Settings that are accurate, the cheapest first."""
    (key, ladder), *others = ladders.items()
    rest = dict(others)
    for value in ladder:
        if not accurate(**{key: value}, **_most_exact(rest)):
            continue
        if not rest:
            yield {key: value}
            continue
        loosest = next(accurate_settings(rest, partial(accurate, **{key: value})))
        yield {key: value} | loosest


def _most_exact(ladders):
    return {key: ladder[-1] for key, ladder in ladders.items()}


def tune(peer, model, name):
    best = optimum.find(model, name)["log_likelihood"]

    @cache
    def trial(**settings):
        result = measure(peer, model, name, dict(settings), budget=0.1)
        gap = best - result["log_likelihood"]
        print(name, peer, settings, f"{result['seconds']:.3g} s, short by {gap:.2g}", flush=True)
        return gap > ACCURACY, result["seconds"]

    def accurate(**settings):
        return not trial(**settings, threads=1)[0]

    # Try two, since a few more nodes can allow a far looser tolerance.
    found = list(islice(accurate_settings(LADDERS[peer], accurate), 2))
    if not found:
        return _most_exact(LADDERS[peer]) | {"threads": 1}
    candidates = (each | {"threads": threads} for each in found for threads in (1, None))
    return min(candidates, key=lambda settings: trial(**settings))


def store(model, name):
    tuned = {peer: tune(peer, model, name) for peer in PEERS[model]}
    stored = json.loads(SETTINGS.read_text())
    stored[model][name] = tuned
    SETTINGS.write_text(json.dumps(stored, indent=2, ensure_ascii=False) + "\n")


def main():
    for model in PEERS:
        for name in FIT_DATA:
            if not why_absent(name):
                store(model, name)


if __name__ == "__main__":
    main()
