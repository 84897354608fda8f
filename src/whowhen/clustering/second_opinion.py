"""Letting a large voice model hear a few seconds of each cluster, not the whole recording."""

import numpy as np

from whowhen.clustering.voices import Voices, noise_from, summed, unit
from whowhen.frames import Ints
from whowhen.job import Job
from whowhen.models.voice_model import VoiceModel
from whowhen.speech.excerpts import excerpts_of
from whowhen.workers import in_parallel

_EXCERPT_ROWS = 60  # 2.4 s
_EXCERPTS = 6  # for each cluster, spread over its speech


def second_opinion(model: VoiceModel, job: Job, rows: Ints, labels: Ints) -> Voices:
    """The clusters as `model` hears them, with its noise measured on this recording."""
    excerpts, owners = [], []
    for cluster in range(int(labels.max()) + 1):
        own = rows[labels == cluster]
        parts = np.array_split(own, max(round(len(own) / _EXCERPT_ROWS), 1))
        for index in np.linspace(0, len(parts) - 1, min(len(parts), _EXCERPTS)).astype(int):
            excerpts.append(parts[index])
            owners.append(cluster)

    embedded = {}
    for index, embedding in in_parallel(
        lambda found: (found[0], model(found[1])), excerpts_of(job.audio, excerpts), job.threads
    ):
        embedded[index] = unit(embedding)
        job.progress("comparing voices", 0.9 + 0.1 * len(embedded) / len(excerpts))
    prints = np.stack([embedded[index] for index in range(len(excerpts))])
    lengths = np.array([len(excerpt) for excerpt in excerpts], np.float32)
    pairs = np.flatnonzero(np.diff(owners) == 0)
    noise = noise_from(prints[pairs], prints[pairs + 1], _EXCERPT_ROWS) if len(pairs) else 25.0
    sums = summed(prints * lengths[:, None], np.arange(len(prints)), np.array(owners))
    return Voices(sums, np.bincount(owners, lengths), noise)
