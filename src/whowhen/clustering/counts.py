"""Forcing the speakers that were found to the number that was asked for."""

import numpy as np

from whowhen.clustering.greedy import agglomerate
from whowhen.clustering.pieces import LEAST_ROWS, Pieces
from whowhen.clustering.voices import Voices, unit
from whowhen.frames import Floats, Ints

_SIZE_POWER = 0.15  # a clear difference counts for more than a long one


def fewer(voices: Voices, most: int) -> Ints:
    """Ward's merges, which give up a brief voice sooner than join two long and similar ones."""

    def scores(index: int) -> Floats:
        lengths = voices.lengths
        shared: Floats = lengths * lengths[index] / (lengths + lengths[index])
        return (voices.likeness(index) - 1) * shared

    return agglomerate(len(voices.lengths), scores, voices.merge, above=-np.inf, fewest=most)


def more(pieces: Pieces, clusters: Ints, labels: Ints, fewest: int) -> Ints:
    """Split off what is least like the rest of its speaker, as long as any has two pieces.

    The candidates are the `clusters` that were merged, single pieces, and a cut along the pieces'
    principal axis. A missed speaker is usually brief, and a long one wrongly split costs most.
    """
    labels = labels.copy()
    owners = np.zeros(len(pieces.voices.lengths), int)
    owners[pieces.of_row] = clusters

    def best_split(speaker: int) -> tuple[float, Ints]:
        rows = np.flatnonzero(labels == speaker)
        own, sizes = np.unique(pieces.of_row[rows], return_counts=True)
        if len(own) < 2:
            return -np.inf, rows
        sums = pieces.voices.sums[own] * (sizes / pieces.voices.lengths[own])[:, None]
        axis = np.linalg.svd(unit(sums) - unit(sums).mean(axis=0), full_matrices=False)[0][:, 0]
        odd = np.argmin(
            unit(sums) @ unit(sums.sum(axis=0)) * np.sqrt(1 + pieces.voices.noise / sizes)
            + (sizes < LEAST_ROWS)
        )
        sides = np.array(
            [*(owners[own] == c for c in np.unique(owners[own])), axis > 0, own == own[odd]]
        )
        sides = sides[sides.any(axis=1) & ~sides.all(axis=1)]
        one, other = (
            Voices(s @ sums, (s @ sizes).astype(np.float32), pieces.voices.noise)
            for s in (sides, ~sides)
        )
        unlike = 1 - np.sum(one.purified * other.purified, axis=1)
        scores = unlike * np.minimum(one.lengths, other.lengths) ** _SIZE_POWER
        return float(scores.max()), rows[np.isin(pieces.of_row[rows], own[sides[scores.argmax()]])]

    splits = [best_split(speaker) for speaker in range(int(labels.max()) + 1)]
    for new in range(len(splits), fewest):
        speaker = int(np.argmax([gain for gain, _ in splits]))
        gain, leaving = splits[speaker]
        if gain == -np.inf:
            break
        labels[leaving] = new
        splits[speaker] = best_split(speaker)
        splits.append(best_split(new))
    return labels
