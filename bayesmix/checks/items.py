"""What a fitted model says about items: estimates, fit and curves."""

import numpy as np
import pandas as pd
from scipy.special import chdtrc, expit, logit

from ..data.responses import MISSING
from ..engine.map_fit import MapFit
from .scores import Nodes, logits_at

_GROUPS, _MIN_VARIANCE = 10, 1.0
_ROWS_AT_ONCE = 20_000
_BAND_DRAWS = 400
_FIT_COLUMNS = ("fit_x2", "fit_df", "fit_p")


def item_table(fit: MapFit) -> pd.DataFrame:
    right, answered = fit.tally.item_totals
    table = {"n": answered.astype(int), "share_right": right / answered}
    for name, dims in fit.engine.dims.items():
        if dims[-1:] == ("item",) and len(dims) <= 2:
            values, errors = (np.atleast_2d(v[name]) for v in (fit.values, fit.standard_errors))
            for at, (value, error) in enumerate(zip(values, errors, strict=True)):
                column = name if len(dims) == 1 else f"{name}_{at + 1}"
                table |= {column: value, f"{column}_se": error}
    table |= fit.model.item_extras(fit.values)
    if fit.model.latent and np.ndim(fit.grid.positions) == 1:
        is_valid = not fit.tally.selection.distorts_shares  # The notes on the data say why not.
        table |= _item_fit(Nodes.of(fit)) if is_valid else dict.fromkeys(_FIT_COLUMNS, np.nan)
    return pd.DataFrame(table, index=pd.Index(fit.tally.space.variables, name="item"))


def _item_fit(nodes: Nodes) -> dict[str, np.ndarray]:
    """Each item against its prediction from the other answers, in groups of the rest score."""
    tally = nodes.fit.tally
    n_items = nodes.logits.shape[1]
    logits = np.clip(nodes.logits, -30, 30)
    sums = np.zeros((2, n_items * _GROUPS))
    for at in range(0, len(tally.events), _ROWS_AT_ONCE):
        rows, counts = (a[at : at + _ROWS_AT_ONCE] for a in (tally.events.rows, tally.counts))
        right, answered = rows == 1, rows != MISSING
        posterior = nodes.posterior(rows)
        # Dividing an item's own factor out of the posterior leaves what the others say.
        if_right, if_wrong = (
            1 / (posterior @ (1 / expit(logits))),
            1 / (posterior @ (1 / expit(-logits))),
        )
        predicted = np.where(right, if_right, 1 - if_wrong)
        rest = (right.sum(axis=1)[:, None] - right) / np.maximum(answered.sum(axis=1) - 1, 1)[
            :, None
        ]
        cell = (np.arange(n_items) * _GROUPS + np.rint(rest * (_GROUPS - 1)).astype(int))[answered]
        for total, value in zip(
            sums, (right - predicted, predicted * (1 - predicted)), strict=True
        ):
            total += np.bincount(cell, (counts[:, None] * value)[answered], len(total))
    by_item = [_pooled(*pair) for pair in zip(*sums.reshape(2, n_items, _GROUPS), strict=True)]
    statistic, groups = np.array(by_item).T
    df = np.maximum(groups - nodes.fit.engine.size // n_items, 1)
    return dict(zip(_FIT_COLUMNS, (statistic, df.astype(int), chdtrc(df, statistic)), strict=True))


def _pooled(residuals: np.ndarray, variances: np.ndarray) -> tuple[float, int]:
    """Pearson's statistic and the number of groups, after pooling neighbours that are too thin."""
    starts, running = [0], 0.0
    for at, variance in enumerate(variances):
        running += variance
        if running >= _MIN_VARIANCE and variances[at + 1 :].sum() >= _MIN_VARIANCE:
            starts.append(at + 1)
            running = 0.0
    pooled = np.add.reduceat(residuals, starts) ** 2 / (np.add.reduceat(variances, starts) + 1e-12)
    return float(pooled.sum()), len(starts)


def item_curves(nodes: Nodes, ci_prob: float) -> pd.DataFrame:
    """The chance of success by ability or class, with bands from the curvature at the estimate."""
    fit, rng = nodes.fit, np.random.default_rng(0)
    variances, axes = np.linalg.eigh(fit.covariance)
    # A flat fit on a boundary has no curvature there; a band over the whole range says as much.
    noise = rng.normal(size=(_BAND_DRAWS, len(fit.x))) * np.sqrt(np.clip(variances, 0, 100))
    x = np.vstack([fit.x, fit.x + noise @ axes.T])
    abilities, is_scale = np.linspace(-3.5, 3.5, 57), nodes.ability is not None
    order = np.argsort(expit(fit.grid.binary[1]).mean(axis=1))
    level = pd.Index(abilities, name="ability") if is_scale else pd.Index(nodes.names, name="class")

    def logits_of(batch: np.ndarray) -> np.ndarray:
        grid = fit.engine.grid(batch)
        logits = grid.binary[1]
        return logits_at(logits, grid.positions, abilities) if is_scale else logits[:, order]

    batches = np.array_split(x, min(len(x), 1 + nodes.logits.size // 10_000))
    success = expit(np.vstack(list(map(logits_of, batches))))
    lower, upper = np.quantile(success[1:], [(1 - ci_prob) / 2, (1 + ci_prob) / 2], axis=0)
    items = pd.Index(fit.tally.space.variables, name="item")
    columns = {"p_right": success[0], "lower": lower, "upper": upper}
    index = pd.MultiIndex.from_product([items, level])
    return pd.DataFrame({name: values.T.ravel() for name, values in columns.items()}, index=index)


def item_locations(curves: pd.DataFrame) -> pd.Series:
    """The ability at which each curve crosses one half, whatever the model calls its parameters."""

    def crossing(curve: pd.Series) -> float:
        logits = logit(curve.to_numpy().clip(1e-12, 1 - 1e-12))
        at = min(np.abs(logits).argmin(), len(logits) - 2)
        ability = curve.index.get_level_values("ability")
        slope = (logits[at + 1] - logits[at]) / (ability[at + 1] - ability[at])
        return ability[at] - logits[at] / (slope or 1e-12)

    return curves["p_right"].groupby("item", sort=False).apply(crossing)
