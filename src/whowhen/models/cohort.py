"""Voiceprints of training speakers, which tell how common a voice is.

Two common voices, or any two on the telephone, are alike by chance; two rare ones are not. Taking
that out is adaptive score normalisation, with the mean alone.
"""

from functools import cache
from typing import Literal

import numpy as np

from whowhen.frames import Floats
from whowhen.models.runtime import WEIGHTS

COHORT_FILE = WEIGHTS / "cohort.npz"
TELEPHONE_FILE = WEIGHTS / "telephone.npy"  # for each network, the directions of telephone lines
_NEIGHBOURS = 20
_WEIGHT = 0.5  # of the commonness; chosen on simulated audio


class Cohort:
    """Holds unit voiceprints."""

    def __init__(self, prints: Floats) -> None:
        self.prints = prints
        # The nearest neighbour of each is itself.
        nearest = np.sort(prints[::_NEIGHBOURS] @ prints.T)[:, -_NEIGHBOURS - 1 : -1]
        self._usual = nearest.mean()

    def commonness(self, prints: Floats) -> Floats:
        """How much nearer than usual each unit voiceprint is to its neighbours in the cohort."""
        nearest = np.partition(prints @ self.prints.T, -_NEIGHBOURS)[..., -_NEIGHBOURS:]
        excess: Floats = nearest.mean(axis=-1) - self._usual
        return excess


def by_chance(first: Floats, second: Floats) -> Floats:
    """The part of two voices' cosine that is owed to their commonness."""
    return (first + second) * (_WEIGHT / 2)


@cache
def cohort(network: Literal["rows", "excerpts"]) -> Cohort:
    """The same people, in the same order, for both networks."""
    with np.load(COHORT_FILE) as stored:
        return Cohort(stored[network].astype(np.float32))
