"""Loading a saved result."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import bayesmix

from ..data.tally import Events, Space, Tally
from ..models.component import Component
from ..models.mixtures.geometric import Fixed
from ..results.findings import Diagnostics, FitTest, Note
from ..results.flow import Challenge, FlowTests
from ..results.shape import HumpFit
from ..storage import records
from .result import Result

_PARTS = Events, Space, Tally, Fixed, Diagnostics, FitTest, Note, Challenge, FlowTests, HumpFit


def load(path: str | os.PathLike[str], *, models: Sequence[Component] = ()) -> Any:
    """Read a result that its ``save`` method wrote. Nothing is refitted, and no code is run.

    Parameters
    ----------
    path
        The saved file.
    models
        Any models with your own class or priors, which a file cannot hold. They are matched by
        name. Without them the summary, plots and report still work, but ``model`` is None and
        nothing new can be computed.

    Raises
    ------
    DataError
        If the file is absent, damaged, not a saved result, or from a newer bayesmix.
    """
    models = [models] if isinstance(models, Component) else list(models)
    if not all(isinstance(model, Component) for model in models):
        raise TypeError(f"models must be models such as MyModel(), with brackets, not {models!r}.")
    public = (getattr(bayesmix, name) for name in dir(bayesmix) if name[0].isupper())
    saved = Result, Component, bayesmix.Responses, bayesmix.Table
    types = [cls for cls in public if issubclass(cls, saved)]
    return records.load(Path(path).expanduser(), [*types, *_PARTS], models)
