"""Results as plain data. Times are seconds from the start of the recording."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

Span = tuple[float, float]


@dataclass(frozen=True, slots=True)
class Turn:
    """A stretch of one person's speech; `confidence` is from 0 to 1 where the engine has one."""

    start: float
    end: float
    speaker: str
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Word:
    """A word of a transcript, or a whole cue where the transcript has no word times.

    `space` tells whether a space precedes it, where that is not as its script has it.
    """

    text: str
    start: float
    end: float
    speaker: str | None = None
    space: bool | None = None


@dataclass(frozen=True, slots=True)
class Sound:
    """A stretch that an engine classed as `speech`, `music` or `noise`."""

    start: float
    end: float
    kind: str


@dataclass(frozen=True)
class Diarization:
    """Who spoke when in one recording.

    `genders` and `voiceprints` are keyed by speaker. `history` holds the turns of each
    clustering iteration, when they were asked for; `unscored`, the `NOSCORE` and `NON-LEX`
    stretches of a reference RTTM. Neither they nor `voiceprints` are saved.
    """

    turns: tuple[Turn, ...] = ()
    recording: str = ""
    duration: float | None = None
    engine: str | None = None
    made_with: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    genders: Mapping[str, str] = field(default_factory=dict)
    sounds: tuple[Sound, ...] = ()
    words: tuple[Word, ...] = ()
    voiceprints: Mapping[str, tuple[float, ...]] = field(
        default_factory=dict, compare=False, repr=False
    )
    history: tuple[tuple[Turn, ...], ...] = field(default=(), compare=False, repr=False)
    unscored: tuple[Sound, ...] = field(default=(), repr=False)

    @property
    def speakers(self) -> dict[str, float]:
        """Each speaker's talk time in seconds, in order of first speech."""
        seconds: dict[str, float] = {}
        reached: dict[str, float] = {}
        for turn in sorted(self.turns, key=lambda turn: turn.start):
            start = max(turn.start, reached.get(turn.speaker, turn.start))
            reached[turn.speaker] = max(start, turn.end)
            seconds[turn.speaker] = seconds.get(turn.speaker, 0.0) + max(turn.end - start, 0.0)
        return seconds

    def renamed(self, names: Mapping[str, str]) -> "Diarization":
        """A copy with speakers renamed; those not in `names` keep their label."""
        return replace(
            self,
            turns=tuple(replace(t, speaker=names.get(t.speaker, t.speaker)) for t in self.turns),
            words=tuple(
                replace(word, speaker=word.speaker and names.get(word.speaker, word.speaker))
                for word in self.words
            ),
            genders={names.get(old, old): value for old, value in self.genders.items()},
            voiceprints={names.get(old, old): value for old, value in self.voiceprints.items()},
        )

    def _repr_svg_(self) -> str:
        """The picture that a notebook shows."""
        from whowhen.formats.svg import render

        return render(self)
