"""Knowing a voice again on the telephone, by comparing only the bands that both sides have."""

import numpy as np

from whowhen.clustering.greedy import renumbered
from whowhen.clustering.second_opinion import OWN_EXCERPTS, by_own_network, heard_again
from whowhen.features.packing import Packed, unpacked
from whowhen.frames import Floats, Ints
from whowhen.models.excerpts import ExcerptNetwork
from whowhen.models.rows import colourless

# Bands of the 80-band filterbank: 300 to 3,400 Hz, and 5 to 7.5 kHz.
_TELEPHONE, _TREBLE = slice(9, 57), slice(66, 78)
_NARROW, _WIDER = -28.0, 15.0  # dB of treble against the telephone band; and above a narrow one's
_SAMPLED_ROWS = 500
_ONE_VOICE = 0.95  # likeness; most read voices reach it, and under 1% of other pairs
_HISS = np.where(np.arange(80) < _TELEPHONE.start, 1.0, 0.45)  # spread of noise in a dead band


def across_bandwidths(network: ExcerptNetwork, bands: Packed, rows: Ints, labels: Ints) -> Ints:
    """`labels`, with each narrowband speaker joined to the wideband one who is the same person."""
    treble = np.array([_treble(bands, rows[labels == one]) for one in range(labels.max() + 1)])
    pairs = (treble[:, None] < _NARROW) & (treble > treble[:, None] + _WIDER)
    if not pairs.any():
        return labels
    voices = heard_again(
        by_own_network(network, bands, heard=_on_the_telephone), OWN_EXCERPTS, rows, labels
    )
    likeness = np.where(pairs, voices.purified @ voices.purified.T, 0)
    people = np.arange(len(treble))
    for narrow, wide in enumerate(likeness.argmax(axis=1)):
        if likeness[narrow, wide] > _ONE_VOICE and likeness[:, wide].argmax() == narrow:
            people[people == people[narrow]] = people[wide]
    return renumbered(people)[labels]


def is_narrow(bands: Packed, rows: Ints) -> bool:
    return _treble(bands, rows) < _NARROW


def _on_the_telephone(features: Floats) -> Floats:
    heard = (np.random.default_rng(0).normal(size=features.shape) * _HISS).astype(np.float32)
    heard[:, _TELEPHONE] = colourless(features[:, _TELEPHONE])
    return heard


def _treble(bands: Packed, rows: Ints) -> float:
    energies = unpacked(bands[rows[:: len(rows) // _SAMPLED_ROWS + 1], 0])
    high, middle = (
        np.percentile(energies[:, part].max(axis=1), 95) for part in (_TREBLE, _TELEPHONE)
    )
    return float((high - middle) * 10 / np.log(10))
