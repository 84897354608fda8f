"""One channel out of several, by choosing or by adding."""

from dataclasses import replace

import numpy as np

from whowhen.audio.downmix import STEP, downmix
from whowhen.audio.stream import Audio, chunks
from whowhen.channels.survey import Survey, survey
from whowhen.frames import Floats, Ints, Mask

_BACKGROUND = 0.1  # weight of a channel with music or effects, beside one with speech
_INVERTED = -0.2  # correlation
_CENTRE, _BASS = 2, 3  # places in 5.1 and 7.1
_CENTRE_LEAD, _BASS_LEAD = -6.0, -20.0  # dB against the loudest channel, in the band of speech


def mono(audio: Audio) -> Audio:
    """Any recording as one channel in which nothing said is lost."""
    found = survey(audio) if audio.channels > 1 else None
    return mixed(audio, found) if found else picked(audio, np.array([0]))


def picked(audio: Audio, channels: Ints) -> Audio:
    """Only these channels, counted from 0."""
    if np.array_equal(channels, np.arange(audio.channels)):
        return audio
    return replace(
        audio, channels=len(channels), blocks=lambda: (block[channels] for block in audio.blocks())
    )


def mixed(audio: Audio, found: Survey) -> Audio:
    """The sum, without dead channels and with inverted ones turned over."""
    weights = np.where(_foreground(found), 1, _BACKGROUND)[found.alive]
    weights *= _polarities(found.excerpts[found.alive]) / weights.sum()
    alive = picked(audio, np.flatnonzero(found.alive))
    return replace(
        audio,
        channels=1,
        blocks=lambda: (downmix(c.samples, weights)[None] for c in chunks(alive, 16 * STEP)),
    )


def _foreground(found: Survey) -> Mask:
    """The channels with speech; surround sound keeps it in the centre, however lively its music."""
    leads = found.levels.peaks - found.levels.peaks[found.alive].max()
    if (
        len(leads) in (6, 8)
        and found.voiced[_CENTRE]
        and leads[_CENTRE] > _CENTRE_LEAD
        and leads[_BASS] < _BASS_LEAD
    ):
        return np.asarray(np.arange(len(leads)) == _CENTRE)
    return found.voiced


def _polarities(excerpts: Floats) -> Floats:
    signs = np.ones(len(excerpts))
    total = np.zeros(excerpts[0].size)
    for channel, samples in enumerate(excerpts.reshape(len(excerpts), -1)):
        if total @ samples < _INVERTED * np.linalg.norm(total) * np.linalg.norm(samples):
            signs[channel] = -1
        total += signs[channel] * samples
    return signs
