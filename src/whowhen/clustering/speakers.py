"""From voiceprints to speakers: the thesis's loop of decoding and merging, on voiceprints."""

from collections.abc import Callable, Sequence

import numpy as np

from whowhen.clustering.greedy import agglomerate, renumbered
from whowhen.clustering.likeness import people_among, relations_of
from whowhen.clustering.pieces import Pieces, cut_pieces, first_clusters
from whowhen.clustering.redecoding import redecoded
from whowhen.clustering.scraps import credible, long_enough
from whowhen.clustering.voices import Voices, summed, unit
from whowhen.frames import Floats, Ints, Mask
from whowhen.options import SpeakerCount
from whowhen.speech.evidence import Evidence
from whowhen.speech.talk import Talk

Opinion = Callable[[Ints, Ints], Voices]
"""Further voiceprints, given rows and their clusters."""


def find_speakers(
    evidence: Evidence, talk: Talk, count: SpeakerCount, opinions: Sequence[Opinion]
) -> Ints:
    """A speaker, counted from 0, for each of `talk.alone`."""
    pieces = cut_pieces(evidence.prints, talk)

    def voices_of(labels: Ints) -> Voices:
        sizes = np.bincount(labels[labels >= 0]).astype(np.float32)
        sums = summed(evidence.prints, talk.alone[labels >= 0], labels[labels >= 0])
        return Voices(sums, sizes, pieces.voices.noise)

    def decoded(
        labels: Ints, keep: Callable[[Voices], Mask] | None, *, votes: bool = False
    ) -> Ints:
        voices = voices_of(labels)
        if keep:
            voices = voices.only(keep(voices))
        return renumbered(redecoded(evidence, talk, voices, votes=votes))

    def people(labels: Ints, opinions: Sequence[Opinion] = ()) -> Ints:
        if not labels.any():
            return np.zeros(1, int)
        views = [voices_of(labels), *(opinion(talk.alone, labels) for opinion in opinions)]
        relations = relations_of(evidence.windows, talk.alone, labels, int(labels.max()) + 1)
        return people_among(views, relations, surely=not opinions)

    labels = decoded(first_clusters(pieces), long_enough)
    labels = decoded(people(labels)[labels], long_enough)
    labels = people(labels, opinions)[labels]
    labels = decoded(labels, credible, votes=True)

    if count.most is not None and labels.max() >= count.most:
        labels = _fewer(voices_of(labels), count.most)[labels]
    elif labels.max() + 1 < count.fewest:
        labels = _more(pieces, labels, count.fewest)
    else:
        return labels
    again = decoded(labels, None, votes=True)
    return again if again.max() == labels.max() else labels


def _fewer(voices: Voices, most: int) -> Ints:
    """Ward's merges, which give up a brief voice sooner than join two long and similar ones."""

    def scores(index: int) -> Floats:
        lengths = voices.lengths
        shared: Floats = lengths * lengths[index] / (lengths + lengths[index])
        return (voices.likeness(index) - 1) * shared

    return agglomerate(len(voices.lengths), scores, voices.merge, above=-np.inf, fewest=most)


def _more(pieces: Pieces, labels: Ints, fewest: int) -> Ints:
    """Split the least uniform speakers between their pieces, as long as any has two pieces."""
    labels, sums = labels.copy(), pieces.voices.sums
    for new in range(int(labels.max()) + 1, fewest):
        splits = []
        for speaker in range(new):
            own = np.unique(pieces.of_row[labels == speaker])
            if len(own) > 1:
                gain, side = _halved(sums[own])
                splits.append((gain, speaker, own[side]))
        if not splits:
            break
        _, speaker, leaving = max(splits, key=lambda split: split[0])
        labels[(labels == speaker) & np.isin(pieces.of_row, leaving)] = new
    return labels


def _halved(sums: Floats) -> tuple[float, Ints]:
    """The best cut along the principal axis: what it gains, and who is on one side."""
    directions = unit(sums) - unit(sums).mean(axis=0)
    order = np.argsort(directions @ np.linalg.eigh(directions.T @ directions)[1][:, -1])
    left, whole = np.cumsum(sums[order], axis=0)[:-1], sums.sum(axis=0)
    gains = np.linalg.norm(left, axis=1) + np.linalg.norm(whole - left, axis=1)
    return float(gains.max() - np.linalg.norm(whole)), order[: gains.argmax() + 1]
