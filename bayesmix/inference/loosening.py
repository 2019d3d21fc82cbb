"""Absolute fit from likelihoods alone, which hold however items were chosen from earlier answers.

The model is tested against looser ones: classes against classes with a spread, and a continuum
against one of another shape and against one with free slopes.
"""

import numpy as np
from scipy.special import chdtrc

from ..errors import ConvergenceError
from ..models.grid import GridModel
from ..models.loosened import Loosened
from ..models.two_pl import TwoPL
from .engine import Engine
from .optimise import holding, maximise
from .point import PointFit, first_guess, fit_point

_TOLERANCE = 1e-5
_N_STARTS = 3


def loosening_test(fit: PointFit) -> dict | None:
    """The statistic, df and p-value of the most telling test; None if the model has no grid."""
    model, tally, rng = fit.model, fit.tally, np.random.default_rng(0)
    if not (isinstance(model, GridModel) and model.latent):
        return None
    statistic, df = _gain_from_loosening(fit, Loosened(model), rng)
    if model.latent == "class":  # A spread of 0 is on the boundary.
        p_value = chdtrc(1, statistic) / 2 if statistic > 1e-3 else 1.0
        return {"statistic": statistic, "df": df, "p_value": float(p_value)}
    tests = [(statistic, df)]
    wider = TwoPL(priors="flat" if model.is_flat else None)
    if wider.contains(model, tally.space):
        free = fit_point(wider, tally, rng)
        gain = max(0.0, 2 * (free.log_likelihood - fit.log_likelihood))
        tests.append((gain, len(free.x) - len(fit.x)))
    # Short adaptive tests say so little about each parameter that the ratios run above χ².
    inflation = 2 - tally.item_totals[1].mean() / tally.n_people
    p_value, gain, df = min((chdtrc(df, gain / inflation), gain, df) for gain, df in tests)
    either = -np.expm1(len(tests) * np.log1p(-min(p_value, 1 - 1e-12)))  # Šidák's correction.
    return {"statistic": gain / inflation, "df": df, "p_value": float(either)}


def _gain_from_loosening(
    fit: PointFit, loosened: Loosened, rng: np.random.Generator
) -> tuple[float, int]:
    """Twice the rise in the log posterior when the extra parameters are freed, and their number."""
    engine = Engine(loosened, fit.tally.space)
    (objective,), guess = engine.objectives(fit.tally), first_guess(engine, fit.tally)
    is_extra = np.arange(engine.size) >= len(fit.x)
    starts = np.zeros((_N_STARTS + 1, engine.size))
    starts[:, ~is_extra] = [np.clip(fit.x, -8, 8), *fit.engine.starts(fit.tally, _N_STARTS, rng)]
    held = maximise([holding(objective, is_extra)] * len(starts), starts, guess, _TOLERANCE)
    held = held.best_of(len(starts))
    freed = maximise([objective] * 2, held.x + np.outer([0.3, 1.0], is_extra), guess, _TOLERANCE)
    freed = freed.best_of(2)
    if not (held.converged[0] and freed.converged[0]):
        raise ConvergenceError(f"The looser model that tests {fit.model.label} did not converge.")
    return max(0.0, 2 * float(freed.value[0] - held.value[0])), int(is_extra.sum())
