"""The networks' time grid, of one row per four frames, and the shipped networks that fill it."""

import numpy as np

from whowhen.features.filterbank import WINDOW_LENGTH, filterbank
from whowhen.features.spectrum import margin
from whowhen.frames import HOP, RATE, Floats
from whowhen.models.runtime import WEIGHTS, Network

ROW_FRAMES = 4
ROW = ROW_FRAMES * HOP  # samples
ROW_RATE = RATE // ROW


def row_filterbank(samples: Floats) -> Floats:
    """The networks' input for mono `samples`, the last row filled up with silence."""
    edge = margin(WINDOW_LENGTH)
    # One scale for all input keeps the energies clear of the filterbank's floor and of overflow.
    peak = max(samples.max(initial=1e-20), -samples.min(initial=0))
    padded = np.zeros(len(samples) + -len(samples) % ROW + 2 * edge, np.float32)
    np.divide(samples, peak, out=padded[edge : edge + len(samples)])
    return filterbank(padded)[None]


class VoiceprintNetwork:
    """Gives each row a vector. The sum over any rows is the voiceprint of that speech."""

    def __init__(self, device: str = "cpu") -> None:
        self.network = Network(WEIGHTS / "voiceprints.onnx", device)

    def __call__(self, features: Floats) -> Floats:
        return self.network(features)[0]


class SpeechNetwork:
    """Gives each row's probability of being speech, as against silence, noise or music."""

    def __init__(self, device: str = "cpu") -> None:
        self.network = Network(WEIGHTS / "speech.onnx", device)

    def __call__(self, features: Floats) -> Floats:
        probabilities: Floats = 1 / (1 + np.exp(-self.network(features)[0][:, 0].clip(-30, 30)))
        return probabilities
