"""The peers' maximum-likelihood fits. Each imports its own package, to be charged for no other."""

from ..protocol import SEED, STARTS
from .answers import distinct


def mirt(answers, nodes, tolerance):
    from mirt import fit_mirt

    # Its "1PL" fixes the slope at 1. It counts distinct patterns by itself.
    parameters = fit_mirt(
        answers,
        model="2PL",
        constraints=[("discrimination", list(range(answers.shape[1])))],
        n_quadpts=nodes,
        tol=tolerance,
        accelerate="squarem",
        compute_standard_errors=False,
    ).model.parameters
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
