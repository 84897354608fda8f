"""The three UVigo strategies that discard changes at random, lest they be false alarms."""

from bisect import insort
from collections import deque

from scipy.special import pdtr

from whowhen.frames import to_frames

_STEP = 0.1  # of the adaptive discard probability
_CEILING = 0.5  # at 1, no change would ever again be tested, and so none confirmed
_LOW_SHARE = 0.25  # of the ΔBIC values so far, which count as low


class Strategy:
    """Keeps every change. The others override what they need."""

    def discard_probability(self, frame: int, delta_bic: float) -> float:
        """For a change that ΔBIC has found; changes come in order of time."""
        return 0.0

    def accepted(self, frame: int) -> None:
        """The change was kept."""

    def judged(self, *, confirmed: bool) -> None:
        """The cross likelihood ratio confirmed a kept change, or undid it."""


class Adaptive(Strategy):
    """Discards more while the cross likelihood ratio undoes changes, and less otherwise."""

    def __init__(self) -> None:
        self.probability = 0.0

    def discard_probability(self, frame: int, delta_bic: float) -> float:
        return self.probability

    def judged(self, *, confirmed: bool) -> None:
        moved = self.probability + (-_STEP if confirmed else _STEP)
        self.probability = min(max(moved, 0.0), _CEILING)


class LowBic(Adaptive):
    """As `Adaptive`, but spares all changes except those of low ΔBIC."""

    def __init__(self) -> None:
        super().__init__()
        self.values: list[float] = []

    def discard_probability(self, frame: int, delta_bic: float) -> float:
        insort(self.values, delta_bic)
        low = delta_bic < self.values[int(_LOW_SHARE * len(self.values))]
        return self.probability if low else 0.0


class Poisson(Strategy):
    """Discards with probability F(μ, x), x being the changes kept in the last `period` seconds."""

    def __init__(self, expected: float, period: float) -> None:
        self.expected, self.period = expected, to_frames(period)
        self.recent: deque[int] = deque()

    def discard_probability(self, frame: int, delta_bic: float) -> float:
        while self.recent and self.recent[0] <= frame - self.period:
            self.recent.popleft()
        return float(pdtr(len(self.recent), self.expected))

    def accepted(self, frame: int) -> None:
        self.recent.append(frame)
