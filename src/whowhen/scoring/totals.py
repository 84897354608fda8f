"""The totals behind the error rates."""

from dataclasses import dataclass, fields


@dataclass(frozen=True)
class Score:
    """Seconds of speaker time, and counts. Scores pool by addition: `sum(scores, Score())`.

    `jaccard_error` is summed over the reference speakers; `exact_counts` is the number of
    recordings in which both sides have as many speakers.
    """

    scored: float = 0.0
    missed: float = 0.0
    false_alarm: float = 0.0
    confusion: float = 0.0
    jaccard_error: float = 0.0
    reference_speakers: int = 0
    output_speakers: int = 0
    recordings: int = 0
    exact_counts: int = 0

    def __add__(self, other: "Score") -> "Score":
        return Score(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    def __radd__(self, start: int) -> "Score":
        """Lets a plain `sum` start from its 0."""
        return self if start == 0 else NotImplemented

    def share(self, seconds: float) -> float:
        """A fraction of the scored time. With none to score, any error is 1."""
        return seconds / self.scored if self.scored else float(seconds > 0)

    @property
    def der(self) -> float:
        """The diarization error rate, as a fraction."""
        return self.share(self.missed + self.false_alarm + self.confusion)

    @property
    def jer(self) -> float:
        """The Jaccard error rate, as a fraction. With no reference speaker, any output is 1."""
        if not self.reference_speakers:
            return float(self.output_speakers > 0)
        return self.jaccard_error / self.reference_speakers

    def as_dict(self) -> dict[str, float]:
        """The figures under the names that `whowhen score --json` uses."""
        times = ("scored", "missed", "false_alarm", "confusion")
        others = ("der", "jer", "reference_speakers", "output_speakers")
        rounded = {name: round(getattr(self, name), 6) for name in times}
        return rounded | {name: getattr(self, name) for name in others}
