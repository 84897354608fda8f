"""Raising and lowering a voice's pitch, on the filterbank, while its formants stay put.

People who read a sentence aloud keep to a narrow range. Trained on that alone, the network takes a
raised voice in a conversation for somebody else.
"""

import numpy as np
from scipy.interpolate import CubicSpline

from training.networks import BANDS
from whowhen.features.filterbank import mel_filters
from whowhen.frames import RATE, Floats

SHARE = 0.6  # of the crops
SPREAD, MOST = 0.12, 0.28  # of the natural logarithm of the pitch
_ENVELOPE_HERTZ = 115  # smoothing that removes harmonics and keeps formants
_RESOLVED_HERTZ = 1500, 2500  # above these, the bands are too wide to show harmonics


def pitch_shift(factor: float) -> Floats:
    """The matrix by which to multiply rows of log energies."""
    filters = mel_filters(BANDS)
    hertz = np.linspace(0, RATE / 2, len(filters)) @ filters / filters.sum(axis=0)
    envelope = np.exp(-0.5 * ((hertz[:, None] - hertz) / _ENVELOPE_HERTZ) ** 2)
    envelope /= envelope.sum(axis=0)
    same = np.eye(BANDS)
    moved = CubicSpline(hertz, same, axis=1)(np.clip(hertz / factor, hertz[0], hertz[-1]))
    resolved = np.interp(hertz, _RESOLVED_HERTZ, [1, 0])
    matrix: Floats = envelope + (same - envelope) @ (moved * resolved + same * (1 - resolved))
    return matrix.astype(np.float32)


_SHIFTS = np.stack([pitch_shift(np.exp(step)) for step in np.linspace(-MOST, MOST, 57)])


def intoned(crops: Floats, rng: np.random.Generator) -> Floats:
    """Filterbanks (crops, frames, bands), some of them at another pitch."""
    steps = rng.normal(0, SPREAD, len(crops)) * (rng.random(len(crops)) < SHARE)
    chosen = np.round((steps.clip(-MOST, MOST) + MOST) / (2 * MOST) * (len(_SHIFTS) - 1))
    return crops @ _SHIFTS[chosen.astype(int)]
