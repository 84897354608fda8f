"""From voiceprints to speakers: the thesis's loop of decoding and merging, on voiceprints."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from whowhen.clustering.counts import fewer, more
from whowhen.clustering.greedy import renumbered
from whowhen.clustering.likeness import margin_for, people_among
from whowhen.clustering.pieces import cut_pieces, first_clusters
from whowhen.clustering.redecoding import redecoded
from whowhen.clustering.scraps import credible, long_enough
from whowhen.clustering.ties import ties_of
from whowhen.clustering.voices import Voices, lasting, summed, unit
from whowhen.frames import Floats, Ints, Mask
from whowhen.models.cohort import cohort
from whowhen.options import SpeakerCount
from whowhen.speech.evidence import Evidence
from whowhen.speech.talk import Talk

_SURELY = 0.33  # the margin of a merge that needs no second opinion

Opinion = Callable[[Ints, Ints], Voices]
"""Further voiceprints, given rows and their clusters."""


def find_speakers(
    evidence: Evidence,
    talk: Talk,
    count: SpeakerCount,
    opinions: Sequence[Opinion],
    reunite: Callable[[Ints, Ints], Ints],
    threads: int = 1,
) -> tuple[Ints, Floats]:
    """A speaker from 0 for each of `talk.alone`, and voiceprints by which to know them again.

    `reunite` has the last word on the rows' speakers, before their number is forced.
    """
    pieces = cut_pieces(evidence.prints, talk)
    margin = margin_for(evidence, talk.alone)

    def voices_of(labels: Ints) -> Voices:
        sizes = np.bincount(labels[labels >= 0]).astype(np.float32)
        sums = summed(evidence.prints, talk.alone[labels >= 0], labels[labels >= 0])
        return Voices(sums, sizes, pieces.voices.noise)

    def decoded(labels: Ints, keep: Callable[[Voices], Mask] | None) -> Ints:
        voices = voices_of(labels)
        voices = voices.only(keep(voices)) if keep else voices
        return renumbered(redecoded(evidence, talk, voices, threads))

    def merged(labels: Ints, others: Sequence[Voices] = ()) -> Ints:
        ties = ties_of(talk.alone, labels, int(labels.max()) + 1, evidence.windows)
        own = replace(voices_of(labels), cohort=cohort("rows"))
        return people_among([own, *others], ties, margin if others else _SURELY)[labels]

    clusters = decoded(first_clusters(pieces), long_enough)
    clusters = decoded(merged(clusters), long_enough)
    others = [opinion(talk.alone, clusters) for opinion in opinions]
    cluster_prints = unit(others[0].sums)
    speakers = reunite(talk.alone, decoded(merged(clusters, others), credible))

    forced = speakers
    if count.most is not None and speakers.max() >= count.most:
        forced = fewer(voices_of(speakers), count.most)[speakers]
    elif speakers.max() + 1 < count.fewest:
        forced = more(pieces, clusters, speakers, count.fewest)
    if forced is not speakers:
        again = decoded(forced, None)
        speakers = again if again.max() == forced.max() else forced

    shares = np.zeros((speakers.max() + 1, len(cluster_prints)), np.float32)
    np.add.at(shares, (speakers, clusters), 1)
    return speakers, lasting(voices_of(speakers).sums, shares @ cluster_prints)
