"""Incremental clustering: from the latest ten seconds of evidence to final labels for some rows."""

from collections import Counter

import numpy as np

from whowhen.clustering.likeness import margin_for
from whowhen.clustering.overlaps import speakers_of_rows
from whowhen.clustering.pieces import LEAST_ROWS, cut_pieces
from whowhen.clustering.redecoding import redecoded
from whowhen.clustering.scraps import credible
from whowhen.clustering.ties import ties_of
from whowhen.clustering.voices import Voices, unit
from whowhen.frames import Ints
from whowhen.live.memory import Memory
from whowhen.models.segmentation import WINDOW_ROWS
from whowhen.speech.evidence import Evidence
from whowhen.speech.talk import Talk, find_talk


class Tracker:
    def __init__(self) -> None:
        self._memory = Memory()
        self._labels = 0
        self._filed = 0  # the first row that is not yet in the memory
        # For the rows of the latest evidence: their groups, and the labels they went out under.
        self._first = 0
        self._groups, self._told = np.full((2, WINDOW_ROWS), -1)

    def decide(self, evidence: Evidence, first: int, due: slice) -> Ints:
        """Two layers of labels, or -1, for the rows `due` of evidence starting at `first`."""
        shift, self._first = first - self._first, first
        self._groups, self._told = (
            np.pad(known, (0, shift), constant_values=-1)[shift:]
            for known in (self._groups, self._told)
        )
        talk = find_talk(evidence)
        if not len(talk.alone) or not talk.speech[due].any():
            return np.full((2, due.stop - due.start), -1)

        voices, labels = self._people(evidence, talk, due)
        people = redecoded(evidence, talk, voices)
        layers = speakers_of_rows(evidence, talk, people, unit(voices.sums))[:, due]
        final = np.full_like(layers, -1)
        for person in dict.fromkeys(layers.T[layers.T >= 0].tolist()):
            if (label := labels[person]) is None:
                label, self._labels = self._labels, self._labels + 1
            final[layers == person] = label
        self._told[due] = final[0]
        return final

    def _people(
        self, evidence: Evidence, talk: Talk, due: slice
    ) -> tuple[Voices, list[int | None]]:
        """File the pieces that have gone out; the others only take part in this look."""
        memory = self._memory
        memory.measure(cut_pieces(evidence.prints, talk).voices.noise)
        fresh = talk.alone >= self._filed - self._first
        fresh[-1] = True
        rows = talk.alone[fresh]
        pieces = cut_pieces(
            evidence.prints, Talk(talk.speech, talk.overlap, rows, talk.switch[fresh])
        )
        sizes = pieces.voices.lengths.astype(int)
        pending, told, places = [], [], []
        for piece, size in enumerate(sizes.tolist()):
            own = rows[pieces.of_row == piece]
            counts = Counter(label for label in self._told[own].tolist() if label >= 0)
            if own[-1] < due.start and piece < len(sizes) - 1:
                self._filed = self._first + int(own[-1]) + 1
                if size >= LEAST_ROWS:
                    self._groups[own] = memory.add(pieces.voices.sums[piece], size, counts)
            elif size >= (LEAST_ROWS if len(memory) else min(LEAST_ROWS, sizes[piece:].max())):
                pending.append(piece)
                told.append(counts)
                places.append(own)

        entries = self._groups.copy()
        for number, own in enumerate(places, len(memory)):
            entries[own] = number
        known = np.flatnonzero(entries >= 0)
        ties = ties_of(known, entries[known], len(memory) + len(places), evidence.windows)
        memory.relate(ties, (due.stop - due.start) / WINDOW_ROWS)
        margin = margin_for(evidence, talk.alone)
        voices, labels = memory.people(
            pieces.voices.sums[pending], sizes[pending], told, ties, margin
        )
        kept = np.flatnonzero(credible(voices) | [label is not None for label in labels]).tolist()
        return voices.only(kept), [labels[i] for i in kept]
