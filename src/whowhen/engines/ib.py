"""The information bottleneck system, the rival of Table 8.1 in Imseng (2009)."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whowhen.clustering import bottleneck
from whowhen.clustering.broadcast import stopping, telephone
from whowhen.clustering.broadcast.evidence import gather, pooled
from whowhen.clustering.greedy import renumbered
from whowhen.clustering.relevance import (
    cepstral_relevance,
    delay_relevance,
    joint_distribution,
    realigned,
    seated_apart,
)
from whowhen.engines.icsi import speech_turns
from whowhen.errors import OptionError
from whowhen.features.analysis import Analysis, analyse
from whowhen.features.broadcast import static_features
from whowhen.frames import FRAME_RATE, Floats, Ints, Mask, to_frames, windows_of
from whowhen.job import Job
from whowhen.models.gmm_set import GmmSet, load_gmms
from whowhen.options import Options, SpeakerCount
from whowhen.speech.shout import find_speech
from whowhen.timeline import Diarization

_PIECE = 125  # frames at least, and so 2.5 s at most
_USUAL_MOST = 10  # clusters, as in IBDiarization
_SECONDS_PER_CLUSTER = 25  # of speech, where that allows more
_LONG_SECONDS, _LONGEST_MEAN_SECONDS = 600, 60  # of speech: in all, and then for each cluster
_MERGES_SHOWN = 20  # in the history


@dataclass(frozen=True)
class Settings:
    """What `--set` can change."""

    beta: float = 10.0
    nmi: float = 0.3
    confirm: bool = True  # our addition: merge the clusters that prove to be one voice
    min_duration: float = 2.5  # seconds
    delay_weight: float = 0.2

    def __post_init__(self) -> None:
        limits = {"beta": 1e6, "nmi": 1, "min_duration": 60, "delay_weight": 1}
        for name, limit in limits.items():
            if not 0 < getattr(self, name) < limit:
                raise OptionError(f"{name} must be above 0 and below {limit:.0f}")


@dataclass(frozen=True)
class Bottleneck:
    settings: Settings
    gmms: GmmSet
    models: Mapping[str, str]

    def __call__(self, job: Job) -> Diarization:
        progress = job.stage("features", 0, 0.5)
        analysis = analyse(job.audio, prosody=False, threads=job.threads, progress=progress)
        return self.diarize(analysis, job)

    def diarize(self, analysis: Analysis, job: Job) -> Diarization:
        """Everything after the audio is read."""
        speech = find_speech(analysis, job, self.gmms, job.stage("speech", 0.5, 0.8))
        if not speech.any():
            return Diarization(duration=analysis.duration)
        history = []
        for labels in self._segmentations(analysis, speech, job):
            if job.keep_history:
                history.append(speech_turns(labels, speech, job))
        turns = speech_turns(labels, speech, job)
        return Diarization(turns, duration=analysis.duration, history=tuple(history))

    def _segmentations(self, analysis: Analysis, speech: Mask, job: Job) -> Iterator[Ints]:
        """Labels of the speech frames: after the last merges, then after each later step."""
        settings, count = self.settings, job.speakers
        pieces = windows_of(speech, _PIECE)
        lengths = np.diff(pieces)[:, 0]
        relevance, spatial = cepstral_relevance(analysis.cepstra[speech], lengths), None
        if job.delays is not None and job.delays.size:
            delays = job.delays.take(np.flatnonzero(speech), axis=0, mode="clip")
            spatial, weight = delay_relevance(delays, lengths), settings.delay_weight
            relevance = sparse.hstack([(1 - weight) * relevance, weight * spatial], format="csr")
        joint = joint_distribution(relevance, np.repeat(np.arange(len(pieces)), lengths))

        seconds, fewest = lengths.sum() // FRAME_RATE, count.fewest
        if settings.confirm and seconds > _LONG_SECONDS:
            # NMI may be reached by telling the rooms apart, and confirmation only merges.
            fewest = max(fewest, seconds // _LONGEST_MEAN_SECONDS)
        most = max(_USUAL_MOST, seconds // _SECONDS_PER_CLUSTER, fewest)
        most = most if settings.confirm else count.most or most
        merges = bottleneck.partitions(joint, settings.beta, job.stage("merging", 0.8, 0.9))
        selected = bottleneck.selected(joint, merges, settings.nmi, fewest, most)
        for labels in selected[-_MERGES_SHOWN:]:
            yield np.repeat(labels, lengths)
        labels = bottleneck.sequential(joint, labels, settings.beta, job.stage("sorting", 0.9, 1))
        yield np.repeat(labels, lengths)
        if settings.confirm:
            apart = None if spatial is None else seated_apart(spatial, np.repeat(labels, lengths))
            labels = self._confirmed(analysis.mel, pieces, labels, count, apart)
            yield np.repeat(labels, lengths)
        shortest = to_frames(settings.min_duration)
        # Realignment would pad a cluster that is briefer than one turn with others' speech.
        lasting = np.bincount(labels, lengths) >= shortest
        if lasting.sum() >= count.fewest:
            kept = np.flatnonzero(lasting[labels])
            labels = renumbered(
                labels[kept.take(np.searchsorted(kept, range(len(labels))), mode="clip")]
            )
        final = renumbered(realigned(relevance, np.repeat(labels, lengths), shortest))
        if final.max() >= min(count.fewest - 1, labels.max()):
            yield final

    def _confirmed(
        self, mel: Floats, pieces: Ints, labels: Ints, count: SpeakerCount, apart: Mask | None
    ) -> Ints:
        """NMI is 0 for one cluster, so by itself it would split even a monologue."""
        evidence, ubm = gather(static_features(mel), pieces, self.gmms["ubm"])
        penalty = telephone.penalty_for(mel, pieces)
        clusters, most = pooled(evidence, labels), stopping.AMPLE_FRAMES
        del evidence  # the largest array, and the next step may make another
        groups = stopping.merged(clusters, ubm, count, penalty, apart=apart, most_frames=most)
        return telephone.join_bandwidths(mel, pieces, groups[labels], self.gmms["ubm"], count)


def load(settings: Settings, options: Options) -> Bottleneck:
    gmms, digest = load_gmms()
    return Bottleneck(settings, gmms, {"gmms": digest})
