"""The time grid: frame i covers [i, i + 1) hundredths of a second of 16 kHz audio."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from whowhen.timeline import Span, Turn

RATE = 16_000  # samples per second
HOP = 160  # samples per frame
FRAME_RATE = RATE // HOP

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Mask = NDArray[np.bool_]


def to_frames(seconds: float) -> int:
    """The nearest frame boundary."""
    return round(seconds * FRAME_RATE)


def runs(mask: Mask) -> Ints:
    """The (start, end) of each run of True, as rows; ends are exclusive."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def mask_of(spans: Iterable[Span], length: int) -> Mask:
    """Which of `length` frames lie inside any of the spans."""
    mask = np.zeros(length, bool)
    for start, end in spans:
        mask[max(to_frames(start), 0) : max(to_frames(end), 0)] = True
    return mask


def turns_of(labels: Ints) -> tuple[Turn, ...]:
    """Turns from one label a frame; a negative label is nobody."""
    edges = np.flatnonzero(np.diff(labels, prepend=-1, append=-1)).tolist()
    return tuple(
        Turn(start / FRAME_RATE, end / FRAME_RATE, str(labels[start]))
        for start, end in zip(edges, edges[1:], strict=False)
        if labels[start] >= 0
    )
