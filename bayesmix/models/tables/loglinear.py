"""Log-linear models of a count table. They differ only in their design matrix."""

import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal

import numpy as np
import pymc as pm

from ...data.table import refuse_shifted_diagonal
from ...data.tally import Space, Tally
from ...errors import DataError
from ...results.findings import Note, note
from ..component import Component, Nesting
from ..grid import Arrays, Tensor, Tensors

type Terms = Iterator[tuple[str, np.ndarray]]

MAX_TERMS = 1000
MAX_DESIGN_ENTRIES = 20_000_000


@dataclass(frozen=True, kw_only=True, repr=False)
class DesignModel(Component):
    """log P(cell) = X @ ``coefficient`` + constant, with the first categories as the baseline.

    Fits are maximum likelihood unless `priors` says otherwise. Posterior draws, and
    ``priors=None``, use ``coefficient`` ~ Normal(0, 3).
    """

    priors: Mapping[str, Any] | Literal["flat"] | None = field(default="flat", hash=False)

    reads = "table"
    prior_names = ("coefficient",)
    size_free = is_identified = True

    def terms(self, space: Space) -> Terms:
        """The name and column of each term. Redundant ones are dropped afterwards."""
        return _interactions(space, [(variable,) for variable in range(len(space.variables))])

    def default_name(self) -> str:
        return self.title.replace("-", "_").replace(" ", "_")

    def graph_key(self) -> Hashable:
        return DesignModel, self.prior_key

    @property
    def n_starts(self) -> int:
        return 2

    def parameters(self) -> Tensors:
        return {"coefficient": self.prior("coefficient", pm.Normal.dist(0, 3), ["term"])}

    def coords(self, space: Space) -> dict[str, Sequence]:
        items = {"item": space.variables} if space.of_items else {}
        return {"term": _design(self, space)[0], **items}

    def design(self, space: Space) -> np.ndarray:
        return _design(self, space)[1]

    def cell_inputs(self, space: Space) -> Arrays:
        return {"design": self.design(space)}

    def cell_log_weight(self, params: Tensors, inputs: Tensors) -> Tensor:
        return inputs["design"] @ params["coefficient"]

    def starts(self, tally: Tally, n_starts: int, rng: np.random.Generator) -> Arrays:
        design = self.design(tally.space)
        best = np.zeros(design.shape[1])
        if tally.events.are_cells:
            counts = tally.on_all_cells().counts
            counts = counts + 0.1 * counts.mean()
            weighted = np.sqrt(counts)[:, None] * np.column_stack([np.ones(len(design)), design])
            best = np.linalg.lstsq(weighted, np.sqrt(counts) * np.log(counts))[0][1:]
        noise = rng.normal(size=(n_starts, len(best))) / np.abs(design).max(axis=0)
        return {"coefficient": best + 0.3 * noise * (np.arange(n_starts) > 0)[:, None]}

    def cautions(self, estimates: Arrays, space: Space, n_people: float) -> list[Note]:
        spread = np.ptp(self.design(space) @ estimates["coefficient"])
        return [note("empty_cells")] if spread >= np.log(n_people + 1) + 12 else []

    def contains(self, other: Component, space: Space) -> Nesting:
        mine, theirs = self.design(space), other.design(space)
        if theirs is None or theirs.shape[1] >= mine.shape[1]:
            return None
        both = np.column_stack([np.ones(len(mine)), mine, theirs])
        return "inside" if np.linalg.matrix_rank(both) == mine.shape[1] + 1 else None


@dataclass(frozen=True, kw_only=True, repr=False)
class Independence(DesignModel):
    """All variables are independent. With structural zeros, they are so in the other cells."""

    title = "independence"


@dataclass(frozen=True, kw_only=True, repr=False)
class QuasiIndependence(DesignModel):
    """Independence off the diagonal of a square table; each diagonal cell is free."""

    title = "quasi-independence"

    def terms(self, space: Space) -> Terms:
        return itertools.chain(super().terms(space), _diagonal(space, self.label))


@dataclass(frozen=True, kw_only=True, repr=False)
class UniformAssociation(DesignModel):
    """One odds ratio for all adjacent rows and columns; its log is the term ``association``."""

    title = "uniform association"

    def terms(self, space: Space) -> Terms:
        _require_two_way(space, self.label)
        scores = space.cells.rows - (np.array(space.levels) - 1) / 2
        return itertools.chain(super().terms(space), [("association", scores.prod(axis=1))])


@dataclass(frozen=True, kw_only=True, repr=False)
class QuasiUniformAssociation(UniformAssociation):
    """Uniform association off the diagonal of a square table; each diagonal cell is free."""

    title = "quasi-uniform association"

    def terms(self, space: Space) -> Terms:
        return itertools.chain(super().terms(space), _diagonal(space, self.label))


@dataclass(frozen=True, repr=False)
class LogLinear(DesignModel):
    """The hierarchical model that fits the given margins.

    Parameters
    ----------
    margins
        Lists of variable names. ``[["A", "C"], ["B", "C"]]`` makes A and B independent given C.
        A variable that is in no margin is uniform.
    """

    margins: Sequence[Sequence[str]]

    def __post_init__(self) -> None:
        margins = ((m,) if isinstance(m, str) else tuple(map(str, m)) for m in self.margins)
        object.__setattr__(self, "margins", tuple(margins))
        super().__post_init__()

    def default_name(self) -> str:
        return "".join(f"[{','.join(margin)}]" for margin in self.margins)

    def terms(self, space: Space) -> Terms:
        unknown = {name for margin in self.margins for name in margin} - set(space.variables)
        if unknown or not any(self.margins):
            raise DataError(
                f"The margins name {', '.join(sorted(unknown)) or 'nothing'}, but the table's "
                f"variables are {', '.join(space.variables)}."
            )
        effects = {
            effect
            for margin in self.margins
            for order in range(1, len(margin) + 1)
            for effect in itertools.combinations(sorted(map(space.variables.index, margin)), order)
        }
        return _interactions(space, sorted(effects, key=lambda effect: (len(effect), effect)))


def _interactions(space: Space, effects: Sequence[tuple[int, ...]]) -> Terms:
    rows = space.cells.rows
    for effect in effects:
        for cell in itertools.product(*(range(1, space.levels[at]) for at in effect)):
            parts = zip(effect, cell, strict=True)
            name = ":".join(f"{space.variables[at]}={space.labels[at][i]}" for at, i in parts)
            yield name, (rows[:, effect] == cell).all(axis=1)


def _require_two_way(space: Space, label: str) -> None:
    if len(space.levels) != 2:
        raise DataError(
            f"The model of {label} needs a two-way table, and this one has {len(space.levels)} "
            "variables. Choose two with read_table(..., variables=[...]), or use LogLinear."
        )


def _diagonal(space: Space, label: str) -> Terms:
    _require_two_way(space, label)
    if space.levels[0] != space.levels[1]:
        raise DataError(
            f"The model of {label} frees the diagonal, so it needs a square table, and this one is "
            f"{space.levels[0]} by {space.levels[1]}. To leave out other cells, mark them with "
            "read_table(..., structural_zeros=...) and use the model without 'quasi'."
        )
    refuse_shifted_diagonal(*space.labels)
    for at, category in enumerate(space.labels[0]):
        yield f"diagonal={category}", (space.cells.rows == at).all(axis=1)


@lru_cache(maxsize=32)
def _design(model: DesignModel, space: Space) -> tuple[tuple[str, ...], np.ndarray]:
    """The model's terms, less any that the constant and earlier terms already span."""
    limit = min(MAX_TERMS, MAX_DESIGN_ENTRIES // len(space.cells))
    terms = list(itertools.islice(model.terms(space), limit + 1))
    if len(terms) > limit:
        raise DataError(
            f"The model has more than {limit:,} terms, the limit for a table of this size. "
            "Pool categories, or fit smaller margins."
        )
    design = np.column_stack([column for _, column in terms]).astype(float)
    centred = design - design.mean(axis=0)
    gram, kept = centred.T @ centred, []
    for at in range(len(terms)):
        if gram[at, at] > 1e-7:
            kept.append(at)
            gram[at:, at:] -= np.outer(gram[at:, at], gram[at, at:] / gram[at, at])
    return tuple(terms[at][0] for at in kept), np.ascontiguousarray(design[:, kept])
