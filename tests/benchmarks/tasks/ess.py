"""One measure of sampling speed for every sampler."""

from ..protocol import PARAMETERS


def ess_per_second(model, posterior, seconds):
    import arviz as az  # late, so that only samplers carry its memory

    ess = az.ess(posterior, var_names=PARAMETERS[model], method="bulk")
    return {"ess_per_second": min(float(ess[name].min()) for name in PARAMETERS[model]) / seconds}
