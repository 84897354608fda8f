"""What an engine is given, and what it must be."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol

from whowhen.audio.stream import Audio
from whowhen.frames import Floats
from whowhen.options import Progress, SpeakerCount, part_of
from whowhen.timeline import Diarization, Span


@dataclass(frozen=True)
class Job:
    """One channel of audio to diarize.

    `speech` replaces the engine's own detector; nothing outside `uem` is speech. `delays` holds
    a microphone array's delays in samples, (frames, microphones - 1), and may be a few frames
    off the audio's length.
    """

    audio: Audio
    speakers: SpeakerCount = field(default_factory=SpeakerCount)
    speech: Sequence[Span] | None = None
    uem: Sequence[Span] | None = None
    delays: Floats | None = None
    threads: int = 1
    keep_history: bool = False
    progress: Progress = lambda stage, done: None

    def stage(self, name: str, first: float, last: float) -> Callable[[float], None]:
        """Reports the share done of a step that takes the job from `first` to `last`."""
        return partial(part_of(self.progress, first, last), name)


class Engine(Protocol):
    """Loaded once, then run on any number of jobs, from any thread."""

    @property
    def models(self) -> Mapping[str, str]:
        """The SHA-256 of each model in use, by its role."""

    def __call__(self, job: Job) -> Diarization:
        """Turns under any labels, with the duration of the audio that was read."""
