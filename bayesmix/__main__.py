"""``python -m bayesmix``."""

import sys

from .cli import run_program

if __name__ == "__main__":
    sys.exit(run_program())
