"""One measure of sampling speed for every sampler."""

from ..protocol import PARAMETERS, SAMPLER_SEEDS
from .timing import timed


def smallest_ess(model, posterior):
    import arviz as az  # late, so that only samplers carry its memory

    ess = az.ess(posterior, var_names=PARAMETERS[model], method="bulk")
    return min(float(ess[name].min()) for name in PARAMETERS[model])


def over_seeds(model, run, posterior_of):
    """All the runs' smallest ESS, over all their time."""
    runs = [timed(run, seed) for seed in SAMPLER_SEEDS]
    ess = sum(smallest_ess(model, posterior_of(result)) for _, result in runs)
    return {"ess_per_second": ess / sum(seconds for seconds, _ in runs)}
