"""Speaker changes: candidates from the trend of a distance curve (DCTS), confirmed by ΔBIC.

Docio-Fernandez et al. (2010) name DCTS without defining it, so `candidates` is a reconstruction.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from whowhen.frames import Floats, Ints

STEP = 10  # frames between the places that are tried
_WINDOW = 20  # steps on each side of a place
_LEAST_WINDOW = 5  # steps, near either end of the frames
_SMOOTHING = 5  # steps
_TREND = 3  # steps that must rise before a candidate, and fall after it
_SEARCH = 5  # steps on each side of a candidate in which the change may lie
_RIDGE = 1e-3  # added to variances, for features that stand still


def candidates(features: Floats) -> Ints:
    """Frames at which the distance between the two seconds before and after stops rising."""
    curve = _distance_curve(features)
    if len(curve) < 2 * _TREND + _SMOOTHING:
        return np.zeros(0, int)
    smooth = np.convolve(curve, np.ones(_SMOOTHING), "same")
    slopes = sliding_window_view(np.diff(smooth), 2 * _TREND)
    peaks = (slopes[:, :_TREND] > 0).all(axis=1) & (slopes[:, _TREND:] < 0).all(axis=1)
    return (np.flatnonzero(peaks) + _TREND + _LEAST_WINDOW) * STEP


def best_change(features: Floats, near: int, penalty: float) -> tuple[int, float]:
    """The frame within half a second of `near` with the highest ΔBIC, and that value.

    One full-covariance Gaussian is compared with two (the paper's equations 1 to 3, `penalty`
    being λ). A positive value means a change.
    """
    frames, width = features.shape
    places = near + STEP * np.arange(-_SEARCH, _SEARCH + 1)
    places = places[np.minimum(places, frames - places) >= _LEAST_WINDOW * STEP]
    if not len(places):
        return near, -np.inf
    extended = np.column_stack([features, np.ones(frames)])
    moments = np.cumsum([part.T @ part for part in np.split(extended, places)], axis=0)
    left, whole = moments[:-1], moments[-1:]
    ratios = _spread(whole) - _spread(left) - _spread(whole - left)
    parameters = width + width * (width + 1) / 2
    best = ratios.argmax()
    return int(places[best]), float(ratios[best] - penalty * parameters / 2 * np.log(frames))


def _spread(moments: Floats) -> Floats:
    """N/2 · ln |Σ| from sums of outer products of frames that end in a 1."""
    counts = moments[:, -1:, -1:]
    means = moments[:, :-1, -1:] / counts
    covariances = moments[:, :-1, :-1] / counts - means * means.transpose(0, 2, 1)
    covariances += _RIDGE * np.eye(covariances.shape[1])
    spread: Floats = counts.ravel() / 2 * np.linalg.slogdet(covariances).logabsdet
    return spread


def _distance_curve(features: Floats) -> Floats:
    """Symmetric Kullback-Leibler divergence of diagonal Gaussians on adjacent windows."""
    count = len(features) // STEP
    steps = features[: count * STEP].reshape(count, STEP, features.shape[1])
    moments = np.stack([steps.mean(axis=1), (steps * steps).mean(axis=1)], axis=1)
    totals = np.pad(moments.cumsum(axis=0, dtype=float), ((1, 0), (0, 0), (0, 0)))

    def gaussians(starts: Ints, ends: Ints) -> tuple[Floats, Floats]:
        mean, square = (totals[ends] - totals[starts]).swapaxes(0, 1) / (ends - starts)[:, None]
        return mean, square - mean * mean + _RIDGE

    places = np.arange(_LEAST_WINDOW, count - _LEAST_WINDOW + 1)
    mean_a, variance_a = gaussians(np.maximum(places - _WINDOW, 0), places)
    mean_b, variance_b = gaussians(places, np.minimum(places + _WINDOW, count))
    gap = (mean_a - mean_b) ** 2
    curve: Floats = ((variance_a + gap) / variance_b + (variance_b + gap) / variance_a).sum(axis=1)
    return curve
