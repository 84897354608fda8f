"""The one short-time spectrum routine, on which every spectral feature is built."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from whowhen.frames import HOP, Floats


def margin(window_length: int, hop: int = HOP) -> int:
    """Samples needed on each side of a stretch so that its windows are centred on its frames."""
    return (window_length - hop) // 2


def spectrum(
    samples: Floats, window: Floats, *, size: int, hop: int = HOP, emphasis: float = 0.0
) -> NDArray[np.complexfloating]:
    """Transforms of every whole window: (..., samples) to (..., frames, size // 2 + 1).

    With `emphasis`, each frame loses its mean and is pre-emphasised by itself, as in Kaldi.
    """
    from scipy.fft import rfft

    length = len(window)
    if samples.shape[-1] < length:
        return np.zeros((*samples.shape[:-1], 0, size // 2 + 1), np.complex64)
    frames = sliding_window_view(samples, length, axis=-1)[..., ::hop, :]
    padded = np.zeros((*frames.shape[:-1], size), np.float32)
    if emphasis:
        # Filtering the signal once is cheaper than filtering its overlapping frames.
        tilted = samples.copy()
        tilted[..., 1:] -= emphasis * samples[..., :-1]
        offset = np.einsum("...i->...", frames)[..., None] * np.float32((1 - emphasis) / length)
        centred = sliding_window_view(tilted, length, axis=-1)[..., ::hop, :] - offset
        centred[..., :1] = (1 - emphasis) * frames[..., :1] - offset
        frames = centred
    np.multiply(frames, window, out=padded[..., :length])
    transformed: NDArray[np.complexfloating] = rfft(padded, overwrite_x=True)
    return transformed
