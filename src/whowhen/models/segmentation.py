"""pyannote's segmentation-3.0 (Plaquet and Bredin, 2023): up to three speakers in 10 s."""

from pathlib import Path

import numpy as np

from whowhen.frames import RATE, Floats
from whowhen.models.hub import SEGMENTATION
from whowhen.models.rows import ROW
from whowhen.models.runtime import WEIGHTS, Network

WINDOW = 10 * RATE  # samples
WINDOW_ROWS = WINDOW // ROW
# Who speaks in each class: nobody, A, B, C, AB, AC, BC.
MEMBERS = np.array(
    [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [1, 1, 0], [1, 0, 1], [0, 1, 1]], np.float32
)
_FRAMES, _HOP, _REACH = 589, 270, 991  # the model's own grid; the last two in samples
_BATCH = 3  # windows: more is no faster


class Segmenter:
    """Runs the downloaded weights through our own, faster, graph."""

    def __init__(self, models: Path | None = None, device: str = "cpu") -> None:
        weights = {"model.onnx": SEGMENTATION.find(models).read_bytes()}
        self.network = Network(WEIGHTS / "segmentation_graph.onnx", device, weights)
        centres = np.arange(_FRAMES) * _HOP + _REACH / 2
        distances = np.abs(centres - (np.arange(WINDOW_ROWS)[:, None] + 0.5) * ROW)
        shares = np.maximum(1 - distances / ROW, 0)
        self._to_rows = (shares / shares.sum(axis=1, keepdims=True)).astype(np.float32)

    def __call__(self, windows: Floats) -> Floats:
        """Class probabilities: (windows, WINDOW) samples to (windows, WINDOW_ROWS, 7)."""
        # The model's own normalisation has a floor that quiet recordings fall below.
        scaled = windows / np.maximum(np.ptp(windows, axis=1, keepdims=True), 1e-20) * 10
        batches = [scaled[at : at + _BATCH, None] for at in range(0, len(scaled), _BATCH)]
        rows: Floats = self._to_rows @ np.concatenate([self.network(batch)[0] for batch in batches])
        return rows
