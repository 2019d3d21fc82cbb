"""Absolute fit from likelihoods alone, which hold however items were chosen from earlier answers.

The model is tested against looser ones: classes against classes with a spread, a continuum against
one of another shape, and either against the model that frees any ties between its items.
"""

import numpy as np
from scipy.special import chdtrc

from ..engine.engine import Engine
from ..engine.map_fit import MapFit, first_guess, fit_map
from ..engine.optimise import holding, maximise
from ..errors import ConvergenceError
from ..limits import MAX_CLASSES
from ..models.grid_model import GridModel
from ..models.items.classes import ClassModel
from ..models.items.latent_class import LatentClass
from ..models.items.loosened import Loosened
from ..models.items.lsm import LSM
from ..models.items.two_pl import TwoPL
from ..results.findings import FitTest, withheld

_TOLERANCE = 1e-5
_N_STARTS = 3


def loosening_test(fit: MapFit) -> FitTest:
    """The most telling of the tests, if the model has classes or a scale to loosen."""
    model, tally, rng = fit.model, fit.tally, np.random.default_rng(0)
    if not (isinstance(model, GridModel) and model.latent) or fit.grid.positions is None:
        return withheld("no_valid_test")
    gain, df = _gain_from_loosening(fit, Loosened(model), rng)
    # Short adaptive tests say so little about each parameter that most ratios run above χ².
    inflation = 2 - tally.item_totals[1].mean() / tally.n_people
    if model.latent == "class":  # A spread of 0 is on the boundary.
        tests = [(chdtrc(1, gain) / 2 if gain > 1e-3 else 1.0, gain, df)]
    else:
        tests = [(chdtrc(df, gain / inflation), gain / inflation, df)]
    wider = _with_free_items(fit)
    if wider and (df := Engine(wider, tally.space).size - len(fit.x)) > 0:
        gain = max(0.0, 2 * (fit_map(wider, tally, rng).log_likelihood - fit.log_likelihood))
        tests.append((chdtrc(df, gain / inflation), gain / inflation, df))
    p_value, gain, df = min(tests)
    either = -np.expm1(len(tests) * np.log1p(-min(p_value, 1 - 1e-12)))  # Šidák's correction.
    return FitTest("looser", gain, df, float(either))


def _with_free_items(fit: MapFit) -> GridModel | None:
    """The model of this kind in which every item has parameters of its own."""
    if fit.model.latent == "ability":
        return TwoPL(priors="flat" if fit.model.is_flat else None)
    n_classes = len(fit.grid.logits)
    if isinstance(fit.model, ClassModel) or not 2 <= n_classes <= MAX_CLASSES:
        return None
    return LSM() if n_classes == 2 else LatentClass(n_classes)


def _gain_from_loosening(
    fit: MapFit, loosened: Loosened, rng: np.random.Generator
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
