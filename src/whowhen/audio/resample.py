"""Samples of any type and rate to clean 16 kHz float32, piece by piece."""

import av
import numpy as np
from numpy.typing import ArrayLike

from whowhen.frames import RATE, Floats

_LOUDEST = 2.0**32  # floats that were never scaled reach 2**31; anything larger is damage
_OFFSET_SECONDS = 4.0  # memory of the running mean
_OFFSET_EVIDENCE = 0.25  # seconds of audio before a mean can be told from a low note
_OFFSET_SHARE = 0.1  # of a channel's power, above which its mean is an offset


class Resampler:
    """Converts consecutive pieces of one recording.

    Integers are scaled to ±1, samples that are no numbers become 0 (`replaced` counts them), and
    a DC offset is removed. Sound 16 kHz audio passes unchanged.
    """

    def __init__(self, rate: int) -> None:
        self.rate = rate
        self.replaced = 0
        self._converter = av.AudioResampler("fltp", rate=RATE, threads=1)
        self._channels = 1
        self._seen = 0
        self._mean: Floats = np.zeros(1)
        self._power: Floats = np.zeros(1)
        self._has_offset = np.zeros(1, bool)

    def feed(self, samples: ArrayLike) -> Floats:
        """(samples,) or (channels, samples) in, (channels, samples) out, a millisecond behind."""
        piece = self._floats(np.atleast_2d(samples))
        self._channels = len(piece)
        if not piece.size:
            return piece
        piece = self._centred(piece)
        if self.rate == RATE:
            return piece
        frame = av.AudioFrame.from_ndarray(piece, "fltp", f"{len(piece)} channels")
        frame.rate = self.rate
        return self._converted(frame)

    def flush(self) -> Floats:
        """The last samples; nothing can be fed after this."""
        return self._converted(None)

    def _converted(self, frame: av.AudioFrame | None) -> Floats:
        pieces = [piece.to_ndarray() for piece in self._converter.resample(frame)]
        if len(pieces) == 1:
            return pieces[0].astype(np.float32, copy=False)
        return np.hstack([np.zeros((self._channels, 0), np.float32), *pieces], dtype=np.float32)

    def _floats(self, samples: np.ndarray) -> Floats:
        with np.errstate(over="ignore", invalid="ignore"):
            piece = samples.astype(np.float32, order="C")
        if samples.dtype.kind in "iu":
            piece *= 2.0 ** (1 - 8 * samples.itemsize)
            piece -= samples.dtype.kind == "u"
        elif piece.size and not -_LOUDEST <= piece.min() <= piece.max() <= _LOUDEST:
            unusable = ~(np.abs(piece) <= _LOUDEST)
            self.replaced += int(unusable.sum())
            piece[unusable] = 0
        return piece

    def _centred(self, piece: Floats) -> Floats:
        length = piece.shape[1]
        self._seen += length
        share = min(length / min(self._seen, _OFFSET_SECONDS * self.rate), 1)
        self._mean = self._mean + share * (piece.mean(axis=1) - self._mean)
        self._power = self._power + share * (np.vecdot(piece, piece) / length - self._power)
        if self._seen >= _OFFSET_EVIDENCE * self.rate:
            self._has_offset = self._has_offset | (self._mean**2 > _OFFSET_SHARE * self._power)
        if self._has_offset.any():
            piece -= (self._mean * self._has_offset)[:, None]
        return piece
