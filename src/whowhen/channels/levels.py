"""How loud each channel is from moment to moment, and how much it resembles the loudest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from whowhen.audio.stream import Audio, Chunk, chunks
from whowhen.features.spectrum import margin, spectrum
from whowhen.frames import RATE, Floats, Mask

STEP = 320  # samples
STEPS_PER_SECOND = RATE // STEP
CHUNK_SECONDS = 5
_WINDOW = np.hanning(512).astype(np.float32)
_BAND = slice(6, 128)  # bins: 190 Hz to 4 kHz, above hum and within a telephone's range
_SMOOTHING = 5  # steps
_SILENCE = -300.0  # dB, standing for digital silence
_FLOOR_PERCENTILE = 5
_ABOVE_FLOOR = 6.0  # dB by which a sound must exceed its channel's noise
_BELOW_PEAKS = 25.0  # dB under a channel's loud speech at which only echoes are left
_FEWEST_SOUNDS = 10  # steps


def smoothed(values: Floats, steps: int) -> Floats:
    """The mean of an odd number of steps around each one, along the last axis."""
    padded = np.pad(values, [(0, 0), (steps // 2, steps // 2)], mode="edge")
    total = np.zeros(values.shape, np.float32)
    for offset in range(steps):
        total += padded[:, offset : offset + values.shape[1]]
    return total / steps


@dataclass(frozen=True)
class Levels:
    """Both arrays are (channels, steps).

    `likeness` is the cosine between a channel's power spectrum and that of the loudest other one.
    """

    power: Floats
    likeness: Floats

    @classmethod
    def joined(cls, parts: Sequence["Levels"]) -> "Levels":
        return cls(np.hstack([p.power for p in parts]), np.hstack([p.likeness for p in parts]))

    def of(self, channels: Mask) -> "Levels":
        return Levels(self.power[channels], self.likeness[channels])

    @cached_property
    def decibels(self) -> Floats:
        return np.asarray(10 * np.log10(smoothed(self.power, _SMOOTHING) + 10 ** (_SILENCE / 10)))

    @cached_property
    def sounds(self) -> Mask:
        """Where a channel rises above its own steady noise."""
        floors = np.percentile(self.decibels, _FLOOR_PERCENTILE, axis=1, keepdims=True)
        return self.decibels > floors + _ABOVE_FLOOR

    @cached_property
    def alive(self) -> Mask:
        """Which channels hold anything but silence, hiss or hum."""
        return np.asarray(self.sounds.sum(axis=1) >= _FEWEST_SOUNDS)

    @cached_property
    def peaks(self) -> Floats:
        """Each channel's level in dB when it is loud."""
        return np.array(
            [
                np.percentile(row[sounds] if sounds.any() else row, 95)
                for row, sounds in zip(self.decibels, self.sounds, strict=True)
            ],
            np.float32,
        )

    @cached_property
    def loud(self) -> Mask:
        return self.sounds & (self.decibels > self.peaks[:, None] - _BELOW_PEAKS)


def measured(audio: Audio) -> Iterator[tuple[Chunk, Levels]]:
    """The levels of one chunk after another."""
    edge = margin(len(_WINDOW), STEP)
    for chunk in chunks(audio, CHUNK_SECONDS * RATE, before=edge, after=edge + STEP - 1):
        band = spectrum(chunk.samples, _WINDOW, size=len(_WINDOW), hop=STEP)[..., _BAND]
        bins = np.square(band.real) + np.square(band.imag)
        power = bins.sum(axis=2)
        bins /= power[..., None] + 1e-30
        bins /= np.sqrt(np.vecdot(bins, bins))[..., None] + 1e-30
        steps, order = np.arange(power.shape[1]), power.argsort(axis=0)
        likeness = np.vecdot(bins, bins[order[-1], steps])
        likeness[order[-1], steps] = likeness[order[-2], steps]
        yield chunk, Levels(power, likeness)
