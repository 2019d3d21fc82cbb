"""One measure of sampling speed for every sampler."""

from ..protocol import PARAMETERS, SAMPLER_SECONDS, SAMPLER_SEEDS
from .timing import timed


def smallest_ess(model, posterior):
    import arviz as az  # late, so that only samplers carry its memory

    ess = az.ess(posterior, var_names=PARAMETERS[model], method="bulk")
    return min(float(ess[name].min()) for name in PARAMETERS[model])


def over_seeds(model, run, posterior_of):
    """All the runs' smallest ESS, over all their time."""
    ess = spent = 0
    for seed in SAMPLER_SEEDS:
        seconds, result = timed(run, seed)
        ess, spent = ess + smallest_ess(model, posterior_of(result)), spent + seconds
        if spent > SAMPLER_SECONDS:
            break
    return {"ess_per_second": ess / spent}
