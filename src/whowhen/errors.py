"""The exceptions that whowhen raises. Each message names the cause in one line."""


class WhowhenError(Exception):
    """Base of every error that whowhen raises on purpose."""


class InputError(WhowhenError, ValueError):
    """A recording, result, transcript or other input cannot be used."""


class OptionError(WhowhenError, ValueError):
    """The call is wrong, whatever the input: an unknown name or an impossible value."""


class ModelError(WhowhenError, RuntimeError):
    """A model cannot be found, downloaded, verified or run."""


class ModelUnavailable(ModelError):
    """A model is not on this machine and cannot be downloaded."""


class Cancelled(WhowhenError):
    """The caller asked for the work to stop."""


def describe(error: BaseException) -> str:
    """The cause of any error in one line, for a person to read."""
    if isinstance(error, WhowhenError):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    if isinstance(error, MemoryError):
        return "out of memory"
    return f"{type(error).__name__}: {error}"
