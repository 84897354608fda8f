"""Words from audio, by faster-whisper, which hears only what the turns call speech."""

import importlib
import logging
import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from whowhen.audio.stream import Audio, chunks
from whowhen.channels.mix import mono, picked
from whowhen.errors import ModelError, OptionError, needs_extra
from whowhen.frames import HOP, RATE, Floats, mask_of, runs, to_frames
from whowhen.models.hub import cause_of, reach_hub
from whowhen.options import Options, Progress
from whowhen.timeline import Span, Turn, Word
from whowhen.transcript.tokens import Token, as_words
from whowhen.transcript.whisper import timed_text
from whowhen.workers import available_cores

DEFAULT_MODEL = "small"
_MARGIN = 0.25  # seconds kept on each side of speech, so that no first or last sound is cut
_BATCH = 300 * RATE  # samples of speech after which the next pause ends a batch
_CHUNK = 30 * RATE


@dataclass
class _Batch:
    """Stretches of speech put end to end. `sources` holds where each was, in samples."""

    pieces: list[Floats] = field(default_factory=list)
    offsets: list[int] = field(default_factory=lambda: [0])
    sources: list[int] = field(default_factory=list)

    def continues_at(self, sample: int) -> bool:
        return (
            bool(self.pieces) and self.sources[-1] + self.offsets[-1] - self.offsets[-2] == sample
        )

    def add(self, samples: Floats, source: int) -> None:
        if not self.continues_at(source):
            self.sources.append(source)
            self.offsets.append(self.offsets[-1])
        self.pieces.append(samples)
        self.offsets[-1] += len(samples)

    def in_recording(self, start: float, end: float) -> Span:
        """A word's times in the recording, inside the stretch that holds its middle."""
        stretch = min(bisect_right(self.offsets, (start + end) / 2 * RATE), len(self.sources)) - 1
        first, last = self.offsets[stretch : stretch + 2]
        samples = np.clip([start * RATE, end * RATE], first, last) + self.sources[stretch] - first
        return round(float(samples[0]) / RATE, 3), round(float(samples[1]) / RATE, 3)


class Recogniser:
    """A faster-whisper model: a size such as `small`, a hub id, or a converted model's folder.

    If the options name a `models` folder, it is looked for there, and never downloaded.
    """

    def __init__(self, model: str, options: Options) -> None:
        importlib.import_module("whowhen.models.runtime")  # turns ONNX Runtime's telemetry off
        with needs_extra("asr", "transcribing"):
            from faster_whisper import WhisperModel
        self._channels = options.channels
        folder = _folder(str(model), options.models)
        try:
            self._model = WhisperModel(
                folder,
                device="cuda" if options.device.lower().startswith("cuda") else "cpu",
                compute_type="int8",
                cpu_threads=options.threads or available_cores(),
            )
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"{folder} is not a faster-whisper model: {error}") from error

    def __call__(
        self, audio: Audio, turns: Sequence[Turn], progress: Progress = lambda stage, done: None
    ) -> tuple[Word, ...]:
        """The words, in the language that the first speech is in."""
        if not turns:
            return ()
        if isinstance(self._channels, int):
            audio = picked(audio, np.array([self._channels - 1]))
        tokens: list[Token] = []
        language = None
        last_end = max(turn.end for turn in turns)
        for batch in _batches(mono(audio), turns):
            samples = np.concatenate(batch.pieces)
            segments, heard = self._model.transcribe(
                samples / max(float(np.abs(samples).max()), 1e-9),  # Whisper minds the level
                language=language,
                word_timestamps=True,
                temperature=0.0,  # its fallback draws random words
                condition_on_previous_text=False,  # or one mistake may repeat for minutes
            )
            language = heard.language
            for segment in segments:
                tokens += _tokens(segment, batch)
                reached, _ = batch.in_recording(segment.end, segment.end)
                progress("transcribing", min(reached / last_end, 1.0))
        return as_words(tokens)


def _tokens(segment: Any, batch: _Batch) -> list[Token]:
    words = [Token(word.word, *batch.in_recording(word.start, word.end)) for word in segment.words]
    return timed_text(segment.text, words)


def _batches(audio: Audio, turns: Sequence[Turn]) -> Iterator[_Batch]:
    padded = [(turn.start - _MARGIN, turn.end + _MARGIN) for turn in turns]
    speech = mask_of(padded, to_frames(max(end for _, end in padded)))
    batch = _Batch()
    for chunk in chunks(audio, _CHUNK):
        frame = chunk.start // HOP
        for start, end in (runs(speech[frame : frame + _CHUNK // HOP]) * HOP).tolist():
            limit = _BATCH * (3 if batch.continues_at(chunk.start + start) else 1)
            if batch.offsets[-1] >= limit:
                yield batch
                batch = _Batch()
            if start < chunk.length:
                batch.add(chunk.samples[0, start:end].copy(), chunk.start + start)
    if batch.pieces:
        yield batch


def _folder(model: str, models: Path | None) -> str:
    from faster_whisper import available_models, download_model
    from huggingface_hub.errors import HfHubHTTPError

    if Path(model).is_dir():
        return model
    if models is not None:
        if not Path(models, model).is_dir():
            raise ModelError(f"{models} lacks a folder {model} with the faster-whisper model")
        return str(Path(models, model))
    if model not in available_models() and not re.fullmatch(r"\w[\w.-]*/[\w-][\w.-]*", model):
        raise OptionError(
            f"no speech recognition model is called {model!r}: use a folder, a hub id, "
            f"or one of {', '.join(available_models())}"
        )
    with suppress(OSError):
        cached = download_model(model, local_files_only=True)
        if Path(cached, "model.bin").exists():  # else a download was interrupted
            return str(cached)
    logging.getLogger("whowhen").info("Downloading the speech recognition model %s, once", model)
    try:
        with suppress(HfHubHTTPError):  # any answer will do
            reach_hub("Systran/faster-whisper-tiny", "config.json")
        return str(download_model(model, use_auth_token=False))
    except Exception as error:  # the hub's client lets its HTTP library's errors through
        raise ModelError(
            f"cannot download the speech recognition model {model} ({cause_of(error)})"
        ) from error
