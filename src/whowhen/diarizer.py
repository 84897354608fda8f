"""The entry point: from a recording to its diarization."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from whowhen.audio.decode import open_audio
from whowhen.engines.registry import load_engine
from whowhen.job import Job
from whowhen.options import Options, Progress, SpeakerCount
from whowhen.timeline import Diarization, Span


class Diarizer:
    """Loads an engine once, for any number of recordings. Takes the fields of `Options`."""

    def __init__(self, **options: Any) -> None:
        self.options = Options(**options)
        self.engine_name = self.options.engine or "neural"
        self._engine = load_engine(self.engine_name, self.options)

    @property
    def made_with(self) -> dict[str, Any]:
        """The release, options and models behind this diarizer's results."""
        return {"models": dict(self._engine.models)}

    def diarize(
        self,
        source: Any,
        rate: int | None = None,
        *,
        speakers: int | tuple[int | None, int | None] | None = None,
        speech: Sequence[Span] | None = None,
        uem: Sequence[Span] | None = None,
        recording: str | None = None,
        keep_history: bool = False,
        progress: Progress = lambda stage, done: None,
    ) -> Diarization:
        """Who spoke when in a file, a binary stream, an array, or a list of microphones' files."""
        audio = open_audio(source, rate=rate, track=self.options.track)
        first = replace(audio, channels=1, blocks=lambda: (b[:1] for b in audio.blocks()))
        threads = self.options.threads or os.cpu_count() or 1
        job = Job(first, SpeakerCount.of(speakers), speech, uem, None, threads, keep_history, progress)
        with threadpool_limits(1):
            result = self._engine(job)
        names = {old: f"SPEAKER_{i:02d}" for i, old in enumerate(result.speakers)}
        return replace(
            result.renamed(names), recording=recording or Path(source).stem, engine=self.engine_name
        )
