"""An output folder that knows what it holds: made from what, and whether edited since.

Each recording has a record in `.whowhen/records`. For every format it maps the digest of what
was written to the digest of its recipe (audio, options, engine, weights). An output whose
digest is not there is a person's work. The record is written before the outputs and keeps their
former digests, so it is true wherever a run is killed.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from whowhen.batch.report import Report
from whowhen.batch.stamps import Stamp, sha256_of, stamps_of
from whowhen.batch.task import Method, Success, Task
from whowhen.errors import InputError
from whowhen.formats import load, render, write_atomically

VERSION = 1
LEAST_FREE_BYTES = 1 << 20


@dataclass(frozen=True)
class _Record:
    audio: tuple[Stamp, ...] = ()
    outputs: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    summary: Mapping[str, Any] = field(default_factory=dict)


class Ledger:
    """`extras` is whatever else decides the results of this run."""

    def __init__(self, folder: Path, formats: Sequence[str], extras: Mapping[str, Any]) -> None:
        self._folder, self._formats, self._extras = folder, formats, extras
        self._hidden = folder / ".whowhen"
        try:
            (self._hidden / "records").mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"{folder}: cannot be written: {error.strerror}") from None

    def outputs(self, task: Task) -> list[Path]:
        """The files that belong to a task."""
        return [self._output(task, format) for format in self._formats]

    @contextmanager
    def links_file(self) -> Iterator[Path]:
        """For this run alone: two would give the same new label to different people."""
        from filelock import FileLock, Timeout

        try:
            lock = FileLock(self._hidden / "links.lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"{self._folder}: another run is linking speakers there") from None
        with lock:
            yield self._hidden / "links.jsonl"

    def check_room(self) -> None:
        """After a failed write: on a full disk, going on would only waste the work."""
        if shutil.disk_usage(self._folder).free < LEAST_FREE_BYTES:
            raise InputError(f"{self._folder}: the disk is full; make room and run this again")

    def settled(self, task: Task, method: Method) -> Report | None:
        """The report on a task that needs no diarizing; None if it does."""
        record = self._read(task)
        stamps = stamps_of(task.recording.files, record.audio) if record.audio else None
        recipe = self._recipe(task, method, stamps)
        if record.audio and _content(stamps) != _content(record.audio):
            self._check_owner(task, record.audio[0])
        elif stamps and stamps != record.audio:  # moved or touched: spare the next run the reading
            self._write(task, record := replace(record, audio=stamps))
        found = self._found(task, self._formats)
        edited = _edited(found, record)
        current = {f for f in found.keys() - edited if record.outputs[f][found[f]] == recipe}
        if (recipe and current | set(edited) == set(self._formats)) or len(edited) == len(
            self._formats
        ):
            facts = {**record.summary, "warnings": tuple(record.summary.get("warnings", ()))}
            report = Report(task.recording.id, "unchanged" if current else "edited", **facts)
            return self._noting(report, task, edited)
        whole = self._found(task, ["json"]).get("json")
        if recipe and whole and record.outputs.get("json", {}).get(whole) == recipe:
            result = replace(load(self._output(task, "json")), recording=task.recording.id)
            return self.save(task, Success(result, method, stamps))
        return None

    def save(self, task: Task, success: Success) -> Report:
        """Write every format that is not a person's own; none if one cannot be written."""
        report, record = Report.of(success.result), self._read(task)
        recipe = self._recipe(task, success.method, success.stamps)
        found = self._found(task, self._formats)
        edited = _edited(found, record)
        outputs, moves = dict(record.outputs), {}
        with TemporaryDirectory(prefix="drafts-", dir=self._hidden) as drafts:
            for format in (format for format in self._formats if format not in edited):
                content, former = render(success.result, format), found.get(format)
                if former and recipe and outputs[format][former] == recipe:
                    continue
                kept = {former: outputs[format][former]} if former else {}
                outputs[format] = kept | {hashlib.sha256(content).hexdigest(): recipe}
                write_atomically(Path(drafts, format), content)
                moves[Path(drafts, format)] = self._output(task, format)
            facts = ("duration", "speakers", "engine", "warnings")
            summary = {name: getattr(report, name) for name in facts}
            self._write(task, _Record(success.stamps or (), outputs, summary))
            for draft, output in moves.items():
                output.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(output)
        return self._noting(report, task, edited)

    def _output(self, task: Task, format: str) -> Path:
        return self._folder / f"{task.recording.id}.{format}"

    def _found(self, task: Task, formats: Sequence[str]) -> dict[str, str]:
        paths = {format: self._output(task, format) for format in formats}
        return {format: sha256_of(path) for format, path in paths.items() if path.exists()}

    def _recipe(self, task: Task, method: Method, stamps: Sequence[Stamp] | None) -> str:
        """Empty, and so never current, for audio that is not known."""
        if not stamps:
            return ""
        words = [(word.text, word.start, word.end) for word in task.transcript or ()] or None
        given = {"speakers": task.speakers, "speech": task.speech, "uem": task.uem, "words": words}
        parts = {**method, **self._extras, **given, "audio": _content(stamps)}
        parts = {name: value for name, value in parts.items() if value is not None}
        return _digest(json.dumps(parts, sort_keys=True, default=str))

    def _check_owner(self, task: Task, owner: Stamp) -> None:
        """Another run's `a/x.wav` must not lose its results to this run's `b/x.wav`."""
        ours, theirs = task.recording.files[0], Path(owner.path)
        if theirs.exists() and ours.resolve() != theirs:
            taken = [path for path in self.outputs(task) if path.exists()]
            if taken:
                raise InputError(
                    f"{taken[0]} holds the result of {theirs}; delete it, or use another folder"
                )

    def _noting(self, report: Report, task: Task, edited: Sequence[str]) -> Report:
        if not edited:
            return report
        names = ", ".join(self._output(task, format).name for format in edited)
        note = f"kept {names}: edited, or not written by whowhen; delete it to have it redone"
        return replace(report, warnings=(*report.warnings, note))

    def _record_path(self, task: Task) -> Path:
        return self._hidden / "records" / f"{_digest(task.recording.id)}.json"

    def _read(self, task: Task) -> _Record:
        path = self._record_path(task)
        try:
            stored = json.loads(path.read_bytes())
            if stored["version"] <= VERSION:
                audio = tuple(Stamp(**stamp) for stamp in stored["audio"])
                return _Record(audio, stored["outputs"], stored["summary"])
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            return _Record()  # with no usable record, whatever is there counts as a person's
        raise InputError(f"{path}: was written by a later release; upgrade whowhen")

    def _write(self, task: Task, record: _Record) -> None:
        stored = {"version": VERSION, "recording": task.recording.id, **asdict(record)}
        write_atomically(self._record_path(task), json.dumps(stored).encode())


def _edited(found: Mapping[str, str], record: _Record) -> list[str]:
    return [format for format in found if found[format] not in record.outputs.get(format, {})]


def _content(stamps: Sequence[Stamp] | None) -> list[str]:
    return [stamp.sha256 for stamp in stamps or ()]


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:32]
