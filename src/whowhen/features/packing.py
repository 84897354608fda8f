"""A filterbank in one byte a value, so that ten hours of it fit in memory."""

import numpy as np
from numpy.typing import NDArray

from whowhen.frames import Floats

# In natural logarithms of power. Each frame's last byte is its peak; the others lie below that.
_LOWEST_PEAK, _PEAK_STEP, _STEP = -46.0, 0.4, 0.08

Packed = NDArray[np.uint8]


def packed(energies: Floats) -> Packed:
    """(frames, bands) to (frames, bands + 1)."""
    codes = np.empty((len(energies), energies.shape[1] + 1), np.uint8)
    peaks = np.ceil((energies.max(axis=1, keepdims=True) - _LOWEST_PEAK) / _PEAK_STEP).clip(0, 255)
    depths = peaks * _PEAK_STEP + (_LOWEST_PEAK + _STEP / 2) - energies
    depths *= 1 / _STEP
    codes[:, :-1], codes[:, -1:] = depths.clip(0, 255, out=depths), peaks
    return codes


def unpacked(codes: Packed) -> Floats:
    values = codes.astype(np.float32)
    energies: Floats = values[..., -1:] * _PEAK_STEP + _LOWEST_PEAK - values[..., :-1] * _STEP
    return energies
