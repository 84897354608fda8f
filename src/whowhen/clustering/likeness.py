"""The merge test: which clusters are one person."""

from collections.abc import Sequence

import numpy as np

from whowhen.clustering.greedy import agglomerate
from whowhen.clustering.voices import Voices
from whowhen.frames import Floats, Ints

_ONE_VOICE = 0.8  # likeness above which two clusters merge
_SURELY = 0.25
_HEARSAY = 0.15  # how far the segmentation model's opinion of a pair moves that
_DOUBT = 1.5  # added over the root of the smaller cluster's rows, as its voiceprint is less sure


def people_among(
    views: Sequence[Voices], relations: Floats | None, *, surely: bool = False
) -> Ints:
    """A person for each cluster. The `views` of one or more models are used up.

    `relations` is (2, clusters, clusters): how often each pair was heard as one, and as two.
    """
    lengths = views[0].lengths
    tables = np.zeros((2, len(lengths), len(lengths))) if relations is None else relations.copy()

    def scores(index: int) -> Floats:
        same, apart = tables[:, index]
        likeness = sum(view.likeness(index) for view in views) / len(views)
        doubt = _DOUBT / np.sqrt(np.minimum(lengths, lengths[index]))
        total: Floats = likeness + doubt + _HEARSAY * (same - apart) / (same + apart + 1)
        return total

    def merge(kept: int, lost: int) -> None:
        for view in views:
            view.merge(kept, lost)
        tables[:, kept] += tables[:, lost]
        tables[:, :, kept] += tables[:, :, lost]

    return agglomerate(len(lengths), scores, merge, above=_ONE_VOICE + surely * _SURELY)
