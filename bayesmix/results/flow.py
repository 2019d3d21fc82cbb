"""Alvord and Macready's decision flow, steps I to IV."""

from dataclasses import dataclass

from .findings import FitTest

type Pair[T] = tuple[T, T]

_LETTER = {(True, True): "A", (False, True): "B", (True, False): "C", (False, False): "D"}


@dataclass(frozen=True)
class Decision:
    verdict: str
    path: tuple[str, ...]


def decide(names: Pair[str], relative: Pair[bool], absolute: Pair[bool]) -> Decision:
    """Follow the flow, given whether each model's relative and absolute fit is acceptable.

    Examples
    --------
    >>> decide(("rasch", "lsm"), relative=(True, False), absolute=(True, True))
    Decision(verdict='rasch', path=('I-C', 'IV-A'))
    """
    first_step = _LETTER[relative]
    passes = (relative[0] and absolute[0], relative[1] and absolute[1])
    second_step = {
        "A": [f"II-{_LETTER[absolute]}"],
        "B": ["III-A" if absolute[1] else "III-B"],
        "C": ["IV-A" if absolute[0] else "IV-B"],
        "D": [],
    }[first_step]
    verdict = {"A": "both", "B": names[1], "C": names[0], "D": "neither"}[_LETTER[passes]]
    return Decision(verdict, (f"I-{first_step}", *second_step))


@dataclass(frozen=True)
class FlowTests:
    """The flow's tests by model. Some methods add the mixture's own, on which nothing rests."""

    relative: dict[str, FitTest]
    absolute: dict[str, FitTest]
    alpha: float

    @property
    def by_kind(self) -> dict[tuple[str, str], FitTest]:
        kinds = {"relative": self.relative, "absolute": self.absolute}
        return {(kind, name): t for kind, tests in kinds.items() for name, t in tests.items()}

    @property
    def is_simulated(self) -> bool:
        return any(test.replicates for test in self.by_kind.values())

    @property
    def decision(self) -> Decision:
        first, second = self.relative
        outcomes = (
            (not tests[first].rejects(self.alpha), not tests[second].rejects(self.alpha))
            for tests in (self.relative, self.absolute)
        )
        return decide((first, second), *outcomes)

    @property
    def is_borderline(self) -> bool:
        """Whether the verdict could turn on a p-value that simulation left unsettled."""

        def is_open(name: str) -> bool:
            settled = [t for t in (self.relative[name], self.absolute[name]) if t.settled]
            return len(settled) < 2 and not any(test.rejects(self.alpha) for test in settled)

        return any(map(is_open, self.relative))


@dataclass(frozen=True)
class Challenge:
    """The test of a third model, which could explain the winner's win in another way."""

    label: str
    test: FitTest
    fits_as_well: bool
