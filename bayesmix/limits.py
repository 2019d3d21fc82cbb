"""The largest jobs that bayesmix takes. Those of the data are in `data.limits`."""

from numbers import Integral

MAX_CLASSES = 20
MAX_PARAMETERS = 5000
MAX_STARTS = 10_000
MAX_DATA_SETS = 1_000_000
MAX_DRAWS, MAX_CHAINS = 1_000_000, 100
MAX_DRAWN_VALUES = 100_000_000


def check_count(name: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise ValueError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")


def check_draws(draws: int, chains: int, n_values: int = 1) -> None:
    """Refuse too few draws to check for convergence, or too many to hold with so many values."""
    check_count("chains", chains, 2, MAX_CHAINS)
    most = min(MAX_DRAWS, MAX_DRAWN_VALUES // n_values) // chains
    check_count(f"With {chains} chains, draws", draws, 10, most)


def check_share(name: str, value: float, low: float = 0.0, high: float = 1.0) -> None:
    if not low < value < high:
        raise ValueError(f"{name} must lie between {low:g} and {high:g}, not {value!r}.")
