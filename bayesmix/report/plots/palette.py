"""One colour for each model, from Okabe and Ito's and Tol's colour-blind-safe sets."""

from collections.abc import Iterable
from itertools import cycle

INK, GREY, PALE = "#222222", "#777777", "#D9D9D9"
GROUP_COLOURS = ("#332288", "#AA4499")
ESTIMATE_MARK: dict = {"marker": "D", "color": INK, "mfc": "white", "ls": "", "ms": 6}

_USUAL = {
    "rasch": "#0072B2",
    "lsm": "#D55E00",
    "two_pl": "#009E73",
    "independence": "#CC79A7",
    "quasi_independence": "#E69F00",
    "uniform_association": "#117733",
    "quasi_uniform_association": "#56B4E9",
}
_SPARE = ("#882255", "#999933", "#44AA99", "#CC6677")


def model_colours(names: Iterable[str]) -> dict[str, str]:
    spare = cycle(_SPARE)
    return {name: _USUAL.get(name) or next(spare) for name in names}


def model_colour(name: str) -> str:
    return model_colours([name])[name]
