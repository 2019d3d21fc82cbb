"""One data set of a simulation study, from drawing it to a row of results."""

from dataclasses import dataclass

import numpy as np

from ..data.tally import Tally, as_tally
from ..errors import BayesmixError
from ..models.geometric import GeometricMixture
from ..selection.flow import Pair
from ..selection.lam import split_posterior
from ..selection.methods import Evidence, challenge, gather_evidence
from ..selection.parsimony import information_criteria, vuong_test
from .inputs import read_for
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
                tally = as_tally(read_for(data, self.mixture.parts))
                row = self.analyse(tally, method, np.random.default_rng(analysis_seed))
            except BayesmixError as error:
                row = {"error": str(error)}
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
            lam = evidence.lam or split_posterior(evidence.fits, self.mixture.lam_prior(), rng)
            row |= _interval("lam", lam.quantile(tails))
        return row

    def _parsimony(self, evidence: Evidence) -> dict:
        names: Pair[str] = evidence.names
        criteria, vuong = information_criteria(evidence.fits), vuong_test(evidence.fits)
        closer = names[vuong["z"] > 0] if vuong["p_value"] <= self.alpha else "both"
        return {"aic": criteria["aic"].idxmin(), "bic": criteria["bic"].idxmin(), "vuong": closer}


def _interval(name: str, limits: np.ndarray) -> dict:
    parts = ("lower", "median", "upper")
    return {f"{name}_{part}": float(limit) for part, limit in zip(parts, limits, strict=True)}
