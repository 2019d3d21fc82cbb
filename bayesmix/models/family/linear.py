"""Models whose logits are a design over nodes times coefficients for each item.

What tells them apart is data, so one graph serves them all.
"""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pymc as pm
import pytensor.tensor as pt
from scipy.special import logit, logsumexp

from ...data.tally import Events, Space, Tally
from ..grid import Arrays, Grid, Tensors, with_asymptotes
from ..grid_model import GridModel
from .valley import DEEP, SHALLOW, separation_for

_RAW_SD = 3.0  # Of every free variable, so that all stay near the scale of a logit.
#: A position runs from one normal, at 0, through these two valleys to two points, at 1.
AT_SHALLOW, AT_DEEP = 0.45, 0.55

type Prior = tuple[float, float]
INTERCEPT, SLOPE = (0.0, 3.0), (1.0, 2.0)


@dataclass(frozen=True)
class Plan:
    """One model of the family. Priors are the mean and SD of a normal."""

    #: For each node: its group of people, its log weight there, and its standard normal deviate.
    group: np.ndarray
    log_weight: np.ndarray
    deviate: np.ndarray
    #: Each term's value at each node, and its prior. None stands for the ability.
    terms: Mapping[str, tuple[np.ndarray | None, Prior]]
    #: The priors on the logits of a guess for each item, or of one guess and one slip for all.
    own_guess: Prior | None = None
    common_asymptotes: tuple[Prior, Prior] | None = None
    #: With two groups that are humps of the ability, the range of their position.
    positions: tuple[float, float] | None = None
    position_sd: float = _RAW_SD
    least_share: float = 0.0
    #: The prior SD of the log of a factor on all the coefficients, which pools their size.
    scale_sd: float = 0.0

    @property
    def n_groups(self) -> int:
        return int(self.group.max()) + 1


@dataclass(frozen=True, kw_only=True, repr=False)
class LinearGridModel(GridModel):
    """`n_answers`, the most that anyone gave, sets how fine the nodes of an ability are."""

    n_answers: int

    size_free = is_identified = True
    repays_compiling = False

    @property
    def plan(self) -> Plan:
        raise NotImplementedError

    def first_values(self, tally: Tally, rng: np.random.Generator) -> Arrays:
        """For each start: ``coefficient`` (term, item), and perhaps ``share`` and ``position``."""
        raise NotImplementedError

    def n_parameters(self, n_items: int) -> int:
        plan = self.plan
        per_item = len(plan.terms) + bool(plan.own_guess)
        shared = plan.n_groups - 1 + 2 * bool(plan.common_asymptotes) + bool(plan.positions)
        return per_item * n_items + shared

    @property
    def has_own_priors(self) -> bool:
        return False

    def graph_key(self) -> Hashable:
        return LinearGridModel

    def coords(self, space: Space) -> dict[str, Sequence]:
        plan = self.plan
        return {
            "item": space.variables,
            "term": list(plan.terms),
            "group": range(plan.n_groups),
            "asymptote": range(len(self._asymptotes(len(space.variables))[0])),
        }

    def parameters(self) -> Tensors:
        dims = {"coefficient": ["term", "item"], "share": ["group"], "asymptote": ["asymptote"]}
        raw, names = pm.Normal.dist(0, _RAW_SD), (*dims, "position", "scale")
        return {name: self.prior(f"{name}_raw", raw, dims.get(name, ())) for name in names}

    def grid_inputs(self, space: Space) -> Arrays:
        plan = self.plan
        columns, priors = zip(*plan.terms.values(), strict=True)
        member = np.eye(plan.n_groups)[plan.group]
        within = logsumexp(plan.log_weight[:, None], axis=0, b=member)
        asymptote_priors, guess_map, slip_map = self._asymptotes(len(space.variables))
        low, high = plan.positions or (0, 0)
        return {
            "member": member,
            "node_log_weight": plan.log_weight - within[plan.group],
            "deviate": plan.deviate,
            "design": np.column_stack([0 * plan.deviate if c is None else c for c in columns]),
            "is_ability": np.array([column is None for column in columns], float),
            "hump_side": np.array([-0.5, 0.5]) if plan.positions else np.zeros(plan.n_groups),
            "term_prior": np.array(priors) / [1, _RAW_SD],
            "asymptote_prior": asymptote_priors / [1, _RAW_SD],
            "guess_map": guess_map,
            "slip_map": slip_map,
            "limits": np.array([low, high - low, plan.position_sd / _RAW_SD, plan.least_share]),
            "scale_sd": np.array([plan.scale_sd / _RAW_SD]),
        }

    def inputs(self, events: Events) -> Arrays:
        return self.grid_inputs(events.space) | super().inputs(events)

    def quantities(self, params: Tensors, inputs: Tensors) -> Tensors:
        """The parameters on their own scales. `spread` is a hump's SD over that plus their gap."""
        start, reach, pace, least = (inputs["limits"][at] for at in range(4))
        shares = pt.exp(params["share"])
        shares = least + (1 - 2 * least) * shares / shares.sum()
        upper = 0.5 + (shares * inputs["hump_side"]).sum()
        shallow, deep = (
            1 / (1 + separation_for(depth, pt.log(upper / (1 - upper))))
            for depth in (SHALLOW, DEEP)
        )
        position = start + reach * pt.sigmoid(pace * params["position"])
        stretches = (0, AT_SHALLOW, shallow - 1), (AT_SHALLOW, AT_DEEP, deep - shallow)
        spread = 1 + sum(
            change * pt.clip((position - low) / (high - low), 0, 1)
            for low, high, change in (*stretches, (AT_DEEP, 1, -deep))
        )
        term, asymptote = inputs["term_prior"], inputs["asymptote_prior"]
        scale = pt.exp(inputs["scale_sd"][0] * params["scale"])
        rates = pt.sigmoid(asymptote[:, 0] + asymptote[:, 1] * params["asymptote"])
        return {
            "coefficient": scale * (term[:, 0, None] + term[:, 1, None] * params["coefficient"]),
            "guess": (inputs["guess_map"] * rates).sum(axis=1),
            "slip": (inputs["slip_map"] * rates).sum(axis=1),
            "shares": shares,
            "upper_share": upper,
            "spread": spread,
        }

    def grid(self, params: Tensors, inputs: Tensors) -> Grid:
        found, member = self.quantities(params, inputs), inputs["member"]
        upper, spread = found["upper_share"], found["spread"]
        from_mean = (member * inputs["hump_side"]).sum(axis=1) + 0.5 - upper
        sd = pt.sqrt((1 - spread) ** 2 * upper * (1 - upper) + spread**2)
        ability = ((1 - spread) * from_mean + spread * inputs["deviate"]) / sd
        design = inputs["design"] + ability[:, None] * inputs["is_ability"]
        logits = with_asymptotes(design @ found["coefficient"], found["guess"], found["slip"])
        log_shares = (member * pt.log(found["shares"])).sum(axis=1)
        return Grid.of_binary(inputs["node_log_weight"] + log_shares, logits)

    def starts(self, tally: Tally, n_starts: int, rng: np.random.Generator) -> Arrays:
        plan, values = self.plan, self.first_values(tally, rng)
        mean, sd = np.array([prior for _, prior in plan.terms.values()]).T[..., None]
        n_rows = len(values["coefficient"])
        log_shares = np.log(values.get("share", np.ones((n_rows, plan.n_groups))))
        raw = {
            "coefficient_raw": (values["coefficient"] - mean) * _RAW_SD / sd,
            "share_raw": log_shares - log_shares.mean(axis=1, keepdims=True),
            "scale_raw": np.zeros(n_rows),
            "asymptote_raw": np.full(n_rows, -1.0),
            "position_raw": logit(values.get("position", np.full(n_rows, 0.5))),
        }
        return {name: value[np.arange(n_starts) % n_rows] for name, value in raw.items()}

    def _asymptotes(self, n_items: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their priors, and which is each item's guess and slip. PyMC needs one, used or not."""
        plan = self.plan
        if plan.own_guess:
            return np.tile(plan.own_guess, (n_items, 1)), np.eye(n_items), np.zeros((n_items,) * 2)
        guess, slip = np.eye(2)[:, None].repeat(n_items, axis=1) * bool(plan.common_asymptotes)
        return np.array(plan.common_asymptotes or [INTERCEPT] * 2), guess, slip


def normal_nodes(n_answers: int, coarseness: float = 1.0) -> np.ndarray:
    """Even nodes, about as close as the posterior of an ability is narrow."""
    half = min(int(4.5 * np.sqrt(1 + 0.4 * n_answers) / 1.2 / coarseness) + 1, 30)
    return np.linspace(-4.5, 4.5, 2 * half + 1)


def logistic_starts(tally: Tally, slopes: Sequence[float]) -> np.ndarray:
    """Coefficients (start, intercept and slope, item) that give about the shares right."""
    slope = np.array(slopes)[:, None] * np.ones(len(tally.item_means))
    # Averaging over ability flattens a curve by about this factor.
    intercept = logit(tally.item_means) * np.sqrt(1 + 0.35 * slope**2)
    return np.stack([intercept - slope * tally.start_offsets(2)[1], slope], axis=1)
