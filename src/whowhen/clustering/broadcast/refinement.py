"""Our additions after the UVigo tree is cut: deciding each piece again, and merging clusters."""

import math
from collections.abc import Callable

import numpy as np

from whowhen.clustering.broadcast.evidence import log_ratios, pooled, voices
from whowhen.clustering.broadcast.stopping import AMPLE_FRAMES, RELEVANCE, merged
from whowhen.clustering.greedy import renumbered
from whowhen.frames import Floats, Ints
from whowhen.models.decoder import decode
from whowhen.models.gmm import Gmm
from whowhen.options import SpeakerCount

FIRST_CUT = 0.7  # of the penalty: the tree must leave too many clusters rather than too few
_ROUNDS = 2
_SHORTEST = 4  # pieces: a second
_SWITCH_COST = 20.0
_BLOCK = 4000  # pieces decoded at once
# Chosen on simulated recordings of two to ten hours.
_TALKATIVE = 960  # pieces: four minutes, more than any voice said when the stopping rule was set
_SECTION = 4800  # pieces: twenty minutes


def refine(
    evidence: Floats,
    labels: Ints,
    ubm: Gmm,
    count: SpeakerCount,
    penalty: float,
    progress: Callable[[float], None] = lambda done: None,
) -> Ints:
    """Better labels for the pieces: realign, then merge and realign in turn.

    Realigning a voice that talks for very long sorts it into its shades, and so much evidence
    makes any shade a person. Where such voices hold most of the speech, each section is therefore
    refined by itself, and the sections' voices are merged on a bounded amount of evidence.
    """
    whole = _settled(evidence, _realigned(evidence, labels, count), ubm, count, penalty, progress)
    if len(evidence) <= _SECTION or np.median(np.bincount(whole)[whole]) < _TALKATIVE:
        return whole
    sections, anyone, found = math.ceil(len(evidence) / _SECTION), SpeakerCount(), []
    for part, first in zip(
        np.array_split(evidence, sections), np.array_split(labels, sections), strict=True
    ):
        progress(1)
        start = _realigned(part, renumbered(first), anyone)
        found.append(_settled(part, start, ubm, anyone, penalty))
    labels = side_by_side(found)
    if labels.max() + 1 < count.fewest:
        return whole
    return _settled(evidence, labels, ubm, count, penalty, lambda _: progress(1), AMPLE_FRAMES)


def side_by_side(blocks: list[Ints]) -> Ints:
    """The blocks' labels in one array, numbered from 0 so that no two blocks share any."""
    parts, used = [], 0
    for labels in blocks:
        parts.append(renumbered(labels) + used)
        used = int(parts[-1].max()) + 1
    return np.concatenate(parts)


def _settled(
    evidence: Floats,
    labels: Ints,
    ubm: Gmm,
    count: SpeakerCount,
    penalty: float,
    progress: Callable[[float], None] = lambda done: None,
    most_frames: float = math.inf,
) -> Ints:
    for done in range(_ROUNDS):

        def report(share: float, done: int = done) -> None:
            progress((done + share) / _ROUNDS)

        clusters = pooled(evidence, labels)
        groups = merged(clusters, ubm, count, penalty, most_frames=most_frames, progress=report)
        labels = _realigned(evidence, groups[labels], count)
    return labels


def _realigned(evidence: Floats, labels: Ints, count: SpeakerCount) -> Ints:
    """Viterbi decoding under each cluster's voice, unless that would leave too few."""
    clusters = pooled(evidence, labels)
    models = voices(clusters, RELEVANCE)
    # A mean that rests on few frames is uncertain, which lowers the expected likelihood.
    models[..., 0] -= (clusters.shape[2] - 1) / 2 / (clusters[..., 0] + RELEVANCE)
    decoded = [
        decode(log_ratios(models, block), _SHORTEST, switch_cost=_SWITCH_COST)
        for block in np.array_split(evidence, len(evidence) // _BLOCK + 1)
    ]
    present, found = np.unique(np.concatenate(decoded), return_inverse=True)
    return found if len(present) >= min(count.fewest, len(clusters)) else labels
