"""Mel-frequency cepstral coefficients and their derivatives."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar

import numpy as np

from whowhen.audio.stream import Audio, chunks
from whowhen.features.spectrum import margin
from whowhen.frames import HOP, RATE, Floats
from whowhen.workers import in_parallel

Result = TypeVar("Result")

BANDS = 24
_CHUNK = 30 * RATE  # samples
_DELTA_REACH = 2  # frames on each side, as in HTK


@cache
def _cosines(bands: int) -> Floats:
    """The orthonormal DCT-II, as (bands, coefficients)."""
    basis = np.cos(np.outer(np.arange(bands) + 0.5, np.arange(bands)) * np.pi / bands)
    cosines: Floats = (basis / np.linalg.norm(basis, axis=0)).astype(np.float32)
    return cosines


def cepstra_of(log_energies: Floats, count: int) -> Floats:
    """c0 to c`count` from log mel energies. Only c0 depends on the level."""
    return log_energies @ _cosines(log_energies.shape[1])[:, : count + 1]


def framewise(
    audio: Audio, function: Callable[[Floats], Result], window_length: int, threads: int = 1
) -> Iterator[tuple[Result, int]]:
    """`function` of each chunk of the first channel, and the number of samples read so far.

    Chunks come with margins, so that their whole windows are centred on the recording's frames.
    """
    reach = margin(window_length)
    yield from in_parallel(
        lambda chunk: (function(chunk.samples[0]), chunk.start + chunk.length),
        chunks(audio, _CHUNK, before=reach, after=window_length - HOP - reach),
        threads,
    )


def deltas(features: Floats) -> Floats:
    """Each feature's slope per frame, by regression over five frames."""
    slopes = np.zeros_like(features)
    if len(features):
        padded = np.pad(features, ((_DELTA_REACH, _DELTA_REACH), (0, 0)), mode="edge")
        lags = range(-_DELTA_REACH, _DELTA_REACH + 1)
        for first, lag in enumerate(lags):
            slopes += lag / sum(n * n for n in lags) * padded[first : first + len(features)]
    return slopes


def with_deltas(features: Floats) -> Floats:
    """The features, then their first derivatives, then their second."""
    slopes = deltas(features)
    return np.hstack([features, slopes, deltas(slopes)])
