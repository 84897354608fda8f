"""Speech in the telephone band, where voices differ less and no voice is like its studio self."""

import numpy as np

from whowhen.clustering.broadcast.evidence import gather, pooled
from whowhen.clustering.broadcast.stopping import PENALTY, merged
from whowhen.features.broadcast import bright, static_features
from whowhen.frames import Floats, Ints, Mask
from whowhen.models.gmm import Gmm
from whowhen.options import SpeakerCount

_TELEPHONE_PENALTY = 1.4  # a narrow band leaves the cepstra less freedom
_TELEPHONE_TREBLE = 0.1  # share of frames with treble, at most


def penalty_for(mel: Floats, pieces: Ints) -> float:
    """The stopping rule's penalty for a recording's speech."""
    narrow = _on_telephone(mel, pieces, np.zeros(len(pieces), int))
    return _TELEPHONE_PENALTY if narrow[0] else PENALTY


def join_bandwidths(mel: Floats, pieces: Ints, labels: Ints, ubm: Gmm, count: SpeakerCount) -> Ints:
    """Merge voices on the telephone with those in the studio that match them in that band."""
    narrow = _on_telephone(mel, pieces, labels)
    if narrow.all() or not narrow.any():
        return labels
    evidence, ubm = gather(static_features(mel, telephone=True), pieces, ubm)
    clusters, bounds = pooled(evidence, labels), SpeakerCount(count.fewest)
    same_band = narrow == narrow[:, None]
    return merged(clusters, ubm, bounds, _TELEPHONE_PENALTY, apart=same_band)[labels]


def _on_telephone(mel: Floats, pieces: Ints, labels: Ints) -> Mask:
    """Whether each cluster of pieces lacks treble."""
    treble = np.diff(np.r_[0, np.cumsum(bright(mel))][pieces])[:, 0]
    lengths = np.diff(pieces)[:, 0]
    return np.bincount(labels, treble) < _TELEPHONE_TREBLE * np.bincount(labels, lengths)
