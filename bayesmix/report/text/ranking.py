"""The ranking of models, in words."""

from typing import Any

import pandas as pd

from .document import Section, TextTable
from .words import joined, number, opening, part_used, percent, sentences, when

_EXACT = {"rasch": "Rasch", "lsm": "the LSM"}
# Each richer model in a sentence, and what it adds to the exact one of its kind.
_RICHER = {
    "two_pl": ("the 2PL", "unequal slopes"),
    "three_pl": ("the 3PL", "guessing and unequal slopes"),
    "two_dimensions": ("the model with two dimensions", "a second dimension"),
    "continuum_and_class": ("a continuum with one free class", "a class of people apart"),
    "3_class": ("the 3-class model", "a further class"),
    **{f"{k}_class": (f"the {k}-class model", "further classes") for k in range(4, 7)},
}


def best_model(ranking: pd.DataFrame, shape: str | None) -> str:
    """`shape` is the answer that the sentence must not seem to contradict."""
    ranked = ranking.dropna(subset="held_out")
    best, close = str(ranked.index[0]), ranked["label"][ranked["close"]].iloc[1:]
    name, adds = _RICHER.get(best, (_EXACT.get(best, best), ""))
    first = f"Of {len(ranked)} models, {name} predicts new people best"
    if exact := [_EXACT[str(model)] for model in close.index if adds and model in _EXACT]:
        gain = f"its gain over {joined(sorted(exact))}, from {adds},"
        return f"{first}, but {gain} is too small to be sure of."
    has_classes = pd.notna(ranked["entropy"].iloc[0])
    names = [_RICHER.get(str(model), (_EXACT.get(str(model), ""),))[0] for model in close.index]
    rivals = joined(names) if 0 < len(close) <= 2 else f"another {len(close)}"
    return sentences(
        f"{first}{when(adds, f': it adds {adds}')}.",
        when(len(close), f"{opening(rivals)} {'comes' if len(close) == 1 else 'come'} close."),
        when(has_classes and shape != "classes", "Classes can also be steps along a continuum."),
        when(not has_classes and shape == "classes", "That does not undo the gap."),
    )


def table(ranking: pd.DataFrame, data: Any) -> Section:
    rows = []
    for at, row in enumerate(ranking.to_dict("records")):
        behind = f"{number(-row['difference'], 1)} ± {number(row['difference_se'], 1)}"
        rows.append(
            {
                "Model": row["label"],
                "Held out": number(row["held_out"], 1) or "no fit",
                "Behind": when(at and pd.notna(row["held_out"]), behind + when(row["close"], "*")),
                "AIC": number(row["aic"], 0),
                "BIC": number(row["bic"], 0),
                "RMSEA": number(row["rmsea"], 3),
                "Entropy": number(row["entropy"]),
                "Least": percent(row["smallest_class"], 0),
            }
        )
    note = sentences(
        "Held out is the log-likelihood of people who were left out of the fit. Least is the "
        "smallest class.",
        when(
            ranking["close"].sum() > 1, "A * marks a model that is too close to the best to call."
        ),
        part_used(ranking["people"].iloc[0], ranking["items"].iloc[0], data),
    )
    return Section("Which model predicts best", TextTable(rows, ["Model"], note))
