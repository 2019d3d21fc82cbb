"""Shape, verdict and best model of the real data sets in ../shared/data, and their stability."""

from pathlib import Path

import pandas as pd

import bayesmix as bm

from .settings import show

FOLDER = Path(__file__).resolve().parents[3] / "shared" / "data"
OTHER_SEEDS = range(1, 5)


def data_sets():
    for path in sorted((FOLDER / "items").glob("*.csv")):
        if not path.stem.startswith("sat12_"):
            yield path.stem, bm.read_responses(path)
    for path in sorted((FOLDER / "surveys").glob("*.csv")):
        yield path.stem, bm.read_responses(path, items=_items_of(path))


def _items_of(path):
    frame = pd.read_csv(path).drop(columns=["female", "migra", "JKCREP"], errors="ignore")
    return [name for name, column in frame.items() if set(column.dropna()) == {0, 1}]


def run(settings):
    rows = []
    for name, data in data_sets():
        result = bm.compare(data, posterior=False, random_seed=settings.seed, progressbar=False)
        ranking, shape = result.ranking, result.shape
        others = [
            bm.rank_models(data, random_seed=s, progressbar=False).index[0] for s in OTHER_SEEDS
        ]
        changed = [best for best in others if best != ranking.index[0]]
        rows.append(
            {
                "Data": name,
                "People × items": f"{data.n_people:,} × {data.n_items}",
                "Shape": shape.answer,
                "Lead": f"{shape.lead:.1f}",
                "Verdict": result.verdict + ", borderline" * result.borderline,
                "Best model": ranking["label"].iloc[0],
                "Others close": ranking["close"].sum() - 1,
                "Other best / not close": f"{len(changed)} / {(~ranking['close'][changed]).sum()}",
            }
        )
    show("Real data", rows)
