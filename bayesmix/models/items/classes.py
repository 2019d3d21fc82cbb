"""What the mastery model and the k-class model share."""

from dataclasses import dataclass
from itertools import compress

import numpy as np
from scipy.special import expit, logit

from ...data.tally import Space, Tally
from ...results.findings import Note, note
from ..component import Component, Nesting
from ..grid import Arrays
from ..grid_model import GridModel


@dataclass(frozen=True, kw_only=True, repr=False)
class ClassModel(GridModel):
    """People belong to classes, each with its own chance of success on each item."""

    latent = "class"
    size_free = True

    @property
    def n_classes(self) -> int:
        raise NotImplementedError

    def profiles(self, estimates: Arrays) -> tuple[np.ndarray, np.ndarray]:
        """The share of each class, and its chance of success on each item."""
        raise NotImplementedError

    def contains(self, other: Component, space: Space) -> Nesting:
        fewer = isinstance(other, ClassModel) and other.n_classes < self.n_classes
        design = other.design(space)
        independent = False
        if design is not None:  # Only main effects: they add nothing to the items' own columns.
            both = np.column_stack([np.ones(len(design)), space.cells.rows, design])
            independent = np.linalg.matrix_rank(both) == 1 + len(space.variables)
        return "boundary" if fewer or independent else None

    def cautions(self, estimates: Arrays, space: Space, n_people: float) -> list[Note]:
        shares, success = self.profiles(estimates)
        people = n_people * shares
        if people.min() < 2:
            return []  # An empty class is a doubt of its own.
        certain = (people[:, None] * np.minimum(success, 1 - success) < 1).any(axis=0)
        items = list(compress(space.variables, certain))
        return [note("certain_items", items=items)] if items else []


def finite_logit(probability: np.ndarray) -> np.ndarray:
    if not np.all((probability >= 0) & (probability <= 1)):
        raise ValueError("Shares and chances of success must lie between 0 and 1.")
    return np.clip(logit(probability), -35, 35)


def random_profiles(
    n_classes: int, tally: Tally, n_starts: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Shares and chances that range from classes ordered on every item to classes with no order."""
    disorder = np.linspace(0, 1, n_starts)[:, None, None]
    levels = np.linspace(-1, 1, n_classes)[:, None] * np.sqrt(n_classes - 1)
    noise = rng.normal(size=(n_starts, n_classes, len(tally.item_means)))
    logits = logit(tally.item_means) + (1 - 0.7 * disorder) * levels + 1.2 * disorder * noise
    logits -= tally.start_offsets(n_starts)[:, None]
    shares = rng.dirichlet(np.full(n_classes, 2.0), n_starts)
    shares[0] = 1 / n_classes
    return shares, expit(logits)
