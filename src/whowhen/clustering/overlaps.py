"""Naming the two speakers wherever two talk at once."""

import numpy as np

from whowhen.clustering.voices import unit
from whowhen.frames import Floats, Ints, runs
from whowhen.speech.evidence import Evidence
from whowhen.speech.talk import Talk

_LONGEST_ROWS = 50  # longer overlaps are decided in parts
_BLOCK_ROWS, _MARGIN_ROWS = 5000, 750
_TOUCHING_ROWS = 5
# Weights beside the segmentation model's votes, which run from 0 to 1.
_VOICE, _NEIGHBOUR, _TALKATIVE = 3.0, 0.3, 0.05


def speakers_of_rows(evidence: Evidence, talk: Talk, labels: Ints, centres: Floats) -> Ints:
    """Two layers of one speaker a row, or -1; the second is used in overlap only."""
    layers = np.full((2, len(talk.speech)), -1)
    spoken = np.flatnonzero(talk.speech)
    layers[0, spoken] = labels[np.searchsorted((talk.alone[1:] + talk.alone[:-1]) / 2, spoken)]
    if not evidence.windows or len(centres) < 2:
        return layers
    for first in range(0, len(talk.speech), _BLOCK_ROWS):
        rows = np.arange(max(first - _MARGIN_ROWS, 0), first + _BLOCK_ROWS + _MARGIN_ROWS)
        rows = rows[rows < len(talk.speech)]
        near = slice(*np.searchsorted(talk.alone, [rows[0], rows[-1] + 1]))
        known = np.zeros((len(rows), len(centres)), np.float32)
        known[talk.alone[near] - rows[0], labels[near]] = 1
        votes = evidence.windows.votes(rows, known)
        for start, end in runs(talk.overlap[first : first + _BLOCK_ROWS]) + first - rows[0]:
            context = _TALKATIVE * np.log(_around(known, start, end, _MARGIN_ROWS).sum(axis=0) + 10)
            context += _NEIGHBOUR * _around(known, start, end, _TOUCHING_ROWS).max(axis=0)
            for part in np.array_split(np.arange(start, end), -(-(end - start) // _LONGEST_ROWS)):
                heard = unit(evidence.prints[rows[part]].sum(axis=0, dtype=np.float32))
                scores = context + votes[part].mean(axis=0) + _VOICE * centres @ heard
                layers[:, rows[part]] = np.argsort(-scores)[:2, None]
    return layers


def _around(known: Floats, start: int, end: int, reach: int) -> Floats:
    return known[max(start - reach, 0) : end + reach]
