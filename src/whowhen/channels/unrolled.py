"""Separate channels laid end to end as one, and the way back to the recording's own time."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import ceil

import numpy as np

from whowhen.audio.stream import Audio, chunks
from whowhen.channels.levels import STEP, STEPS_PER_SECOND
from whowhen.frames import RATE, Floats, Mask, runs
from whowhen.timeline import Span

_STRETCH = 60 * STEPS_PER_SECOND  # steps that are regrouped together, and so held in memory
_SHORTEST_SOUND = 5  # steps
_SHORTEST_TURN = 9  # steps; smoothing stretches a click to five or six
_LONGEST_PAUSE = 25  # steps inside a turn
_MARGIN = 4  # steps kept around a sound, for its faint onset and ending


class Unrolled:
    """Each minute gives first what channel 1 has of its own, then what channel 2 has, and so on.

    Crosstalk is left out, overlap is heard once in each channel, and a pause goes to the channel
    that sounds nearest to it.
    """

    def __init__(self, own: Mask) -> None:
        kept = _with_pauses(np.array([_tidied(row) for row in own]))
        pieces = [
            (channel, first + start, first + end)
            for first in range(0, own.shape[1], _STRETCH)
            for channel, row in enumerate(kept)
            for start, end in runs(row[first : first + _STRETCH]).tolist()
        ]
        self._channels, self._starts, self._ends = np.array(pieces).T
        self._places = np.cumsum([0, *(self._ends - self._starts)])  # in unrolled steps
        self._sounding = np.array([_sounding(*rows) for rows in zip(kept, own, strict=True)])

    def audio(self, audio: Audio) -> Audio:
        def blocks() -> Iterator[Floats]:
            stretches = self._starts // _STRETCH
            for index, chunk in enumerate(chunks(audio, _STRETCH * STEP, after=STEP)):
                for piece in range(*np.searchsorted(stretches, [index, index + 1])):
                    start, end = (
                        edge[piece] * STEP - chunk.start for edge in (self._starts, self._ends)
                    )
                    yield chunk.samples[None, self._channels[piece], start:end]

        return replace(audio, channels=1, seconds=self._places[-1] * STEP / RATE, blocks=blocks)

    def forward(self, spans: Sequence[Span] | None) -> list[Span] | None:
        """Where stretches of the recording lie in the unrolled audio."""
        if spans is None:
            return None
        starts, ends, places = (
            steps / STEPS_PER_SECOND for steps in (self._starts, self._ends, self._places[:-1])
        )
        found = []
        for start, end in spans:
            met = (starts < end) & (ends > start)
            edges = np.clip([[start], [end]], starts[met], ends[met]) + (places - starts)[met]
            found += list(zip(*edges.tolist(), strict=True))
        return sorted(found)

    def back(self, start: float, end: float) -> Iterator[tuple[int, float, float]]:
        """The channel, start and end of each part of a stretch of the unrolled audio."""
        first, last = round(start * STEPS_PER_SECOND, 6), round(end * STEPS_PER_SECOND, 6)
        begin = max(int(np.searchsorted(self._places, first, "right")) - 1, 0)
        for piece in range(begin, int(np.searchsorted(self._places[:-1], last))):
            place, following = self._places[piece : piece + 2].tolist()
            shift = int(self._starts[piece]) - place
            yield (
                int(self._channels[piece]),
                (max(first, place) + shift) / STEPS_PER_SECOND,
                (min(last, following) + shift) / STEPS_PER_SECOND,
            )

    def trimmed(self, channel: int, start: float, end: float) -> Span | None:
        """A part without the pause at either end of its piece.

        Pieces that lie far apart are neighbours to the engine, which bridges the pause between.
        """
        first = int(start * STEPS_PER_SECOND + 1e-6)
        steps = first + np.flatnonzero(
            self._sounding[channel, first : ceil(end * STEPS_PER_SECOND)]
        )
        if not len(steps):
            return None
        return max(start, steps[0] / STEPS_PER_SECOND), min(end, (steps[-1] + 1) / STEPS_PER_SECOND)


def _sounding(kept: Mask, own: Mask) -> Mask:
    """Each run of `kept`, from its first own sound to its last."""
    sounding = kept.copy()
    for start, end in runs(kept).tolist():
        if len(steps := start + np.flatnonzero(own[start:end])):
            sounding[start : steps[0]] = sounding[steps[-1] + 1 : end] = False
    return sounding


def _tidied(own: Mask) -> Mask:
    joined, tidy = np.zeros_like(own), np.zeros_like(own)
    reached = None
    for start, end in runs(own).tolist():
        if end - start >= _SHORTEST_SOUND:
            follows = reached is not None and start - reached <= _LONGEST_PAUSE
            joined[reached if follows else start : end] = True
            reached = end
    for start, end in runs(joined).tolist():
        if end - start >= _SHORTEST_TURN:
            tidy[max(start - _MARGIN, 0) : end + _MARGIN] = True
    return tidy


def _with_pauses(kept: Mask) -> Mask:
    for start, end in runs(kept.sum(axis=0) == 0).tolist():
        before, after = kept[:, max(start - 1, 0)], kept[:, min(end, kept.shape[1] - 1)]
        middle = start if not before.any() else end if not after.any() else (start + end) // 2
        channels = before.argmax(), after.argmax()
        kept[channels[0], start:middle] = kept[channels[1], middle:end] = True
    return kept
