"""Pitch and harmonicity by Boersma's (1993) methods, with Praat's default settings."""

import math

import numpy as np

from whowhen.frames import HOP, RATE, Floats, Ints
from whowhen.kernels import lanes
from whowhen.kernels.jit import kernel
from whowhen.kernels.lanes import WIDTH

WINDOW_LENGTH = 640  # samples: three periods of the lowest pitch

_LOWEST, _HIGHEST = 75.0, 600.0  # Hz
_PERIOD = int(RATE / _LOWEST)  # samples
_LAGS = 4 * WIDTH  # the first whole number of vectors beyond the longest period
_CANDIDATES = 15
_VOICING = 0.45
_SILENCE, _HARMONICITY_SILENCE = 0.03, 0.1  # shares of the peak amplitude
_OCTAVE_COST, _JUMP_COST, _SWITCH_COST = 0.01, 0.35, 0.14
_MOST_CORRELATION = 1 - 1e-6  # 60 dB, the limit of single precision

_HANN = np.hanning(WINDOW_LENGTH + 2)[1:-1].astype(np.float32)
_HANN_CORRELATION = np.correlate(_HANN, _HANN, "full")[WINDOW_LENGTH - 1 :] / (_HANN @ _HANN)


def pitch(samples: Floats) -> Floats:
    """The fundamental in Hz of every whole window of mono `samples`; NaN where unvoiced."""
    signal, count = _prepared(samples)
    frequencies, strengths = np.zeros((2, count, _CANDIDATES), np.float32)
    found = np.zeros(count, np.intp)
    work = np.zeros((2, WINDOW_LENGTH + _LAGS), np.float32)
    _candidates(signal, _HANN, _HANN_CORRELATION, work, frequencies, strengths, found)
    octaves = np.log2(np.maximum(frequencies, 1))
    strengths[:, 1:] -= _OCTAVE_COST * (math.log2(_HIGHEST) - octaves[:, 1:])
    path = np.zeros(count, np.intp)
    _best_path(octaves, strengths.astype(float), found, np.zeros(octaves.shape, np.intp), path)
    return np.where(path > 0, frequencies[np.arange(count), path], np.float32(np.nan))


def harmonicity(samples: Floats) -> Floats:
    """The harmonics-to-noise ratio in dB of every whole window; NaN where silent."""
    signal, count = _prepared(samples)
    best = np.zeros(count, np.float32)
    _best_correlations(signal, np.zeros((2, WINDOW_LENGTH + _LAGS), np.float32), best)
    best = np.where(best > 0, np.minimum(best, _MOST_CORRELATION), np.nan)
    decibels: Floats = 10 * np.log10(best / (1 - best))
    return decibels


def _prepared(samples: Floats) -> tuple[Floats, int]:
    """The signal with a peak of 1, and its number of windows."""
    signal = (samples - samples.mean()).astype(np.float32)
    signal /= np.abs(signal).max() or 1
    return signal, max((len(samples) - WINDOW_LENGTH) // HOP + 1, 0)


@kernel
def _centre(signal: Floats, start: int, frame: Floats) -> float:
    """Copy a window without its mean into `frame`; return the peak of its middle period."""
    summed = lanes.full(0)
    for offset in range(0, WINDOW_LENGTH, WIDTH):
        summed += lanes.load(signal, (start + offset,))
    mean = lanes.total(summed) / WINDOW_LENGTH
    for offset in range(0, WINDOW_LENGTH, WIDTH):
        lanes.store(frame, (offset,), lanes.load(signal, (start + offset,)) - mean)
    peak = 0.0
    for offset in range((WINDOW_LENGTH - _PERIOD) // 2, (WINDOW_LENGTH + _PERIOD) // 2):
        peak = max(peak, abs(frame[offset]))
    return peak


@kernel
def _correlate(frame: Floats, start: np.intp, end: np.intp, out: Floats) -> None:
    """out[lag] = Σ frame[i]·frame[i + lag] over start ≤ i < end."""
    for lag in range(0, _LAGS, 2 * WIDTH):
        near = far = lanes.full(0)
        for index in range(start, min(int(end), WINDOW_LENGTH - lag)):
            near += lanes.load(frame, (index + lag,)) * frame[index]
            far += lanes.load(frame, (index + lag + WIDTH,)) * frame[index]
        lanes.store(out, (lag,), near)
        lanes.store(out, (lag + WIDTH,), far)


@kernel
def _summit(values: Floats, index: int) -> tuple[float, float]:
    """The place and height of the parabola's top through a local maximum and its neighbours."""
    slope = 0.5 * (values[index + 1] - values[index - 1])
    shift = slope / (2.0 * values[index] - values[index - 1] - values[index + 1])
    height = values[index] + 0.5 * slope * shift
    return index + shift, 1 / height if height > 1 else height


@kernel
def _candidates(
    signal: Floats,
    window: Floats,
    window_correlation: Floats,
    work: Floats,
    frequencies: Floats,
    strengths: Floats,
    found: Ints,
) -> None:
    """Each frame's strongest autocorrelation peaks; candidate 0 stands for unvoiced."""
    frame, correlation = work[0], work[1]
    for index in range(len(found)):
        peak = _centre(signal, index * HOP, frame)
        strengths[index, 0] = _VOICING + max(0.0, 2 - peak * (1 + _VOICING) / _SILENCE)
        for offset in range(0, WINDOW_LENGTH, WIDTH):
            tapered = lanes.load(frame, (offset,)) * lanes.load(window, (offset,))
            lanes.store(frame, (offset,), tapered)
        _correlate(frame, np.intp(0), np.intp(WINDOW_LENGTH), correlation)
        energy = correlation[0]
        for lag in range(0, _LAGS, WIDTH):
            expected = lanes.load(window_correlation, (lag,)) * energy
            lanes.store(correlation, (lag,), lanes.load(correlation, (lag,)) / expected)
        count = 1
        for lag in range(int(RATE / _HIGHEST), _PERIOD + 1):
            here = correlation[lag]
            if here > _VOICING / 2 and correlation[lag - 1] < here >= correlation[lag + 1]:
                period, strength = _summit(correlation, lag)
                slot = count
                if count == _CANDIDATES:
                    slot = 1
                    for other in range(2, count):
                        slot = other if strengths[index, other] < strengths[index, slot] else slot
                if strength > strengths[index, slot] and period * _HIGHEST > RATE:
                    frequencies[index, slot], strengths[index, slot] = RATE / period, strength
                    count = min(count + 1, _CANDIDATES)
        found[index] = count


@kernel
def _best_path(octaves: Floats, scores: Floats, found: Ints, before: Ints, path: Ints) -> None:
    last = len(found) - 1
    for index in range(1, last + 1):
        for here in range(found[index]):
            best = -np.inf
            for there in range(found[index - 1]):
                if here and there:
                    cost = _JUMP_COST * abs(octaves[index, here] - octaves[index - 1, there])
                else:
                    cost = _SWITCH_COST if here or there else 0.0
                if scores[index - 1, there] - cost > best:
                    best, before[index, here] = scores[index - 1, there] - cost, there
            scores[index, here] += best
    for here in range(found[last] if last >= 0 else 0):
        if scores[last, here] > scores[last, path[last]]:
            path[last] = here
    for index in range(last, 0, -1):
        path[index - 1] = before[index, path[index]]


@kernel
def _best_correlations(signal: Floats, work: Floats, best: Floats) -> None:
    """The highest normalised correlation of one period with what follows it; 0 if silent."""
    frame, correlation = work[0], work[1]
    start = WINDOW_LENGTH // 2 - _PERIOD
    for index in range(len(best)):
        to_beat = 2 - _centre(signal, index * HOP, frame) / _HARMONICITY_SILENCE
        if to_beat >= 1:
            continue
        _correlate(frame, np.intp(start), np.intp(start + _PERIOD), correlation)
        energy = moved = float(correlation[0])
        for lag in range(_PERIOD + 2):
            correlation[lag] /= math.sqrt(energy * moved)
            moved += frame[start + lag + _PERIOD] ** 2 - frame[start + lag] ** 2
        for lag in range(2, _PERIOD + 1):
            if correlation[lag - 1] < correlation[lag] >= correlation[lag + 1]:
                strength = _summit(correlation, lag)[1]
                if strength > max(to_beat, best[index]):
                    best[index] = strength
