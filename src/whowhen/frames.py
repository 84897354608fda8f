"""The time grid: frame i covers [i, i + 1) hundredths of a second of 16 kHz audio."""

from collections.abc import Iterable
from itertools import pairwise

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
        for start, end in pairwise(edges)
        if labels[start] >= 0
    )


def windows_of(speech: Mask, shortest: int) -> Ints:
    """Each run of speech cut into as many equal windows of `shortest` frames or more as fit."""
    windows = [np.zeros((0, 2), int)]
    for start, end in runs(speech):
        edges = np.linspace(start, end, max((end - start) // shortest, 1) + 1).round().astype(int)
        windows.append(np.column_stack([edges[:-1], edges[1:]]))
    return np.concatenate(windows)


def bridged(labels: Ints, longest: int) -> Ints:
    """The labels, with each pause of up to `longest` frames within one speaker's talk filled."""
    filled = labels.copy()
    for start, end in runs(labels < 0):
        inner = start > 0 and end < len(labels)
        if inner and end - start <= longest and labels[start - 1] == labels[end]:
            filled[start:end] = labels[end]
    return filled
