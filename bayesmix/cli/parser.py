"""The commands and their options. Nothing slow is imported, so that --help is instant."""

import argparse
from pathlib import Path
from typing import Any

from .. import __version__
from . import inputs
from .models import NAMES, model_named


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="bayesmix",
        description="Is a skill a continuum (Rasch) or all-or-none (Latent State Mastery)?",
        epilog="Try it on bundled data: bayesmix compare lsat7",
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"bayesmix {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    _add_compare(commands)
    _add_pi_star(commands)
    _add_dif(commands)
    return parser


def _add_compare(commands: Any) -> None:
    parser, output = _command(commands, "compare", "say continuum or classes, and which model fits")
    parser.add_argument(
        "--models",
        nargs=2,
        type=model_named,
        default=[model_named("rasch"), model_named("lsm")],
        metavar=("A", "B"),
        help=f"the two models (default: rasch lsm), from {NAMES}",
    )
    parser.add_argument(
        "--method",
        choices=["bootstrap", "two-stage", "joint", "alternating"],
        help="how the models are tested (default: bootstrap, or two-stage with --holdout)",
    )
    parser.add_argument(
        "--holdout", metavar="FILE", help="a second sample, read with the same options"
    )
    parser.add_argument(
        "--alpha", type=_share, default=0.05, help="level of each test (default: 0.05)"
    )
    parser.add_argument(
        "--no-ranking", dest="ranking", action="store_false", help="do not rank richer models"
    )
    _add_model_options(parser)
    _add_ci_prob(parser)
    output.add_argument(
        "--items-csv", type=Path, metavar="OUT.csv", help="write each item's estimates and fit"
    )
    output.add_argument(
        "--persons-csv", type=Path, metavar="OUT.csv", help="write each person's scores"
    )
    inputs.add_any_options(parser)


def _add_pi_star(commands: Any) -> None:
    purpose = "measure the share of people that a model cannot describe"
    parser, _ = _command(commands, "pistar", purpose)
    parser.add_argument(
        "--model",
        dest="models",
        action="append",
        required=True,
        type=model_named,
        metavar="NAME",
        help=f"one of {NAMES}; repeat it to compare models on shared draws",
    )
    parser.add_argument(
        "--tolerance",
        type=_share,
        metavar="SHARE",
        help="a share of misfit too small to matter; gives the probability of being under it",
    )
    _add_model_options(parser)
    inputs.add_any_options(parser)


def _add_dif(commands: Any) -> None:
    purpose = "find items that work differently in the two groups of --group COLUMN"
    parser, output = _command(commands, "dif", purpose)
    parser.add_argument(
        "--reference", metavar="GROUP", help="the group to compare with (default: the larger)"
    )
    _add_ci_prob(parser)
    output.add_argument("--items-csv", type=Path, metavar="OUT.csv", help="write the whole table")
    inputs.add_response_options(parser)


def _command(commands: Any, name: str, purpose: str) -> tuple[argparse.ArgumentParser, Any]:
    """A command with the options that all share, and its group of output options."""
    parser = commands.add_parser(
        name,
        help=purpose,
        description=f"{purpose[0].upper()}{purpose[1:]}.",
        usage=f"bayesmix {name} FILE [options]",
        allow_abbrev=False,
    )
    parser.add_argument(
        "file", metavar="FILE", help="a CSV, Excel, SPSS or Stata file, or a bundled data set"
    )
    parser.add_argument("--seed", type=_seed, metavar="N", help="repeat a run exactly")
    parser.add_argument(
        "--no-posterior",
        dest="posterior",
        action="store_false",
        help="skip the sampling: faster, but no posterior intervals",
    )
    output = parser.add_argument_group("output")
    output.add_argument("--details", action="store_true", help="print every test and table")
    output.add_argument("--json", action="store_true", help="print JSON instead of words")
    output.add_argument("--quiet", action="store_true", help="show no progress")
    output.add_argument("--report", type=Path, metavar="OUT.html", help="write a page with plots")
    output.add_argument("--save", type=Path, metavar="OUT.nc", help="save the result, for bm.load")
    return parser, output


def _add_model_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--margins",
        nargs="+",
        action="append",
        default=[],
        type=inputs.comma_list,
        metavar="A,B",
        help="the margins that a log-linear model fits, as in A,C B,C; once for each such model",
    )
    parser.add_argument(
        "--categories",
        nargs="+",
        default=["auto"],
        metavar="WHAT",
        help="auto (default), patterns, scores, or blocks of items to cross, as in Q1,Q2 Q3,Q4",
    )


def _add_ci_prob(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--ci-prob", type=_share, default=0.95, metavar="P", help="of intervals (default: 0.95)"
    )


def _share(text: str) -> float:
    try:
        if 0 < float(text) < 1:
            return float(text)
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"give a number between 0 and 1, not {text!r}")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**63:
        raise argparse.ArgumentTypeError(f"give a whole number from 0 up, not {text!r}")
    return int(text)
