"""The merge test: which clusters are one person."""

from collections.abc import Sequence

import numpy as np

from whowhen.clustering.greedy import agglomerate
from whowhen.clustering.voices import Voices
from whowhen.frames import Floats, Ints
from whowhen.models.rows import ROW_RATE
from whowhen.speech.local import Windows

RELATIONS = 3
# A pair merges when its likeness, plus the terms below, exceeds this. Chosen on simulated audio.
_ONE_VOICE = 0.81
_DOUBT = 0.08  # for each factor e by which the briefer cluster falls short of _AMPLE_SECONDS
_AMPLE_SECONDS = 90.0
_HEARSAY = 0.05  # when the segmentation model always hears one person in the two
_MINGLING = 0.15  # when speech passes between them without a pause, in every second of the briefer
_SURELY = 0.28  # the margin of a merge that needs no second opinion
_WEIGHTS = (1.0, 0.3, 2.0)  # of the voiceprints: with their colour, without, and another model's
_SEAM_ROWS = 4  # on each side of a change of cluster, in which to look for a pause


def relations_of(windows: Windows | None, rows: Ints, labels: Ints, clusters: int) -> Floats:
    """Three counts for each pair of clusters: (RELATIONS, clusters, clusters).

    They are how often the segmentation model hears the pair as one person, and as two, and how
    often one follows the other in mid-speech. People seldom do; the two halves of a wrongly split
    voice do so all the time.
    """
    tables = np.zeros((RELATIONS, clusters, clusters), np.float32)
    if windows:
        tables[:2] = windows.relations(rows, labels, clusters)
    seams = np.flatnonzero(np.diff(labels))
    before, after = (
        np.clip(seams + step, 0, len(rows) - 1) for step in (1 - _SEAM_ROWS, _SEAM_ROWS)
    )
    pauses = rows[after] - rows[before] - (after - before)
    for pair in ((labels[seams], labels[seams + 1]), (labels[seams + 1], labels[seams])):
        np.add.at(tables[2], pair, pauses < _SEAM_ROWS - 1)
    return tables


def people_among(views: Sequence[Voices], relations: Floats, *, surely: bool = False) -> Ints:
    """A person for each cluster. Uses up `relations` and the `views` of one or more models."""
    lengths, weights = views[0].lengths, np.array(_WEIGHTS[: len(views)])

    def scores(index: int) -> Floats:
        same, apart, flowing = relations[:, index]
        seconds = np.minimum(lengths, lengths[index]) / ROW_RATE
        total: Floats = (
            weights @ [view.likeness(index) for view in views] / weights.sum()
            + _DOUBT * np.log(np.maximum(_AMPLE_SECONDS / seconds, 1))
            + _HEARSAY * (same - apart) / (same + apart + 1)
            + _MINGLING * flowing / (seconds + 2)
        )
        return total

    def merge(kept: int, lost: int) -> None:
        for view in views:
            view.merge(kept, lost)
        relations[:, kept] += relations[:, lost]
        relations[:, :, kept] += relations[:, :, lost]

    return agglomerate(len(lengths), scores, merge, above=_ONE_VOICE + surely * _SURELY)
