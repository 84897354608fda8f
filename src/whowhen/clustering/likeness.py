"""The merge test: which clusters are one person."""

from collections.abc import Sequence

import numpy as np

from whowhen.clustering.bandwidth import is_narrow
from whowhen.clustering.greedy import agglomerate
from whowhen.clustering.voices import Voices
from whowhen.frames import Floats, Ints
from whowhen.models.rows import ROW_RATE
from whowhen.speech.evidence import Evidence
from whowhen.speech.local import Windows

# Of the row network, the excerpt network and another maker's: the likeness above which two long
# clusters are one voice, and its weight. Constants were chosen mostly on simulated audio.
_ONE_VOICE = (0.71, 0.645, 0.77)
_WEIGHTS = (1.0, 1.0, 3.5)
_ALLOWANCES = (1.0, 1.0, 0.3)  # how much each needs of the terms below
# The more someone says, the odder their oddest seconds are. So this is added for each factor e by
# which the briefer cluster falls short of the longer one, up to ample speech.
_UNEVEN, _AMPLE_SECONDS = 0.075, 100.0
# In a short clip all clusters are a few words, and differ by those. So this is added for each
# factor e by which all its speech falls short.
_SHORT_CLIP, _ENOUGH_SECONDS = 0.3, 15.0
# A brief cluster that is like nobody in the cohort is noise or overlap rather than a person.
_ODD, _BRIEF_SECONDS = 1.3, 10.0
_MINGLING = 0.35  # when there is a seam between the two in every second of the briefer
_APART = 0.35  # against, when the segmentation model tells every such second from the other
# In wideband sound, and on the telephone, where all voices are more alike. Without the
# segmentation model, nothing else holds two similar people apart.
_MARGINS, _MARGINS_UNAIDED = (0.0, 0.03), (0.03, 0.11)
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


def ties_of(rows: Ints, labels: Ints, clusters: int, windows: Windows | None) -> Floats:
    """What the places of two clusters say for their being one person, or against it."""
    ties = _MINGLING * seams_of(rows, labels, clusters)
    if windows:
        ties -= _APART / ROW_RATE * windows.told_apart(rows, labels, clusters)
    return ties


def margin_for(evidence: Evidence, rows: Ints) -> float:
    """How much more a merge needs in this recording than in most."""
    wide, narrow = _MARGINS if evidence.windows else _MARGINS_UNAIDED
    return narrow if is_narrow(evidence.bands, rows) else wide


def people_among(views: Sequence[Voices], ties: Floats, margin: float = 0.0) -> Ints:
    """A person for each cluster. Uses up `ties` and the `views` of one or more networks."""
    lengths, commonness = views[0].lengths, views[0].commonness
    weights = np.array(_WEIGHTS[: len(views)]) / sum(_WEIGHTS[: len(views)])

    def scores(index: int) -> Floats:
        briefer = np.minimum(lengths, lengths[index]) / ROW_RATE
        longer = np.maximum(lengths, lengths[index]) / ROW_RATE
        oddness = -np.where(lengths < lengths[index], commonness, commonness[index])
        allowance = (
            _UNEVEN * np.log(np.maximum(np.minimum(longer, _AMPLE_SECONDS) / briefer, 1))
            + _ODD * oddness * _BRIEF_SECONDS / (briefer + _BRIEF_SECONDS)
            + ties[index] / (briefer + 2)
        )
        likeness = np.array([view.likeness(index) for view in views])
        total: Floats = weights @ (likeness + np.outer(_ALLOWANCES[: len(views)], allowance))
        return total

    def merge(kept: int, lost: int) -> None:
        for view in views:
            view.merge(kept, lost)
        ties[kept] += ties[lost]
        ties[:, kept] += ties[:, lost]

    shortness = np.log(max(_ENOUGH_SECONDS * ROW_RATE / lengths.sum(), 1))
    least = weights @ _ONE_VOICE[: len(views)] + margin - _SHORT_CLIP * shortness
    return agglomerate(len(lengths), scores, merge, above=least)
