"""Recordings, analysed once and cut into excerpts, and the engines' scores on them."""

import argparse
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np

from benchmarks.corpus import Recording, simulated
from whowhen.audio.decode import open_audio
from whowhen.channels.beamformer import beamformed, delay_features, find_delays, geometry
from whowhen.channels.mix import picked
from whowhen.channels.survey import survey
from whowhen.engines.registry import load_engine
from whowhen.features.analysis import Analysis, analyse
from whowhen.frames import FRAME_RATE, Mask, mask_of, to_frames
from whowhen.job import Job
from whowhen.options import Options
from whowhen.scoring import Score, score
from whowhen.timeline import Diarization

COLLAR = 0.25  # seconds


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Features with their reference. The job holds the true speech regions, and any delays."""

    name: str
    analysis: Analysis
    reference: Diarization
    job: Job

    @cached_property
    def speech(self) -> Mask:
        return mask_of(self.job.speech or (), len(self.analysis))

    @property
    def speech_seconds(self) -> float:
        return float(self.speech.sum() / FRAME_RATE)

    def scored(self, result: Diarization) -> Score:
        return score(self.reference, result, collar=COLLAR)


class Lab:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self._arguments = arguments
        self._analysed: dict[str, Excerpt] = {}

    def recordings(self, *kinds: str) -> list[Recording]:
        return simulated(self._arguments, kinds)

    def whole(self, *kinds: str) -> list[Excerpt]:
        """The first microphone of each recording."""
        recordings = self.recordings(*kinds)
        for each in recordings:
            if each.name not in self._analysed:
                job = Job(picked(open_audio(each.audio), np.array([0])))
                analysis = analyse(job.audio)
                self._analysed[each.name] = _excerpt(each.name, analysis, each.reference, job)
        return [self._analysed[each.name] for each in recordings]

    @cached_property
    def meetings(self) -> list[Excerpt]:
        return self.whole("meeting", "array")

    @cached_property
    def arrays(self) -> list[Excerpt]:
        """Beamformed, with their delays."""
        excerpts = []
        for recording in self.recordings("array"):
            audio = open_audio(recording.audio)
            array = geometry(survey(audio).excerpts)
            delays = find_delays(audio, array)
            job = Job(beamformed(audio, array, delays), delays=delay_features(delays, array))
            excerpts.append(_excerpt(recording.name, analyse(job.audio), recording.reference, job))
        return excerpts


def cut(recordings: Iterable[Excerpt], seconds: int | None) -> list[Excerpt]:
    """Consecutive excerpts of that length, without the remainder; None keeps them whole."""
    return [
        part for whole in recordings for part in (_parts(whole, seconds) if seconds else [whole])
    ]


def condensed(whole: Excerpt, speakers: int, seconds: int) -> Excerpt:
    """The first `seconds` of those who talk most, their turns spliced together in order."""
    talk, turns = whole.reference.speakers, []
    rows: list[int] = []
    left = dict.fromkeys(
        sorted(talk, key=lambda name: -talk[name])[:speakers], seconds * FRAME_RATE
    )
    for turn in sorted(whole.reference.turns, key=lambda turn: turn.start):
        taken = range(to_frames(turn.start), to_frames(turn.end))[: left.get(turn.speaker, 0)]
        if taken:
            start, left[turn.speaker] = len(rows) / FRAME_RATE, left[turn.speaker] - len(taken)
            rows += taken
            turns.append(replace(turn, start=start, end=len(rows) / FRAME_RATE))
    analysis = Analysis(whole.analysis.table[rows], len(rows) / FRAME_RATE)
    return _excerpt(whole.name, analysis, Diarization(tuple(turns)), whole.job)


def run(engine: str, excerpts: Sequence[Excerpt], **settings: object) -> Score:
    """The pooled score of an engine. No excerpt is diarized twice with the same settings."""
    return sum((_run(engine, each, tuple(sorted(settings.items()))) for each in excerpts), Score())


def thesis(excerpts: Sequence[Excerpt], **settings: object) -> float:
    """The speaker error of `icsi` without the last merging step, which the thesis lacks."""
    return speaker_error(run("icsi", excerpts, refine=False, **settings))


def speaker_error(totals: Score) -> float:
    """In percent."""
    return 100 * totals.share(totals.confusion)


@cache
def loaded(engine: str, settings: tuple[tuple[str, object], ...]) -> Any:
    return load_engine(engine, Options(settings=dict(settings)))


@cache
def _run(engine: str, excerpt: Excerpt, settings: tuple[tuple[str, object], ...]) -> Score:
    return excerpt.scored(loaded(engine, settings).diarize(excerpt.analysis, excerpt.job))


@cache
def _parts(whole: Excerpt, seconds: int) -> list[Excerpt]:
    parts = []
    for start in range(0, round(whole.analysis.duration) - seconds + 1, seconds):
        turns = tuple(
            replace(turn, start=max(turn.start - start, 0), end=min(turn.end - start, seconds))
            for turn in whole.reference.turns
            if turn.start < start + seconds and turn.end > start
        )
        rows = slice(start * FRAME_RATE, (start + seconds) * FRAME_RATE)
        job = replace(
            whole.job, delays=None if whole.job.delays is None else whole.job.delays[rows]
        )
        parts.append(_excerpt(whole.name, whole.analysis[rows], Diarization(turns), job))
    return [part for part in parts if part.reference.turns]


def _excerpt(name: str, analysis: Analysis, reference: Diarization, job: Job) -> Excerpt:
    speech = [(turn.start, turn.end) for turn in reference.turns]
    return Excerpt(name, analysis, reference, replace(job, speech=speech))
