"""The errors that bayesmix raises on purpose. Each message names the cause and the remedy."""


class BayesmixError(Exception):
    """Base of every error that a user can act on."""


class DataError(BayesmixError, ValueError):
    """The input cannot be read, or cannot support the analysis that was asked for."""


class ConvergenceError(BayesmixError, RuntimeError):
    """No start reached an optimum, so there is no result to show."""


class UnreliableWarning(RuntimeWarning):
    """A posterior failed its checks, and should not be reported."""


def was_interrupted(error: BaseException | None) -> bool:
    """Compiled code and imports wrap Ctrl-C in errors of their own."""
    if error is None or isinstance(error, KeyboardInterrupt):
        return error is not None
    return was_interrupted(error.__cause__ or error.__context__)
