"""The networks' time grid, of one row per four frames, and the shipped networks that fill it."""

import numpy as np
from numpy.typing import NDArray

from whowhen.features.filterbank import WINDOW_LENGTH, filterbank
from whowhen.features.spectrum import margin
from whowhen.frames import HOP, RATE, Floats
from whowhen.models.runtime import WEIGHTS, Network

ROW_FRAMES = 4
ROW = ROW_FRAMES * HOP  # samples
ROW_RATE = RATE // ROW
_RANGE = 20.0  # natural logarithm of power: 87 dB, so that digital silence cannot drag a mean down
_STEPS = 100  # to the unit: rounding then adds far less than a row's own noise

RowPrints = NDArray[np.int8]


def row_filterbank(samples: Floats) -> Floats:
    """The networks' input for mono `samples`, the last row filled up with silence."""
    edge = margin(WINDOW_LENGTH)
    return filterbank(np.pad(samples, (edge, edge + -len(samples) % ROW)))[None]


def colourless(features: Floats) -> Floats:
    """One speaker's (..., frames, bands) without their mean, and so without the microphone."""
    floored = np.maximum(features, features.max(axis=(-2, -1), keepdims=True) - _RANGE)
    centred: Floats = floored - floored.mean(axis=-2, keepdims=True)
    return centred


class VoiceprintNetwork:
    """Gives each row a vector. The sum over any rows is the voiceprint of that speech."""

    def __init__(self, device: str = "cpu") -> None:
        self.network = Network(WEIGHTS / "voiceprints.onnx", device)

    def __call__(self, features: Floats) -> RowPrints:
        return np.rint(self.network(features)[0] * _STEPS).clip(-127, 127).astype(np.int8)


class SpeechNetwork:
    """Gives each row's probability of being speech, as against silence, noise or music."""

    def __init__(self, device: str = "cpu") -> None:
        self.network = Network(WEIGHTS / "speech.onnx", device)

    def __call__(self, features: Floats) -> Floats:
        probabilities: Floats = 1 / (1 + np.exp(-self.network(features)[0][:, 0].clip(-30, 30)))
        return probabilities
