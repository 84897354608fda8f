"""Our additions after the UVigo tree is cut: deciding each piece again, and merging clusters."""

from collections.abc import Callable

import numpy as np

from whowhen.clustering.broadcast.evidence import gather, log_ratios, pooled, voices
from whowhen.clustering.broadcast.stopping import RELEVANCE, merged
from whowhen.features.broadcast import bright, static_features
from whowhen.frames import Floats, Ints
from whowhen.models.decoder import decode
from whowhen.models.gmm import Gmm
from whowhen.options import SpeakerCount

PENALTY = 1.3  # of the first cut, which must leave too many clusters rather than too few
_ROUNDS = 2
_SHORTEST = 4  # pieces: a second
_SWITCH_COST = 20.0
_BLOCK = 4000  # pieces decoded at once
_TELEPHONE_TREBLE = 0.01  # share of a cluster's frames with treble, at most


def refine(
    evidence: Floats,
    labels: Ints,
    ubm: Gmm,
    count: SpeakerCount,
    progress: Callable[[float], None] = lambda done: None,
) -> Ints:
    """Better labels for the pieces: realign, then merge and realign in turn."""
    labels = _realigned(evidence, labels, count)
    for done in range(_ROUNDS):

        def report(share: float, done: int = done) -> None:
            progress((done + share) / _ROUNDS)

        groups = merged(pooled(evidence, labels), ubm, count, progress=report)
        labels = _realigned(evidence, groups[labels], count)
    return labels


def join_bandwidths(mel: Floats, pieces: Ints, labels: Ints, ubm: Gmm, count: SpeakerCount) -> Ints:
    """Merge voices on the telephone with those in the studio that match them in that band."""
    treble = np.diff(np.r_[0, np.cumsum(bright(mel))][pieces])[:, 0]
    lengths = np.diff(pieces)[:, 0]
    narrow = np.bincount(labels, treble) < _TELEPHONE_TREBLE * np.bincount(labels, lengths)
    if narrow.all() or not narrow.any():
        return labels
    evidence, ubm = gather(static_features(mel, telephone=True), pieces, ubm)
    return merged(pooled(evidence, labels), ubm, SpeakerCount(count.fewest), kinds=narrow)[labels]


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
