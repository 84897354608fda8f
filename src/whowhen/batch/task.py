"""The work on one recording, the same in this process, in another, or on a cluster."""

import sys
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

from whowhen.audio.folders import BYTES_PER_SECOND
from whowhen.batch.recordings import PIPE, Recording
from whowhen.batch.stamps import Stamp, stamps_of
from whowhen.diarizer import Diarizer
from whowhen.errors import Cancelled, OptionError, describe
from whowhen.options import Progress, Speakers
from whowhen.timeline import Diarization, Span, Word

Method = dict[str, Any]
"""The engine, options and weights in actual use: what, with the audio, decides a result."""


@dataclass(frozen=True)
class Task:
    """A recording and the arguments of `Diarizer.diarize` that belong to it alone."""

    recording: Recording
    speakers: Speakers = None
    speech: Sequence[Span] | None = None
    uem: Sequence[Span] | None = None
    transcript: Sequence[Word] | None = None

    def run(self, diarizer: Diarizer, progress: Progress) -> Diarization:
        """Diarize the recording."""
        files = self.recording.files
        source = list(files) if len(files) > 1 else files[0]
        return diarizer.diarize(
            sys.stdin.buffer if source == PIPE else source,
            recording=self.recording.id,
            speakers=self.speakers,
            speech=self.speech,
            uem=self.uem,
            transcript=self.transcript,
            progress=progress,
        )

    @cached_property
    def likely_seconds(self) -> float:
        """A guess at the length from the size, since opening every file would take long."""
        file = self.recording.files[0]
        try:
            size = file.stat().st_size
        except OSError:  # reported when the task is run
            size = 0
        return 1 + size / BYTES_PER_SECOND.get(file.suffix.lower(), BYTES_PER_SECOND[".mp3"])


@dataclass(frozen=True)
class Success:
    """A result, with what it was made from."""

    result: Diarization
    method: Method
    stamps: tuple[Stamp, ...] | None


Outcome = Success | str
"""Text is the cause of a failure."""

Ended = Generator[tuple[Task, Outcome], None, None]
TaskProgress = Callable[[Task, str, float], None]


class Runner(Protocol):
    """Somewhere to perform tasks."""

    def method(self) -> Method:
        """What a task would be done with now."""

    def run(self, tasks: Sequence[Task], progress: TaskProgress) -> Ended:
        """Start the tasks in order, and give each as it ends."""

    def close(self) -> None:
        """Let go of what it holds."""


def method_of(diarizer: Diarizer) -> Method:
    """The release is left out: an upgrade alone does not redo an archive."""
    made_with = {key: value for key, value in diarizer.made_with.items() if key != "release"}
    return {"engine": diarizer.engine_name, **made_with}


def attempt(task: Task, diarizer: Diarizer, progress: Progress, *, stamped: bool) -> Outcome:
    """Whatever goes wrong with one recording must not stop the others."""
    try:
        stamps = stamps_of(task.recording.files) if stamped else None
        return Success(task.run(diarizer, progress), method_of(diarizer), stamps)
    except (Cancelled, OptionError):
        raise
    except Exception as error:
        return failure(task, describe(error))


def failure(task: Task, cause: str) -> str:
    """The cause, naming the recording if it does not yet."""
    files = task.recording.files
    if files == (PIPE,):
        return cause
    return cause if any(file.name in cause for file in files) else f"{files[0]}: {cause}"
