"""Hearing some seconds of each cluster again, with the microphone taken out.

Rows heard in their place tell much by the colour of the sound, which is what makes a change of
speaker plain; but the colour also changes when one person moves or comes back another day.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np

from whowhen.clustering.voices import Voices, noise_from, summed, unit
from whowhen.features.packing import Packed, unpacked
from whowhen.frames import Floats, Ints
from whowhen.job import Job
from whowhen.models.cohort import Cohort
from whowhen.models.excerpts import ExcerptNetwork
from whowhen.models.rows import colourless
from whowhen.models.voice_model import VoiceModel
from whowhen.speech.excerpts import excerpts_of
from whowhen.workers import in_parallel

_EXCERPT_ROWS = 125  # 5 s
OWN_EXCERPTS, MODEL_EXCERPTS = 6, 3  # of a cluster; another maker's network costs far more
_AT_ONCE = 8  # excerpts
_USUAL_NOISE = 30.0  # rows; for a recording too short to measure its own

Embed = Callable[[Sequence[Ints]], Floats]
"""From excerpts, each a list of rows, to their unit voiceprints."""


def heard_again(
    embed: Embed, most: int, rows: Ints, labels: Ints, cohort: Cohort | None = None
) -> Voices:
    """The clusters of `rows`, each from `most` excerpts or fewer."""
    excerpts, owners = [], []
    for cluster in range(int(labels.max()) + 1):
        own = rows[labels == cluster]
        parts = np.array_split(own, max(round(len(own) / _EXCERPT_ROWS), 1))
        for index in np.linspace(0, len(parts) - 1, min(len(parts), most)).astype(int):
            excerpts.append(parts[index])
            owners.append(cluster)
    prints = embed(excerpts)
    lengths = np.array([len(excerpt) for excerpt in excerpts], np.float32)
    pairs = np.flatnonzero(np.diff(owners) == 0)
    noise = (
        noise_from(prints[pairs], prints[pairs + 1], _EXCERPT_ROWS) if len(pairs) else _USUAL_NOISE
    )
    sums = summed(prints * lengths[:, None], np.arange(len(prints)), np.array(owners))
    return Voices(sums, np.bincount(owners, lengths).astype(np.float32), noise, cohort)


def by_own_network(
    network: ExcerptNetwork,
    bands: Packed,
    threads: int = 1,
    heard: Callable[[Floats], Floats] = colourless,
) -> Embed:
    def hear(excerpts: Sequence[Ints]) -> Floats:
        features = (unpacked(bands[rows].reshape(-1, bands.shape[-1])) for rows in excerpts)
        return unit(np.stack([network(heard(part)) for part in features]))

    def embed(excerpts: Sequence[Ints]) -> Floats:
        batches = [excerpts[at : at + _AT_ONCE] for at in range(0, len(excerpts), _AT_ONCE)]
        return np.concatenate(list(in_parallel(hear, batches, min(threads, len(batches)))))

    return embed


def by_voice_model(model: VoiceModel, job: Job) -> Embed:
    def reported(found: Iterable[tuple[int, Floats]], total: int) -> Iterator[tuple[int, Floats]]:
        for done, excerpt in enumerate(found):
            job.progress("comparing voices", 0.9 + 0.1 * done / total)
            yield excerpt

    def embed(excerpts: Sequence[Ints]) -> Floats:
        found = reported(excerpts_of(job.audio, excerpts), len(excerpts))
        heard = dict(in_parallel(lambda pair: (pair[0], model(pair[1])), found, job.threads))
        return unit(np.stack([heard[index] for index in range(len(excerpts))]))

    return embed
