"""Voiceprints of clusters, and a likeness that allows for how little speech some of them have."""

from dataclasses import dataclass

import numpy as np

from whowhen.frames import Floats, Ints, Mask

_BLOCK_ROWS = 15_000  # converted from 16 bits at a time


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-12))
    return scaled


def lasting(coloured: Floats, colourless: Floats) -> Floats:
    """Unit voiceprints for use across recordings, from both of the network's ways of hearing."""
    return unit(unit(coloured) + unit(colourless))


def summed(prints: Floats, rows: Ints, labels: Ints) -> Floats:
    """For each label from 0, the sum of `prints` over its `rows`."""
    sums = np.zeros((labels.max(initial=-1) + 1, prints.shape[1]), np.float32)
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
    """Each cluster's summed voiceprint and length of speech; `merge` changes both in place."""

    sums: Floats
    lengths: Floats
    noise: float

    def __post_init__(self) -> None:
        self.purified = self._purified(slice(None))

    def _purified(self, which: int | slice) -> Floats:
        reliability = self.lengths[which] / (self.lengths[which] + self.noise)
        vectors: Floats = unit(self.sums[which]) / np.sqrt(reliability)[..., None]
        return vectors.astype(np.float32)

    def likeness(self, index: int) -> Floats:
        """The cosines that endless speech would give: near 1 for one voice, in any conditions."""
        cosines: Floats = self.purified @ self.purified[index]
        return cosines

    def only(self, which: list[int] | Mask) -> "Voices":
        return Voices(self.sums[which], self.lengths[which], self.noise)

    def merge(self, kept: int, lost: int) -> None:
        self.sums[kept] += self.sums[lost]
        self.lengths[kept] += self.lengths[lost]
        self.purified[kept] = self._purified(kept)
