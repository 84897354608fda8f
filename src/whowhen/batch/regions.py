"""Giving each recording its part of a speech or UEM file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from whowhen.errors import InputError
from whowhen.formats import load_all, load_uem
from whowhen.formats.ids import listed, match_ids
from whowhen.timeline import Span


class Regions:
    """Spans by recording. One recording takes those of a one-recording file, whatever its id."""

    def __init__(self, path: Path, spans: Mapping[str, list[Span]], ids: Sequence[str]) -> None:
        self._path, self._spans = path, spans
        single = len(ids) == len(spans) == 1
        self._matches = dict(zip(ids, spans, strict=True)) if single else match_ids(ids, spans)

    @classmethod
    def of_speech(cls, path: Path, ids: Sequence[str]) -> "Regions":
        """Wherever anybody speaks in a result or reference."""
        results = load_all(path).items()
        return cls(path, {id: [(t.start, t.end) for t in r.turns] for id, r in results}, ids)

    @classmethod
    def of_uem(cls, path: Path, ids: Sequence[str]) -> "Regions":
        """The regions that a UEM lists."""
        return cls(path, load_uem(path), ids)

    def __getitem__(self, recording: str) -> list[Span]:
        if recording not in self._matches:
            offered = listed(self._spans) or "none"
            raise InputError(f"{self._path}: has no recording {recording}; it has {offered}")
        return self._spans[self._matches[recording]]
