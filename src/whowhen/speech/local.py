"""What the segmentation model's overlapping windows say about a whole recording.

Its speakers are local: A in one window need not be A in the next.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from whowhen.frames import Floats, Ints
from whowhen.models.segmentation import MEMBERS, WINDOW_ROWS

# The model sees least at a window's ends.
_TAPER = np.hanning(WINDOW_ROWS).astype(np.float32) ** 0.5 + np.float32(0.05)


@dataclass(frozen=True)
class Windows:
    """Each window's first row, in order, and its class probabilities: (windows, rows, 7)."""

    starts: Ints
    classes: Floats

    def over(self, rows: Ints) -> Iterator[tuple[slice, Floats, Floats]]:
        """For each window: which of the sorted `rows` it covers, their classes and weights."""
        if not len(rows):
            return
        first, last = np.searchsorted(self.starts, [rows[0] - WINDOW_ROWS + 1, rows[-1] + 1])
        starts = self.starts[first:last]
        lows, highs = np.searchsorted(rows, [starts, starts + WINDOW_ROWS]).tolist()
        for start, classes, low, high in zip(
            starts, self.classes[first:last], lows, highs, strict=True
        ):
            if high > low:
                inside = rows[low:high] - start
                yield slice(low, high), classes[inside].astype(np.float32), _TAPER[inside]

    def presence(self, length: int) -> tuple[Floats, Floats]:
        """For each row, the probability that anyone speaks and that two do."""
        totals = np.zeros((length, 3), np.float32)
        by_count = np.eye(3, dtype=np.float32)[MEMBERS.sum(axis=1).astype(int)]
        for covered, classes, weights in self.over(np.arange(length)):
            totals[covered] += classes @ by_count * weights[:, None]
        totals /= totals.sum(axis=1, keepdims=True)
        return 1 - totals[:, 0], totals[:, 2]

    def changes(self, rows: Ints) -> Floats:
        """How much of a change of speaker lies between each of `rows` and the one before."""
        change, total = np.zeros(len(rows), np.float32), np.full(len(rows), 1e-6, np.float32)
        for covered, classes, weights in self.over(rows):
            alone = _alone(classes)
            weights = np.minimum(weights[1:], weights[:-1])
            change[covered][1:] += np.abs(np.diff(alone, axis=0)).sum(axis=1) / 2 * weights
            total[covered][1:] += weights
        return np.where(total > 1e-3, change / total, 1)

    def votes(self, rows: Ints, known: Floats) -> Floats:
        """Carry `known` (rows, clusters), zero where nothing is, along each local speaker."""
        votes, total = np.zeros_like(known), np.full((len(rows), 1), 1e-6, np.float32)
        for covered, classes, weights in self.over(rows):
            identity = classes[:, 1:4].T @ known[covered]
            identity /= identity.sum(axis=1, keepdims=True) + 3
            votes[covered] += (classes @ MEMBERS * weights[:, None]) @ identity
            total[covered, 0] += weights
        return votes / total

    def told_apart(self, rows: Ints, labels: Ints, clusters: int) -> Floats:
        """For each pair of clusters, the rows of each that a window heard as two speakers."""
        apart = np.zeros((clusters, clusters), np.float32)
        for covered, classes, _ in self.over(rows):
            present, members, sizes = np.unique(
                labels[covered], return_inverse=True, return_counts=True
            )
            local = np.eye(len(present))[members].T @ _alone(classes) / sizes[:, None]
            apart[np.ix_(present, present)] += (1 - local @ local.T) * np.minimum.outer(
                sizes, sizes
            )
        windows_per_row = len(self.starts) * WINDOW_ROWS / (int(self.starts[-1]) + WINDOW_ROWS)
        return apart / windows_per_row


def _alone(classes: Floats) -> Floats:
    """Which local speaker it is, given that it is only one."""
    active = classes[:, 1:4] + 1e-6
    shares: Floats = active / active.sum(axis=1, keepdims=True)
    return shares
