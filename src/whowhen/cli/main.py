"""The `whowhen` program: its commands, its messages and its exit codes."""

import logging
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from cyclopts import App, CycloptsError, Parameter

from whowhen import __version__
from whowhen.errors import Cancelled, OptionError, WhowhenError, describe

# Each is the function of that name in whowhen.cli.NAME, imported only when it is called.
COMMANDS = {
    "diarize": "Tell who spoke when in files, folders or a pipe.",
    "score": "Measure a result against a reference.",
    "convert": "Change a result's format, rename speakers, add a transcript.",
    "review": "Write a page on which to see, hear and correct a result.",
    "enroll": "Add a voice to a library, so that it is named from then on.",
    "live": "Tell who is speaking while the audio arrives.",
    "serve": "Offer diarization over HTTP and WebSocket.",
    "train": "Fit the GMMs of the classic engines to labelled audio.",
}
FAILED, WRONG_CALL, INTERRUPTED = 1, 2, 130  # the last is the shell's code for Ctrl-C


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and give its exit code."""
    # We never use OpenBLAS's threads, and they spin for a tenth of a second when it loads.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    with _messages() as log:
        try:
            command, bound, _ = _app().parse_args(arguments, print_error=False, exit_on_error=False)
            status = command(*bound.args, **bound.kwargs)
            sys.stdout.flush()
        except (CycloptsError, OptionError) as error:
            log.error("%s", error)
            return WRONG_CALL
        except (KeyboardInterrupt, Cancelled):
            log.error("interrupted")
            return INTERRUPTED
        except BrokenPipeError:
            # The reader left, as `head` does; keep Python's last flush from complaining.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return FAILED
        except (WhowhenError, OSError, MemoryError) as error:
            log.error("%s", describe(error))
            return FAILED
    return status or 0


def printable(text: str) -> str:
    """One line without the terminal control codes that a file's name may hold."""
    line = " ".join(text.splitlines())
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in line)


def _app() -> App:
    app = App(
        name="whowhen",
        help="Who spoke when in a recording.",
        help_format="plaintext",
        version=__version__,
        default_parameter=Parameter(negative=()),
    )
    for place, (name, summary) in enumerate(COMMANDS.items()):
        app.command(f"whowhen.cli.{name}:{name}", name=name, help=summary, sort_key=place)
    return app


class _OneLine(logging.Handler):
    """Looks `sys.stderr` up each time, because a progress bar swaps it to keep lines apart."""

    def emit(self, record: logging.LogRecord) -> None:
        kind = f"{record.levelname.lower()}: " if record.levelno >= logging.WARNING else ""
        print(f"whowhen: {kind}{printable(record.getMessage())}", file=sys.stderr)


@contextmanager
def _messages() -> Iterator[logging.Logger]:
    log, handler = logging.getLogger("whowhen"), _OneLine()
    level = log.level
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    try:
        yield log
    finally:
        log.removeHandler(handler)
        log.setLevel(level)
