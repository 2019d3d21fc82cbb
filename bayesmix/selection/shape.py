"""Continuum or classes: the best one-hump distribution of ability against the best with two."""

from typing import Any

import numpy as np

from ..checks.cautions import is_like_independence
from ..data.tally import Tally
from ..engine.engine import Engine
from ..engine.map_fit import MapFit, fit_from
from ..engine.posterior import sample_parameters
from ..engine.sampler_options import Options
from ..engine.sampling import Run
from ..models.family.humps import Humps, Side
from ..models.family.valley import SMALLEST_CLASS, valley
from ..models.grid import Arrays, Tensor, Tensors
from ..progress import stage
from ..results.shape import Answer, HumpFit, hump_density, lead_of

# Two humps can fit noise that one cannot, so classes need the greater lead.
_MARGINS = {"continuum": 0.5, "flat": 1.0, "classes": 2.0}
_FEW_PEOPLE, _ENOUGH_ITEMS = 75, 10  # With fewer, the margins grow.
# No real test follows either side exactly, and with enough answers that alone gives one a lead.
_MARGIN_AN_ANSWER = 1e-4
_CLEAR_LEAD = 5.0
ABILITIES = np.linspace(-3, 3, 61)
_QUANTITIES = ("upper_share", "spread", "guess", "slip")


def judge_shape(tally: Tally) -> dict[str, Any]:
    """The fields of a `ShapeRecord`."""
    stage("Finding the shape of ability")
    points = {side: _fit(side, tally) for side in ("continuum", "classes")}
    fits = {side: _described(point) for side, point in points.items()}
    margins = _margins(tally)
    if fits["classes"].smaller_share < 2 * SMALLEST_CLASS:
        fits |= _with_small_class(points["classes"], fits, margins)
    if lead_of(fits) > -margins["continuum"]:
        # Two normals cannot make a flat top without a valley, so that is a rival of its own.
        flat = _described(_fit("flat", tally, n_starts=1))
        over_flat = fits["classes"].log_posterior - flat.log_posterior
        is_in_doubt = over_flat < margins["flat"] and lead_of(fits) > margins["classes"]
        if is_in_doubt or (over_flat < -margins["classes"] and "small_group" not in fits):
            fits["flat"], margins["continuum"] = flat, margins["classes"]
    lead = lead_of(fits)
    answer: Answer = "undecided"
    if lead > margins["classes"]:
        answer = "classes"
    elif -lead > margins["continuum"] and "points" not in fits:
        answer = "continuum"
    is_unrelated = all(map(is_like_independence, points.values()))
    return {
        "answer": "undecided" if is_unrelated else answer,
        "fits": fits,
        "margins": {side: margins[side] for side in ("continuum", "classes")},
        "is_unrelated": is_unrelated,
        "n_people": tally.n_people,
        "n_items": len(tally.space.variables),
    }


def _margins(tally: Tally) -> dict[str, float]:
    n_answers = tally.item_totals[1].sum()
    shortness = max(1, _ENOUGH_ITEMS * tally.n_people / n_answers) ** 1.5
    growth, least = 1 + _FEW_PEOPLE / tally.n_people, _MARGIN_AN_ANSWER * n_answers
    return {side: float(shortness * max(growth * m, least)) for side, m in _MARGINS.items()}


def _with_small_class(
    point: MapFit, fits: dict[str, HumpFit], margins: dict[str, float]
) -> dict[str, HumpFit]:
    """Further fits, where the smaller class may be too small to be one, or only a long tail."""
    one_hump, classes, tally = fits["continuum"].log_posterior, fits["classes"], point.tally
    small = _described(_fit("small_group", tally, point.x[None]))
    if small.smaller_share < SMALLEST_CLASS and small.log_posterior > one_hump + margins["classes"]:
        alike = _described(_fit("points", tally, point.x[None]))
        has_spread = small.log_posterior > alike.log_posterior + margins["classes"]
        return {"small_group": small} | ({} if has_spread else {"points": alike})
    if abs(classes.log_posterior - one_hump) > margins["continuum"]:
        return {}
    large = _described(_fit("large_classes", tally))
    is_ruled_out = one_hump > large.log_posterior + max(_CLEAR_LEAD, margins["continuum"])
    return {"classes": large, "tail": classes} if is_ruled_out else {}


def sample_shape(
    tally: Tally, draws: int, chains: int, rng: np.random.Generator, options: Options
) -> Run:
    """Draws of a `HumpFit`'s fields, and of the density of ability at `ABILITIES`."""
    fit = _fit("either", tally)

    def derive(x: np.ndarray) -> Arrays:
        values = hump_values(fit.engine, x)
        density = hump_density(values.pop("separation"), values["upper_share"], ABILITIES)
        return values | {"density": density, "middle": density[:, np.abs(ABILITIES) < 2][:, ::5]}

    # With one hump, the two normals' shares mean nothing, and need not mix.
    reported = derive, ["valley", "middle"]
    return sample_parameters(
        fit, draws=draws, chains=chains, rng=rng, options=options, reported=reported
    )


def engine_of(side: Side, tally: Tally) -> Engine:
    return Engine(Humps(side=side, n_answers=tally.events.most_answers), tally.space)


def hump_values(engine: Engine, x: np.ndarray) -> Arrays:
    """The fields of a `HumpFit` but its log posterior, at each row of `x`."""

    def outputs(params: Tensors, inputs: Tensors) -> list[Tensor]:
        assert isinstance(engine.model, Humps)
        found = engine.model.quantities(params, inputs)
        return [found[name] for name in _QUANTITIES]

    share, spread, guess, slip = engine.expressions("humps", outputs, x)
    separation = (1 - spread) / np.maximum(spread, 1e-6)
    shape = {"valley": valley(separation, share), "upper_share": share, "separation": separation}
    return shape | {"guess": guess[:, 0], "slip": slip[:, 0]}


def _fit(side: Any, tally: Tally, starts: np.ndarray | None = None, n_starts: int = 3) -> MapFit:
    engine = engine_of(side, tally)
    starts = engine.starts(tally, n_starts, np.random.default_rng(0)) if starts is None else starts
    return fit_from(engine, tally, starts, rough=True)


def _described(point: MapFit) -> HumpFit:
    values = hump_values(point.engine, point.x[None])
    return HumpFit(
        float(np.nanmax(point.start_values)), **{k: float(v[0]) for k, v in values.items()}
    )
