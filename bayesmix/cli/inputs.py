"""The command line's options for reading data. Readers load on use, so --help is instant."""

import argparse
import csv
import os
from typing import TYPE_CHECKING, Any

from ..errors import DataError
from ..readers import datasets

if TYPE_CHECKING:
    from ..data.responses import Responses
    from ..data.table import Table


def comma_list(text: str) -> list[str]:
    return next(csv.reader([text], skipinitialspace=True), [])


_LIST: dict[str, Any] = {"type": comma_list, "action": "extend"}
_YES_OR_NO: dict[str, Any] = {"action": argparse.BooleanOptionalAction}

type _Options = dict[str, dict[str, Any]]

_FILE_OPTIONS: _Options = {
    "count": {"metavar": "COLUMN", "help": "column of counts (default: count, freq or frequency)"},
    "sheet": {"metavar": "NAME", "help": "sheet of a workbook"},
    "header": _YES_OR_NO | {"help": "whether the first row holds names (default: judged)"},
    "sep": {"metavar": "CHAR", "help": "field separator, or 'tab' or 'space' (default: judged)"},
    "decimal": {"metavar": "CHAR", "help": "decimal mark, where a count like 1.234 is in doubt"},
    "encoding": {"metavar": "NAME", "help": "text encoding, such as cp1252 (default: UTF-8)"},
}
_RESPONSE_OPTIONS: _Options = {
    "items": _LIST | {"metavar": "A,B,...", "help": "columns that are items"},
    "id": {"metavar": "COLUMN", "help": "column that identifies people"},
    "group": _LIST | {"metavar": "A,B,...", "help": "columns that describe people"},
    "person": {"metavar": "COLUMN", "help": "long form: column of people"},
    "item": {"metavar": "COLUMN", "help": "long form: column of item names"},
    "answer": {"metavar": "COLUMN", "help": "long form: column of answers"},
    "missing": _LIST | {"metavar": "CODES", "help": "codes for no answer, as in --missing=9,-99"},
    "right": _LIST | {"metavar": "CODES", "help": "values that mean right (default: 1)"},
    "wrong": _LIST | {"metavar": "CODES", "help": "values that mean wrong (default: 0)"},
    "key": {"metavar": "KEY", "help": "file of right options, or the options in order: B,A,D"},
    "omitted": {"choices": ["missing", "wrong"], "help": "how to score gaps (default: missing)"},
    "reverse": _LIST | {"metavar": "A,B,...", "help": "items whose right and wrong change places"},
    "keep": _LIST
    | {"metavar": "A,B,...", "help": "items to keep though they run against the rest"},
}
_TABLE_OPTIONS: _Options = {
    "variables": _LIST | {"metavar": "A,B,...", "help": "variables to cross, in order"},
    "structural_zeros": {
        "action": "append",
        "metavar": "CELL",
        "help": "'diagonal', 'blank', or a cell that cannot occur, as ROW,COLUMN (repeatable)",
    },
    "n": {"type": int, "help": "sample size behind a table of proportions"},
    "totals": _YES_OR_NO | {"help": "whether the table has totals (default: by their labels)"},
}


def add_response_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `read_responses`."""
    _add(parser, "reading the file", _FILE_OPTIONS)
    _add(parser, "reading answers", _RESPONSE_OPTIONS)


def add_any_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of both readers, for a command that takes answers or a table."""
    add_response_options(parser)
    _add(parser, "reading a table", _TABLE_OPTIONS)


def responses_from(args: argparse.Namespace) -> Responses:
    """Read the answers in ``args.file``, a path or the name of a bundled data set."""
    _refuse(args, _TABLE_OPTIONS, "right/wrong answers")
    options = _given(args, _FILE_OPTIONS | _RESPONSE_OPTIONS)
    if "," in options.get("key", "") and not os.path.exists(options["key"]):
        options["key"] = comma_list(options["key"])

    from ..readers.read_responses import read_responses

    return read_responses(_source(args.file), **options)


def table_from(args: argparse.Namespace) -> Table:
    """Read the table in ``args.file``, a path or the name of a bundled data set."""
    _refuse(args, _RESPONSE_OPTIONS, "a table of counts")
    options = _given(args, _FILE_OPTIONS | _TABLE_OPTIONS)
    if cells := options.get("structural_zeros"):
        is_keyword = cells in (["diagonal"], ["blank"])
        options["structural_zeros"] = cells[0] if is_keyword else list(map(comma_list, cells))

    from ..readers.read_table import read_table
    from ..readers.reading import unless_answers

    table = read_table(_source(args.file), **options)
    return table if options.keys() & {"variables", "count"} else unless_answers(table)


def _add(parser: argparse.ArgumentParser, title: str, options: _Options) -> None:
    group = parser.add_argument_group(title)
    for name, settings in options.items():
        group.add_argument(_flag(name), **settings)


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _given(args: argparse.Namespace, options: _Options) -> dict[str, Any]:
    return {name: value for name in options if (value := getattr(args, name, None)) is not None}


def _refuse(args: argparse.Namespace, options: _Options, kind: str) -> None:
    if flags := [_flag(name) for name in _given(args, options)]:
        raise DataError(f"This model reads {kind}, so leave out {', '.join(flags)}.")


def _source(file: str | os.PathLike[str]) -> str | os.PathLike[str]:
    is_bundled = str(file) in datasets.NAMES and not os.path.isfile(file)
    return datasets.path(str(file)) if is_bundled else file
