"""What a stream remembers of the voices heard so far, in bounded space."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from whowhen.clustering.likeness import people_among
from whowhen.clustering.pieces import ALIKE
from whowhen.clustering.ties import Ties
from whowhen.clustering.voices import Voices, summed
from whowhen.frames import Floats, Ints
from whowhen.models.cohort import cohort

_MOST_GROUPS = 120  # beyond this, the briefest group joins its nearest
_NOISE_MEMORY = 100  # looks over which the noise of the voiceprints is averaged


@dataclass
class _Group:
    """Pieces of speech that are surely one person; a person may have several groups."""

    total: Floats
    length: float
    directions: Floats  # the pieces' purified voiceprints, weighted by length and summed
    told: Counter[int]  # rows that went out under each label


class Memory:
    """People are worked out afresh from the groups at each look, so early mistakes heal."""

    def __init__(self) -> None:
        self._groups: list[_Group] = []
        self._ties: Floats = np.zeros((2, _MOST_GROUPS, _MOST_GROUPS))  # seams, and time apart
        self._looks = 0
        self.noise = 0.0

    def __len__(self) -> int:
        return len(self._groups)

    def measure(self, noise: float) -> None:
        self._looks += 1
        self.noise += (noise - self.noise) / min(self._looks, _NOISE_MEMORY)

    def relate(self, ties: Ties, share: float) -> None:
        """Add a `share` of what the present look shows of each pair of groups."""
        filed = np.s_[:, : len(self), : len(self)]
        self._ties[filed] += share * np.array([ties.seams, ties.apart])[filed]

    def add(self, total: Floats, length: int, told: Counter[int]) -> int:
        """File a piece, and give the number of its group."""
        direction = Voices(total[None], np.array([length]), self.noise).purified[0]
        piece = _Group(total, length, direction * length, told)
        likeness = [direction @ group.directions / group.length for group in self._groups]
        if likeness and max(likeness) > ALIKE:
            return self._join(int(np.argmax(likeness)), piece)
        if len(self) < _MOST_GROUPS:
            self._groups.append(piece)
            return len(self) - 1
        freed = int(np.argmin([group.length for group in self._groups]))
        briefest, self._groups[freed] = self._groups[freed], piece
        likeness = [briefest.directions @ group.directions / group.length for group in self._groups]
        likeness[freed] = -np.inf
        self._join(int(np.argmax(likeness)), briefest)
        self._ties[:, freed] = self._ties[:, :, freed] = 0
        return freed

    def _join(self, index: int, other: _Group) -> int:
        group = self._groups[index]
        group.total, group.directions = (
            group.total + other.total,
            group.directions + other.directions,
        )
        group.length += other.length
        group.told += other.told
        return index

    def people(
        self, totals: Floats, lengths: Ints, told: list[Counter[int]], ties: Ties, margin: float
    ) -> tuple[Voices, list[int | None]]:
        """Everyone in the groups and in these unfiled pieces, and the label that each has had.

        `ties` are those of the present look, between the groups followed by the pieces.
        """
        sums = np.array([*(group.total for group in self._groups), *totals], np.float32)
        sizes = np.array([*(group.length for group in self._groups), *lengths], np.float32)
        filed = np.s_[: len(self), : len(self)]
        ties.seams[filed], ties.apart[filed] = self._ties[:, *filed]
        person = people_among(
            [Voices(sums.copy(), sizes.copy(), self.noise, cohort("rows"))], ties, margin
        )
        claims: Counter[tuple[int, int]] = Counter()
        for who, counts in zip(
            person.tolist(), [*(g.told for g in self._groups), *told], strict=True
        ):
            claims.update({(who, label): rows for label, rows in counts.items()})
        labels: list[int | None] = [None] * (int(person.max()) + 1)
        for (who, label), _ in claims.most_common():
            if labels[who] is None and label not in labels:
                labels[who] = label
        merged = summed(sums, np.arange(len(sums)), person)
        return Voices(merged, np.bincount(person, sizes).astype(np.float32), self.noise), labels
