"""A first look at a recording's channels: which are alive, and how they relate."""

from dataclasses import dataclass
from functools import cached_property
from heapq import heappush, heappushpop

import numpy as np

from whowhen.audio.stream import Audio
from whowhen.channels.levels import CHUNK_SECONDS, STEP, STEPS_PER_SECOND, Levels, measured
from whowhen.features.delays import WINDOW_LENGTH
from whowhen.frames import Floats, Mask

_CHUNKS = 180 // CHUNK_SECONDS  # three minutes
_LOPSIDED = 10.0  # dB between channels, at which the fainter may have held only crosstalk so far
_SPEECH_DEPTH = 0.6  # of the deepest modulation in any channel, below which one is background


@dataclass(frozen=True)
class Survey:
    """`excerpts` are the loudest half seconds: (channels, excerpts, samples)."""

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
    """Reads three minutes, and on while a channel has yet to be heard. None for no audio."""
    parts: list[Levels] = []
    loudest: list[tuple[float, int, Floats]] = []
    next_look = _CHUNKS
    for chunk, levels in measured(audio):
        parts.append(levels)
        power = levels.power.sum(axis=0)
        start = min(int(power.argmax()) * STEP - WINDOW_LENGTH // 2, chunk.length - WINDOW_LENGTH)
        excerpt = chunk.samples[:, max(start, 0) :][:, :WINDOW_LENGTH]
        excerpt = np.pad(excerpt, [(0, 0), (0, WINDOW_LENGTH - excerpt.shape[1])])
        keep = heappush if len(loudest) < _CHUNKS else heappushpop
        keep(loudest, (float(power.mean()), chunk.start, excerpt))
        if len(parts) == next_look:
            so_far = Levels.joined(parts)
            if so_far.alive.all() and np.ptp(so_far.peaks) < _LOPSIDED:
                break
            next_look *= 2
    if not parts:
        return None
    return Survey(Levels.joined(parts), np.stack([excerpt for *_, excerpt in loudest], axis=1))
