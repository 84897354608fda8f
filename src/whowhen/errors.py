"""The exceptions that whowhen raises. Each message names the cause in one line."""

from collections.abc import Iterator
from contextlib import contextmanager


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


@contextmanager
def needs_extra(extra: str, feature: str) -> Iterator[None]:
    """Around the import of an optional library: says how to get it."""
    try:
        yield
    except ImportError as error:
        raise WhowhenError(
            f'{feature} needs the "{extra}" extra ({error}): '
            f'in whowhen\'s folder, run pip install ".[{extra}]"'
        ) from None
