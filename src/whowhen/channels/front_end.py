"""From any number of channels to the one that an engine hears."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whowhen.audio.stream import Audio
from whowhen.channels.beamformer import beamformed, delay_features, find_delays, geometry
from whowhen.channels.crosstalk import isolation
from whowhen.channels.levels import Levels, measured
from whowhen.channels.mix import mixed, picked
from whowhen.channels.separate import diarize_separately
from whowhen.channels.survey import Survey, survey
from whowhen.channels.wiener import denoised
from whowhen.errors import InputError
from whowhen.frames import RATE, Floats
from whowhen.job import Engine, Job
from whowhen.options import Progress, part_of
from whowhen.timeline import Diarization

_ISOLATED = 10.0  # dB between a voice's own channel and the others
_COHERENT = 0.08  # GCC-PHAT peak; unrelated channels reach half of it
_SPACED = 0.3  # share of the peaks that lie away from zero delay
_SURVEYED, _PREPARED = 0.05, 0.25  # shares of all the work


@dataclass(frozen=True)
class Settings:
    """Settings that every engine takes."""

    wiener: bool = False  # filter each channel first
    delays: bool = True  # give an array's delays to the engine


def run(engine: Engine, job: Job, mode: str | int, settings: Settings) -> Diarization:
    """Run `engine` on a job whose audio may have several channels."""
    audio = job.audio
    clean = denoised if settings.wiener else lambda audio: audio
    if isinstance(mode, int) and mode > audio.channels:
        raise InputError(f"{audio.name}: has no channel {mode}, only {audio.channels}")
    found = None
    if audio.channels > 1 and isinstance(mode, str):
        found = survey(_reporting(audio, part_of(job.progress, 0, _SURVEYED)))
    if not found:
        if mode in ("array", "separate") and audio.channels == 1:
            audio.warn(f"there is only one channel, so channels={mode} changes nothing")
        channel = mode - 1 if isinstance(mode, int) else 0
        return engine(replace(job, audio=clean(picked(audio, np.array([channel])))))

    mode = "mix" if found.alive.sum() == 1 else kind_of(found) if mode == "auto" else mode
    logging.getLogger("whowhen").debug("%s: channels taken as %s", audio.name, mode)
    if mode == "mix":
        return engine(replace(_after(job, _SURVEYED), audio=clean(mixed(audio, found))))

    alive = picked(audio, np.flatnonzero(found.alive))
    watched = _reporting(alive, part_of(job.progress, _SURVEYED, _PREPARED))
    job = replace(_after(job, _PREPARED), audio=clean(alive))
    if mode == "separate":
        length, parts = 0, []
        for chunk, levels in measured(watched):
            length += chunk.length
            parts.append(levels)
        return replace(
            diarize_separately(engine, job, Levels.joined(parts)), duration=length / RATE
        )

    array = geometry(found.excerpts[found.alive])
    delays = find_delays(watched, array, job.threads)
    features = delay_features(delays, array) if settings.delays else None
    return engine(replace(job, audio=beamformed(job.audio, array, delays), delays=features))


def kind_of(found: Survey) -> str:
    """Whether the channels are `separate` parties, a microphone `array`, or one sound to `mix`."""
    if found.voiced.sum() < 2:
        return "mix"
    if isolation(found.levels.of(found.voiced)) >= _ISOLATED:
        return "separate"
    # A beamformer mutes a channel that disagrees, so all must have heard the same sound.
    array = geometry(found.excerpts[found.voiced])
    return "array" if array.coherence >= _COHERENT and array.spaced >= _SPACED else "mix"


def _after(job: Job, done: float) -> Job:
    return replace(job, progress=part_of(job.progress, done, 1))


def _reporting(audio: Audio, progress: Progress) -> Audio:
    def blocks() -> Iterator[Floats]:
        read = 0
        for block in audio.blocks():
            progress("channels", audio.share(read))
            read += block.shape[1]
            yield block

    return replace(audio, blocks=blocks)
