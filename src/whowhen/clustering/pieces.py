"""The start: short pieces of one speaker, gathered into more clusters than there are people."""

from dataclasses import dataclass

import numpy as np

from whowhen.clustering.greedy import agglomerate
from whowhen.clustering.voices import Voices, noise_from, summed
from whowhen.frames import Floats, Ints
from whowhen.models.rows import RowPrints
from whowhen.speech.talk import Talk

_PIECE_ROWS = 40  # 1.6 s, as in the row network's training
LEAST_ROWS = 15  # shorter pieces are left to the decoder
_CUT = 0.12  # a chance of a new speaker at which a piece ends
_MEASURED = 500  # pieces, on which noise is measured
_AT_ONCE = 400  # pieces in one table of scores
ALIKE = 0.85  # mean likeness of the pieces in a first cluster


@dataclass(frozen=True)
class Pieces:
    """`of_row` gives each of `Talk.alone` its piece; `voices` has one entry a piece."""

    of_row: Ints
    voices: Voices


def cut_pieces(prints: RowPrints, talk: Talk) -> Pieces:
    """Also measures how noisy this recording's voiceprints are, from the ends of each piece."""
    starts = np.union1d(0, np.flatnonzero(talk.switch > _CUT))
    lengths = np.diff(starts, append=len(talk.alone))
    counts = np.maximum(np.round(lengths / _PIECE_ROWS), 1).astype(int)
    run = np.repeat(np.arange(len(starts)), lengths)
    place = (np.arange(len(run)) - starts[run] + 0.5) / lengths[run] * counts[run]
    of_row = (np.cumsum(counts) - counts)[run] + place.astype(int)
    sizes = np.bincount(of_row)

    # The middle fifth is left out, because neighbouring rows hear the same sounds.
    long = np.flatnonzero(sizes >= min(0.6 * _PIECE_ROWS, sizes.max()))
    long = long[:: len(long) // _MEASURED + 1]
    ends = (np.isin(of_row, long) & end for end in (place % 1 < 0.4, place % 1 >= 0.6))
    first, last = (
        summed(prints, talk.alone[e], np.searchsorted(long, of_row[e]), len(long)) for e in ends
    )
    noise = noise_from(first, last, 0.4 * float(np.median(sizes[long])))
    return Pieces(
        of_row, Voices(summed(prints, talk.alone, of_row), sizes.astype(np.float32), noise)
    )


def first_clusters(pieces: Pieces) -> Ints:
    """A cluster for each row, or -1; by average linkage, in blocks and then across them."""
    lengths = pieces.voices.lengths
    usable = np.flatnonzero(lengths >= min(LEAST_ROWS, lengths.max()))
    weighted = pieces.voices.purified * lengths[:, None]
    labels = np.full(len(lengths), -1)
    for block in np.array_split(usable, -(-len(usable) // _AT_ONCE)):
        labels[block] = labels.max() + 1 + _average_linkage(weighted[block], lengths[block])
    sizes = np.bincount(labels[usable], lengths[usable]).astype(np.float32)
    across = _average_linkage(summed(weighted, usable, labels[usable]), sizes)
    labels[usable] = across[labels[usable]]
    return labels[pieces.of_row]


def _average_linkage(sums: Floats, lengths: Floats) -> Ints:
    def merge(kept: int, lost: int) -> None:
        sums[kept] += sums[lost]
        lengths[kept] += lengths[lost]

    return agglomerate(
        len(sums), lambda i: sums @ sums[i] / (lengths * lengths[i]), merge, above=ALIKE
    )
