"""New samples from a model, shaped like the observed one."""

import numpy as np
from scipy.special import softmax

from ..data.limits import MAX_ANSWERS
from ..data.responses import MISSING
from ..data.tally import Events, Tally, tally_answers
from ..models.observed import draw_answers
from ..threads import for_each_sample
from .map_fit import MapFit

MAX_MULTINOMIAL_CELLS = 1024
_MANY_ANSWERS, _PEOPLE_PER_PATTERN = 10_000_000, 20


def is_listable(tally: Tally) -> bool:
    """Whether it is cheapest to work on a count for every cell."""
    small = not tally.space.of_items or tally.space.n_cells <= MAX_MULTINOMIAL_CELLS
    return small and tally.events.are_cells


def can_replicate(tally: Tally) -> bool:
    """Whether simulated samples would resemble this one, at a cost near that of its patterns."""
    if tally.selection.distorts_tests:
        return False
    is_crowd = tally.n_people > _PEOPLE_PER_PATTERN * len(tally.events)
    answers = tally.n_people * len(tally.space.variables)
    return is_listable(tally) or answers <= (_MANY_ANSWERS if is_crowd else MAX_ANSWERS)


def reference_sample(fit: MapFit, n_people: int, rng: np.random.Generator) -> Tally:
    """People from the model, with gaps like the observed ones. On a short test it is exact."""
    tally, space = fit.tally, fit.tally.space
    if tally.events.are_cells and space.n_cells <= n_people:
        return Tally(space.cells, n_people * np.exp(fit.log_prob(space.cells)))
    return drawn_like(tally, fit.grid.binary, n_people, rng)


def drawn_like(
    tally: Tally, grid: tuple[np.ndarray, np.ndarray], n_people: int, rng: np.random.Generator
) -> Tally:
    answers = draw_answers(*grid, n_people, rng)
    if tally.events.has_gaps:
        places = (np.arange(n_people) + rng.random()) * tally.n_people / n_people
        answers[tally.events.rows[np.searchsorted(np.cumsum(tally.counts), places)] < 0] = MISSING
    return tally_answers(tally.space, answers)


def replicate(fit: MapFit, n_samples: int, rng: np.random.Generator) -> list[Tally]:
    """Samples of the same people with the same gaps. One tally may hold many samples."""
    tally, space = fit.tally, fit.tally.space
    n_people = round(tally.n_people)
    if is_listable(tally):
        shares = softmax(fit.log_prob(space.cells))
        return [Tally(space.cells, rng.multinomial(n_people, shares, n_samples).astype(float))]
    gaps = _gaps_by_standing(tally) if tally.events.has_gaps else None
    repeats = space.n_cells < 4 * n_people
    grid = fit.grid.binary

    def draw(stream: np.random.Generator) -> Tally:
        answers = draw_answers(*grid, n_people, stream)
        if gaps is not None:
            if tally.selection.is_found:  # The weakest get the gaps of the weakest, and so on up.
                answers = answers[np.argsort(answers.sum(axis=1), kind="stable")]
            answers |= -gaps.view(np.int8)
        if repeats:
            return tally_answers(space, answers)
        return Tally(Events(space, answers), np.ones(n_people))

    return for_each_sample(draw, rng.spawn(n_samples), n_people * len(space.variables))


def _gaps_by_standing(tally: Tally) -> np.ndarray:
    """Each person's gaps, from the one who did worst on what they answered to the best."""
    answered, people = tally.events.rows != MISSING, tally.person_rows()
    if tally.selection.is_found:
        surplus = (tally.events.rows == 1).sum(axis=1) - answered @ tally.item_means
        people = people[np.argsort((surplus / answered.sum(axis=1))[people], kind="stable")]
    return ~answered[people]
