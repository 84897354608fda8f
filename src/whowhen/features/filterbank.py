"""Log mel filterbank energies, as Kaldi computes them."""

from functools import cache

import numpy as np

from whowhen.features.spectrum import spectrum
from whowhen.frames import HOP, RATE, Floats

WINDOW_LENGTH = 400  # samples: 25 ms
POVEY = (np.hanning(WINDOW_LENGTH) ** 0.85).astype(np.float32)
HAMMING = np.hamming(WINDOW_LENGTH).astype(np.float32)
_SIZE = 512
_EMPHASIS = 0.97
_FRAMES_AT_ONCE = 540  # few enough for the cache, and so many that threads seldom wait for the GIL


@cache
def mel_filters(bands: int) -> Floats:
    """Triangles evenly spaced in mel from 20 Hz to 8 kHz: (spectrum bins, bands)."""
    mel = np.log1p(np.fft.rfftfreq(_SIZE, 1 / RATE) / 700)
    corners, step = np.linspace(np.log1p(20 / 700), mel[-1], bands + 2, retstep=True)
    filters: Floats = np.maximum(1 - np.abs(mel[:, None] - corners[1:-1]) / step, 0)
    return filters.astype(np.float32)


def filterbank(
    samples: Floats, *, bands: int = 80, window: Floats = POVEY, floor: float = 1e-20
) -> Floats:
    """Log energies of every whole window of mono `samples`: (frames, bands).

    The default `floor` lies far below any recording, so a gain only adds a constant.
    """
    count = max((len(samples) - len(window)) // HOP + 1, 0)
    energies = np.empty((count, bands), np.float32)
    for first in range(0, count, _FRAMES_AT_ONCE):
        piece = samples[first * HOP : (first + _FRAMES_AT_ONCE - 1) * HOP + len(window)]
        power = np.abs(spectrum(piece, window, size=_SIZE, emphasis=_EMPHASIS))
        power *= power
        np.matmul(power, mel_filters(bands), out=energies[first : first + _FRAMES_AT_ONCE])
    np.maximum(energies, floor, out=energies)
    return np.log(energies, out=energies)
