"""The latent grid, on which every item model sums out what people differ in."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pytensor.tensor as pt

type Tensor = pt.TensorVariable
type Tensors = dict[str, Tensor]
type Arrays = dict[str, np.ndarray]

CERTAIN_LOGIT = 700.0
_SURE = 100.0


@dataclass(frozen=True, eq=False)
class Grid:
    """Nodes, given each of which a person's answers are independent.

    Parameters
    ----------
    log_weights
        (stratum, node): each node's log weight in each stratum of people, normalised or not.
    logits
        (node, item, category): the log odds of each category after the first, against the first.
        An item with fewer categories than the rest has -inf for those that it lacks.
    positions
        (node, ...): each node's ability, class or profile of skills, if it is known.
    """

    log_weights: Any  # Tensors in a model. Arrays, perhaps for a batch of estimates, in a fit.
    logits: Any
    positions: Any = None

    @classmethod
    def of_binary(cls, log_weights: Any, logits: Any, positions: Any = None) -> Grid:
        """The case of right and wrong answers in one stratum: (node) and (node, item)."""
        return cls(log_weights[None], logits[:, :, None], positions)

    @property
    def binary(self) -> tuple[Any, Any]:
        """The weights and logits of that case."""
        return self.log_weights.squeeze(-2), self.logits.squeeze(-1)

    def log_prob(self, answers: Tensor, strata: Tensor | int = 0) -> Tensor:
        """The log probability of each row of category numbers, in which NaN or -1 is a gap."""
        logits = pt.clip(self.logits, -CERTAIN_LOGIT, CERTAIN_LOGIT)
        first = -pt.logaddexp(0, pt.logsumexp(logits, axis=2))
        chosen = pt.eq(answers[:, :, None], 1 + pt.arange(logits.shape[2])).astype(logits.dtype)
        given_node = (answers >= 0) @ first.T + chosen.flatten(2) @ logits.flatten(2).T
        log_weights = pt.special.log_softmax(self.log_weights, axis=1)
        return pt.logsumexp(log_weights[strata] + given_node, axis=1)


def with_asymptotes(logits: Tensor, guess: Tensor, slip: Tensor | float) -> Tensor:
    """The logits of chances that run from `guess` to 1 - `slip`, and not from 0 to 1."""
    odds = pt.exp(pt.clip(logits, -_SURE, _SURE))
    return pt.log((guess + (1 - slip) * odds) / (1 - guess + slip * odds))
