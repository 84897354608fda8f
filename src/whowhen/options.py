"""What a `Diarizer` can be told. The command line and the server use the same names."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from numbers import Integral
from pathlib import Path

from whowhen.errors import OptionError
from whowhen.timeline import Span

ENGINES = ("neural", "fast", "icsi", "uvigo", "ib")
CHANNEL_MODES = ("auto", "mix", "array", "separate")

Speakers = int | tuple[int | None, int | None] | None
Progress = Callable[[str, float], None]
"""Called with a stage's name and the share of all the work that is done; raise to cancel."""


def part_of(progress: Progress, first: float, last: float) -> Progress:
    """The progress of a step that takes the whole work from `first` to `last`."""
    return lambda stage, done: progress(stage, first + (last - first) * done)


@dataclass(frozen=True)
class SpeakerCount:
    """Bounds on the number of speakers; `most` is None where there is no upper one."""

    fewest: int = 1
    most: int | None = None

    def __post_init__(self) -> None:
        if self.fewest < 1 or (self.most is not None and self.most < 1):
            raise OptionError("the number of speakers must be at least 1")
        if self.most is not None and self.most < self.fewest:
            raise OptionError(
                f"the minimum of {self.fewest} speakers is above the maximum of {self.most}"
            )

    @classmethod
    def of(cls, speakers: Speakers) -> "SpeakerCount":
        """From a number, or a (minimum, maximum) pair in which either may be None."""
        pair = speakers if isinstance(speakers, tuple | list) else (speakers, speakers)
        if len(pair) != 2 or not all(n is None or isinstance(n, Integral) for n in pair):
            raise OptionError(
                f"speakers must be a whole number or a (minimum, maximum) pair, not {speakers!r}"
            )
        fewest, most = pair
        return cls(1 if fewest is None else int(fewest), None if most is None else int(most))


def checked_spans(name: str, spans: Iterable[Span] | None) -> list[Span] | None:
    """(start, end) pairs in order, as plain floats."""
    if spans is None:
        return None
    try:
        checked = sorted((float(start), float(end)) for start, end in spans)
    except (TypeError, ValueError):
        raise OptionError(f"{name} must be a list of (start, end) pairs in seconds") from None
    for start, end in checked:
        if not -inf < start <= end < inf:
            raise OptionError(f"{name} has an impossible region, from {start} to {end}")
    return checked


@dataclass(frozen=True)
class Options:
    """The choices that hold for every recording given to one `Diarizer`."""

    engine: str | None = None
    settings: Mapping[str, object] = field(default_factory=dict)
    exclusive: bool = False
    channels: str | int = "auto"
    track: int | None = None
    models: Path | None = None
    voice_model: str | Path | None = None
    device: str = "cpu"
    threads: int | None = None
    voices: Path | None = None
    transcribe: str | None = None

    def __post_init__(self) -> None:
        if self.engine not in (None, *ENGINES):
            raise OptionError(f"no engine is called {self.engine!r}: use {', '.join(ENGINES)}")
        if self.channels not in CHANNEL_MODES and not (
            isinstance(self.channels, int) and self.channels >= 1
        ):
            raise OptionError(
                f"channels must be {', '.join(CHANNEL_MODES)} or a number from 1, "
                f"not {self.channels!r}"
            )
        if self.voice_model is not None and self.engine not in (None, "neural", "fast"):
            raise OptionError(f"the {self.engine} engine takes no voice model")
        for name, value in (("threads", self.threads), ("track", self.track)):
            if value is not None and value < 1:
                raise OptionError(f"{name} must be at least 1, not {value}")
