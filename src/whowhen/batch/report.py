"""What became of one recording."""

from dataclasses import dataclass, field
from typing import Literal

from whowhen.timeline import Diarization

State = Literal["done", "unchanged", "edited", "failed"]


@dataclass(frozen=True)
class Report:
    """One row of the summary. Only a recording that is `done` has its `result` at hand.

    `unchanged` had all its outputs already; `edited` has none to write but a person's own.
    """

    recording: str
    state: State
    duration: float | None = None
    speakers: int | None = None
    engine: str | None = None
    warnings: tuple[str, ...] = ()
    failure: str | None = None
    result: Diarization | None = field(default=None, repr=False)

    @classmethod
    def of(cls, result: Diarization) -> "Report":
        """For a result that has just been made."""
        facts = (result.duration, len(result.speakers), result.engine, result.warnings)
        return cls(result.recording, "done", *facts, result=result)
