"""The result of a simulation study."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

_KEYS = ["method", "n_people"]
INTERVAL_SLACK = 0.001  # A true π* of 0 lies on the edge, where no interval can straddle it.


@dataclass(frozen=True, eq=False, repr=False)
class StudyRecord:
    """What a simulation study found."""

    kind: ClassVar[str] = "study"

    replicates: pd.DataFrame
    settings: dict[str, Any]

    @property
    def n_failed(self) -> int:
        return int((self.replicates["error"] != "").sum())

    @property
    def is_complete(self) -> bool:
        """False if the study was interrupted."""
        return len(self.replicates) >= self.settings["requested"]

    def verdicts(self, rule: str = "verdict") -> pd.DataFrame:
        """The rate of each outcome, failures included. `rule` may be "aic", "bic" or "vuong"."""
        if rule not in ("verdict", "aic", "bic", "vuong"):
            raise ValueError(f'rule must be "verdict", "aic", "bic" or "vuong", not {rule!r}.')
        outcome = self._column(rule).where(self.replicates["error"] == "", "failed")
        names = [*self.settings["models"], "both", "neither", "failed"]
        return self._rates({name: outcome == name for name in names}, "outcome")

    def rejections(self) -> pd.DataFrame:
        """How often each test rejects: its size for the true model, its power for the other."""
        tests = [
            f"{k}_{name}" for k in ("relative", "absolute") for name in self.settings["models"]
        ]
        p_values = {test: self._column(f"p_{test}") for test in tests}
        alpha = self.settings["alpha"]
        return self._rates({k: (p <= alpha).where(p.notna()) for k, p in p_values.items()}, "test")

    def coverage(self) -> pd.DataFrame:
        """How often intervals hold the truth, and how often λ's leaves out the wrong end."""

        def holds(name: str, truth: Any, slack: float = 0.0) -> pd.Series:
            lower, upper = self._column(f"{name}_lower"), self._column(f"{name}_upper")
            known = lower.notna() & pd.notna(truth)
            return ((lower - slack <= truth) & (truth <= upper + slack)).where(known).astype(float)

        models, checks = self.settings["models"], {}
        if self.settings["truth"] in models:
            end = models.index(self.settings["truth"])
            checks["lam_holds_truth"] = holds("lam", end)
            checks["lam_excludes_other"] = 1 - holds("lam", 1 - end)
        for model in models:
            name = f"pi_star_{model}"
            checks[f"{name}_holds_truth"] = holds(
                name, self._column(f"{name}_true"), INTERVAL_SLACK
            )
        return self._rates(checks, "interval")

    def people_needed(self, rate: float = 0.8, *, method: str | None = None) -> int | None:
        """The sample size at which the verdict is the true model this often; None if not met.

        It interpolates in log N between the sizes tried. Two tests at level α each wrongly reject
        the true model now and then, so no size gets much beyond 1 - 2α.
        """
        if self.settings["truth"] not in self.settings["models"]:
            raise ValueError(
                "The true model is not one of the two compared, so no verdict names it. "
                "See verdicts() for the rate of each."
            )
        rates = self.verdicts()["rate"].xs(self.settings["truth"], level="outcome")
        if rates.empty:
            return None
        rates = rates[method or self.replicates["method"].iloc[0]]
        enough = np.flatnonzero(rates.to_numpy() >= rate)
        if not len(enough):
            return None
        around = rates.iloc[max(enough[0] - 1, 0) : enough[0] + 1]
        return int(np.ceil(np.exp(np.interp(rate, around, np.log(around.index))) - 1e-6))

    def _column(self, name: str) -> pd.Series:
        return self.replicates.reindex(columns=[name])[name]

    def _rates(self, events: dict[str, pd.Series], level: str) -> pd.DataFrame:
        table = pd.DataFrame(events).astype(float).assign(**{k: self._column(k) for k in _KEYS})
        long = table.melt(_KEYS, var_name=level).dropna()
        rates = long.groupby([*_KEYS, level], sort=False)["value"].agg(rate="mean", n="size")
        rates.insert(1, "mc_error", np.sqrt(rates["rate"] * (1 - rates["rate"]) / rates["n"]))
        return rates.sort_index(level=_KEYS, sort_remaining=False)
