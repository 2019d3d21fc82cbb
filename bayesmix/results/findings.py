"""Tests, notes and diagnostics as facts. `report` puts them into words."""

from dataclasses import dataclass, field, replace
from math import isnan, nan
from typing import Literal

type NoteKind = Literal[
    # A fit that is not identified.
    "barely_identified", "classes_coincide", "unrelated_items", "low_rank", "empty_class",
    "pair_coincides",
    # Cautions about a fit, and about gaps in its data.
    "steep_slope", "certain_items", "empty_cells", "unbounded_prior", "lone_start",
    "gaps_unrelated", "gaps_related", "likelihood_tests_only", "tables_withheld",
    # A comparison.
    "suspect_items", "sparse_table", "mixture_rank", "failed_splits", "no_lam", "half_sample",
    "no_pi_star", "unconverged",
    # A posterior that failed its checks.
    "not_finite", "high_r_hat", "low_ess", "divergences", "slow_part", "noisy_splits",
    "gaps_follow_answers", "few_scores",
    # DIF.
    "ungrouped", "equated_scores", "unmeasured_items", "withheld_items",
    # Words as they came, from a file of format 1.
    "text",
]  # fmt: skip
type TestName = Literal[
    "G2", "X2", "CR", "M2", "Q3", "G2_on_scores", "held_out_G2", "looser", "signed_root", "cox",
    "vuong", "nested", "difference", "held_out_difference",
]  # fmt: skip
type Reason = Literal[
    "no_df", "too_sparse", "selected", "not_counts", "too_long", "no_valid_test", "same_models",
    "imitation", "contains_rival", "reproduces_data",
]  # fmt: skip
type Fact = str | float | list[str] | None


@dataclass(frozen=True)
class Note:
    kind: NoteKind
    facts: dict[str, Fact] = field(default_factory=dict)


def note(kind: NoteKind, **facts: Fact) -> Note:
    return Note(kind, facts)


@dataclass(frozen=True)
class FitTest:
    """A test of relative or absolute fit. With a `reason`, it was withheld or not needed."""

    name: TestName | None
    statistic: float = nan
    df: float = nan
    p_value: float = nan
    reason: Reason | None = None
    rmsea: float = nan
    #: The rest describe a bootstrap, beside which χ² may give a p-value of its own.
    replicates: int = 0
    failed: int = 0
    mc_error: float = nan
    settled: bool = True
    p_chi2: float = nan

    @property
    def is_made(self) -> bool:
        return not isnan(self.p_value)

    def rejects(self, alpha: float) -> bool:
        """A model that cannot be tested cannot be rejected."""
        return bool(self.p_value <= alpha)


def withheld(reason: Reason, test: FitTest | None = None) -> FitTest:
    """A test without a p-value, though perhaps with its statistic."""
    return replace(test or FitTest(None), p_value=nan, reason=reason)


def not_needed(reason: Reason) -> FitTest:
    return FitTest(None, 0.0, 0, 1.0, reason)


@dataclass(frozen=True)
class Diagnostics:
    """The worst R-hat and effective sample sizes of a posterior, and the checks that it failed."""

    r_hat: float = nan
    ess_bulk: float = nan
    ess_tail: float = nan
    divergences: int = 0
    problems: tuple[Note, ...] = ()

    @property
    def reliable(self) -> bool:
        return not self.problems
