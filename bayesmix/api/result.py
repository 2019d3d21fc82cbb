"""What every result can do: show itself, plot itself, and be saved."""

import os
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Self

from ..errors import DataError
from ..models.component import Component
from ..report.summary import TABLES as SUMMARY_TABLES
from ..report.summary import Summary, tables_of
from ..threads import exclusively
from .inputs import working

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ALL_TABLES = (
    *SUMMARY_TABLES,
    *("persons", "item_curves", "item_locations", "score_distribution", "expected_counts"),
    *("reliability", "profile"),
)
_DEFAULTS = {"ci_prob": 0.95, "ability": 0.0}


class Result:
    """Base of all results."""

    def summary(self, *, full: bool = False) -> Summary:
        """The answer in plain words, then the evidence: text, or a page in a notebook.

        With `full`, every test and table is worked out and shown whole.
        """
        return Summary.of(self.record(tables_of(self) if full or self._is_quick else ()), full)

    @exclusively()
    def plot(self, kind: str | None = None, **options: Any) -> Figure:
        """A one-page overview or, given `kind`, one of its plots. Returns the matplotlib figure."""
        from ..report.plots import plot_result, tables_for

        record = self.record(tables_for(self, kind, options), options.get("ci_prob", 0.95))
        return plot_result(record, kind, **options)

    @exclusively()
    def to_html(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained page, with the tables, plots, diagnostics and methods."""
        from ..report.page import tables_of_page, write_page

        return write_page(self.record(tables_of_page(self)), Path(path))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write one netCDF file, which `load` and ArviZ both open. It holds the data too."""
        from ..storage.records import save

        return save(self.record(ALL_TABLES), Path(path))

    def record(self, tables: Collection[str], ci_prob: float = 0.95) -> Any:
        """The result with those of these tables that it offers worked out, for a report to read."""
        return self

    @property
    def _is_quick(self) -> bool:
        """Whether the summary's tables are worth working out unasked."""
        return False

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class ModelResult(Result):
    """A result of one model, whose tables are worked out on first use and saved with it."""

    #: None in a loaded result whose model was the user's own, since a file holds no code.
    model: Component | None
    name: str
    tables: dict[str, Any]

    offers: ClassVar[Callable[[Any, str], bool]]

    def require_model(self) -> Component:
        if self.model is None:
            raise DataError(
                f"This needs the model {self.name!r} itself, and a saved file holds no code. "
                "Load it with bm.load(path, models=[your_model])."
            )
        return self.model

    def record(self, tables: Collection[str], ci_prob: float = 0.95) -> Self:
        def work_out(name: str) -> Any:
            has_level = name in ("item_curves", "lower_limit")
            return getattr(self, name)(**({"ci_prob": ci_prob} if has_level else {}))

        found = {name: work_out(name) for name in tables if self.offers(name)}
        return replace(self, tables=self.tables | found)

    def _remember[T](self, key: str, compute: Callable[[], T], **options: float) -> T:
        """A table, kept under its name and any option but the default. Users get a copy."""
        key = " ".join([key, *(str(v) for name, v in options.items() if v != _DEFAULTS[name])])
        if key not in self.tables:
            with working(True):
                self.tables[key] = compute()
        return self.tables[key].copy() if hasattr(self.tables[key], "copy") else self.tables[key]
