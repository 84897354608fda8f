"""One pass of the networks over a recording, after which the audio is no longer needed."""

from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from whowhen.audio.stream import Audio, Chunk, chunks
from whowhen.features.packing import Packed, packed
from whowhen.features.pile import Pile
from whowhen.frames import RATE, Floats, Ints
from whowhen.models.excerpts import ExcerptNetwork
from whowhen.models.rows import (
    ROW,
    ROW_FRAMES,
    RowPrints,
    SpeechNetwork,
    VoiceprintNetwork,
    row_filterbank,
)
from whowhen.models.segmentation import WINDOW, WINDOW_ROWS, Segmenter
from whowhen.options import Progress
from whowhen.speech.local import Windows
from whowhen.workers import in_parallel

_CHUNK_ROWS = 1000  # 40 s
CONTEXT_ROWS = 38  # how far the networks look to either side
_STEP, _SHORT_STEP = 167, 50  # rows between windows; a recording of one chunk can afford more


@dataclass(frozen=True)
class Evidence:
    """For each row: its share of a voiceprint, the probability of speech, and its filterbank."""

    seconds: float
    prints: RowPrints
    speech: Floats
    bands: Packed
    windows: Windows | None


class Listener:
    """The shipped networks, and the segmentation model where there is one."""

    def __init__(self, device: str = "cpu", segmenter: Segmenter | None = None) -> None:
        self.voiceprints = VoiceprintNetwork(device)
        self.excerpts = ExcerptNetwork(device)
        self.speech = SpeechNetwork(device)
        self.segmenter = segmenter

    @property
    def models(self) -> dict[str, str]:
        """The SHA-256 of each shipped network."""
        return {
            "voiceprints": self.voiceprints.network.sha256,
            "excerpts": self.excerpts.network.sha256,
            "speech": self.speech.network.sha256,
        }

    def rows(self, samples: Floats) -> tuple[RowPrints, Floats, Packed]:
        """The `prints`, `speech` and `bands` of mono `samples`."""
        features = row_filterbank(samples)
        prints = self.voiceprints(features)
        return (
            prints,
            self.speech(features),
            packed(features[0]).reshape(len(prints), ROW_FRAMES, -1),
        )

    def __call__(
        self, audio: Audio, threads: int = 1, progress: Progress = lambda stage, done: None
    ) -> Evidence:
        context = CONTEXT_ROWS * ROW
        before = WINDOW if self.segmenter else context
        stream = chunks(audio, _CHUNK_ROWS * ROW, before=before, after=context)
        opening = list(islice(stream, 2))
        if not opening:
            return Evidence(
                0.0, np.zeros((0, 1), np.int8), np.zeros(0), np.zeros(0, np.uint8), None
            )
        step = _STEP if len(opening) > 1 else _SHORT_STEP

        def hear(chunk: Chunk) -> tuple[int, list[NDArray[Any]]]:
            count = -(-chunk.length // ROW)
            rows = self.rows(chunk.samples[0, before - context :])
            own = [part[CONTEXT_ROWS : CONTEXT_ROWS + count] for part in rows]
            return chunk.length, [*own, *self._windows(chunk, count, step)]

        samples, piles = 0, list[Pile]()
        for length, parts in in_parallel(hear, chain(opening, stream), threads):
            samples += length
            piles = piles or [Pile(part[:0]) for part in parts]
            for pile, part in zip(piles, parts, strict=True):
                pile.add(part)
            progress("listening", 0.9 * audio.share(samples))
        prints, speech, bands, starts, classes = (pile.whole() for pile in piles)
        windows = Windows(starts, classes) if self.segmenter else None
        return Evidence(samples / RATE, prints, speech, bands, windows)

    def _windows(self, chunk: Chunk, count: int, step: int) -> tuple[Ints, Floats]:
        """The windows that end in this chunk: their first rows and class probabilities."""
        if not self.segmenter:
            return np.zeros(0, int), np.zeros(0, np.float16)
        first = chunk.start // ROW
        # A window that ends at row e of the chunk starts at row e of its samples, margin included.
        offsets = np.array([*range(step, count, step), count])
        offsets = np.unique(np.maximum(offsets, WINDOW_ROWS - first))
        windows = np.zeros((len(offsets), WINDOW), np.float32)
        for window, offset in zip(windows, offsets * ROW, strict=True):
            samples = chunk.samples[0, offset : offset + WINDOW]
            window[: len(samples)] = samples
        return first + offsets - WINDOW_ROWS, self.segmenter(windows).astype(np.float16)
