"""Diarizing any number of recordings: what is left to do, where, and what becomes of it."""

from collections import deque
from collections.abc import Generator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from whowhen.audio.folders import files_below, is_media
from whowhen.batch.ledger import Ledger
from whowhen.batch.meter import Meter
from whowhen.batch.processes import Processes
from whowhen.batch.recordings import PIPE, Recording, find_recordings
from whowhen.batch.regions import Regions
from whowhen.batch.report import Report
from whowhen.batch.task import Outcome, Runner, Task, failure
from whowhen.errors import InputError, OptionError, describe
from whowhen.formats import format_named
from whowhen.options import Progress, SpeakerCount, Speakers
from whowhen.overwriting import refuse_overwriting
from whowhen.transcript import load_transcript
from whowhen.voices import Links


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
    progress: Progress | None = None,
    **options: Any,
) -> Generator[Report, None, None]:
    """Diarize files and folders, giving a report on each recording as it ends.

    With an `output` folder, results are written there and finished work is not repeated. Without
    one, results come in the order of the inputs. `options` are those of `Diarizer`.
    """
    inputs = [inputs] if isinstance(inputs, str | Path) else inputs
    formats = list(dict.fromkeys(map(format_named, formats)))
    voices = options.get("voices") and Path(options["voices"])
    recordings = find_recordings(inputs, microphones=microphones, skip=[voices] if voices else [])
    if cluster and (jobs or any(PIPE in recording.files for recording in recordings)):
        raise OptionError("a cluster takes neither a pipe nor jobs, which its workers decide")
    tasks, reports = _tasks(recordings, speakers, speech, uem, transcript)
    options |= {"voiceprints": True} if link else {}

    with ExitStack() as stack:
        runner = stack.enter_context(closing(_runner(options, jobs, cluster, bool(output))))
        ledger, links = None, Links() if link else None
        if output:
            extras = {"link": link or None, "voice_files": voices and _listing(voices)}
            ledger = Ledger(Path(output), formats, extras)
            read = [speech, uem, transcript, *(file for one in recordings for file in one.files)]
            refuse_overwriting((path for task in tasks for path in ledger.outputs(task)), read)
            links = Links(stack.enter_context(ledger.links_file())) if link else None
            tasks, settled = _sift(tasks, ledger, runner)
            reports += settled
        yield from reports

        meter = Meter(tasks, progress or (lambda stage, done: None))
        ended = _run(tasks, runner, meter, in_order=link or not output)
        for task, outcome in stack.enter_context(closing(ended)):
            yield _conclude(task, outcome, ledger, links)


def _tasks(
    recordings: Sequence[Recording],
    speakers: Speakers,
    speech: str | Path | None,
    uem: str | Path | None,
    transcript: str | Path | None,
) -> tuple[list[Task], list[Report]]:
    """The tasks, and a report on each recording that the speech or UEM file lacks."""
    if transcript and len(recordings) > 1:
        raise OptionError(f"a transcript belongs to one recording, not to {len(recordings)}")
    count, ids = SpeakerCount.of(speakers), [recording.id for recording in recordings]
    bounds = None if speakers is None else (count.fewest, count.most)
    spoken = Regions.of_speech(Path(speech), ids) if speech else None
    wanted = Regions.of_uem(Path(uem), ids) if uem else None
    words = load_transcript(transcript, ids[0]) if transcript and ids else None
    tasks, failed = [], []
    for recording in recordings:
        try:
            spans = [regions[recording.id] if regions else None for regions in (spoken, wanted)]
            tasks.append(Task(recording, bounds, spans[0], spans[1], words))
        except InputError as error:
            failed.append(Report(recording.id, "failed", failure=str(error)))
    return tasks, failed


def _runner(
    options: dict[str, Any], jobs: int | None, address: str | None, stamped: bool
) -> Runner:
    if not address:
        return Processes(options, jobs, stamped=stamped)
    from whowhen.batch.cluster import Cluster

    return Cluster(address, options, stamped=stamped)


def _sift(tasks: Sequence[Task], ledger: Ledger, runner: Runner) -> tuple[list[Task], list[Report]]:
    """The tasks that are left to do, and reports on the others."""
    method, left, reports = runner.method(), [], []
    for task in tasks:
        try:
            report = ledger.settled(task, method)
        except (InputError, OSError) as error:
            report = _failed(task, describe(error))
        if report:
            reports.append(report)
        else:
            left.append(task)
    return left, reports


def _run(
    tasks: Sequence[Task], runner: Runner, meter: Meter, *, in_order: bool
) -> Generator[tuple[Task, Outcome], None, None]:
    """Where order does not matter the longest go first, so that none is left running alone."""
    started = tasks if in_order else sorted(tasks, key=lambda task: -task.likely_seconds)
    due, early = deque(tasks), {}
    with closing(runner.run(started, meter.advance)) as ended:
        for task, outcome in ended:
            meter.finish(task)
            if not in_order:
                yield task, outcome
                continue
            early[task.recording.id] = outcome
            while due and due[0].recording.id in early:
                yield due[0], early.pop(due.popleft().recording.id)


def _conclude(task: Task, outcome: Outcome, ledger: Ledger | None, links: Links | None) -> Report:
    if isinstance(outcome, str):
        return _failed(task, outcome)
    try:
        if links:
            outcome = replace(outcome, result=links.label(outcome.result))
        return ledger.save(task, outcome) if ledger else Report.of(outcome.result)
    except (InputError, OSError) as error:
        if ledger:
            ledger.check_room()
        return _failed(task, describe(error))


def _failed(task: Task, cause: str) -> Report:
    return Report(task.recording.id, "failed", failure=failure(task, cause))


def _listing(folder: Path) -> list[tuple[str, int, int]]:
    files = {file: file.stat() for file in files_below(folder) if is_media(file) and file.is_file()}
    return [(f.relative_to(folder).as_posix(), s.st_size, s.st_mtime_ns) for f, s in files.items()]
