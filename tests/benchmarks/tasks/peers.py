"""The peers' maximum-likelihood fits. Each imports its own package, to be charged for no other."""

from ..protocol import SEED, STARTS
from .answers import distinct


def mirt(answers, nodes, tolerance, step_tolerance):
    from mirt.estimation.em import EMEstimator
    from mirt.models.dichotomous import TwoParameterLogistic

    items = answers.shape[1]
    # `fit_mirt` hides the M step's tolerance, whose default stalls it on large data.
    estimator = EMEstimator(
        constraints=[("discrimination", list(range(items)))],  # its "1PL" fixes the slope
        n_quadpts=nodes,
        tol=tolerance,
        item_optim_ftol=step_tolerance,
        accelerate="squarem",
        compute_standard_errors=False,
    )
    # It counts distinct patterns by itself.
    parameters = estimator.fit(TwoParameterLogistic(items), answers).model.parameters
    return parameters["discrimination"][0], parameters["difficulty"]


def girth(answers, nodes, bound):
    from girth import onepl_mml

    options = {"quadrature_n": nodes, "quadrature_bounds": (-bound, bound)}
    fit = onepl_mml(answers.T, options=options)
    return fit["Discrimination"], fit["Difficulty"]


def stepmix(answers, tolerance):
    from stepmix import StepMix

    patterns, counts = distinct(answers)
    model = StepMix(
        n_components=2,
        measurement="bernoulli",
        n_init=STARTS,
        abs_tol=tolerance,
        max_iter=10_000,
        random_state=SEED,
        progress_bar=0,
    )
    parameters = model.fit(patterns, sample_weight=counts).get_parameters()
    return parameters["weights"][0], *parameters["measurement"]["pis"]
