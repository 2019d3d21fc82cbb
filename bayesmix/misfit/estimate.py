"""The estimate of π*: the global optimum on the observed shares."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..data.tally import Tally
from ..engine.engine import Engine
from ..engine.identification import jacobian_rank
from ..engine.map_fit import fit_from
from ..errors import ConvergenceError, DataError
from ..models.component import Component
from .slp import Family, ascend, index_at, residual_of
from .vertex_enumeration import best_vertices

N_OPTIMA = 12
_MAX_JACOBIAN = 400_000  # Categories times parameters.
_NOMINAL_PEOPLE = 2000


@dataclass(frozen=True, eq=False)
class Problem:
    """A model, and a table that lists all its categories."""

    model: Component
    table: Tally

    def __post_init__(self) -> None:
        if len(self.table.counts) * self.engine.size > _MAX_JACOBIAN:
            raise DataError(
                f"π* is limited to {_MAX_JACOBIAN:,} cells times parameters, and this is "
                f"{len(self.table.counts):,} times {self.engine.size}. Pool categories."
            )

    @cached_property
    def engine(self) -> Engine:
        return Engine(self.model, self.table.space)

    @cached_property
    def family(self) -> Family:
        return Family.of(self.engine, self.table.events)

    @cached_property
    def shares(self) -> np.ndarray:
        return self.table.counts / self.table.n_people

    @cached_property
    def rank(self) -> int:
        if self.family.design is not None:
            return self.engine.size
        return jacobian_rank(self.family.log_q, self.starts(2)[0])

    @property
    def df(self) -> int:
        return len(self.shares) - 1 - self.rank

    def starts(self, n_starts: int) -> np.ndarray:
        """Starts that depend on the shares alone, so that the estimate does too."""
        nominal = self.table.with_counts(np.round(self.shares, 12) * _NOMINAL_PEOPLE)
        return self.engine.starts(nominal, n_starts, np.random.default_rng(0))

    @cached_property
    def centre(self) -> np.ndarray:
        """The ordinary MAP fit, under proper priors."""
        engine = Engine(self.model.with_proper_priors(), self.table.space)
        return fit_from(engine, self.table, self.starts(self.model.n_starts)).x


@dataclass(frozen=True)
class Decomposition:
    """P = (1 - pi) fitted + pi residual. `optima` holds x at distinct optima, the best first."""

    pi: float
    fitted: np.ndarray
    residual: np.ndarray
    optima: np.ndarray
    is_proved: bool


def decompose(problem: Problem) -> Decomposition:
    family, shares = problem.family, problem.shares
    optima, is_proved = find_optima(problem, shares)
    pi, fitted = index_at(family, shares[None], optima)
    order = np.argsort(pi, kind="stable")
    pi, fitted = pi[order[:1]], fitted[order[:1]]
    if pi[0] == 1:  # No Q avoids the empty cells.
        fitted = np.exp(family.log_q(optima[order[:1]]))
    residual = residual_of(shares[None], pi, fitted)[0]
    if not np.allclose((1 - pi) * fitted[0] + pi * residual, shares, rtol=0, atol=1e-8):
        raise ConvergenceError(f"The search for π* of {problem.model.label} found no solution.")
    return Decomposition(float(pi[0]), fitted[0], residual, optima[order], is_proved or pi[0] == 0)


def find_optima(
    problem: Problem, shares: np.ndarray, *, thorough: bool = True
) -> tuple[np.ndarray, bool]:
    """x at the best distinct optima for these shares, and whether the first is proved best."""
    family = problem.family
    log_p = family.log_shares(shares)
    if family.design is not None and thorough:
        vertices = best_vertices(family.design, log_p, N_OPTIMA)
        if vertices is not None:
            vertices[:1] = ascend(family, log_p, vertices[:1], 2, 1e-13)[0]
            return vertices, True
    x = _first_starts(problem, shares, thorough)
    # Halving the field as it climbs spends the work on the starts that matter.
    for n_steps in (6, 10, 25):
        x, log_described = ascend(family, log_p, x, n_steps, 1e-7)
        x = x[_distinct(log_described, 1e-6)[: max(N_OPTIMA if thorough else 4, len(x) // 3)]]
    x, log_described = ascend(family, log_p, x[:N_OPTIMA], 150 if thorough else 10, 1e-10)
    return x[_distinct(log_described, 1e-4)], False


def _first_starts(problem: Problem, shares: np.ndarray, thorough: bool) -> np.ndarray:
    family, size, rng = problem.family, problem.engine.size, np.random.default_rng(0)
    work = len(shares) * size
    if family.design is not None:
        # The best fit to a random weighting of the cells is a good place to look for a vertex.
        n_starts = int(np.clip(3e8 / (work * size), 12, 600)) if thorough else 24
        full = np.column_stack([np.ones(len(shares)), family.design])
        target = np.log(shares + 0.01 * shares.mean())
        noise = rng.normal(size=(len(shares), n_starts)) * np.linspace(0, 2, n_starts)
        return np.linalg.lstsq(full, target[:, None] + noise)[0][1:].T.copy()
    n_starts = int(np.clip(4e4 / work, 16, 120)) if thorough else 12
    x = problem.starts(n_starts)
    x += rng.normal(size=x.shape) * np.linspace(0, 0.6, n_starts)[:, None]
    if (shares > 0).all():
        return x
    # Q must vanish in an empty cell. Approach that limit gently, and also jump to each boundary.
    for floor in shares[shares > 0].min() * np.array([0.5, 1e-2, 1e-4]):
        x = ascend(family, np.log(np.maximum(shares, floor)), x, 4, 1e-5)[0]
    centre = problem.starts(2)[0]
    return np.vstack([x, centre + 12 * np.eye(size), centre - 12 * np.eye(size)])


def _distinct(log_described: np.ndarray, gap: float) -> np.ndarray:
    """Positions from the highest down, with one for each value."""
    order = np.argsort(-log_described)
    with np.errstate(invalid="ignore"):
        return order[np.append(True, -np.diff(log_described[order]) > gap)]
