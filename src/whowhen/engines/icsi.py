"""The ICSI system for meetings, with the starts of Imseng's (2009) thesis."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whowhen.clustering.hmm.merging import Stream, segmentations
from whowhen.clustering.hmm.starts import Regression, prosodic_start, total_gaussians, uniform_start
from whowhen.features.analysis import Analysis, analyse
from whowhen.features.prosody import prosody, standardised
from whowhen.frames import FRAME_RATE, Floats, Ints, Mask, bridged, to_frames, turns_of, windows_of
from whowhen.job import Job
from whowhen.models.gmm_set import GmmSet, load_gmms
from whowhen.options import Options, SpeakerCount
from whowhen.speech.shout import find_speech
from whowhen.timeline import Diarization, Turn

_LONGEST_PAUSE = 60  # frames within one turn


@dataclass(frozen=True)
class Settings:
    """What `--set` can change. Where `clusters` or `gaussians` is None, `init` decides."""

    init: Literal["prosodic", "prosodic-uniform", "regression", "uniform"] = "prosodic"
    clusters: int | None = None  # K
    gaussians: int | None = None  # M
    min_duration: float = 2.5  # seconds
    regression: Regression = "seconds-per-gaussian"
    window: Literal[1000, 500] = 1000  # milliseconds
    prosody_stream: bool = False


@dataclass(frozen=True)
class Icsi:
    settings: Settings
    gmms: GmmSet
    models: Mapping[str, str]

    def __call__(self, job: Job) -> Diarization:
        return self.diarize(analyse(job.audio, threads=job.threads), job)

    def diarize(self, analysis: Analysis, job: Job) -> Diarization:
        """Everything after the audio is read."""
        speech = find_speech(analysis, job, self.gmms)
        if not speech.any():
            return Diarization(duration=analysis.duration)
        *_, labels = self.cluster(analysis, speech, job.speakers, job.delays)
        return Diarization(speech_turns(labels, speech, job), duration=analysis.duration)

    def cluster(
        self, analysis: Analysis, speech: Mask, count: SpeakerCount, delays: Floats | None = None
    ) -> Iterator[Ints]:
        s = self.settings
        frames = int(speech.sum())
        total = total_gaussians(frames / FRAME_RATE, s.regression)
        if s.init.startswith("prosodic"):
            windows = windows_of(speech, to_frames(s.window / 1000))
            labels = prosodic_start(standardised(prosody(analysis, windows)))
            start = np.repeat(labels, np.diff(windows)[:, 0])
            if s.init != "prosodic":
                start = uniform_start(frames, len(np.unique(start)))
            gaussians = s.gaussians or max(round(total / len(np.unique(start))), 1)
        else:
            gaussians = s.gaussians or (5 if s.init == "uniform" else 4)
            clusters = s.clusters or (
                16 if s.init == "uniform" else max(round(total / gaussians), 1)
            )
            start = uniform_start(frames, clusters)
        streams = [Stream(analysis.cepstra[speech], gaussians)]
        return segmentations(streams, start, to_frames(s.min_duration), count)


def load(settings: Settings, options: Options) -> Icsi:
    gmms, digest = load_gmms()
    return Icsi(settings, gmms, {"gmms": digest})


def speech_turns(labels: Ints, speech: Mask, job: Job) -> tuple[Turn, ...]:
    """Turns from a label for each speech frame. Regions that the caller gave are kept exactly."""
    speakers = np.full(len(speech), -1, np.int32)
    speakers[speech] = labels
    return turns_of(bridged(speakers, _LONGEST_PAUSE) if job.speech is None else speakers)
