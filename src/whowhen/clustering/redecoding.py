"""Choosing each row's speaker again, given the clusters' voiceprints."""

from collections.abc import Iterator

import numpy as np

from whowhen.clustering.voices import Voices, unit
from whowhen.frames import Floats, Ints
from whowhen.models.chain import smoothed
from whowhen.speech.evidence import Evidence
from whowhen.speech.talk import Talk

_SHARPNESS = 1.5  # log-likelihood of a typical row for its own speaker, above an unrelated one
_VOTE = 0.2  # the same for a row that the segmentation model ties to that speaker's other rows
_BLOCK_ROWS, _MARGIN_ROWS = 15_000, 250  # bound the memory that many speakers would take
_GLANCE_ROWS = 12  # a speaker takes part in a block if likeliest anywhere for this long


def redecoded(evidence: Evidence, talk: Talk, voices: Voices, *, votes: bool = False) -> Ints:
    """The cluster of each of `talk.alone`. With `votes`, the segmentation model has a say."""
    return np.concatenate(list(_blocks(evidence, talk, voices, votes)))


def _blocks(evidence: Evidence, talk: Talk, voices: Voices, votes: bool) -> Iterator[Ints]:
    typical = np.linalg.norm(voices.sums, axis=1).sum() / voices.lengths.sum() + 1e-12
    centres = (unit(voices.sums) * (_SHARPNESS / typical)).astype(np.float32)
    for first in range(0, len(talk.alone), _BLOCK_ROWS):
        lead = min(first, _MARGIN_ROWS)
        block = slice(first - lead, first + _BLOCK_ROWS + _MARGIN_ROWS)
        rows, switch = talk.alone[block], talk.switch[block]
        prints: Floats = evidence.prints[rows].astype(np.float32)
        glances = np.add.reduceat(prints, np.arange(0, len(rows), _GLANCE_ROWS))
        present = np.unique((glances @ centres.T).argmax(axis=1))
        scores, prior = prints @ centres[present].T, np.sqrt(voices.lengths[present])
        posteriors = smoothed(scores, switch, prior / prior.sum())
        if votes and evidence.windows:
            scores += _VOTE * evidence.windows.votes(rows, posteriors)
            posteriors = smoothed(scores, switch, prior / prior.sum())
        yield present[posteriors[lead : lead + _BLOCK_ROWS].argmax(axis=1)]
