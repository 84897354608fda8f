"""The UVigo system's features: log energy and 12 cepstra of 25 ms windows, and their variants."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from whowhen.audio.stream import Audio
from whowhen.features.cepstra import BANDS, cepstra_of, framewise, with_deltas
from whowhen.features.filterbank import HAMMING, filterbank
from whowhen.features.pile import Pile
from whowhen.frames import RATE, Floats, Mask

CEPSTRA = 12
_DECIBEL = 0.23026  # in natural-log units of power
_RANGE = 50 * _DECIBEL  # anything further below its surroundings is a codec's doing
_LOUD_RANGE = 25 * _DECIBEL
_SURROUNDINGS = 150  # frames
_NO_SIGNAL = -40.0  # log energy: far below 24-bit audio's last bit
_TELEPHONE_BANDS = slice(3, 16)  # centred from 0.4 to 2.8 kHz
_TREBLE_BANDS = slice(21, None)  # from 5 kHz
_FRAMES_AT_ONCE = 10_000


def log_mel(samples: Floats) -> Floats:
    """Log mel energies of every whole window: (frames, bands)."""
    return filterbank(samples, bands=BANDS, window=HAMMING)


def read_log_mel(
    audio: Audio, threads: int = 1, progress: Callable[[float], None] = lambda done: None
) -> tuple[Floats, float]:
    """`log_mel` of a whole recording, and its duration in seconds."""
    parts, read = Pile(np.zeros((0, BANDS), np.float32)), 0
    for part, read in framewise(audio, log_mel, len(HAMMING), threads):
        parts.add(part)
        progress(audio.share(read))
    return parts.whole(), read / RATE


def static_features(mel: Floats, *, telephone: bool = False) -> Floats:
    """Log energy, then c1 to c12. With `telephone`, as if only that band had been recorded."""
    features = np.empty((len(mel), 1 + CEPSTRA), np.float32)
    kept = _TELEPHONE_BANDS if telephone else slice(None)
    for first in range(0, len(mel), _FRAMES_AT_ONCE):
        rows = slice(first, first + _FRAMES_AT_ONCE)
        peak = mel[rows, kept].max(axis=1, keepdims=True)
        relative = np.full_like(mel[rows], -_RANGE)
        relative[:, kept] = np.maximum(mel[rows, kept] - peak, -_RANGE)
        features[rows] = cepstra_of(relative, CEPSTRA)
        features[rows, 0] = peak[:, 0] + np.log(np.exp(relative).sum(axis=1))
    return features


def class_features(features: Floats) -> Floats:
    """Static features less their local mean, with both derivatives.

    What is left is how a sound changes, whatever the level and the microphone.
    """
    full = gender_features(features)
    full[:, 1 : 1 + CEPSTRA] -= uniform_filter1d(features[:, 1:], _SURROUNDINGS, axis=0)
    return full


def gender_features(features: Floats) -> Floats:
    """Static features with both derivatives, the energy relative to its surroundings."""
    energy = features[:, 0]
    energy = np.maximum(energy, maximum_filter1d(energy, _SURROUNDINGS) - _RANGE)
    full = with_deltas(np.column_stack([energy, features[:, 1:]]))
    full[:, 0] -= uniform_filter1d(energy, _SURROUNDINGS)
    return full


def audible(features: Floats) -> Mask:
    """Frames that are not digital silence."""
    return features[:, 0] > _NO_SIGNAL


def loud(features: Floats) -> Mask:
    """Frames near their surroundings' peak, in which the voice outweighs the background."""
    energy = features[:, 0]
    mask: Mask = energy > maximum_filter1d(energy, 100) - _LOUD_RANGE
    return mask & audible(features)


def bright(mel: Floats) -> Mask:
    """Frames with treble, which speech over a telephone line never has."""
    mask: Mask = mel[:, _TREBLE_BANDS].max(axis=1) > mel.max(axis=1) - _LOUD_RANGE
    return mask
