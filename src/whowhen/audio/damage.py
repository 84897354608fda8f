"""What is missing from a recording, and the warnings that say so."""

from dataclasses import dataclass, field
from functools import partial

from whowhen.formats.fields import short_clock

_PLACES_NAMED = 3
_SAME_PLACE = 1.0  # seconds between losses that are reported as one
_SHORTFALL = 0.25  # seconds by which codec padding can make a header overstate
_time = partial(short_clock, tenths=True)


@dataclass
class Damage:
    """Filled in while a track is decoded."""

    gaps: list[tuple[float, float]] = field(default_factory=list)  # (time, seconds lost)
    replaced: int = 0  # samples that were no numbers
    unreadable_end: bool = False
    stuck_at: int | None = None  # the byte after which the container could not be followed
    start: float = 0.0  # the time at which the container being read begins

    def lose(self, time: float, seconds: float) -> None:
        time += self.start
        if self.gaps and time - sum(self.gaps[-1]) < _SAME_PLACE:
            time, earlier = self.gaps.pop()
            seconds += earlier
        self.gaps.append((time, seconds))

    def warnings(self, decoded: float, promised: float | None = None) -> list[str]:
        found = []
        if self.gaps:
            places = ", ".join(_time(time) for time, _ in self.gaps[:_PLACES_NAMED])
            if len(self.gaps) > _PLACES_NAMED:
                places += f" and {len(self.gaps) - _PLACES_NAMED} more"
            lost = sum(seconds for _, seconds in self.gaps)
            found.append(f"{lost:.2f} s are damaged or missing at {places}; taken as silence")
        if promised and promised - decoded > _SHORTFALL:
            found.append(
                f"cut short at {_time(decoded)}: {promised - decoded:.1f} s of the "
                f"{_time(promised)} in its header are missing"
            )
        elif self.unreadable_end or self.stuck_at is not None:
            found.append(f"cut short at {_time(decoded)}: an unknown length after that is missing")
        if self.replaced:
            found.append(f"{self.replaced} samples are NaN or infinite; taken as silence")
        return found
