"""The ICSI system for meetings, with the starts of Imseng's (2009) thesis."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from whowhen.clustering.broadcast.refinement import side_by_side
from whowhen.clustering.hmm import starts, streams
from whowhen.clustering.hmm.linking import blocks_of, linked
from whowhen.clustering.hmm.merging import segmentations
from whowhen.errors import OptionError
from whowhen.features.analysis import Analysis, analyse
from whowhen.features.prosody import prosody, standardised
from whowhen.frames import FRAME_RATE, Floats, Ints, Mask, bridged, to_frames, turns_of, windows_of
from whowhen.job import Job
from whowhen.models.gmm_set import GmmSet, load_gmms
from whowhen.options import Options, SpeakerCount
from whowhen.speech.shout import find_speech
from whowhen.timeline import Diarization, Turn
from whowhen.workers import in_parallel

_LONGEST_PAUSE = 60  # frames within one turn
_SHORTEST, _SHORTEST_WITH_DELAYS = 2.5, 1.5  # seconds; a direction is known sooner than a voice
_LEAST_TALK = FRAME_RATE  # frames of speech for each speaker that is asked for
_RANGES = {"clusters": (1, 200), "gaussians": (1, 64), "min_duration": (0.1, 60)}


@dataclass(frozen=True)
class Settings:
    """What `--set` can change. Those left None follow from `init` and the recording."""

    init: Literal["prosodic", "prosodic-uniform", "regression", "uniform"] = "prosodic"
    clusters: int | None = None  # K
    gaussians: int | None = None  # M
    min_duration: float | None = None  # seconds
    regression: starts.Regression = "seconds-per-gaussian"
    window: Literal[1000, 500] = 1000  # milliseconds
    prosody_stream: bool = False
    refine: bool | None = None

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if (value := getattr(self, name)) is not None and not least <= value <= most:
                raise OptionError(f"{name} must be from {least} to {most}, not {value}")

    @property
    def needs_prosody(self) -> bool:
        return self.prosody_stream or self.init.startswith("prosodic")


@dataclass(frozen=True)
class Icsi:
    settings: Settings
    gmms: GmmSet
    models: Mapping[str, str]

    def __call__(self, job: Job) -> Diarization:
        prosodic, progress = self.settings.needs_prosody, job.stage("features", 0, 0.5)
        analysis = analyse(job.audio, prosody=prosodic, threads=job.threads, progress=progress)
        return self.diarize(analysis, job)

    def diarize(self, analysis: Analysis, job: Job) -> Diarization:
        """Everything after the audio is read."""
        speech = find_speech(analysis, job, self.gmms, job.stage("speech", 0.5, 0.7))
        if not speech.any():
            return Diarization(duration=analysis.duration)
        blocks = blocks_of(speech)
        steps = self._cluster_blocks(analysis, speech, blocks, job)
        refine = self.settings.refine
        if refine is None:
            # Clusters that the delays hold apart are not to be joined for sounding alike.
            refine = self.settings.init == "prosodic" and job.delays is None
        if refine or len(blocks) > 1:
            job.progress("linking", 0.95)
            ubm, realign = self.gmms["ubm"], len(blocks) > 1 and job.delays is None
            steps.append(
                linked(analysis.mel, speech, steps[-1], ubm, job.speakers, realign=realign)
            )
        history = tuple(speech_turns(labels, speech, job) for labels in steps)
        return Diarization(
            history[-1], duration=analysis.duration, history=history if job.keep_history else ()
        )

    def _cluster_blocks(
        self, analysis: Analysis, speech: Mask, blocks: list[slice], job: Job
    ) -> list[Ints]:
        """The speech frames' labels after each iteration, or only after the last."""
        count = job.speakers
        if len(blocks) > 1:
            count = SpeakerCount(math.ceil(count.fewest / len(blocks)))

        def cluster(block: slice) -> list[Ints]:
            rows = np.arange(block.start, block.stop)[speech[block]]
            delays = None if job.delays is None else job.delays.take(rows, axis=0, mode="clip")
            return self._cluster(analysis[block], speech[block], delays, count, job.keep_history)

        done: list[list[Ints]] = []
        for steps in in_parallel(cluster, blocks, job.threads):
            done.append(steps)
            job.stage("clustering", 0.7, 0.95)(len(done) / len(blocks))
        return [
            side_by_side([steps[min(step, len(steps) - 1)] for steps in done])
            for step in range(max(map(len, done)))
        ]

    def _cluster(
        self,
        analysis: Analysis,
        speech: Mask,
        delays: Floats | None,
        count: SpeakerCount,
        keep_history: bool,
    ) -> list[Ints]:
        settings, frames = self.settings, int(speech.sum())
        count = SpeakerCount(max(min(count.fewest, frames // _LEAST_TALK), 1), count.most)
        windows = windows_of(speech, to_frames(settings.window / 1000))
        vectors = standardised(prosody(analysis, windows))
        kept, nearest = streams.telling_frames(analysis.mel, speech)
        window_of = np.repeat(np.arange(len(windows)), np.diff(windows)[:, 0])[kept]
        start, gaussians = self._start(vectors, window_of, frames / FRAME_RATE, count.fewest)
        features = [streams.cepstral_stream(analysis.mel[speech][kept], gaussians)]
        if delays is not None:
            features.append(streams.delay_stream(delays[kept]))
        if settings.prosody_stream:
            features.append(streams.prosodic_stream(vectors[window_of]))
        seconds = settings.min_duration or (_SHORTEST if delays is None else _SHORTEST_WITH_DELAYS)
        shortest = round(to_frames(seconds) * len(kept) / frames)
        if count.fewest > 1:
            shortest = min(shortest, len(kept) // (2 * count.fewest))
        steps = deque(segmentations(features, start, shortest, count), None if keep_history else 1)
        return [labels[nearest] for labels in steps]

    def _start(
        self, vectors: Floats, window_of: Ints, seconds: float, fewest: int
    ) -> tuple[Ints, int]:
        """Each frame's first cluster, and the Gaussians of each cluster."""
        settings, enough = self.settings, starts.enough_clusters(fewest)
        total = starts.total_gaussians(seconds, settings.regression)
        gaussians, clusters = settings.gaussians, settings.clusters
        if settings.init == "uniform":
            gaussians, clusters = gaussians or 5, clusters or 16
        elif settings.init == "regression":
            gaussians = gaussians or 4
            clusters = clusters or round(total / gaussians)
        else:
            start = starts.prosodic_start(vectors, enough, clusters)[window_of]
            clusters = len(np.unique(start))
            gaussians = gaussians or max(round(total / clusters), 1)
            if settings.init == "prosodic" and clusters >= fewest:
                return start, gaussians
        return starts.uniform_start(len(window_of), max(clusters, enough)), gaussians


def load(settings: Settings, options: Options) -> Icsi:
    gmms, digest = load_gmms()
    return Icsi(settings, gmms, {"gmms": digest})


def speech_turns(labels: Ints, speech: Mask, job: Job) -> tuple[Turn, ...]:
    """Turns from a label for each speech frame. Regions that the caller gave are kept exactly."""
    speakers = np.full(len(speech), -1, np.int32)
    speakers[speech] = labels
    return turns_of(bridged(speakers, _LONGEST_PAUSE) if job.speech is None else speakers)
