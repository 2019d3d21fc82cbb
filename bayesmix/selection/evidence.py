"""The four ways to the flow's four tests."""

from dataclasses import dataclass, replace

import numpy as np

from ..checks.goodness import (
    asymptotic_test,
    chi_squared_test,
    free_cells,
    full_table_test,
    is_too_sparse,
    power_divergence,
    suits_asymptotic_g2,
)
from ..checks.loosening import loosening_test
from ..data.categories import are_patterns, profile_table, require_people
from ..data.tally import Blocks, Tally, random_parts
from ..engine.engine import Engine
from ..engine.identification import n_parameters
from ..engine.map_fit import MapFit, fit_map
from ..errors import DataError
from ..models.mixtures.geometric import GeometricMixture
from ..progress import stage
from ..results.findings import FitTest, Note, note, withheld
from ..results.flow import Challenge, FlowTests, Pair
from .default_tests import default_tests
from .joint import fit_mixture
from .lam import LamPosterior, holdout_posterior
from .shared_limits import Tests, tests_at_limit

METHODS = ("bootstrap", "two-stage", "joint", "alternating")
MAX_PEOPLE = 999_999_999


@dataclass(frozen=True)
class Evidence:
    """The fits and tests of one method, with whatever it learned about λ on the way."""

    fits: Pair[MapFit]
    tests: Tests
    alpha: float
    lam: LamPosterior | None = None
    mixture: MapFit | None = None
    mixture_optima: np.ndarray | None = None
    challenge: Challenge | None = None
    notes: tuple[Note, ...] = ()

    @property
    def flow(self) -> FlowTests:
        relative, absolute = (
            {name: test for (own, name), test in self.tests.items() if own == kind}
            for kind in ("relative", "absolute")
        )
        in_order = {fit.model.name: relative[fit.model.name] for fit in self.fits}
        return FlowTests(in_order, absolute, self.alpha)


def gather_evidence(
    tally: Tally,
    mixture: GeometricMixture,
    *,
    method: str,
    alpha: float,
    rng: np.random.Generator,
    holdout: Tally | None = None,
    blocks: Blocks | None = None,
) -> Evidence:
    check_feasible(tally, mixture, method)
    if blocks is not None and not are_patterns(blocks, tally.space):
        require_people(profile_table(tally, blocks))
    is_selected = tally.selection.distorts_tests  # Half of the people might not show it.
    if method == "two-stage" and holdout is None:
        halves = random_parts(tally, [round(tally.n_people / 2)], rng)[0]
        tally, holdout = (tally.with_counts(half).occupied() for half in halves)
    stage("Fitting both models")
    fits = fit_map(mixture.first, tally, rng), fit_map(mixture.second, tally, rng)
    if method == "bootstrap":
        tests = {
            (kind, null.model.name): test
            for null, rival in (fits, fits[::-1])
            for kind, test in default_tests(
                null, rival, alpha=alpha, blocks=blocks, rng=rng
            ).items()
        }
        return Evidence(fits, tests | tests_at_limit(fits, tests), alpha)
    absolute = loosening_test if is_selected else asymptotic_test
    tests = {("absolute", fit.model.name): absolute(fit) for fit in fits}
    if holdout is not None:
        evidence = _two_stage(fits, tests, holdout, mixture, alpha, rng)
    else:
        evidence = _free_mixture(fits, tests, mixture, method == "alternating", alpha, rng)
    return replace(evidence, tests=tests | tests_at_limit(fits, tests))


def check_feasible(tally: Tally, mixture: GeometricMixture, method: str) -> None:
    """Refuse what cannot work, before anything is compiled."""
    if method not in METHODS:
        raise ValueError(f"method must be one of {', '.join(METHODS)}, not {method!r}.")
    tally.whole_counts("A test of fit")
    if tally.n_people > MAX_PEOPLE:
        raise DataError(
            f"A comparison is limited to {MAX_PEOPLE:,} people. With so many, every test rejects; "
            "use pi_star to measure the misfit."
        )
    if method == "two-stage":
        tally.require_unselected("The two-stage method, unlike the default,")
    space, (first, second) = tally.space, mixture.parts
    is_nested = first.contains(second, space) or second.contains(first, space)
    if is_nested and method != "bootstrap":
        raise DataError(
            f"One of {first.label} and {second.label} contains the other, so there is no mixture "
            'to estimate. Use method="bootstrap", which gives a nested pair the difference test.'
        )
    if method in ("joint", "alternating"):
        mixture.check(space)
    sizes = [Engine(part, space).size for part in mixture.parts]
    for part, size in zip(mixture.parts, sizes, strict=True):
        if size >= space.n_cells - 1 and not is_nested:
            raise DataError(
                f"{part.label} has {size} parameters for {space.n_cells - 1} free probabilities, "
                "so it could not be tested. Add items or categories, or choose a smaller model."
            )
    if method in ("joint", "alternating") and sum(sizes) + 1 > space.n_cells - 1:
        raise DataError(
            f"The mixture has {sum(sizes) + 1} parameters for {space.n_cells - 1} free "
            'probabilities, so it cannot be identified. Use method="bootstrap" or "two-stage".'
        )


def _sparse_notes(tally: Tally) -> tuple[Note, ...]:
    """The paper's routes keep its G² test even where `goodness_of_fit` withholds the p-value."""
    if not (suits_asymptotic_g2(tally) and is_too_sparse(tally)):
        return ()
    return (note("sparse_table", people=tally.n_people, cells=tally.space.n_cells),)


def _two_stage(
    fits: Pair[MapFit],
    tests: Tests,
    holdout: Tally,
    mixture: GeometricMixture,
    alpha: float,
    rng: np.random.Generator,
) -> Evidence:
    lam = holdout_posterior(fits, holdout, mixture.lam_prior(), rng)
    for fit in fits:
        log_prob = fit.log_prob(holdout.events)
        difference = max(0.0, 2 * (lam.maximum - holdout.counts @ log_prob))
        tests["relative", fit.model.name] = chi_squared_test("held_out_difference", difference, 1)
    # The mixture's G² is the last model's, less what mixing gained over it.
    own = float(power_divergence(holdout, log_prob)) - difference, free_cells(holdout) - 1
    tests["absolute", "mixture"] = _if_dense(holdout, chi_squared_test("held_out_G2", *own))
    return Evidence(fits, tests, alpha, lam=lam, notes=_sparse_notes(fits[0].tally))


def _free_mixture(
    fits: Pair[MapFit],
    tests: Tests,
    mixture: GeometricMixture,
    alternate: bool,
    alpha: float,
    rng: np.random.Generator,
) -> Evidence:
    joint, optima = fit_mixture(mixture, fits, alternate, rng)
    rank = n_parameters(joint.engine, joint.tally, joint.x)
    for fit in fits:
        difference = max(0.0, 2 * (joint.log_likelihood - fit.log_likelihood))
        df = rank - n_parameters(fit.engine, fit.tally, fit.x)
        tests["relative", fit.model.name] = chi_squared_test("difference", difference, df)
    tests["absolute", "mixture"] = _if_dense(joint.tally, full_table_test(joint))
    notes = note("mixture_rank", rank=rank, size=joint.engine.size), *_sparse_notes(joint.tally)
    return Evidence(fits, tests, alpha, mixture=joint, mixture_optima=optima, notes=notes)


def _if_dense(tally: Tally, test: FitTest) -> FitTest:
    if suits_asymptotic_g2(tally) and not is_too_sparse(tally):
        return test
    return withheld("selected" if tally.selection.is_found else "too_sparse", test)
