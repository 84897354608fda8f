"""The twelve long-term features of Imseng's (2009) Table 6.1, one vector a window of speech."""

import numpy as np

from whowhen.features.analysis import Analysis
from whowhen.frames import Floats, Ints

NAMES = (
    *("f0_median", "f0_min", "f0_mean_curve"),
    *("f4_stddev", "f4_min", "f4_mean", "f5_stddev", "f5_min", "f5_mean"),
    *("harm_mean", "form_disp_mean", "pp_period_mean"),
)


def prosody(analysis: Analysis, windows: Ints) -> Floats:
    """(windows, 12) in the order of `NAMES`; NaN where a window has no such value."""
    lengths = windows[:, 1] - windows[:, 0]
    offsets = np.arange(lengths.max(initial=1))
    rows = np.minimum(windows[:, :1] + offsets, len(analysis) - 1)

    def windowed(track: Floats) -> Floats:
        return np.where(offsets < lengths[:, None], track[rows], np.nan)

    f0 = windowed(analysis.pitch)
    f1, f4, f5 = (windowed(analysis.formants[:, number - 1]) for number in (1, 4, 5))
    columns = [_median(f0), np.fmin.reduce(f0, axis=1), _curve_mean(f0)]
    for formant in (f4, f5):
        mean = _mean(formant)
        deviation = np.sqrt(_mean((formant - mean[:, None]) ** 2))
        columns += [deviation, np.fmin.reduce(formant, axis=1), mean]
    # A voiced frame holds f0 / 100 glottal periods, so their mean length is 1 / mean f0.
    columns += [_mean(windowed(analysis.harmonicity)), _mean((f5 - f1) / 4), 1 / _mean(f0)]
    return np.column_stack(columns)


def standardised(vectors: Floats) -> Floats:
    """Zero mean and unit variance, with undefined values at the mean, as in the thesis."""
    centred = np.nan_to_num(vectors - _mean(vectors.T))
    spread = centred.std(axis=0)
    scaled: Floats = centred / np.where(spread > 0, spread, 1)
    return scaled.astype(np.float32)


def _mean(values: Floats) -> Floats:
    counts = np.isfinite(values).sum(axis=1)
    means: Floats = np.nansum(values, axis=1, dtype=float) / np.where(counts, counts, np.nan)
    return means


def _median(values: Floats) -> Floats:
    ordered, counts = np.sort(values, axis=1), np.isfinite(values).sum(axis=1)
    middle = np.column_stack([(counts - 1) // 2, counts // 2])
    medians: Floats = np.take_along_axis(ordered, middle, axis=1).mean(axis=1)
    return medians


def _curve_mean(values: Floats) -> Floats:
    """The mean of the line through each row's defined values, from the first to the last."""
    means = np.full(len(values), np.nan)
    for index, row in enumerate(values):
        if len(known := np.flatnonzero(np.isfinite(row))):
            means[index] = np.interp(np.arange(known[0], known[-1] + 1), known, row[known]).mean()
    return means
