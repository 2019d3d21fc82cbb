"""The errors that bayesmix raises on purpose. Each message names the cause and the remedy."""


class BayesmixError(Exception):
    """Base of every error that a user can act on."""


class DataError(BayesmixError, ValueError):
    """The input cannot be read, or cannot support the analysis that was asked for."""


class ConvergenceError(BayesmixError, RuntimeError):
    """No start reached an optimum, so there is no result to show."""
