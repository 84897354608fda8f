"""Long recordings: blocks of the length that the thesis knows, and links between their speakers.

The merge test compares models that have seen one sitting each, and joins far too many across an
hour. So links are decided by the rule of the `uvigo` engine, against its background model.
"""

import math

import numpy as np

from whowhen.clustering.broadcast.evidence import gather, pooled
from whowhen.clustering.broadcast.refinement import refine
from whowhen.clustering.broadcast.stopping import merged
from whowhen.clustering.broadcast.telephone import join_bandwidths, penalty_for
from whowhen.features.broadcast import static_features
from whowhen.frames import FRAME_RATE, Floats, Ints, Mask
from whowhen.models.gmm import Gmm
from whowhen.options import SpeakerCount

_LONGEST_WHOLE = 600 * FRAME_RATE  # of speech
_BLOCK = 150 * FRAME_RATE  # of speech
_PIECE = 25  # frames
_PENALTY_SHARE = 0.85  # of that rule's, since the merge test has been here first


def blocks_of(speech: Mask) -> list[slice]:
    """Stretches of the recording with equal amounts of speech, which together hold all of it."""
    rows = np.flatnonzero(speech)
    count = math.ceil(len(rows) / _BLOCK) if len(rows) > _LONGEST_WHOLE else 1
    return [slice(part[0], part[-1] + 1) for part in np.array_split(rows, count) if len(part)]


def linked(
    mel: Floats, speech: Mask, labels: Ints, ubm: Gmm, count: SpeakerCount, *, realign: bool
) -> Ints:
    """The speech frames' labels, after joining the clusters that are one voice.

    With `realign`, every piece is also decided again among the voices of the whole recording,
    which finds those who said too little in a block to get a cluster there.
    """
    clusters = np.full(len(speech), -1)
    clusters[speech] = labels
    changes = np.flatnonzero(np.diff(clusters, prepend=-1, append=-1))
    edges = np.union1d(changes, np.arange(0, len(speech), _PIECE))
    pieces = np.column_stack([edges[:-1], edges[1:]])[speech[edges[:-1]]]
    owners = clusters[pieces[:, 0]]
    evidence, adapted = gather(static_features(mel), pieces, ubm)
    penalty = _PENALTY_SHARE * penalty_for(mel, pieces)
    if realign:
        voices = refine(evidence, owners, adapted, count, penalty)
    else:
        voices = merged(pooled(evidence, owners), adapted, count, penalty)[owners]
    del evidence  # the largest array, and the next step may make another
    return np.repeat(join_bandwidths(mel, pieces, voices, ubm, count), np.diff(pieces)[:, 0])
