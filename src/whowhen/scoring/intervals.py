"""Exact arithmetic on intervals of whole ticks, held in arrays of shape (intervals, 2)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whowhen.errors import InputError
from whowhen.timeline import Sound, Span, Turn, Word

Integers = NDArray[np.int64]

TICKS_PER_SECOND = 1_000_000
MAX_PAIRS = 30_000_000  # about 2 GB; a million turns on each side meet some 3 million times


def intervals_of(items: Sequence[Turn | Word | Sound]) -> Integers:
    """The times of turns, words or sounds as intervals."""
    return to_ticks(np.array([[item.start for item in items], [item.end for item in items]]).T)


def to_ticks(spans: ArrayLike) -> Integers:
    """Spans in seconds as intervals."""
    times = np.array(spans, dtype=np.float64).reshape(-1, 2)
    if not np.isfinite(times).all() or (times[:, 1] < times[:, 0]).any():
        raise InputError("a turn or region ends before it starts, or its time is not a number")
    return np.rint(times * TICKS_PER_SECOND).astype(np.int64)


@dataclass(frozen=True)
class Speech:
    """One side's turns: as `written`, and `merged` so that nobody overlaps themselves.

    `merged` is sorted by start, and `speaker` indexes `names` for each of its intervals.
    """

    names: list[str]
    written: Integers
    merged: Integers
    speaker: Integers

    @classmethod
    def of(cls, turns: Sequence[Turn]) -> "Speech":
        """From turns in any order."""
        numbers: dict[str, int] = {}
        speaker = np.array([numbers.setdefault(t.speaker, len(numbers)) for t in turns], np.int64)
        written = intervals_of(turns)
        # Sweeping one speaker after another, the depth is back at 0 between them.
        owners, times = np.repeat(speaker, 2), written.ravel()
        steps = np.tile([1, -1], len(turns))
        order = np.lexsort((-steps, times, owners))
        depth = np.cumsum(steps[order])
        opening, closing = order[depth == steps[order]], order[depth == 0]
        merged = np.column_stack([times[opening], times[closing]])
        kept = np.flatnonzero(merged[:, 1] > merged[:, 0])
        kept = kept[np.argsort(merged[kept, 0], kind="stable")]
        return cls(list(numbers), written, merged[kept], owners[opening][kept])


class Grid:
    """Time cut into cells at every boundary of the given intervals."""

    def __init__(self, *intervals: Integers) -> None:
        times = np.sort(np.concatenate([[0], *(each.ravel() for each in intervals)]))
        self.edges = times[np.append(True, times[1:] > times[:-1])]  # 5 times as fast as `unique`
        self.widths = np.diff(self.edges)

    def cells(self, intervals: Integers) -> Integers:
        """Each interval as a range of cells."""
        return np.searchsorted(self.edges, intervals)

    def depth(self, intervals: Integers) -> Integers:
        """How many of the intervals cover each cell."""
        first, last = self.cells(intervals).T
        size = len(self.edges)
        return np.cumsum(np.bincount(first, None, size) - np.bincount(last, None, size))[:-1]

    def lengths(self, intervals: Integers, inside: NDArray[np.bool_]) -> Integers:
        """The ticks of each interval that lie in the chosen cells."""
        elapsed = np.concatenate([[0], np.cumsum(self.widths * inside)])
        return np.diff(elapsed[self.cells(intervals)])[:, 0]

    def spans(self, inside: NDArray[np.bool_]) -> list[Span]:
        """The runs of chosen cells, in seconds."""
        changes = np.flatnonzero(np.diff(inside, prepend=False, append=False))
        times = (self.edges[changes] / TICKS_PER_SECOND).tolist()
        return list(zip(times[::2], times[1::2], strict=True))


def meetings(left: Integers, right: Integers) -> tuple[Integers, Integers, Integers]:
    """Every pair that shares time: its index in `left`, its index in `right`, and that time.

    Both are sorted by start. Of two intervals that meet, one starts inside the other.
    """
    outer_left, inner_right = _ranges(np.searchsorted(right[:, 0], left))
    outer_right, inner_left = _ranges(np.searchsorted(left[:, 0], right + np.array([1, 0])))
    i, j = np.concatenate([outer_left, inner_left]), np.concatenate([inner_right, outer_right])
    shared = [np.maximum(left[i, 0], right[j, 0]), np.minimum(left[i, 1], right[j, 1])]
    return i, j, np.column_stack(shared)


def _ranges(bounds: Integers) -> tuple[Integers, Integers]:
    """The members of all the ranges, each with the index of its range."""
    counts = bounds[:, 1] - bounds[:, 0]
    if counts.sum() > MAX_PAIRS:
        raise InputError(f"scoring is limited to {MAX_PAIRS:,} pairs of turns that overlap")
    owner = np.repeat(np.arange(len(bounds)), counts)
    return owner, np.arange(len(owner)) + (bounds[:, 1] - np.cumsum(counts))[owner]
