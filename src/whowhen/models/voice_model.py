"""Another maker's voiceprint network: any ONNX file from a Kaldi filterbank to an embedding."""

from pathlib import Path

import numpy as np

from whowhen.errors import ModelError
from whowhen.features.filterbank import HAMMING, POVEY, filterbank
from whowhen.frames import RATE, Floats
from whowhen.models.hub import WESPEAKER
from whowhen.models.runtime import Network

_KALDI_FLOOR = float(np.finfo(np.float32).eps)


class VoiceModel:
    def __init__(self, name: str | Path, models: Path | None = None, device: str = "cpu") -> None:
        path = WESPEAKER.find(models) if str(name).lower() == "wespeaker" else Path(name)
        if not path.is_file():
            raise ModelError(f"the voice model {name} is neither a file nor the name wespeaker")
        self.network = Network(path, device)
        # WeSpeaker's export names its input `feats`; 3D-Speaker's models take the other features.
        self._wespeaker = self.network.input == "feats"
        probe = self._run(np.random.default_rng(0).standard_normal(RATE // 2, np.float32))
        if probe.ndim != 2 or len(probe) != 1:
            raise ModelError(f"{path} gives values of shape {probe.shape}, not one embedding")

    def __call__(self, samples: Floats) -> Floats:
        """The embedding of mono speech, which is repeated if shorter than a second."""
        embedding: Floats = self._run(np.resize(samples, max(len(samples), RATE)))[0]
        return embedding

    def _run(self, samples: Floats) -> Floats:
        window, peak = (HAMMING, 32768) if self._wespeaker else (POVEY, 1)
        scaled = samples / (np.abs(samples).max() + np.float32(1e-20)) * peak
        features = filterbank(scaled, window=window, floor=_KALDI_FLOOR)
        return self.network((features - features.mean(axis=0))[None])[-1]
