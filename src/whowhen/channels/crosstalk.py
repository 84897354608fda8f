"""Telling a channel's own voices from those that leak in from the others."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from whowhen.channels.levels import Levels, smoothed
from whowhen.frames import Floats, Ints, Mask

_FEWEST_STEPS = 25  # that a channel must lead for its leak to be measured
_TIE = 2.0  # dB given to earlier channels, so that a voice in the middle stays in one
_LEAK_PERCENTILE = 25  # low, since the others' own speech raises the rest
_ABOVE_LEAK = 8.0  # dB
_LEAK_SPREAD = 3  # steps either way, for delay and echo
_SAME_SOUND = 0.7  # likeness
_LIKENESS_STEPS = 15


def leaders(levels: Levels) -> Ints:
    """The channel nearest to the sound at each step, or -1 where that one is not loud.

    Half of the difference in level is put down to gain: all of it would lift a channel that holds
    nothing but crosstalk to a par with its source.
    """
    handicap = levels.peaks / 2 + np.linspace(0, _TIE, len(levels.peaks), dtype=np.float32)
    leading = (levels.decibels - handicap[:, None]).argmax(axis=0)
    return np.where(levels.loud[leading, np.arange(len(leading))], leading, -1)


def leaks(levels: Levels, leading: Ints, percentile: float) -> Floats:
    """[source, channel]: dB in `channel` against `source` while that leads, or else NaN."""
    found = np.full((len(levels.peaks),) * 2, np.nan, np.float32)
    for source in range(len(found)):
        heard = levels.decibels[:, leading == source]
        if heard.shape[1] >= _FEWEST_STEPS:
            found[source] = np.percentile(heard - heard[source], percentile, axis=1)
    return found


def isolation(levels: Levels) -> float:
    """By how many dB a voice is typically louder in its own channel; gains cancel out."""
    leak = leaks(levels, leaders(levels), 50)
    both_ways = (-(leak + leak.T) / 2)[np.triu_indices(len(leak), 1)]
    both_ways = both_ways[~np.isnan(both_ways)]
    return float(np.median(both_ways)) if len(both_ways) else 0.0


def own_sounds(levels: Levels) -> Mask:
    """(channels, steps): where a channel leads, or holds a second sound of its own."""
    leading = leaders(levels)
    leak = leaks(levels, leading, _LEAK_PERCENTILE)
    np.fill_diagonal(leak, np.nan)
    padded = np.pad(levels.decibels, [(0, 0), (_LEAK_SPREAD, _LEAK_SPREAD)], mode="edge")
    nearby = sliding_window_view(padded, 2 * _LEAK_SPREAD + 1, axis=1).max(axis=2)
    steps = np.arange(len(leading))
    expected = nearby[leading, steps] + np.nan_to_num(leak, nan=-np.inf)[leading].T
    weighted = smoothed(levels.likeness * levels.power, _LIKENESS_STEPS)
    differs = weighted < _SAME_SOUND * smoothed(levels.power, _LIKENESS_STEPS)
    own: Mask = levels.loud & differs & (levels.decibels > expected + _ABOVE_LEAK)
    own[leading, steps] = True
    own[:, leading < 0] = False
    return own
