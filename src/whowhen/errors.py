"""The exceptions that whowhen raises. Each message names the cause in one line."""


class WhowhenError(Exception):
    """Base of every error that whowhen raises on purpose."""


class InputError(WhowhenError, ValueError):
    """A recording, result, transcript or other input cannot be used."""


class OptionError(WhowhenError, ValueError):
    """The call is wrong, whatever the input: an unknown name or an impossible value."""


class ModelError(WhowhenError, RuntimeError):
    """A model cannot be found, downloaded, verified or run."""


class Cancelled(WhowhenError):
    """The caller asked for the work to stop."""
