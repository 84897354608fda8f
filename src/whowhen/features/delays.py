"""Delays between microphones: GCC-PHAT peaks, tracked as in BeamformIt (Anguera, 2006)."""

import numpy as np

from whowhen.features.spectrum import spectrum
from whowhen.frames import RATE, Floats, Ints, Mask

WINDOW_LENGTH = RATE // 2  # samples
STEP = RATE // 4  # samples
REACH = 480  # samples: the longest delay, 30 ms or 10 m
_SIZE = 8192
_WINDOW = np.hamming(WINDOW_LENGTH).astype(np.float32)
_CANDIDATES = 4
_FLOOR = 1e-4  # of the mean magnitude: whitening would turn bins that a codec emptied into a peak
_GATE_PERCENTILE = 10
_JUMP_WEIGHT = 25.0
_FEWEST_WINDOWS = 8  # that must agree on a delay before it is believed


def phases(samples: Floats) -> np.ndarray:
    """Whitened spectra of every whole window: (..., samples) to (..., windows, bins)."""
    spectra = spectrum(samples, _WINDOW, size=_SIZE, hop=STEP)
    magnitudes = np.abs(spectra)
    magnitudes += _FLOOR * magnitudes.mean(axis=-1, keepdims=True) + 1e-30
    spectra *= np.reciprocal(magnitudes, out=magnitudes)
    return spectra


def correlations(whitened: np.ndarray, reference: np.ndarray) -> Floats:
    """GCC-PHAT at the lags -REACH to REACH; a channel that hears later peaks at a positive one."""
    from scipy.fft import irfft

    circular = irfft(whitened * reference.conj(), overwrite_x=True)
    return np.concatenate([circular[..., -REACH:], circular[..., : REACH + 1]], axis=-1)


def candidates(correlation: Floats) -> tuple[Floats, Floats]:
    """The highest peaks' delays (to a fraction of a sample) and heights, best first."""
    left, middle, right = correlation[..., :-2], correlation[..., 1:-1], correlation[..., 2:]
    peaks = np.where((middle > left) & (middle >= right), middle, 0)
    best = np.argpartition(peaks, -_CANDIDATES)[..., -_CANDIDATES:]
    best = np.take_along_axis(best, np.argsort(-np.take_along_axis(peaks, best, -1)), -1)
    before, height, after = (np.take_along_axis(side, best, -1) for side in (left, peaks, right))
    vertex = (after - before) / np.maximum(2 * (2 * height - before - after), 1e-9)
    delays = np.where(height > 0, best + 1 - REACH + np.clip(vertex, -0.5, 0.5), 0)
    return delays.astype(np.float32), height


def track(delays: Floats, heights: Floats) -> Floats:
    """One delay a window from (windows, channels, candidates), by a Viterbi pass per channel.

    The windows with the weakest peaks hold no sound to locate, and keep the delays before them.
    Unlike in BeamformIt, so does a channel whose delay is found in hardly any other window.
    """
    strength = heights[..., 0].mean(axis=1)
    heard = strength > 0
    if not heard.any():
        return np.zeros(delays.shape[:2], np.float32)
    heard &= strength >= np.percentile(strength[heard], _GATE_PERCENTILE)
    delays = delays[heard]
    confirmed = _confirmed(delays)
    path = _best_path(delays, np.log10(heights[heard] * confirmed + 1e-6))[..., None]
    believed = np.take_along_axis(confirmed, path, -1)[..., 0]
    latest = np.where(believed, np.arange(len(path))[:, None], believed.argmax(axis=0))
    tracked = np.take_along_axis(delays, path, -1)[..., 0]
    tracked = np.take_along_axis(tracked, np.maximum.accumulate(latest), axis=0)
    return np.asarray(tracked.take(np.cumsum(heard) - 1, axis=0, mode="clip"))


def _confirmed(delays: Floats) -> Mask:
    """Which candidates lie within a sample of the best peak of several windows."""
    confirmed = np.empty(delays.shape, bool)
    for channel, best in enumerate(np.sort(delays[..., 0].T)):
        near = best.searchsorted(delays[:, channel] + 1) - best.searchsorted(delays[:, channel] - 1)
        confirmed[:, channel] = near >= min(_FEWEST_WINDOWS, near.max())
    return confirmed


def _best_path(delays: Floats, emissions: Floats) -> Ints:
    came_from = np.zeros(delays.shape, np.int8)
    score = emissions[0].astype(float)
    for window in range(1, len(delays)):
        jumps = np.abs(delays[window, :, :, None] - delays[window - 1, :, None, :])
        options = score[:, None, :] + _JUMP_WEIGHT * np.log10(1 - jumps / (2 * REACH + 2))
        came_from[window] = options.argmax(axis=2)
        score = options.max(axis=2) + emissions[window]
    path = np.empty(delays.shape[:2], np.intp)
    path[-1] = score.argmax(axis=1)
    channels = np.arange(delays.shape[1])
    for window in range(len(delays) - 1, 0, -1):
        path[window - 1] = came_from[window, channels, path[window]]
    return path
