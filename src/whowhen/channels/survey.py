"""A first look at a recording's channels: which are alive, and how they relate."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whowhen.audio.stream import Audio
from whowhen.channels.levels import CHUNK_SECONDS, STEP, STEPS_PER_SECOND, Levels, measured
from whowhen.features.delays import WINDOW_LENGTH
from whowhen.frames import Floats, Mask

_CHUNKS = 300 // CHUNK_SECONDS  # five minutes
_SPEECH_DEPTH = 0.6  # of the deepest modulation in any channel, below which one is background


@dataclass(frozen=True)
class Survey:
    """`excerpts` are loud half seconds from all over: (channels, excerpts, samples)."""

    levels: Levels
    excerpts: Floats

    @cached_property
    def alive(self) -> Mask:
        """Where no channel stands out from its noise, none is given up."""
        return self.levels.alive | ~self.levels.alive.any()

    @cached_property
    def voiced(self) -> Mask:
        """The channels whose level rises and falls like speech, as far as any does."""
        depths = np.zeros(len(self.alive))
        seconds = self.levels.power.shape[1] // STEPS_PER_SECOND
        for channel in np.flatnonzero(self.levels.alive):
            level, loud = (
                values[channel, : seconds * STEPS_PER_SECOND].reshape(-1, STEPS_PER_SECOND)
                for values in (self.levels.decibels, self.levels.loud)
            )
            if loud.any():
                depths[channel] = np.percentile(np.ptp(level[loud.any(axis=1)], axis=1), 75)
        return self.alive & (depths >= _SPEECH_DEPTH * min(depths.max(), 20.0))


def survey(audio: Audio) -> Survey | None:
    """Reads five minutes, and on while a channel has yet to make a sound. None for no audio."""
    parts: list[Levels] = []
    excerpts: list[Floats] = []
    next_look = _CHUNKS
    for chunk, levels in measured(audio):
        parts.append(levels)
        if len(excerpts) < _CHUNKS:
            middle = int(levels.power.sum(axis=0).argmax()) * STEP
            start = max(min(middle - WINDOW_LENGTH // 2, chunk.length - WINDOW_LENGTH), 0)
            excerpt = chunk.samples[:, start : start + WINDOW_LENGTH]
            excerpts.append(np.pad(excerpt, [(0, 0), (0, WINDOW_LENGTH - excerpt.shape[1])]))
        if len(parts) == next_look:
            if Levels.joined(parts).alive.all():
                break
            next_look *= 2
    return Survey(Levels.joined(parts), np.stack(excerpts, axis=1)) if parts else None
