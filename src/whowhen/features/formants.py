"""Formants from the roots of a linear predictor, with Praat's default settings.

Praat fits the predictor by Burg's method. Under a window that falls to zero, as its Gaussian one
does, the autocorrelation method gives the same predictor for a fifth of the work.
"""

import numpy as np

from whowhen.frames import FRAME_RATE, HOP, RATE, Floats
from whowhen.kernels import lanes
from whowhen.kernels.jit import kernel
from whowhen.kernels.lanes import WIDTH
from whowhen.kernels.tiles import aligned

WINDOW_LENGTH = 800  # samples: 50 ms, of which 25 ms are effective
FORMANTS = 5

_RATE = 11_000  # twice the ceiling of 5500 Hz
_HOP = _RATE // FRAME_RATE
_LENGTH = WINDOW_LENGTH * _RATE // RATE
_PADDED = -(-_LENGTH // WIDTH) * WIDTH
_ORDER = 2 * FORMANTS
_EDGE = 50.0  # Hz; roots this near either end of the spectrum are no formants
_EMPHASIS = float(np.exp(-2 * np.pi * 50 / _RATE))
_WHITE_NOISE = 1e-6  # of the energy: keeps the predictor of telephone speech stable
_ROOT_STEPS = 30

_GAUSSIAN = np.zeros(_PADDED, np.float32)
_GAUSSIAN[:_LENGTH] = np.exp(-48 * np.linspace(-0.5, 0.5, _LENGTH + 2)[1:-1] ** 2) - np.exp(-12)
# Not symmetric about the real axis, or the iteration could never reach real roots.
_FIRST_GUESSES = 0.9 * np.exp(2j * np.pi * (np.arange(_ORDER) + 0.4) / _ORDER)


def formants(samples: Floats) -> Floats:
    """F1 to F5 in Hz of every whole window of mono `samples`; NaN for those not found."""
    count = max((len(samples) - WINDOW_LENGTH) // HOP + 1, 0)
    tiles = -(-count // WIDTH)
    signal = _resampled(samples)
    signal[1:] -= _EMPHASIS * signal[:-1]
    signal /= np.abs(signal).max() or 1
    correlations = np.zeros((_ORDER + 1, tiles * WIDTH))
    _autocorrelations(signal, _GAUSSIAN, aligned(_PADDED + WIDTH), count, correlations)
    roots = aligned(tiles, 2, _ORDER, WIDTH)
    roots[:] = np.array([_FIRST_GUESSES.real, _FIRST_GUESSES.imag])[..., None]
    _find_roots(_predictors(correlations).astype(np.float32), roots)
    hertz = np.arctan2(roots[:, 1], roots[:, 0]) * np.float32(_RATE / (2 * np.pi))
    hertz = hertz.transpose(0, 2, 1).reshape(-1, _ORDER)[:count]
    hertz[(hertz < _EDGE) | (hertz > _RATE / 2 - _EDGE)] = np.nan
    hertz[correlations[0, :count] == 0] = np.nan
    return np.sort(hertz, axis=1)[:, :FORMANTS]


def _resampled(samples: Floats) -> Floats:
    from scipy.fft import irfft, next_fast_len, rfft

    hops = next_fast_len(len(samples) // HOP + 2, real=True)
    signal: Floats = irfft(rfft(samples - samples.mean(), hops * HOP), hops * _HOP)
    return signal.astype(np.float32)


def _predictors(correlations: Floats) -> Floats:
    """Levinson's recursion on every column: the coefficients 1, a₁, ..., aₙ."""
    predictor = np.zeros_like(correlations)
    predictor[0] = 1
    error = correlations[0] * (1 + _WHITE_NOISE) + np.finfo(np.float32).tiny
    for order in range(1, _ORDER + 1):
        reflection = -np.einsum("ij,ij->j", predictor[:order], correlations[order:0:-1]) / error
        reflection = reflection.clip(-1 + _WHITE_NOISE, 1 - _WHITE_NOISE)
        predictor[: order + 1] += reflection * predictor[order::-1]
        error *= 1 - reflection * reflection
    return predictor


@kernel
def _autocorrelations(
    signal: Floats, window: Floats, frame: Floats, count: int, out: Floats
) -> None:
    for index in range(count):
        for offset in range(0, _PADDED, WIDTH):
            tapered = lanes.load(signal, (index * _HOP + offset,)) * lanes.load(window, (offset,))
            lanes.store(frame, (offset,), tapered)
        for lag in range(_ORDER + 1):
            summed = lanes.full(0)
            for offset in range(0, _PADDED, WIDTH):
                summed += lanes.load(frame, (offset,)) * lanes.load(frame, (offset + lag,))
            out[lag, index] = lanes.total(summed)


@kernel
def _find_roots(predictors: Floats, roots: Floats) -> None:
    """Durand and Kerner's iteration, z ← z - p(z) / Π(z - other roots), on many frames at once."""
    for tile in range(len(roots)):
        for step in range(_ROOT_STEPS * _ORDER):
            root = step % _ORDER
            x, y = lanes.load(roots, (tile, 0, root)), lanes.load(roots, (tile, 1, root))
            p_x, p_y = lanes.full(1), lanes.full(0)
            for power in range(1, _ORDER + 1):
                coefficient = lanes.load(predictors, (power, tile * WIDTH))
                p_x, p_y = p_x * x - p_y * y + coefficient, p_x * y + p_y * x
            q_x, q_y = lanes.full(1), lanes.full(0)
            for other in range(_ORDER):
                if other != root:
                    d_x = x - lanes.load(roots, (tile, 0, other))
                    d_y = y - lanes.load(roots, (tile, 1, other))
                    q_x, q_y = q_x * d_x - q_y * d_y, q_x * d_y + q_y * d_x
            scale = 1 / (q_x * q_x + q_y * q_y + 1e-20)
            lanes.store(roots, (tile, 0, root), x - (p_x * q_x + p_y * q_y) * scale)
            lanes.store(roots, (tile, 1, root), y - (p_y * q_x - p_x * q_y) * scale)
