"""Saving any result as one netCDF file, and loading it again."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..data.responses import Responses
from ..errors import BayesmixError, DataError
from ..models.component import Component
from ..report.decoding import Decoder
from ..report.encoding import Encoder
from ..report.storage import Writer, reading
from .compare_result import Comparison
from .fit_result import Fit
from .inputs import working
from .pi_star_result import PiStar
from .result import Result
from .saved_types import builders, describe


def save(result: Result, path: str | os.PathLike[str]) -> Path:
    """Write `result`, with the tables that its summary, plots and report need."""
    with working(True):
        for work_out in _tables(result):
            # Not every table applies to all data, or can be had without the user's own model.
            with suppress(BayesmixError):
                work_out()
    writer = Writer(getattr(result, "idata", None))
    writer.write(Path(path), result.kind, Encoder(writer, describe).encode(result))
    return Path(path)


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
    with reading(Path(path).expanduser()) as reader:
        try:
            return Decoder(reader, builders(models)).decode(reader.manifest())
        except DataError:
            raise
        except (KeyError, TypeError, ValueError) as error:
            raise DataError(
                f"{path} holds something that this bayesmix cannot rebuild ({error!r}). Load it "
                "with the version that saved it."
            ) from error


def _tables(value: Any) -> Iterator[Callable[[], Any]]:
    """The calls that fill the memo of this result, and of each result inside it."""
    if isinstance(value, Comparison):
        yield from _cell_tables(list(value.fits.values()))
    if isinstance(value, Fit):
        yield from (value.data_notes, value.standard_errors, value.goodness_of_fit, value.items)
        yield from (value.persons, value.item_curves, value.score_distribution, value.reliability)
        yield from _cell_tables([value])
    elif isinstance(value, PiStar):
        yield from (value.profile, value.lower_limit, value.jackknife)
    elif isinstance(value, Result | dict):
        for part in (value if isinstance(value, dict) else vars(value)).values():
            yield from _tables(part)


def _cell_tables(fits: Sequence[Fit]) -> list[Callable[[], Any]]:
    """Cells, which on a long test are as many as people, are plotted only for want of scores."""
    have_scores = all(fit.latent and isinstance(fit.data, Responses) for fit in fits)
    return [] if have_scores else [fit.expected_counts for fit in fits]
