"""The four ways to the flow's four tests."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ..data.categories import are_patterns, profile_table, require_people
from ..data.tally import Blocks, Tally, random_parts
from ..errors import DataError
from ..inference.engine import Engine
from ..inference.goodness import (
    SELECTED,
    TEST_COLUMNS,
    TOO_SPARSE,
    asymptotic_test,
    chi_squared_row,
    free_cells,
    full_table_row,
    is_too_sparse,
    loosening_row,
    power_divergence,
    suits_asymptotic_g2,
    withheld_row,
)
from ..inference.identification import n_parameters
from ..inference.point import PointFit, fit_point
from ..models.geometric import GeometricMixture
from ..progress import stage
from .default_tests import challenger_test, default_tests
from .flow import Decision, Pair, decide
from .joint import fit_mixture
from .lam import LamPosterior, holdout_posterior, split_posterior
from .shared_limits import Rows, rows_at_limit, shared_limit

METHODS = ("bootstrap", "two-stage", "joint", "alternating")
MAX_PEOPLE = 999_999_999


@dataclass(frozen=True)
class Evidence:
    """The fits and tests of one method, with whatever it learned about λ on the way."""

    fits: Pair[PointFit]
    rows: Rows
    alpha: float
    lam: LamPosterior | None = None
    mixture: PointFit | None = None
    mixture_optima: np.ndarray | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def names(self) -> Pair[str]:
        return self.fits[0].model.name, self.fits[1].model.name

    def accepts(self, kind: str, name: str) -> bool:
        # A model that cannot be tested cannot be rejected.
        return not self.rows[kind, name]["p_value"] <= self.alpha

    @property
    def decision(self) -> Decision:
        first, second = self.names
        outcomes = (
            (self.accepts(kind, first), self.accepts(kind, second))
            for kind in ("relative", "absolute")
        )
        return decide(self.names, *outcomes)

    @property
    def is_borderline(self) -> bool:
        """Whether the verdict could turn on a p-value that simulation left unsettled."""

        def is_open(name: str) -> bool:
            tests = [(kind, name) for kind in ("relative", "absolute")]
            settled = [test for test in tests if self.rows[test].get("settled", True)]
            return len(settled) < 2 and all(self.accepts(*test) for test in settled)

        return any(map(is_open, self.names))

    @property
    def degenerate(self) -> str | None:
        """Whether the answers lie at a limit that both models share, and at which."""
        return shared_limit(self.fits)

    @property
    def tests(self) -> pd.DataFrame:
        keys = sorted(self.rows, key=lambda key: key[0] != "relative")
        index = pd.MultiIndex.from_tuples(keys, names=["kind", "model"])
        table = pd.DataFrame([self.rows[key] for key in keys], index=index)
        if "settled" in table:
            table["settled"] = [self.rows[key].get("settled", True) for key in keys]
        extra = [column for column in table if column not in TEST_COLUMNS]
        return table[TEST_COLUMNS + extra].astype({"df": float})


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
    fits = fit_point(mixture.first, tally, rng), fit_point(mixture.second, tally, rng)
    if method == "bootstrap":
        rows = {
            (kind, null.model.name): row
            for null, rival in (fits, fits[::-1])
            for kind, row in default_tests(null, rival, alpha=alpha, blocks=blocks, rng=rng).items()
        }
        return Evidence(fits, rows | rows_at_limit(fits, rows), alpha)
    absolute = loosening_row if is_selected else asymptotic_test
    rows = {("absolute", fit.model.name): absolute(fit) for fit in fits}
    if holdout is not None:
        evidence = _two_stage(fits, rows, holdout, mixture, alpha, rng)
    else:
        evidence = _free_mixture(fits, rows, mixture, method == "alternating", alpha, rng)
    return replace(evidence, rows=rows | rows_at_limit(fits, rows))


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


def challenge(evidence: Evidence, rng: np.random.Generator) -> dict | None:
    """Test the winner's challenger against it: does another explanation fit as well?"""
    verdict = evidence.decision.verdict
    if verdict not in evidence.names:
        return None
    winner = evidence.fits[evidence.names.index(verdict)]
    challenger = winner.model.challenger()
    if challenger is None or challenger.name in evidence.names:
        return None
    row = challenger_test(fit_point(challenger, winner.tally, rng), winner, evidence.alpha, rng)
    return row | {"model": challenger.label, "fits_as_well": not row["p_value"] <= evidence.alpha}


def split_lam(
    evidence: Evidence, mixture: GeometricMixture, rng: np.random.Generator
) -> LamPosterior | None:
    """The posterior of λ over random splits, for the bootstrap method, whose tests give none.

    Each person's mixture is over the items that they answered, so gaps must not follow answers.
    """
    if evidence.fits[0].tally.selection.distorts_shares:
        return None
    # A boundary fit to part of the sample can call a held-out pattern impossible.
    first, second = (
        fit_point(fit.model.with_proper_priors(), fit.tally, rng) if fit.model.is_flat else fit
        for fit in evidence.fits
    )
    return split_posterior((first, second), mixture.lam_prior(), rng)


def _sparse_notes(tally: Tally) -> list[str]:
    """The paper's routes keep its G² test even where `goodness_of_fit` withholds the p-value."""
    if not (suits_asymptotic_g2(tally) and is_too_sparse(tally)):
        return []
    return [
        f"The absolute tests refer G² to χ², and {tally.n_people:,.0f} people in "
        f"{tally.space.n_cells:,} cells are too sparse for that, so their p-values and the verdict "
        'may mislead. The default method, "bootstrap", does not rely on χ².'
    ]


def _two_stage(
    fits: Pair[PointFit],
    rows: Rows,
    holdout: Tally,
    mixture: GeometricMixture,
    alpha: float,
    rng: np.random.Generator,
) -> Evidence:
    lam = holdout_posterior(fits, holdout, mixture.lam_prior(), rng)
    for fit in fits:
        log_prob = fit.log_prob(holdout.events)
        difference = max(0.0, 2 * (lam.maximum - holdout.counts @ log_prob))
        rows["relative", fit.model.name] = chi_squared_row(difference, 1, "held-out difference, χ²")
    # The mixture's G² is the last model's, less what mixing gained over it.
    own = float(power_divergence(holdout, log_prob)) - difference, free_cells(holdout) - 1
    rows["absolute", "mixture"] = _if_dense(holdout, *own, "held-out G², χ²")
    return Evidence(fits, rows, alpha, lam=lam, notes=_sparse_notes(fits[0].tally))


def _free_mixture(
    fits: Pair[PointFit],
    rows: Rows,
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
        rows["relative", fit.model.name] = chi_squared_row(difference, df, "difference, χ²")
    own = full_table_row(joint)
    rows["absolute", "mixture"] = _if_dense(joint.tally, own["statistic"], own["df"], "G², χ²")
    evidence = Evidence(fits, rows, alpha, mixture=joint, mixture_optima=optima)
    note = f"The mixture's Jacobian has rank {rank} for {joint.engine.size} parameters"
    note += (
        "." if rank == joint.engine.size else ". The tests use the rank, and priors do the rest."
    )
    return replace(evidence, notes=[note, *_sparse_notes(joint.tally)])


def _if_dense(tally: Tally, statistic: float, df: float, method: str) -> dict:
    if suits_asymptotic_g2(tally) and not is_too_sparse(tally):
        return chi_squared_row(statistic, df, method)
    return withheld_row(statistic, df, SELECTED if tally.selection.is_found else TOO_SPARSE)
