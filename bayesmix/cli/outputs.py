"""What a command prints, and the files that it writes."""

import argparse
from pathlib import Path
from typing import Any

from ..errors import DataError
from ..progress import stage
from ..storage.atomic import writable
from ..storage.export import side_by_side, write_csv

_WRITTEN = ("report", "save", "items_csv", "persons_csv")
_READ = ("file", "holdout", "key")


def check_paths(args: argparse.Namespace) -> None:
    """Refuse now what could not be written, or would destroy something, after the long work."""
    taken = {f"the input {name}": Path(name) for key in _READ if (name := vars(args).get(key))}
    for key in _WRITTEN:
        if (path := vars(args).get(key)) is None:
            continue
        target = writable(path, flag := f"--{key.replace('_', '-')}")
        for owner, other in taken.items():
            if _is_same_file(target, _real(other)):
                raise DataError(f"{flag} {path} would overwrite {owner}. Name another file.")
        taken[f"the output of {flag}"] = path


def as_text(result: Any, args: argparse.Namespace) -> str:
    from ..report.summary import TABLES, describe
    from ..report.text.document import Document, Section
    from ..report.text.pi_star import under_tolerance
    from .as_json import as_json

    if args.json:
        return as_json(result, args)
    if result.kind not in ("pi_star", "pi_star_bound"):
        return result.summary(full=args.details)
    # One π* keeps neither the seed nor the tolerance, so the command adds them.
    document = describe(result.record(TABLES), full=args.details or result.kind == "pi_star")
    below = under_tolerance(result, args.tolerance) if args.tolerance else ""
    extra = Section("Is the misfit small enough?", below), Section("", f"Seed: {args.seed}.")
    return Document(document.headline, *document.sections, *extra).text()


def write_files(result: Any, args: argparse.Namespace) -> None:
    if args.save:
        stage("Saving the result")
        result.save(args.save)
    if path := vars(args).get("items_csv"):
        write_csv(result.table if result.kind == "dif" else _of_both(result, "items"), path)
    if path := vars(args).get("persons_csv"):
        persons = _of_both(result, "persons")
        write_csv(persons.rename_axis(persons.index.name or "person"), path)
    if args.report:
        stage("Writing the report")
        result.to_html(args.report)


def _of_both(result: Any, table: str) -> Any:
    return side_by_side({name: getattr(fit, table)() for name, fit in result.fits.items()})


def _real(path: Path) -> Path:
    return path.expanduser().resolve()


def _is_same_file(first: Path, second: Path) -> bool:
    return first == second or (first.exists() and second.exists() and first.samefile(second))
