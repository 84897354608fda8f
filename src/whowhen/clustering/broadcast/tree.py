"""Hierarchical clustering of segments by the cosine of their score vectors."""

from typing import Literal

import numpy as np
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from whowhen.clustering.broadcast.evidence import (
    frame_counts,
    log_ratios,
    pooled,
    score_vectors,
    voices,
)
from whowhen.clustering.broadcast.stopping import worth
from whowhen.frames import Floats, Ints, Mask
from whowhen.options import SpeakerCount

Linkage = Literal["average", "complete", "single"]

MOST_LEAVES = 4000  # the tree's time and memory grow with the square of this
_SEGMENTS_AT_ONCE = 2000
_EASINGS = (1, 0.85, 0.7, 0.6, 0.5, 0.4)  # of the penalty


def cluster(segments: Floats, linkage: Linkage, count: SpeakerCount, penalty: float) -> Ints:
    """A cluster for each segment's evidence, as many as the stopping rule finds within `count`.

    Beyond `MOST_LEAVES` segments, the shortest stay out of the tree and join the likeliest voice.
    """
    if len(segments) == 1:
        return np.zeros(1, int)
    leaves = np.sort(np.argsort(-frame_counts(segments), kind="stable")[:MOST_LEAVES])
    chosen = segments[leaves]
    found = _cut(_merges(chosen, linkage), chosen, count, penalty)
    if len(leaves) == len(segments):
        return found
    models = voices(pooled(chosen, found))
    blocks = np.array_split(segments, len(segments) // _SEGMENTS_AT_ONCE + 1)
    labels = np.concatenate([log_ratios(models, block).argmax(axis=0) for block in blocks])
    labels[leaves] = found
    return labels


def _merges(segments: Floats, linkage: Linkage) -> Ints:
    """The pairs of nodes in the order of their merging; pair i makes node `len(segments) + i`."""
    vectors = score_vectors(segments)
    distances = (1 - squareform(vectors @ vectors.T, checks=False)).clip(0)
    merges: Ints = hierarchy.linkage(distances, linkage)[:, :2].astype(int)
    return merges


def _cut(merges: Ints, segments: Floats, count: SpeakerCount, penalty: float) -> Ints:
    """By the stopping rule, eased if it finds too few. A fixed count cuts at one level."""
    wanted = count.fewest
    if count.fewest != count.most:
        for easing in _EASINGS:
            found = _groups(merges, _worthwhile(merges, segments, easing * penalty))
            if count.most is not None and found.max() >= count.most:
                wanted = count.most
                break
            if found.max() + 1 >= count.fewest:
                return found
    return _groups(merges, np.arange(len(merges)) < len(segments) - wanted)


def _worthwhile(merges: Ints, segments: Floats, penalty: float) -> Mask:
    """Whether each node is worth more as one voice than the best division of it along the tree."""
    nodes, best = dict(enumerate(segments)), list(worth(segments, penalty))
    whole = []
    for left, right in merges.tolist():
        nodes[len(best)] = both = nodes.pop(left) + nodes.pop(right)
        together, apart = worth(both, penalty), best[left] + best[right]
        whole.append(bool(together >= apart))
        best.append(max(together, apart))
    return np.array(whole)


def _groups(merges: Ints, whole: Mask) -> Ints:
    """Each leaf's group: the highest node above it that is whole."""
    leaves = len(merges) + 1
    owners = np.arange(2 * leaves - 1)
    for index in reversed(range(len(merges))):
        node = leaves + index
        if whole[index] or owners[node] != node:
            owners[merges[index]] = owners[node]
    return np.unique(owners[:leaves], return_inverse=True)[1]
