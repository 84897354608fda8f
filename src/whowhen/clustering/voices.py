"""Voiceprints of clusters, and a likeness that allows for how little speech some of them have."""

from dataclasses import dataclass

import numpy as np

from whowhen.frames import Floats, Ints, Mask
from whowhen.models.cohort import Cohort, by_chance
from whowhen.models.rows import RowPrints

_BLOCK_ROWS = 15_000  # converted from 8 bits at a time
_ROWS_SAY = 0.8  # across recordings, where the colour of the sound misleads


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-12))
    return scaled


def lasting(of_rows: Floats, of_excerpts: Floats) -> Floats:
    """Unit voiceprints for use across recordings, whose cosine is a mean of both networks'."""
    return unit(np.concatenate([unit(of_rows) * _ROWS_SAY, unit(of_excerpts)], axis=-1))


def summed(prints: Floats | RowPrints, rows: Ints, labels: Ints, fewest: int = 0) -> Floats:
    """For each label from 0, and `fewest` at least, the sum of `prints` over its `rows`."""
    sums = np.zeros((labels.max(initial=fewest - 1) + 1, prints.shape[1]), np.float32)
    for first in range(0, len(rows), _BLOCK_ROWS):
        block = slice(first, first + _BLOCK_ROWS)
        starts = np.flatnonzero(np.diff(labels[block], prepend=-1))
        parts = np.add.reduceat(prints[rows[block]].astype(np.float32), starts)
        np.add.at(sums, labels[block][starts], parts)
    return sums


def noise_from(first: Floats, second: Floats, length: float) -> float:
    """The length of speech at which a voiceprint is half voice and half chance.

    Row i of `first` and of `second` are one speaker, each heard for `length`. With chance
    averaging out over time, their cosine is length / (length + noise).
    """
    cosine = np.clip(np.median(np.sum(unit(first) * unit(second), axis=1)), 0.1, 0.95)
    return float(length * (1 - cosine) / cosine)


@dataclass
class Voices:
    """Each cluster's summed voiceprint and length of speech; `merge` changes both in place.

    With a `cohort` from the same network, likeness allows for how common the voices are.
    """

    sums: Floats
    lengths: Floats
    noise: float
    cohort: Cohort | None = None

    def __post_init__(self) -> None:
        self.purified = self._purified(slice(None))
        self.commonness = self._commonness(slice(None))

    def _commonness(self, which: int | slice) -> Floats:
        if self.cohort is None:
            return np.zeros_like(self.lengths[which])
        return self.cohort.commonness(unit(self.sums[which]))

    def _purified(self, which: int | slice) -> Floats:
        reliability = self.lengths[which] / (self.lengths[which] + self.noise)
        vectors: Floats = unit(self.sums[which]) / np.sqrt(reliability)[..., None]
        return vectors.astype(np.float32)

    def likeness(self, index: int) -> Floats:
        """The cosines that endless speech would give: near 1 for one voice, in any conditions."""
        cosines: Floats = self.purified @ self.purified[index]
        return cosines - by_chance(self.commonness, self.commonness[index])

    def only(self, which: list[int] | Mask) -> "Voices":
        return Voices(self.sums[which], self.lengths[which], self.noise, self.cohort)

    def merge(self, kept: int, lost: int) -> None:
        self.sums[kept] += self.sums[lost]
        self.lengths[kept] += self.lengths[lost]
        self.purified[kept], self.commonness[kept] = self._purified(kept), self._commonness(kept)
