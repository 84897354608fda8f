"""Names for a stream's speakers. A stranger gets one once enough has been heard, and keeps it."""

import numpy as np

from whowhen.clustering.second_opinion import by_own_network
from whowhen.clustering.voices import lasting
from whowhen.features.packing import Packed
from whowhen.frames import Floats
from whowhen.models.excerpts import ExcerptNetwork
from whowhen.models.rows import RowPrints
from whowhen.voices import Library

_ROWS_PER_TRY = 75  # 3 s of a stranger's speech


class Names:
    def __init__(self, library: Library | None, network: ExcerptNetwork) -> None:
        self._library, self._network = library, network
        self._names: dict[int, str] = {}
        self._unheard: dict[int, Packed] = {}
        self._of_rows: dict[int, Floats] = {}
        self._of_excerpts: dict[int, Floats] = {}

    def __getitem__(self, label: int) -> str:
        return self._names.get(label, f"SPEAKER_{label:02d}")

    def hear(self, label: int, prints: RowPrints, bands: Packed) -> None:
        """Take in more rows of one speaker alone."""
        if not self._library or label in self._names:
            return
        self._of_rows[label] = self._of_rows.get(label, 0) + prints.sum(axis=0, dtype=np.float32)
        bands = np.concatenate([self._unheard.pop(label, bands[:0]), bands])
        if len(bands) < _ROWS_PER_TRY:
            self._unheard[label] = bands
            return
        [heard] = by_own_network(self._network, bands)([np.arange(len(bands))])
        self._of_excerpts[label] = self._of_excerpts.get(label, 0) + heard
        voiceprint = lasting(self._of_rows[label], self._of_excerpts[label])
        name = self._library.recognise(voiceprint[None]).get(0)
        if name:  # also when a label that has fallen out of use had it: that was the same person
            self._names[label] = name
