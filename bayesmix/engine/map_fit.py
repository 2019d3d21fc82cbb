"""MAP estimates: the first fit from several starts, and quick refits near it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from ..data.tally import Events, Tally
from ..errors import ConvergenceError
from ..models.component import Component
from ..models.grid import Arrays, Grid
from ..results.fit import count_at_best
from ..threads import for_each_sample
from .engine import Engine, with_jacobian
from .optimise import Optima, laplace_covariance, maximise

TOLERANCE = 1e-8
_REFIT_TOLERANCE = 1e-4
_MANY_PARAMETERS = 150
_LIFTED = 0.01


@dataclass(frozen=True, eq=False)
class MapFit:
    """A model's MAP estimate, with the value that each converged start reached."""

    engine: Engine
    tally: Tally
    x: np.ndarray
    log_likelihood: float
    start_values: np.ndarray
    prior_weight: float = 1.0

    @property
    def model(self) -> Component:
        return self.engine.model

    @property
    def starts_at_best(self) -> int:
        return count_at_best(self.start_values)

    @cached_property
    def values(self) -> Arrays:
        return {
            name: np.array(value[0]) for name, value in self.engine.values(self.x[None]).items()
        }

    @cached_property
    def grid(self) -> Grid:
        return self.engine.grid_at(self.x)

    @cached_property
    def covariance(self) -> np.ndarray:
        (objective,) = self.engine.objectives(self.tally)
        return laplace_covariance(objective, self.x, 1e-6)

    @cached_property
    def standard_errors(self) -> Arrays:
        """From the curvature at the estimate, by the delta method."""

        def flat_values(x: np.ndarray) -> np.ndarray:
            return np.hstack([v.reshape(len(x), -1) for v in self.engine.values(x).values()])

        jacobian = with_jacobian(flat_values, self.x[None])[1][0]
        errors = np.sqrt(np.sum(jacobian * (self.covariance @ jacobian), axis=0))
        parts = np.split(errors, np.cumsum([value.size for value in self.values.values()])[:-1])
        pairs = zip(self.values.items(), parts, strict=True)
        return {name: part.reshape(value.shape) for (name, value), part in pairs}

    @cached_property
    def unshrunk(self) -> MapFit:
        """The fit with the default priors all but lifted: the best guess at the population.

        They hold a fit off its boundaries, so nearly error-free answers would count against it.
        """
        model = self.model
        if self.prior_weight < 1 or model.is_flat or model.has_own_priors or model.latent is None:
            return self
        try:
            lifted = fit_from(self.engine, self.tally, self.x[None], _LIFTED)
        except ConvergenceError:
            return self
        return replace(lifted, start_values=self.start_values)

    def log_prob(self, events: Events) -> np.ndarray:
        return self.engine.log_prob(self.x, events)

    def refit(self, samples: Sequence[Tally], other_starts: np.ndarray | None = None) -> Optima:
        """Fit each sample from this estimate, and from any other starts, keeping the best."""
        starts = self.x[None] if other_starts is None else np.vstack([self.x, other_starts])
        objectives_of = partial(self.engine.objectives, prior_weight=self.prior_weight)
        objectives = objectives_of(samples[0])  # Alone, since the first may compile.
        for more in for_each_sample(objectives_of, samples[1:], samples[0].events.rows.size):
            objectives += more
        x = np.tile(starts, (len(objectives), 1))
        if _is_long(self.engine):
            each = [sample for several in samples for sample in several.samples()]
            guesses = np.repeat([first_guess(self.engine, s) for s in each], len(starts), axis=0)
            # Each item's logits move with its share right, as the model's own first start does.
            rng = np.random.default_rng
            own, *theirs = (self.engine.starts(s, 1, rng(0))[0] for s in (self.tally, *each))
            x[:: len(starts)] += np.array(theirs) - own
        else:
            guesses = np.array([plain_covariance(samples[0], len(self.x))] * len(starts))
            guesses[0] = self.tame_covariance * self.tally.n_people / samples[0].n_people
            guesses = np.tile(guesses, (len(objectives), 1, 1))
        repeated = [objective for objective in objectives for _ in starts]
        return maximise(repeated, x, guesses, _REFIT_TOLERANCE).best_of(len(starts))

    @cached_property
    def tame_covariance(self) -> np.ndarray:
        """The covariance, without the huge variances of flat directions."""
        variances, axes = np.linalg.eigh(self.covariance)
        return (axes * np.minimum(variances, 3.0)) @ axes.T


def fit_map(
    model: Component, tally: Tally, rng: np.random.Generator, n_starts: int | None = None
) -> MapFit:
    """Fit from several starts. By default, add more if only one finds the best."""
    engine = Engine(model, tally.space)
    fit = fit_from(engine, tally, engine.starts(tally, n_starts or model.n_starts, rng))
    if n_starts is None and fit.starts_at_best == 1:
        more = engine.starts(tally, 3 * model.n_starts, rng)[1:]
        wider = fit_from(engine, tally, np.vstack([fit.x, more]))
        values = np.concatenate([fit.start_values, wider.start_values[1:]])
        return MapFit(engine, tally, wider.x, wider.log_likelihood, values)
    return fit


def fit_from(
    engine: Engine, tally: Tally, starts: np.ndarray, prior_weight: float = 1.0, rough: bool = False
) -> MapFit:
    """A `rough` fit is good to about a hundredth in log-likelihood, and is much quicker."""
    objectives = engine.objectives(tally, prior_weight=prior_weight) * len(starts)
    tolerance = TOLERANCE * min(1.0, tally.n_people / 100)
    if not tally.space.of_items:  # Pearson's X² of a badly fitting table magnifies any error.
        tolerance /= 1000
    elif prior_weight < 1:  # The last steps toward a boundary are slow, and change nothing.
        tolerance = _REFIT_TOLERANCE / 10
    tolerance = _REFIT_TOLERANCE if rough else tolerance
    optima = maximise(objectives, starts, first_guess(engine, tally), tolerance)
    return replace(best_fit(engine, tally, optima), prior_weight=prior_weight)


def best_fit(engine: Engine, tally: Tally, optima: Optima) -> MapFit:
    if not optima.converged.any():
        raise ConvergenceError(
            f"The fit of {engine.model.label} converged from none of {len(optima.x)} starts. "
            "Try more starts, or priors that keep the parameters finite."
        )
    best = optima.best_of(len(optima.x))
    values = np.where(optima.converged, optima.value, np.nan)
    return MapFit(engine, tally, best.x[0], float(best.log_likelihood[0]), values)


def plain_covariance(tally: Tally, size: int) -> np.ndarray:
    # A person carries about a tenth of a unit of information on a logit.
    return np.eye(size) / (0.1 * tally.n_people)


def first_guess(engine: Engine, tally: Tally) -> np.ndarray:
    """A covariance to start a climb with. On a long test it is only the diagonal, as one row."""
    if not _is_long(engine):
        return plain_covariance(tally, engine.size)
    # Within a class, an item's spread is not told by everyone's share right.
    spread = 0.2 if engine.model.latent == "class" else tally.item_means * (1 - tally.item_means)
    by_item = 0.75 * spread * tally.item_totals[1]
    information = (
        np.broadcast_to(by_item if shape[-1:] == by_item.shape else tally.n_people, shape)
        for shape in engine.layout.shapes
    )
    return 1 / (0.1 + np.concatenate([part.ravel() for part in information]))[None]


def _is_long(engine: Engine) -> bool:
    # L-BFGS takes one row at a time, which is dear without a compiled density.
    most = _MANY_PARAMETERS * (1 if engine.model.repays_compiling else 2)
    return engine.size > most and engine.model.latent is not None
