"""The entry point: from a recording to its diarization."""

import hashlib
import logging
import os
import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from whowhen import __version__
from whowhen.audio.decode import Source, open_audio
from whowhen.channels import front_end
from whowhen.engines.registry import load_engine, setting_name, split_settings
from whowhen.errors import ModelUnavailable
from whowhen.finishing import finished, unmet_count
from whowhen.job import Job
from whowhen.options import Options, Progress, SpeakerCount, Speakers, checked_spans, part_of
from whowhen.timeline import Diarization, Span
from whowhen.transcript import Recogniser, Transcript, load_transcript, with_words
from whowhen.workers import available_cores, one_blas_thread, reuse_freed_memory

_SHARE_BEFORE_WORDS = 0.1  # of the work, when words are recognised too


class Diarizer:
    """Loads an engine once, for any number of recordings, from any number of threads.

    Parameters
    ----------
    engine
        `neural`, `fast`, `icsi`, `uvigo` or `ib`. Left out, it is `neural`, or `fast` with a
        warning where the model of `neural` cannot be had.
    settings
        The engine's own settings, and `wiener` and `delays`, which every engine takes.
    exclusive
        At most one speaker at a time.
    channels
        `auto`, `mix`, `array`, `separate`, or one channel's number, counted from 1.
    track
        Which audio track of a video, counted from 1.
    models
        The folder that holds downloaded models.
    voice_model
        The name or ONNX file of another voiceprint network.
    device
        Where the networks run.
    threads
        Left out, one for each core. The result does not depend on it.
    voices
        A folder of enrolled voices, whose names replace the labels.
    voiceprints
        Give each speaker's voiceprint with any engine; `neural` and `fast` always do.
    transcribe
        The Whisper model with which to add the words.
    """

    def __init__(
        self,
        engine: str | None = None,
        *,
        settings: Mapping[str, object] | None = None,
        exclusive: bool = False,
        channels: str | int = "auto",
        track: int | None = None,
        models: str | Path | None = None,
        voice_model: str | Path | None = None,
        device: str = "cpu",
        threads: int | None = None,
        voices: str | Path | None = None,
        voiceprints: bool = False,
        transcribe: str | None = None,
    ) -> None:
        self.options = Options(
            engine=engine,
            settings=dict(settings or {}),
            exclusive=exclusive,
            channels=channels,
            track=track,
            models=None if models is None else Path(models),
            voice_model=voice_model,
            device=device,
            threads=threads,
            voices=None if voices is None else Path(voices),
            transcribe=transcribe,
        )
        reuse_freed_memory()
        self._front_end, own = split_settings(front_end.Settings, self.options.settings)
        self._recogniser = None if transcribe is None else Recogniser(transcribe, self.options)
        self.engine_name = engine or "neural"
        try:
            self.engine = load_engine(self.engine_name, replace(self.options, settings=own))
        except ModelUnavailable as error:
            if engine is not None:
                raise
            self.engine_name = "fast"
            self.engine = load_engine(self.engine_name, replace(self.options, settings=own))
            logging.getLogger("whowhen").warning("using the fast engine instead: %s", error)
        self._listener = self.library = None
        if voices is not None or voiceprints:
            from whowhen.speech.evidence import Listener
            from whowhen.voices import Library

            self._listener = Listener(device)
            if voices is not None:
                with one_blas_thread():
                    self.library = Library(
                        Path(voices), self._listener, threads or available_cores()
                    )

    @property
    def made_with(self) -> dict[str, Any]:
        """The release, the options that affect results, and the SHA-256 of each model."""
        options = self.options
        chosen = {
            "settings": {setting_name(k): _portable(v) for k, v in options.settings.items()},
            "exclusive": options.exclusive,
            "channels": options.channels,
            "track": options.track,
            "device": options.device,
            "voice_model": options.voice_model and _portable(options.voice_model),
            "transcribe": options.transcribe and _portable(options.transcribe),
        }
        models = dict(self.engine.models)
        if self._listener:
            models |= self._listener.models
        return {
            "release": __version__,
            "options": {name: value for name, value in chosen.items() if value is not None},
            "models": models,
        }

    def diarize(
        self,
        source: Source,
        rate: float | None = None,
        *,
        speakers: Speakers = None,
        speech: Sequence[Span] | None = None,
        uem: Sequence[Span] | None = None,
        transcript: Transcript | None = None,
        recording: str | None = None,
        keep_history: bool = False,
        progress: Progress | None = None,
    ) -> Diarization:
        """Who spoke when in one recording.

        Parameters
        ----------
        source
            A path, bytes, a binary stream, an array, or a list of these with one microphone each.
        rate
            An array's samples per second.
        speakers
            Their number, or a (minimum, maximum) pair in which either may be None.
        speech
            The (start, end) seconds of all speech, where they are known.
        uem
            The only (start, end) seconds to look at.
        transcript
            A transcript's file, or its words: each is given its speaker.
        recording
            The result's id; left out, the file's name without its suffix.
        keep_history
            Keep the turns of each clustering iteration.
        progress
            Called with a stage's name and the share of the work done; raise in it to cancel.
        """
        count = SpeakerCount.of(speakers)
        speech, uem = checked_spans("speech", speech), checked_spans("uem", uem)
        report = _steady(progress)
        report("opening", 0.0)
        audio = open_audio(source, rate=rate, track=self.options.track)
        recording = recording or Path(audio.name).stem
        words = None if transcript is None else load_transcript(transcript, recording)
        recognise = self._recogniser if words is None else None
        share = _SHARE_BEFORE_WORDS if recognise else 1.0
        threads = self.options.threads or available_cores()
        job = Job(audio, count, speech, uem, None, threads, keep_history, part_of(report, 0, share))
        with one_blas_thread():
            result = front_end.run(self.engine, job, self.options.channels, self._front_end)
        if speech is not None:  # engines work on a grid, which may spill over the given times
            result = finished(result, speech, exclusive=False)
        result = finished(result, uem, exclusive=self.options.exclusive)
        if self._listener:
            from whowhen.voices.hearing import with_voiceprints

            with one_blas_thread():
                result = with_voiceprints(result, job, self.options.channels, self._listener)
        if self.library:
            result = self.library.named(result)
        if recognise:
            words = recognise(audio, result.turns, part_of(report, share, 1))
        if words is not None:
            result = with_words(result, words)

        made_with = self.made_with
        if self.library:
            made_with["named"] = [name for name in result.speakers if name in self.library.names]
        if speakers is not None:
            made_with["options"]["speakers"] = [count.fewest, count.most]
        for name, spans in (("speech", speech), ("uem", uem)):
            if spans is not None:
                made_with["options"][name] = hashlib.sha256(repr(spans).encode()).hexdigest()
        unmet = unmet_count(result, count, asked=count.fewest > 1 or count.most == 1)
        result = replace(
            result,
            recording=recording,
            engine=self.engine_name,
            made_with=made_with,
            warnings=(*audio.warnings, *result.warnings, *unmet),
        )
        report("done", 1.0)
        return result


def diarize(
    source: Source,
    rate: float | None = None,
    *,
    speakers: Speakers = None,
    speech: Sequence[Span] | None = None,
    uem: Sequence[Span] | None = None,
    transcript: Transcript | None = None,
    recording: str | None = None,
    keep_history: bool = False,
    progress: Progress | None = None,
    engine: str | None = None,
    settings: Mapping[str, object] | None = None,
    exclusive: bool = False,
    channels: str | int = "auto",
    track: int | None = None,
    models: str | Path | None = None,
    voice_model: str | Path | None = None,
    device: str = "cpu",
    threads: int | None = None,
    voices: str | Path | None = None,
    transcribe: str | None = None,
) -> Diarization:
    """Who spoke when in one recording; `Diarizer` and `Diarizer.diarize` explain the options."""
    diarizer = Diarizer(
        engine,
        settings=settings,
        exclusive=exclusive,
        channels=channels,
        track=track,
        models=models,
        voice_model=voice_model,
        device=device,
        threads=threads,
        voices=voices,
        transcribe=transcribe,
    )
    return diarizer.diarize(
        source,
        rate,
        speakers=speakers,
        speech=speech,
        uem=uem,
        transcript=transcript,
        recording=recording,
        keep_history=keep_history,
        progress=progress,
    )


def _portable(value: object) -> str:
    """An option as text, without the folders of a path."""
    text = str(value).strip()
    return Path(text).name if os.sep in text or "/" in text else text


def _steady(progress: Progress | None) -> Progress:
    """`progress`, called by one thread at a time with shares that never fall."""
    lock, reached = threading.Lock(), 0.0

    def report(stage: str, done: float) -> None:
        nonlocal reached
        if progress is not None:
            with lock:
                reached = min(max(reached, float(done)), 1.0)
                progress(stage, reached)

    return report
