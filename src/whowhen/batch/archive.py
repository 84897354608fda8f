"""Diarizing any number of recordings: what is left to do, where, and what becomes of it."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from whowhen.audio.folders import files_below
from whowhen.batch.ledger import Ledger
from whowhen.batch.processes import Processes
from whowhen.batch.recordings import PIPE, Recording, find_recordings
from whowhen.batch.regions import Regions
from whowhen.batch.report import Report
from whowhen.batch.task import Outcome, Runner, Task, failure
from whowhen.errors import InputError, OptionError, describe
from whowhen.formats import format_named
from whowhen.options import Progress, SpeakerCount, Speakers


def diarize_all(
    inputs: Sequence[str | Path],
    output: str | Path | None = None,
    *,
    formats: Sequence[str] = ("rttm",),
    speakers: Speakers = None,
    speech: str | Path | None = None,
    uem: str | Path | None = None,
    transcript: str | Path | None = None,
    microphones: bool = False,
    link: bool = False,
    jobs: int | None = None,
    cluster: str | None = None,
    progress: Progress = lambda stage, done: None,
    **options: Any,
) -> Iterator[Report]:
    """Diarize files and folders, giving a report on each recording as it ends.

    With an `output` folder, results are written there and finished work is not repeated. Without
    one, reports come in the order of the inputs. `options` are those of `Diarizer`.
    """
    count, formats = SpeakerCount.of(speakers), list(dict.fromkeys(map(format_named, formats)))
    voices = options.get("voices") and Path(options["voices"])
    recordings = find_recordings(inputs, microphones=microphones, skip=[voices] if voices else [])
    if transcript and len(recordings) > 1:
        raise OptionError(f"a transcript belongs to one recording, not to {len(recordings)}")
    if cluster and (jobs or recordings[0].files == (PIPE,)):
        raise OptionError("a cluster takes neither a pipe nor jobs, which its workers decide")
    bounds = None if speakers is None else (count.fewest, count.most)
    tasks = _tasks(recordings, bounds, speech, uem, transcript)

    with ExitStack() as stack:
        options |= {"voiceprints": True} if link else {}
        runner: Runner
        if cluster:
            from whowhen.batch.cluster import Cluster

            runner = stack.enter_context(closing(Cluster(cluster, options, stamped=bool(output))))
        else:
            runner = Processes(options, jobs, stamped=bool(output))
        ledger = None
        if output:
            extras = {"link": link or None, "voice_files": voices and _listing(voices)}
            ledger = Ledger(Path(output), formats, extras)
            given = [file for recording in recordings for file in recording.files]
            refuse_overwriting(
                [path for task in tasks if isinstance(task, Task) for path in ledger.outputs(task)],
                [*given, speech, uem, transcript],
            )
            if link:
                stack.enter_context(_alone_in(ledger))
            method = runner.method()
            tasks = [_unless_settled(task, ledger, method) for task in tasks]
        yield from _perform(tasks, runner, ledger, link, progress)


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    """Raise if an output is one of the inputs, under whatever name or link."""

    def identity(path: Path) -> tuple[int, int]:
        status = path.stat()
        return status.st_dev, status.st_ino

    read = {identity(Path(path)) for path in inputs if path and Path(path).is_file()}
    for output in outputs:
        if output.is_file() and identity(output) in read:
            raise OptionError(f"{output} is an input, so it cannot be the output")


def _tasks(
    recordings: Sequence[Recording],
    speakers: Speakers,
    speech: str | Path | None,
    uem: str | Path | None,
    transcript: str | Path | None,
) -> list[Task | Report]:
    ids = [recording.id for recording in recordings]
    spoken = Regions.of_speech(Path(speech), ids) if speech else None
    wanted = Regions.of_uem(Path(uem), ids) if uem else None
    words = None
    if transcript:
        from whowhen.transcript import load_transcript

        words = load_transcript(transcript)

    def task(recording: Recording) -> Task | Report:
        try:
            spans = [regions[recording.id] if regions else None for regions in (spoken, wanted)]
        except InputError as error:
            return Report(recording.id, "failed", failure=str(error))
        return Task(recording, speakers, spans[0], spans[1], words)

    return [task(recording) for recording in recordings]


def _unless_settled(
    task: Task | Report, ledger: Ledger, method: Mapping[str, Any]
) -> Task | Report:
    try:
        return (isinstance(task, Task) and ledger.settled(task, dict(method))) or task
    except (InputError, OSError) as error:
        assert isinstance(task, Task)
        return _failed(task, describe(error))


def _perform(
    entries: Sequence[Task | Report],
    runner: Runner,
    ledger: Ledger | None,
    link: bool,
    progress: Progress,
) -> Iterator[Report]:
    yield from (entry for entry in entries if isinstance(entry, Report))
    tasks = [entry for entry in entries if isinstance(entry, Task)]
    meter = _Meter(tasks, progress)
    in_order = link or not ledger  # labels depend on who was heard before
    if not in_order:  # the longest first, so that no core is left alone with it at the end
        tasks.sort(key=lambda task: -meter.lengths[task.recording.id])
    links = None
    if link:
        from whowhen.voices import Links

        links = Links(ledger.hidden / "links.json" if ledger else None)
    with closing(runner.run(tasks, meter.advance)) as ended:
        metered = ((meter.finish(task), outcome) for task, outcome in ended)
        for task, outcome in _ordered(tasks, metered) if in_order else metered:
            if isinstance(outcome, str):
                yield _failed(task, outcome)
                continue
            try:
                if links:
                    outcome = replace(outcome, result=links.label(outcome.result))
                report = ledger.save(task, outcome) if ledger else Report.of(outcome.result)
            except (InputError, OSError) as error:
                report = _failed(task, describe(error))
            yield report


def _ordered(
    tasks: Sequence[Task], ended: Iterator[tuple[Task, Outcome]]
) -> Iterator[tuple[Task, Outcome]]:
    early: dict[str, Outcome] = {}
    for task in tasks:
        while task.recording.id not in early:
            other, outcome = next(ended)
            early[other.recording.id] = outcome
        yield task, early.pop(task.recording.id)


class _Meter:
    """The progress of several tasks as one figure."""

    def __init__(self, tasks: Sequence[Task], progress: Progress) -> None:
        self.lengths = {task.recording.id: task.likely_seconds for task in tasks}
        self._total, self._progress = sum(self.lengths.values()), progress
        self._running: dict[str, float] = {}
        self._ended, self._ended_length = 0, 0.0

    def advance(self, task: Task, stage: str, done: float) -> None:
        self._running[task.recording.id] = done * self.lengths[task.recording.id]
        self._show(stage)

    def finish(self, task: Task) -> Task:
        self._running.pop(task.recording.id, None)
        self._ended += 1
        self._ended_length += self.lengths[task.recording.id]
        self._show("done")
        return task

    def _show(self, stage: str) -> None:
        if len(self.lengths) > 1:
            stage = f"{self._ended} of {len(self.lengths)} recordings"
        done = (self._ended_length + sum(self._running.values())) / self._total
        self._progress(stage, min(done, 1.0))


def _failed(task: Task, cause: str) -> Report:
    return Report(task.recording.id, "failed", failure=failure(task, cause))


def _listing(folder: Path) -> list[tuple[str, int, int]]:
    files = {file: file.stat() for file in files_below(folder) if file.is_file()}
    return [(f.relative_to(folder).as_posix(), s.st_size, s.st_mtime_ns) for f, s in files.items()]


def _alone_in(ledger: Ledger) -> Any:
    """Two runs would give the same new label to different people."""
    try:
        return FileLock(ledger.hidden / "links.lock").acquire(timeout=0)
    except Timeout:
        raise InputError(f"{ledger.hidden.parent}: another run is linking speakers there") from None
