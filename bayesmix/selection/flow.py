"""Alvord and Macready's decision flow, steps I to IV."""

from dataclasses import dataclass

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
