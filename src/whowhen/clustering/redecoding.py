"""Choosing each row's speaker again, given the clusters' voiceprints."""

import numpy as np

from whowhen.clustering.voices import Voices, unit
from whowhen.frames import Floats, Ints
from whowhen.models.chain import smoothed
from whowhen.speech.evidence import Evidence
from whowhen.speech.talk import Talk
from whowhen.workers import in_parallel

_SHARPNESS = 1.1  # log-likelihood of a typical row for its own speaker, above an unrelated one
_BLOCK_ROWS, _MARGIN_ROWS = 10_000, 250  # bound the memory that many speakers would take
_GLANCE_ROWS = 12  # a speaker takes part in a block if likeliest anywhere for this long


def redecoded(evidence: Evidence, talk: Talk, voices: Voices, threads: int = 1) -> Ints:
    """The cluster of each of `talk.alone`."""
    typical = np.linalg.norm(voices.sums, axis=1).sum() / voices.lengths.sum() + 1e-12
    centres = (unit(voices.sums) * (_SHARPNESS / typical)).astype(np.float32)

    def decode(first: int) -> Ints:
        lead = min(first, _MARGIN_ROWS)
        block = slice(first - lead, first + _BLOCK_ROWS + _MARGIN_ROWS)
        rows, switch = talk.alone[block], talk.switch[block]
        prints: Floats = evidence.prints[rows].astype(np.float32)
        glances = np.add.reduceat(prints, np.arange(0, len(rows), _GLANCE_ROWS))
        present = np.unique((glances @ centres.T).argmax(axis=1))
        scores, prior = prints @ centres[present].T, np.sqrt(voices.lengths[present])
        posteriors = smoothed(scores, switch, prior / prior.sum())
        labels: Ints = present[posteriors[lead : lead + _BLOCK_ROWS].argmax(axis=1)]
        return labels

    firsts = range(0, len(talk.alone), _BLOCK_ROWS)
    return np.concatenate(list(in_parallel(decode, firsts, min(threads, len(firsts)))))
