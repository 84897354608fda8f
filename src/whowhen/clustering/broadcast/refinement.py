"""Our additions after the UVigo tree is cut: deciding each piece again, and merging clusters."""

from collections.abc import Callable

import numpy as np

from whowhen.clustering.broadcast.evidence import log_ratios, pooled, voices
from whowhen.clustering.broadcast.stopping import RELEVANCE, merged
from whowhen.frames import Floats, Ints
from whowhen.models.decoder import decode
from whowhen.models.gmm import Gmm
from whowhen.options import SpeakerCount

FIRST_CUT = 0.7  # of the penalty: the tree must leave too many clusters rather than too few
_ROUNDS = 2
_SHORTEST = 4  # pieces: a second
_SWITCH_COST = 20.0
_BLOCK = 4000  # pieces decoded at once


def refine(
    evidence: Floats,
    labels: Ints,
    ubm: Gmm,
    count: SpeakerCount,
    penalty: float,
    progress: Callable[[float], None] = lambda done: None,
) -> Ints:
    """Better labels for the pieces: realign, then merge and realign in turn."""
    labels = _realigned(evidence, labels, count)
    for done in range(_ROUNDS):

        def report(share: float, done: int = done) -> None:
            progress((done + share) / _ROUNDS)

        groups = merged(pooled(evidence, labels), ubm, count, penalty, progress=report)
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
    present, renumbered = np.unique(np.concatenate(decoded), return_inverse=True)
    return renumbered if len(present) >= min(count.fewest, len(clusters)) else labels
