"""What every result can do: show itself, plot itself, and be saved."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from ..errors import DataError
from ..threads import exclusively
from .inputs import working

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from ..models.component import Component
    from ..report.summary import Summary


class Result:
    """Base of all results."""

    #: Names the result's type in reports and in saved files.
    kind: ClassVar[str]

    def summary(self) -> "Summary":
        """The answer in plain words, then the evidence: text, or a page in a notebook."""
        from ..report.summary import summarise

        return summarise(self)

    @exclusively()
    def plot(self, kind: str | None = None, **options: Any) -> "Figure":
        """A one-page overview or, given `kind`, one of its plots. Returns the matplotlib figure."""
        from ..report.plots import plot_result

        return plot_result(self, kind, **options)

    @exclusively()
    def to_html(self, path: str | os.PathLike[str]) -> Path:
        """Write one self-contained page, with the tables, plots, diagnostics and methods."""
        from ..report.page import write_page

        return write_page(self, Path(path))

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write one netCDF file, which `load` and ArviZ both open. It holds the data too."""
        from .saving import save

        return save(self, Path(path))

    def __repr__(self) -> str:
        return str(self.summary())

    def _repr_html_(self) -> str:
        return self.summary()._repr_html_()


@dataclass(frozen=True, eq=False, repr=False)
class ModelResult(Result):
    """A result of one model, whose tables are worked out on first use and saved with it."""

    #: None in a loaded result whose model was the user's own, since a file holds no code.
    model: "Component | None"
    name: str
    label: str

    def require_model(self) -> "Component":
        if self.model is None:
            raise DataError(
                f"This needs the model {self.name!r} itself, and a saved file holds no code. "
                "Load it with bm.load(path, models=[your_model])."
            )
        return self.model

    def remember[T](self, key: str, compute: Callable[[], T]) -> T:
        memo: dict[str, Any] = vars(self)["memo"]
        if key not in memo:
            with working(True):
                memo[key] = compute()
        # A copy, so that a user's edits do not change what the result shows later.
        return memo[key].copy() if hasattr(memo[key], "copy") else memo[key]
