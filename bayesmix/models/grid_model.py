"""Item models in which answers are independent given a node of a latent grid."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import pymc as pm
import pytensor.tensor as pt
from pytensor.graph.traversal import ancestors

from ..data.tally import Events, Space
from ..errors import DataError
from .component import Component
from .grid import Arrays, Grid, Tensor, Tensors
from .numerics import numerics

_NODES = "ability nodes"
_WRONG_THEN_RIGHT = {("0", "1"), ("1", "2"), ("wrong", "right"), ("no", "yes"), ("false", "true")}


@dataclass(frozen=True, kw_only=True, repr=False)
class GridModel(Component):
    """A model whose latent variable is summed out over nodes. It works on tests of any length.

    To bring your own, subclass this and write `parameters` and `latent_grid`.
    """

    latent: ClassVar[Literal["ability", "class"] | None] = "ability"

    def latent_grid(self, params: Tensors) -> tuple[Tensor, ...]:
        """Each node's log weight, which need not be normalised, and its logit for each item.

        If the nodes are abilities of your own, not from `abilities`, return them third.
        """
        raise NotImplementedError

    @property
    def n_items(self) -> Tensor:
        """The number of items, for use inside `parameters` and `latent_grid`."""
        return numerics().length("item")

    @staticmethod
    def abilities(slopes: Tensor) -> tuple[Tensor, Tensor]:
        """Nodes and log weights for a standard normal ability, fine enough for these slopes."""
        nodes = numerics().ability_nodes(pt.sum(slopes**2))
        nodes.name = _NODES
        return nodes, -(nodes**2) / 2

    @property
    def holds_for_subsets(self) -> bool:
        return self.serves_any_size

    def check(self, space: Space) -> None:
        if not space.is_binary:
            raise DataError(
                f"{self.label} describes right/wrong answers, and this table has structural zeros "
                "or a variable without exactly two categories. Choose a table model, such as "
                "Independence."
            )
        for name, labels in zip(space.variables, space.labels, strict=True):
            if tuple(label.lower() for label in labels) not in _WRONG_THEN_RIGHT:
                raise DataError(
                    f"{self.label} takes a variable's second category as the right answer, and "
                    f"{name} has {labels[0]!r} and then {labels[1]!r}. Label them 0 and 1, or read "
                    "the data with read_responses(..., right=, wrong=)."
                )

    def coords(self, space: Space) -> dict[str, Sequence]:
        return {"item": space.variables}

    def log_weight(self, params: Tensors, cells: Tensor) -> Tensor:
        return self.grid(params, {}).log_prob(cells)

    def grid_inputs(self, space: Space) -> Arrays:
        return {}

    def grid(self, params: Tensors, inputs: Tensors) -> Grid:
        log_weights, logits, *positions = map(pt.as_tensor, self.latent_grid(params))
        if self.latent == "class":
            positions = [pt.arange(log_weights.shape[0])]
        positions += [v for v in ancestors([log_weights, logits]) if v.name == _NODES]
        return Grid.of_binary(log_weights, logits, *positions[:1])

    def inputs(self, events: Events) -> Arrays:
        return numerics().inputs(events)

    def log_likelihood(self, params: Tensors, inputs: Tensors, counts: Tensor) -> Tensor:
        return numerics().log_likelihood(self.grid(params, inputs), inputs, counts)


def weak_logit() -> Tensor:
    """The default prior of an item's logit. It keeps boundary fits finite."""
    return pm.Normal.dist(0, 3)
