"""The UVigo-GTM system for broadcast audio (Docio-Fernandez et al., 2010)."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from whowhen.clustering.broadcast import false_alarms, refinement, telephone
from whowhen.clustering.broadcast.evidence import gather, pooled
from whowhen.clustering.broadcast.segments import divided, segment
from whowhen.clustering.broadcast.tree import Linkage, cluster
from whowhen.errors import OptionError
from whowhen.features.broadcast import read_log_mel, static_features
from whowhen.frames import Floats, Ints, bridged, mask_of, turns_of, windows_of
from whowhen.job import Job
from whowhen.models.gmm_set import CLASSES, SHIPPED, GmmSet, load_gmms
from whowhen.options import Options, SpeakerCount
from whowhen.speech.classes import NOISE, SPEECH, classify, genders
from whowhen.timeline import Diarization, Sound

_PIECE = 25  # frames: speakers change only between pieces
_LONGEST_PAUSE = 60  # frames within one turn


@dataclass(frozen=True)
class Settings:
    """What `--set` can change. `refine`, our addition, is on by default with average linkage."""

    gmms: Path = SHIPPED
    penalty: float = 2.5  # λ
    strategy: Literal["poisson", "adaptive", "low-bic", "none"] = "poisson"
    mu: float = 15.0  # changes expected in a period
    period: float = 120.0  # seconds
    seed: int = 0
    clr_threshold: float = 0.3
    linkage: Linkage = "average"
    refine: bool | None = None

    def __post_init__(self) -> None:
        for name in ("penalty", "mu", "period"):
            if not 0 < getattr(self, name) < 1e6:
                raise OptionError(f"{name} must be above 0 and below a million")
        if self.seed < 0 or math.isnan(self.clr_threshold):
            raise OptionError("seed must be 0 or more, and clr_threshold a number")

    def new_strategy(self) -> false_alarms.Strategy:
        return {
            "poisson": false_alarms.Poisson(self.mu, self.period),
            "adaptive": false_alarms.Adaptive(),
            "low-bic": false_alarms.LowBic(),
            "none": false_alarms.Strategy(),
        }[self.strategy]


@dataclass(frozen=True)
class Uvigo:
    settings: Settings
    gmms: GmmSet
    models: Mapping[str, str]

    def __call__(self, job: Job) -> Diarization:
        mel, duration = read_log_mel(job.audio, job.threads, job.stage("features", 0, 0.55))
        return self.diarize(mel, duration, job)

    def diarize(self, mel: Floats, duration: float, job: Job) -> Diarization:
        """Everything after the audio is read."""
        features = static_features(mel)
        classes = classify(features, self.gmms, job.threads, job.stage("speech", 0.55, 0.7))
        if job.speech is not None:
            classes[classes == SPEECH] = NOISE
            classes[mask_of(job.speech, len(classes))] = SPEECH
        speech = classes == SPEECH
        if job.uem is not None:
            speech &= mask_of(job.uem, len(speech))
        speakers: Ints = np.full(len(speech), -1, np.int32)
        if speech.any():
            pieces = windows_of(speech, _PIECE)
            labels = self._speakers(mel, features, pieces, job)
            speakers[speech] = np.repeat(labels, np.diff(pieces)[:, 0])
        if job.speech is None:
            speakers = bridged(speakers, _LONGEST_PAUSE)
            classes[speakers >= 0] = SPEECH
        return Diarization(
            turns_of(speakers),
            duration=duration,
            genders={str(who): sex for who, sex in genders(features, speakers, self.gmms).items()},
            sounds=tuple(Sound(t.start, t.end, CLASSES[int(t.speaker)]) for t in turns_of(classes)),
        )

    def _speakers(self, mel: Floats, features: Floats, pieces: Ints, job: Job) -> Ints:
        settings, count = self.settings, job.speakers
        evidence, ubm = gather(features, pieces, self.gmms["ubm"], job.stage("voices", 0.7, 0.75))
        segments = segment(
            features,
            pieces,
            evidence,
            penalty=settings.penalty,
            clr_threshold=settings.clr_threshold,
            strategy=settings.new_strategy(),
            rng=np.random.default_rng(settings.seed),
            progress=job.stage("changes", 0.75, 0.9),
        )
        refine = settings.linkage == "average" if settings.refine is None else settings.refine
        # Refinement only merges, so it starts with clusters to spare.
        first = SpeakerCount(2 * count.fewest - 1) if refine else count
        segments = divided(segments, first.fewest)
        penalty = telephone.penalty_for(mel, pieces)
        cut = penalty * refinement.FIRST_CUT if refine else penalty
        labels = cluster(pooled(evidence, segments), settings.linkage, first, cut)[segments]
        if not refine:
            return labels
        progress = job.stage("clustering", 0.9, 1)
        labels = refinement.refine(evidence, labels, ubm, count, penalty, progress)
        del evidence  # the largest array, and the next step may make another
        return telephone.join_bandwidths(mel, pieces, labels, self.gmms["ubm"], count)


def load(settings: Settings, options: Options) -> Uvigo:
    gmms, digest = load_gmms(settings.gmms)
    return Uvigo(settings, gmms, {"gmms": digest})
