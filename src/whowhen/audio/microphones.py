"""Several files as the channels of one recording."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice, zip_longest

import numpy as np

from whowhen.audio.limits import check_shape
from whowhen.audio.stream import Audio, chunks
from whowhen.errors import OptionError
from whowhen.frames import FRAME_RATE, HOP, RATE, Floats

_COMPARED = 180  # seconds from the start of each file
_SHARED = 10 * FRAME_RATE  # frames that two files must have in common
_IN_STEP = 2  # frames; the beamformer makes up for so little
_SAME_ROOM = 0.4  # correlation of two files' changes in level; unrelated ones stay under half of it
_CHANGE = 3  # frames over which a change in level is taken


def side_by_side(parts: Sequence[Audio]) -> Audio:
    """All channels of all parts, on the clock of the first; those that end early fall silent."""
    if not parts:
        raise OptionError("the list of microphones is empty")
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(part.channels for part in parts)]).tolist()
    check_shape(f"{parts[0].name} with the other microphones", firsts[-1], RATE)
    first_changes = _changes(parts[0])
    parts = [parts[0], *(_shifted(p, _head_start(first_changes, _changes(p))) for p in parts[1:])]

    def blocks() -> Iterator[Floats]:
        for row in zip_longest(*(chunks(part, RATE) for part in parts)):
            block = np.zeros((firsts[-1], max(c.length for c in row if c)), np.float32)
            for first, chunk in zip(firsts, row, strict=False):
                if chunk:
                    block[first : first + len(chunk.samples), : chunk.length] = chunk.samples
            yield block
        audio.warn(*(f"{part.name}: {text}" for part in parts for text in part.warnings))

    seconds = max(part.seconds or 0 for part in parts) or None
    audio = Audio(parts[0].name, firsts[-1], seconds, blocks)
    return audio


def _changes(audio: Audio) -> Floats:
    """How the level rises and falls, which every microphone in a room hears alike."""
    energies = [np.zeros(0)]
    for chunk in islice(chunks(audio, RATE, before=1), _COMPARED):
        slopes = np.diff(chunk.samples)[:, : chunk.length // HOP * HOP]  # free of hum
        energies.append(np.square(slopes).sum(axis=0).reshape(-1, HOP).sum(axis=1))
    energy = np.concatenate(energies)
    level: Floats = np.log(energy + 1e-3 * energy.sum() / max(len(energy), 1) + 1e-30)
    return level[_CHANGE:] - level[:-_CHANGE]


def _head_start(first: Floats, other: Floats) -> int:
    """Frames by which `other` began before `first`; 0 unless both clearly heard the same."""
    if min(len(first), len(other)) < _SHARED:
        return 0
    size = len(first) + len(other)
    lags = np.arange(_SHARED - len(first), len(other) - _SHARED + 1)

    def sliding(a: Floats, b: Floats) -> Floats:
        return np.fft.irfft(np.fft.rfft(b, size) * np.fft.rfft(a, size).conj(), size)[lags]

    energies = sliding(first**2, np.ones(len(other))) * sliding(np.ones(len(first)), other**2)
    shared = sliding(first, other)
    best = shared.argmax()
    alike = shared[best] > _SAME_ROOM * np.sqrt(abs(energies[best]))
    return int(lags[best]) if alike and abs(lags[best]) > _IN_STEP else 0


def _shifted(audio: Audio, frames: int) -> Audio:
    if not frames:
        return audio
    audio.warn(
        f"began {abs(frames) / FRAME_RATE:.2f} s {'before' if frames > 0 else 'after'} "
        "the first microphone, whose times are used"
    )

    def blocks() -> Iterator[Floats]:
        surplus = frames * HOP
        if surplus < 0:
            yield np.zeros((audio.channels, -surplus), np.float32)
        for block in audio.blocks():
            yield block[:, max(surplus, 0) :]
            surplus -= block.shape[1]

    return replace(audio, blocks=blocks)
