"""Greedy agglomeration under any score that can be recomputed for one cluster at a time."""

from collections.abc import Callable

import numpy as np

from whowhen.frames import Floats, Ints


def agglomerate(
    count: int,
    scores: Callable[[int], Floats],
    merge: Callable[[int, int], None],
    *,
    above: float,
    fewest: int = 1,
) -> Ints:
    """Labels from 0, after merging the best pair for as long as it scores `above`.

    `scores(i)` compares cluster i with all; `merge(i, j)` must add j to i.
    """
    table = np.empty((count, count), np.float32)
    for index in range(count):
        table[index] = scores(index)
    np.fill_diagonal(table, -np.inf)
    partners = table.argmax(axis=1)
    everyone = np.arange(count)
    labels, gone = everyone.copy(), np.zeros(count, bool)
    for _ in range(count - fewest):
        kept = int(table[everyone, partners].argmax())
        lost = int(partners[kept])
        if not table[kept, lost] > above:
            break
        merge(kept, lost)
        labels[labels == lost], gone[lost] = kept, True
        table[kept] = table[:, kept] = np.where(gone | (everyone == kept), -np.inf, scores(kept))
        table[lost] = table[:, lost] = -np.inf
        # Any other row may now miss a better partner, but the merged row holds that pair too.
        stale = ~gone & ((partners == kept) | (partners == lost))
        partners[stale] = table[stale].argmax(axis=1)
    return renumbered(labels)


def renumbered(labels: Ints) -> Ints:
    """The same grouping under labels 0, 1, ..."""
    return np.unique(labels, return_inverse=True)[1]
