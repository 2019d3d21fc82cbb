"""One data set of a simulation study, from drawing it to a row of results."""

from dataclasses import dataclass

import numpy as np

from ..data.tally import Events, Tally, as_tally
from ..engine.sampling import Run
from ..misfit.estimate import Problem, decompose
from ..misfit.index_posterior import PI_STAR_DRAWS
from ..models.mixtures.geometric import GeometricMixture
from ..selection.evidence import Evidence
from ..selection.parsimony import parsimony_table, vuong_test
from ..selection.pipeline import run_comparison, sample_indices
from ..selection.replicates import FAILURES, failure_row
from .inputs import MIN_ITEMS_TO_COMPARE, read_for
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
                tally = as_tally(read_for(data, self.mixture.parts, MIN_ITEMS_TO_COMPARE))
                row = self.analyse(tally, method, np.random.default_rng(analysis_seed))
            except FAILURES as error:
                row = failure_row(error)
            rows.append({"method": method, **row})
        return rows

    def analyse(self, tally: Tally, method: str, rng: np.random.Generator) -> dict:
        lam_rng = rng if "lam" in self.intervals else None
        evidence = run_comparison(
            tally, self.mixture, method=method, alpha=self.alpha, rng=rng, lam_rng=lam_rng
        )
        flow = evidence.flow
        row: dict = {"verdict": flow.decision.verdict, "borderline": flow.is_borderline}
        row |= {f"p_{kind}_{name}": test.p_value for (kind, name), test in flow.by_kind.items()}
        row |= self._parsimony(evidence)
        if evidence.challenge:
            row["challenger_fits"] = evidence.challenge.fits_as_well
        tails = (1 - self.ci_prob) / 2, 0.5, (1 + self.ci_prob) / 2
        if lam_rng and evidence.lam:
            row |= _interval("lam", evidence.lam.quantile(tails))
        if "pi_star" in self.intervals:
            sampled, _ = sample_indices(self.mixture.parts, tally, None, PI_STAR_DRAWS, 4, rng)
            for choice, run in sampled:
                row |= self._pi_star(choice.problem, run, tails)
        return row

    def _pi_star(self, problem: Problem, run: Run, tails: tuple) -> dict:
        """The interval, and the truth on the same table, which for a long test is a bound."""
        model, name = problem.model, f"pi_star_{problem.model.name}"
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
        names = [part.name for part in self.mixture.parts]
        criteria, vuong = parsimony_table(evidence.fits), vuong_test(evidence.fits)
        closer = names[vuong["z"] > 0] if vuong["p_value"] <= self.alpha else "both"
        return {"aic": criteria["aic"].idxmin(), "bic": criteria["bic"].idxmin(), "vuong": closer}


def _interval(name: str, limits: np.ndarray) -> dict:
    parts = ("lower", "median", "upper")
    return {f"{name}_{part}": float(limit) for part, limit in zip(parts, limits, strict=True)}
