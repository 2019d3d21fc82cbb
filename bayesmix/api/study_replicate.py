"""One data set of a simulation study, from drawing it to a row of results."""

from dataclasses import dataclass

import numpy as np

from ..data.tally import Events, Tally, as_tally
from ..misfit.choose import choose_problem
from ..misfit.estimate import Problem, decompose
from ..misfit.posterior import sample_index
from ..models.component import Component
from ..models.geometric import GeometricMixture
from ..selection.flow import Pair
from ..selection.methods import Evidence, challenge, gather_evidence, split_lam
from ..selection.parsimony import information_criteria, vuong_test
from ..selection.replicates import FAILURES, failure_row
from .compare_inputs import read_to_compare
from .draws import PI_STAR_DRAWS
from .population import Population


@dataclass(frozen=True)
class Replicate:
    population: Population
    mixture: GeometricMixture
    methods: tuple[str, ...]
    alpha: float
    intervals: tuple[str, ...]
    ci_prob: float

    def __call__(self, n_people: int, seed: np.random.SeedSequence) -> list[dict]:
        data_seed, analysis_seed = seed.spawn(2)
        data = self.population.simulate(n_people, random_seed=np.random.default_rng(data_seed))
        rows = []
        for method in self.methods:
            try:
                tally = as_tally(read_to_compare(data, self.mixture.parts))
                row = self.analyse(tally, method, np.random.default_rng(analysis_seed))
            except FAILURES as error:
                row = failure_row(error)
            rows.append({"method": method, **row})
        return rows

    def analyse(self, tally: Tally, method: str, rng: np.random.Generator) -> dict:
        evidence = gather_evidence(tally, self.mixture, method=method, alpha=self.alpha, rng=rng)
        row: dict = {"verdict": evidence.decision.verdict, "borderline": evidence.is_borderline}
        row |= {f"p_{kind}_{name}": test["p_value"] for (kind, name), test in evidence.rows.items()}
        row |= self._parsimony(evidence)
        if (challenged := challenge(evidence, rng)) is not None:
            row["challenger_fits"] = bool(challenged["fits_as_well"])
        tails = (1 - self.ci_prob) / 2, 0.5, (1 + self.ci_prob) / 2
        if "lam" in self.intervals and method in ("bootstrap", "two-stage"):
            lam = evidence.lam or split_lam(evidence, self.mixture, rng)
            row |= _interval("lam", lam.quantile(tails)) if lam else {}
        if "pi_star" in self.intervals:
            for model in self.mixture.parts:
                row |= self._pi_star(model, tally, tails, rng)
        return row

    def _pi_star(
        self, model: Component, tally: Tally, tails: tuple, rng: np.random.Generator
    ) -> dict:
        """The interval, and the truth on the same table, which for a long test is a bound."""
        name = f"pi_star_{model.name}"
        problem = choose_problem(model, tally, None, rng).problem
        run = sample_index(problem, draws=PI_STAR_DRAWS, chains=4, rng=rng)
        truth = Problem(model, problem.table.with_counts(self._true_shares(problem.table)))
        row = {f"{name}_true": decompose(truth).pi, f"{name}_reliable": run.diagnostics.reliable}
        if run.diagnostics.reliable:
            row |= _interval(name, np.quantile(run.values["pi_star"], tails))
        return row

    def _true_shares(self, table: Tally) -> np.ndarray:
        events, space = table.events, self.population.space
        if events.space != space:  # Some items were left out, so name the rest by their old places.
            place = [space.variables.index(item) for item in events.space.variables]
            blocks = events.blocks or [(at,) for at in range(len(place))]
            events = Events(space, events.rows, tuple(tuple(place[at] for at in b) for b in blocks))
        return np.exp(self.population.engine.log_prob(self.population.x, events))

    def _parsimony(self, evidence: Evidence) -> dict:
        names: Pair[str] = evidence.names
        criteria, vuong = information_criteria(evidence.fits), vuong_test(evidence.fits)
        closer = names[vuong["z"] > 0] if vuong["p_value"] <= self.alpha else "both"
        return {"aic": criteria["aic"].idxmin(), "bic": criteria["bic"].idxmin(), "vuong": closer}


def _interval(name: str, limits: np.ndarray) -> dict:
    parts = ("lower", "median", "upper")
    return {f"{name}_{part}": float(limit) for part, limit in zip(parts, limits, strict=True)}
