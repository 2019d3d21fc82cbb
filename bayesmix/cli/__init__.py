"""The command line: arguments in, text or JSON out."""

import codecs
import gc
import io
import os
import sys
import warnings
from collections.abc import Sequence

from ..errors import BayesmixError, UnreliableWarning, was_interrupted
from .parser import build_parser

_INTERRUPTED, _PIPE_CLOSED = 130, 141
_SPELLINGS = {"λ": "lambda", "π": "pi", "χ": "chi", "α": "alpha", "²": "2", "±": "+/-", "×": "x"}


def run_program() -> int:
    """`main`, in a process of its own."""
    # Loading PyMC makes a million objects that live to the end. Python would search them for
    # garbage again and again, and once more on the way out: a third of a short run.
    gc.set_threshold(100_000, 50)
    status = main()
    gc.freeze()
    return status


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return the exit status."""
    codecs.register_error("spell", _spell)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="spell")
    args = build_parser().parse_args(argv)
    try:
        from .commands import run

        with warnings.catch_warnings():
            # The summary and the JSON both say so already.
            warnings.filterwarnings("ignore", category=UnreliableWarning)
            run(args)
    except BaseException as error:
        return _exit_status(error)
    return 0


def _exit_status(error: BaseException) -> int:
    if was_interrupted(error):
        return _INTERRUPTED
    if isinstance(error, BrokenPipeError):
        # Otherwise Python complains again when it flushes on the way out.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    if isinstance(error, MemoryError):
        message = "There is not enough memory. Try --no-posterior, or fewer items."
    elif isinstance(error, OSError):
        message = f"{error}. Check the path, its permissions and the free space on the disk."
    elif isinstance(error, BayesmixError | ValueError):
        message = str(error)
    else:
        raise error
    print(f"bayesmix: error: {message}", file=sys.stderr)
    return 1


def _spell(error: UnicodeError) -> tuple[str, int]:
    """Write what the terminal's encoding lacks in ASCII."""
    assert isinstance(error, UnicodeEncodeError)
    lacking = error.object[error.start : error.end]
    return "".join(_SPELLINGS.get(each, ascii(each)[1:-1]) for each in lacking), error.end
