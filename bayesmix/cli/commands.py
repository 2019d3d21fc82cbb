"""What each command does. Every check comes before the first use of a model, which loads PyMC."""

import argparse
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import bayesmix as bm

from ..api.dif_groups import read_with_group, two_groups
from ..api.inputs import (
    MIN_ITEMS_TO_COMPARE,
    MIN_ITEMS_TO_FIT,
    settle_seed,
    usable_responses,
    working,
)
from ..data.categories import Categories, parse_blocks
from ..data.tally import Data, as_tally
from ..errors import DataError
from ..report.text.audience import addressed_to
from . import inputs, outputs
from .models import NamedModel, with_margins

if TYPE_CHECKING:
    from ..api.result import Result


def run(args: argparse.Namespace) -> None:
    outputs.check_paths(args)
    args.seed = settle_seed(args.seed)
    result = {"compare": _compare, "pistar": _pi_star, "dif": _dif}[args.command](args)
    with working(not args.quiet), addressed_to("shell"):
        text = outputs.as_text(result, args)
    # Printed first, so that a file that cannot be written does not cost the answer.
    try:
        print(text, flush=True)
    finally:  # Nor does a pipe that is closed early, as by `head`, cost the files.
        with working(not args.quiet):
            outputs.write_files(result, args)


def _compare(args: argparse.Namespace) -> Result:
    models = with_margins(args.models, args.margins)
    if args.holdout and args.method not in (None, "two-stage"):
        raise DataError(f"--holdout is for --method two-stage. Leave out --method {args.method}.")
    if (args.items_csv or args.persons_csv) and any(model.reads_table for model in models):
        raise DataError(
            "A model for tables has no items or persons. Leave out --items-csv and --persons-csv."
        )
    data = _usable(_read(args, args.file, models), MIN_ITEMS_TO_COMPARE)
    holdout = args.holdout and _read(args, args.holdout, models)
    categories = _categories(args, data)
    return bm.compare(
        data,
        models=[model.build() for model in models],
        method=args.method,
        holdout=holdout,
        alpha=args.alpha,
        categories=categories,
        posterior=args.posterior,
        ranking=args.ranking,
        ci_prob=args.ci_prob,
        **_shared(args),
    )


def _pi_star(args: argparse.Namespace) -> Result:
    models = with_margins(args.models, args.margins)
    data = _usable(_read(args, args.file, models), MIN_ITEMS_TO_FIT)
    options = {"categories": _categories(args, data), **_shared(args)}
    if len(models) > 1 or args.tolerance:
        purpose = "--tolerance" if args.tolerance else "Comparing several models"
        if not args.posterior:
            raise DataError(f"{purpose} needs the posterior. Leave out --no-posterior.")
        as_tally(data).whole_counts(purpose)
    built = [model.build() for model in models]
    if len(built) > 1:
        return bm.compare_pi_star(data, built, tolerance=args.tolerance, **options)
    index = bm.pi_star(data, built[0], **options)
    if args.posterior and isinstance(index, bm.PiStar) and index.table.counts_people:
        index.sample(**_shared(args))
    return index


def _dif(args: argparse.Namespace) -> Result:
    if len(args.group or ()) != 1:
        raise DataError("Name the one column that holds the two groups, with --group COLUMN.")
    data = inputs.responses_from(args)
    usable_responses(data, MIN_ITEMS_TO_FIT)
    two_groups(read_with_group(data, args.group[0], None)[1], data.counts, args.reference)
    return bm.dif(
        data,
        args.group[0],
        reference=args.reference,
        posterior=args.posterior,
        ci_prob=args.ci_prob,
        **_shared(args),
    )


def _shared(args: argparse.Namespace) -> dict[str, Any]:
    return {"random_seed": args.seed, "progressbar": not args.quiet}


def _read(args: argparse.Namespace, file: str, models: Sequence[NamedModel]) -> Data:
    wants_table = all(model.reads_table for model in models)
    read = inputs.table_from if wants_table else inputs.responses_from
    return read(argparse.Namespace(**vars(args) | {"file": file}))


def _usable(data: Data, min_items: int) -> Data:
    return usable_responses(data, min_items) if isinstance(data, bm.Responses) else data


def _categories(args: argparse.Namespace, data: Data) -> Categories:
    if args.categories == ["auto"]:
        return "auto"
    is_word = args.categories in (["patterns"], ["scores"])
    categories = args.categories[0] if is_word else list(map(inputs.comma_list, args.categories))
    parse_blocks(categories, as_tally(data).space)
    return categories
