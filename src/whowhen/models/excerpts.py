"""The shipped network that compares speakers whatever their microphones."""

from whowhen.frames import Floats
from whowhen.models.runtime import WEIGHTS, Network


class ExcerptNetwork:
    """Gives a few seconds of one speaker a voiceprint, from `colourless` (frames, bands)."""

    def __init__(self, device: str = "cpu") -> None:
        self.network = Network(WEIGHTS / "excerpts.onnx", device)

    def __call__(self, features: Floats) -> Floats:
        voiceprint: Floats = self.network(features[None])[0][0]
        return voiceprint
