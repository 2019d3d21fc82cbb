"""Time a maximum-likelihood fit, and judge what it returns."""

from functools import partial

from threadpoolctl import threadpool_limits

from . import ours, peers
from .answers import load
from .likelihood import log_likelihood
from .timing import median_time


def measure(package, model, name, settings, **repeats):
    answers = load(name)
    threads = settings.pop("threads", None)
    fit = partial(ours.estimate, model) if package == "bayesmix" else getattr(peers, package)
    fit = partial(fit, **settings)
    fit(answers[:: max(1, len(answers) // 500)])  # imports and compiling are not the fit
    with threadpool_limits(threads):
        seconds, estimates = median_time(fit, answers, **repeats)
    return {"seconds": seconds, "log_likelihood": log_likelihood(model, answers, estimates)}
