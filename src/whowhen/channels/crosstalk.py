"""Telling a channel's own voices from those that leak in from the others."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from whowhen.channels.levels import STEPS_PER_SECOND, Levels, smoothed
from whowhen.frames import Floats, Ints, Mask

_FEWEST_STEPS = 25  # that a channel must lead for its leak to be measured
_TIE = 2.0  # dB given to earlier channels, so that a voice in the middle stays in one
_LONGEST_ECHO = STEPS_PER_SECOND  # a remote party's loudspeaker sends a voice back this late
_ECHOING = 0.1  # correlation of two channels' changes in level
_LEAK_PERCENTILE = 25  # low, since the others' own speech raises the rest
_ABOVE_LEAK = 6.0  # dB
_SPREAD = 3  # steps either way over which a room smears a leak
_SAME_SOUND = 0.8  # likeness
_LIKENESS_STEPS = 15
_ALONE_STEPS = STEPS_PER_SECOND + 1


def isolation(levels: Levels) -> float:
    """By how many dB a voice is typically louder in its own channel; gains cancel out."""
    leak = _leaks(levels, _leaders(levels), _lags(levels), 50)
    both_ways = (-(leak + leak.T) / 2)[np.triu_indices(len(leak), 1)]
    both_ways = both_ways[~np.isnan(both_ways)]
    return float(np.median(both_ways)) if len(both_ways) else 0.0


def own_sounds(levels: Levels) -> Mask:
    """(channels, steps): where a channel leads, or holds a second sound of its own."""
    leading, lags = _leaders(levels), _lags(levels)
    leak = _leaks(levels, leading, lags, _LEAK_PERCENTILE)
    padded = np.pad(levels.decibels, [(0, 0), (_SPREAD, _SPREAD)], mode="edge")
    nearby = sliding_window_view(padded, 2 * _SPREAD + 1, axis=1).max(axis=2)
    weighted = smoothed(levels.likeness * levels.power, _LIKENESS_STEPS)
    differs = weighted < _SAME_SOUND * smoothed(levels.power, _LIKENESS_STEPS)
    own: Mask = levels.loud & differs
    for channel, level in enumerate(levels.decibels):
        leads = leading == channel
        for source in np.flatnonzero(~np.isnan(leak[:, channel])):
            lag = lags[source, channel]
            expected = _delayed(nearby[source], lag) + leak[source, channel]
            above = level > expected + _ABOVE_LEAK
            own[channel] &= above
            if lag > _SPREAD:  # an echo may lead once its source has stopped
                leads &= above
        own[channel] |= leads
    # Faint sounds count only away from loud ones, whose reverberation they could be.
    alone = smoothed(own.mean(axis=0, keepdims=True), _ALONE_STEPS) == 0
    own |= alone & levels.sounds & (_nearest(levels) == np.arange(len(own))[:, None])
    return own


def _nearest(levels: Levels) -> Ints:
    """The channel nearest to the sound at each step.

    Half of the difference in level is put down to gain: all of it would lift a channel that holds
    nothing but crosstalk to a par with its source.
    """
    handicap = levels.peaks / 2 + np.linspace(0, _TIE, len(levels.peaks), dtype=np.float32)
    return np.asarray((levels.decibels - handicap[:, None]).argmax(axis=0))


def _leaders(levels: Levels) -> Ints:
    """The nearest channel at each step, or -1 where that one is not loud."""
    leading = _nearest(levels)
    return np.where(levels.loud[leading, np.arange(len(leading))], leading, -1)


def _lags(levels: Levels) -> Ints:
    """[source, channel]: the steps by which `channel` repeats `source`, if it does."""
    changes = np.diff(np.maximum(levels.decibels, levels.peaks[:, None] - 60))
    changes /= np.linalg.norm(changes, axis=1, keepdims=True) + 1e-9
    length = changes.shape[1]
    alike = np.array(
        [
            changes[:, : length - lag] @ changes[:, lag:].T
            for lag in range(min(_LONGEST_ECHO, length // 10) + 1)
        ]
    )
    return np.where(alike.max(axis=0) > _ECHOING, alike.argmax(axis=0), 0)


def _leaks(levels: Levels, leading: Ints, lags: Ints, percentile: float) -> Floats:
    """[source, channel]: dB in `channel` against `source` while that leads, or else NaN."""
    found = np.full(lags.shape, np.nan, np.float32)
    for source, level in enumerate(levels.decibels):
        steps = np.flatnonzero(leading == source)
        if len(steps) >= _FEWEST_STEPS:
            later = np.minimum(steps + lags[source, :, None], len(leading) - 1)
            heard = np.take_along_axis(levels.decibels, later, axis=1)
            found[source] = np.percentile(heard - level[steps], percentile, axis=1)
    np.fill_diagonal(found, np.nan)
    return found


def _delayed(values: Floats, steps: int) -> Floats:
    return np.pad(values, (steps, 0), mode="edge")[: len(values)]
