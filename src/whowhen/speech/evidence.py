"""One pass of the networks over a recording, after which the audio is no longer needed."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np

from whowhen.audio.stream import Audio, Chunk, chunks
from whowhen.frames import RATE, Floats, Ints
from whowhen.models.rows import ROW, SpeechNetwork, VoiceprintNetwork, row_filterbank
from whowhen.models.segmentation import WINDOW, WINDOW_ROWS, Segmenter
from whowhen.options import Progress
from whowhen.speech.local import Windows
from whowhen.workers import in_parallel

_CHUNK_ROWS = 1000  # 40 s
CONTEXT_ROWS = 38  # how far the networks look to either side
_STEP, _SHORT_STEP = 125, 50  # rows between windows; a recording of one chunk can afford more


@dataclass(frozen=True)
class Evidence:
    """For each row, its share of a voiceprint and the probability of speech."""

    seconds: float
    prints: Floats
    speech: Floats
    windows: Windows | None


class Listener:
    """The shipped networks, and the segmentation model where there is one."""

    def __init__(self, device: str = "cpu", segmenter: Segmenter | None = None) -> None:
        self.voiceprints = VoiceprintNetwork(device)
        self.speech = SpeechNetwork(device)
        self.segmenter = segmenter

    def rows(self, samples: Floats) -> tuple[Floats, Floats]:
        """The voiceprint shares and speech probabilities of mono `samples`."""
        features = row_filterbank(samples)
        return self.voiceprints(features), self.speech(features)

    def __call__(
        self, audio: Audio, threads: int = 1, progress: Progress = lambda stage, done: None
    ) -> Evidence:
        context = CONTEXT_ROWS * ROW
        before = WINDOW if self.segmenter else context
        stream = chunks(audio, _CHUNK_ROWS * ROW, before=before, after=context)
        opening = list(islice(stream, 2))
        step = _STEP if len(opening) > 1 else _SHORT_STEP

        def hear(chunk: Chunk) -> tuple[int, Floats, Floats, Ints, Floats]:
            count = -(-chunk.length // ROW)
            prints, speech = self.rows(chunk.samples[0, before - context :])
            own = slice(CONTEXT_ROWS, CONTEXT_ROWS + count)
            windows = self._windows(chunk, count, step)
            return chunk.length, prints[own].astype(np.float16), speech[own], *windows

        def reported() -> Iterator[tuple[int, Floats, Floats, Ints, Floats]]:
            seconds = 0.0
            for part in in_parallel(hear, chain(opening, stream), threads):
                seconds += part[0] / RATE
                progress("listening", 0.9 * min(seconds / audio.seconds, 1) if audio.seconds else 0)
                yield part

        if not opening:
            return Evidence(0.0, np.zeros((0, 1), np.float16), np.zeros(0, np.float32), None)
        lengths, *parts = zip(*reported(), strict=True)
        prints, speech, starts, classes = map(np.concatenate, parts)
        windows = Windows(starts, classes) if self.segmenter else None
        return Evidence(sum(lengths) / RATE, prints, speech, windows)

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
