"""A stream that is fed samples and returns turns."""

from collections import deque
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from whowhen.audio.downmix import downmix
from whowhen.audio.limits import check_shape
from whowhen.audio.resample import Resampler
from whowhen.diarizer import Diarizer
from whowhen.engines.neural import Pipeline
from whowhen.errors import InputError, OptionError
from whowhen.finishing import tidied
from whowhen.frames import RATE, Floats, runs
from whowhen.live.naming import Names
from whowhen.live.tracker import Tracker
from whowhen.models.rows import ROW, ROW_RATE
from whowhen.models.segmentation import WINDOW, WINDOW_ROWS
from whowhen.speech.evidence import CONTEXT_ROWS, Evidence
from whowhen.speech.local import Windows
from whowhen.timeline import Turn
from whowhen.workers import one_blas_thread

_DELAYS = 0.5, 8.0  # seconds; the rest of the segmentation model's window is needed for the past
_LOOKS_PER_DELAY = 4
_WINDOWS_KEPT = 4  # the segmentation model's latest windows, whose mean errs less than the last


class Stream:
    """Labels every moment from the audio up to `delay` seconds after it, once and for all.

    Streams may share a `Diarizer`, whose engine must be `neural` or `fast`; each has its own clock
    and speakers. `rate` is that of the samples to be fed.
    """

    def __init__(
        self, diarizer: Diarizer | None = None, *, rate: int = RATE, delay: float = 2.0
    ) -> None:
        if not _DELAYS[0] <= delay <= _DELAYS[1]:
            raise OptionError(f"the delay must be from {_DELAYS[0]} to {_DELAYS[1]} s, not {delay}")
        if not isinstance(rate, int | np.integer):
            raise OptionError(f"the rate must be a whole number, not {rate!r}")
        try:
            check_shape("the stream", 1, rate)
        except InputError as error:
            raise OptionError(str(error)) from None
        diarizer = diarizer or Diarizer()
        if not isinstance(diarizer.engine, Pipeline):
            raise OptionError(
                f"live audio needs the neural or fast engine, not {diarizer.engine_name}"
            )
        if diarizer.engine.voice_model or diarizer.options.channels not in ("auto", "mix"):
            raise OptionError("live audio takes no voice model, and always mixes its channels")
        self._listener = diarizer.engine.listener
        self._layers = 1 if diarizer.options.exclusive else 2
        self._resampler, self._tracker = Resampler(int(rate)), Tracker()
        delay_rows = int(delay * ROW_RATE) - 1  # the resampler lags by a part of a row
        self._hop = delay_rows // _LOOKS_PER_DELAY
        self._ahead = delay_rows - self._hop
        self._waiting: Floats = np.zeros(0, np.float32)
        self._samples: Floats = np.zeros(0, np.float32)  # of the latest window
        self._rows: list[NDArray[Any]] = []  # what the listener made of those samples
        self._windows: deque[tuple[int, Floats]] = deque(maxlen=_WINDOWS_KEPT)  # with first rows
        self._heard = self._decided = 0  # rows
        self._channels = 0
        self._names = Names(diarizer.library, self._listener.excerpts)
        self._closed = False

    def feed(self, samples: ArrayLike) -> list[Turn]:
        """The pieces of turns that these samples make final: (samples,) or (samples, channels)."""
        block = np.atleast_2d(np.transpose(samples))
        if self._closed:
            raise OptionError("the stream is closed")
        if block.ndim != 2 or block.dtype.kind not in "fiu":
            raise InputError("feed numbers, shaped (samples,) or (samples, channels)")
        if block.size:
            check_shape("the stream", len(block), self._resampler.rate)
            self._channels = self._channels or len(block)
            if len(block) != self._channels:
                raise InputError(f"the stream went from {self._channels} to {len(block)} channels")
        turns, step = [], self._resampler.rate // ROW_RATE
        # A row at a time, so that not even the removal of a DC offset can look ahead.
        for start in range(0, block.shape[1], step):
            turns += self._take(self._resampler.feed(block[:, start : start + step]))
        return turns

    def close(self) -> list[Turn]:
        """The turns that were still waiting for more audio."""
        if self._closed:
            return []
        self._closed = True
        turns = self._take(self._resampler.flush())
        return turns + self._look(self._waiting[: len(self._waiting) // ROW * ROW], ahead=0)

    def _take(self, piece: Floats) -> list[Turn]:
        if piece.size:
            self._waiting = np.concatenate([self._waiting, downmix(piece)])
        turns, size = [], self._hop * ROW
        while len(self._waiting) >= size:
            turns += self._look(self._waiting[:size], self._ahead)
            self._waiting = self._waiting[size:]
        return turns

    def _look(self, samples: Floats, ahead: int) -> list[Turn]:
        self._samples = np.concatenate([self._samples, samples])[-WINDOW:]
        self._heard += len(samples) // ROW
        start, end = self._decided, self._heard - ahead
        if not self._heard:
            return []
        first = self._heard - len(self._samples) // ROW
        with one_blas_thread():
            self._update_rows(len(samples) // ROW)
            if end <= start:
                return []
            evidence, due = self._evidence(first), slice(start - first, end - first)
            layers = self._tracker.decide(evidence, first, due)
            turns = []
            for label in np.unique(layers[layers >= 0]).tolist():
                alone = (layers[0] == label) & (layers[1] < 0)
                self._names.hear(label, evidence.prints[due][alone], evidence.bands[due][alone])
                spans = (start + runs((layers[: self._layers] == label).any(axis=0))) / ROW_RATE
                turns += [Turn(low, high, self._names[label]) for low, high in spans.tolist()]
        self._decided = end
        return list(tidied(turns))

    def _update_rows(self, new: int) -> None:
        """The last rows were computed without their future, so they are done again."""
        fresh = self._listener.rows(self._samples[-(new + 2 * CONTEXT_ROWS) * ROW :])
        self._rows = [
            np.concatenate([old[:-CONTEXT_ROWS], part[-new - CONTEXT_ROWS :]])[-WINDOW_ROWS:]
            for old, part in zip(self._rows or [part[:0] for part in fresh], fresh, strict=True)
        ]

    def _evidence(self, first: int) -> Evidence:
        windows = None
        if segmenter := self._listener.segmenter:
            window = np.pad(self._samples, (0, WINDOW - len(self._samples)))
            if self._windows and not self._windows[-1][0]:
                self._windows.pop()  # it may have been filled up with silence
            self._windows.append((first, segmenter(window[None])[0]))
            starts, classes = map(np.array, zip(*self._windows, strict=True))
            windows = Windows(starts - first, classes)
        prints, speech, bands = self._rows
        return Evidence(len(self._samples) / RATE, prints, speech, bands, windows)
