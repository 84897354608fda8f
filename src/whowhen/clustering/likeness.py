"""The merge test: which clusters are one person."""

from collections.abc import Sequence

import numpy as np

from whowhen.clustering.greedy import agglomerate
from whowhen.clustering.voices import Voices
from whowhen.frames import Floats, Ints
from whowhen.models.rows import ROW_RATE

# A pair merges when its likeness, plus the terms below, exceeds this. Chosen on simulated audio.
_ONE_VOICE = 0.78
# The more someone says, the odder their oddest seconds are. So these are added for each factor e
# by which the briefer cluster falls short of the longer one, and of ample speech.
_UNEVEN, _BRIEF, _AMPLE_SECONDS = 0.078, 0.022, 90.0
_MINGLING = 0.13  # when there is a seam between the two in every second of the briefer
_SURELY = 0.25  # the margin of a merge that needs no second opinion
_WEIGHTS = (1.0, 0.15, 2.6)  # of the voiceprints: with their colour, without, and another model's
_SEAM_ROWS = 4  # on each side of a change of cluster, in which to look for a pause


def seams_of(rows: Ints, labels: Ints, clusters: int) -> Floats:
    """For each pair of clusters, how often one follows the other in mid-speech.

    People seldom do; the two halves of a wrongly split voice do so all the time.
    """
    counts = np.zeros((clusters, clusters), np.float32)
    last = np.flatnonzero(np.diff(labels))
    before, after = (
        np.clip(last + step, 0, len(rows) - 1) for step in (1 - _SEAM_ROWS, _SEAM_ROWS)
    )
    pauses = rows[after] - rows[before] - (after - before)
    np.add.at(counts, (labels[last], labels[last + 1]), pauses < _SEAM_ROWS - 1)
    return counts + counts.T


def people_among(views: Sequence[Voices], seams: Floats, *, surely: bool = False) -> Ints:
    """A person for each cluster. Uses up `seams` and the `views` of one or more models."""
    lengths, weights = views[0].lengths, np.array(_WEIGHTS[: len(views)])
    # Another model had no say in which seconds are odd, so it needs no allowance for them.
    uneven = _UNEVEN * weights[:2].sum() / weights.sum()

    def scores(index: int) -> Floats:
        briefer = np.minimum(lengths, lengths[index]) / ROW_RATE
        longer = np.maximum(lengths, lengths[index]) / ROW_RATE
        total: Floats = (
            weights @ [view.likeness(index) for view in views] / weights.sum()
            + uneven * np.log(np.maximum(np.minimum(longer, _AMPLE_SECONDS) / briefer, 1))
            + _BRIEF * np.log(np.maximum(_AMPLE_SECONDS / briefer, 1))
            + _MINGLING * seams[index] / (briefer + 2)
        )
        return total

    def merge(kept: int, lost: int) -> None:
        for view in views:
            view.merge(kept, lost)
        seams[kept] += seams[lost]
        seams[:, kept] += seams[:, lost]

    return agglomerate(len(lengths), scores, merge, above=_ONE_VOICE + surely * _SURELY)
