"""What the places of two clusters in time say for their being one person, or against it."""

from dataclasses import dataclass

import numpy as np

from whowhen.frames import Floats, Ints
from whowhen.models.rows import ROW_RATE
from whowhen.speech.local import Windows

_SEAM_ROWS = 4  # on each side of a change of cluster, in which to look for a pause
_TURN_SECONDS = 0.3  # what a change of cluster at a pause counts for
_MODELS_SAY = 0.7  # beside that, of the seconds in which the segmentation model heard two people


@dataclass
class Ties:
    """For each pair of clusters, two kinds of meeting.

    `seams` counts how often one follows the other in mid-speech. People seldom do; the two halves
    of a wrongly split voice do so all the time. `apart` is the seconds in which they take turns.
    """

    seams: Floats
    apart: Floats

    def merge(self, kept: int, lost: int) -> None:
        for table in (self.seams, self.apart):
            table[kept] += table[lost]
            table[:, kept] += table[:, lost]


def ties_of(rows: Ints, labels: Ints, clusters: int, windows: Windows | None) -> Ties:
    last = np.flatnonzero(np.diff(labels))
    before, after = (
        np.clip(last + step, 0, len(rows) - 1) for step in (1 - _SEAM_ROWS, _SEAM_ROWS)
    )
    paused = rows[after] - rows[before] - (after - before) >= _SEAM_ROWS - 1
    changes = np.zeros((2, clusters, clusters), np.float32)
    np.add.at(changes, (paused.astype(int), labels[last], labels[last + 1]), 1)
    seams, turns = changes + changes.transpose(0, 2, 1)
    apart = turns * _TURN_SECONDS
    if windows:
        apart += _MODELS_SAY * (windows.told_apart(rows, labels, clusters) / ROW_RATE - apart)
    return Ties(seams, apart)
