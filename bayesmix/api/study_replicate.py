"""One data set of a simulation study, from drawing it to a row of results."""

from dataclasses import dataclass

import numpy as np

from ..data.tally import Data, Events, Tally, as_tally
from ..engine.sampling import Run
from ..misfit.estimate import Problem, decompose
from ..misfit.index_posterior import PI_STAR_DRAWS
from ..models.mixtures.geometric import GeometricMixture
from ..selection.evidence import Evidence
from ..selection.parsimony import parsimony_table, vuong_test
from ..selection.pipeline import measure_misfit, run_comparison
from ..selection.replicates import FAILURES, failure_row
from .inputs import MIN_ITEMS_TO_COMPARE, read_for
from .pi_star_bound import PiStarBound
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
                usable = read_for(data, self.mixture.parts, MIN_ITEMS_TO_COMPARE)
                row = self.analyse(usable, method, np.random.default_rng(analysis_seed))
            except FAILURES as error:
                row = failure_row(error)
            rows.append({"method": method, **row})
        return rows

    def analyse(self, data: Data, method: str, rng: np.random.Generator) -> dict:
        tally = as_tally(data)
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
            misfit = measure_misfit(self.mixture.parts, tally, None, PI_STAR_DRAWS, 4, rng)
            for choice, run in misfit.sampled:
                row |= self._pi_star(choice.problem, run, tails)
            for found in misfit.bounds:
                row |= self._bound(PiStarBound(**found, data=data))
        return row

    def _pi_star(self, problem: Problem, run: Run, tails: tuple) -> dict:
        """The interval, and the truth on the same table."""
        model, name = problem.model, f"pi_star_{problem.model.name}"
        truth = Problem(model, problem.table.with_counts(self._true_shares(problem.table)))
        row = {f"{name}_true": decompose(truth).pi, f"{name}_reliable": run.diagnostics.reliable}
        if run.diagnostics.reliable:
            row |= _interval(name, np.quantile(run.values["pi_star"], tails))
        return row

    def _bound(self, bound: PiStarBound) -> dict:
        """On a long test the truth is known only where it is 0."""
        name, limits = f"pi_star_{bound.name}", bound.interval(ci_prob=self.ci_prob)
        truth, space = self.population.model, self.population.space
        model = bound.require_model().with_proper_priors()
        is_true = model == truth.with_proper_priors() or model.contains(truth, space)
        row = _interval(name, limits[["lower", "median", "upper"]].to_numpy())
        return row | {f"{name}_true": 0.0 if is_true else np.nan}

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
