"""What a person sees on standard error: progress, a timeline with talk times, a summary."""

import logging
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import cycle

import numpy as np

from whowhen.batch.report import Report
from whowhen.cli.main import printable
from whowhen.formats.fields import short_clock
from whowhen.formats.palette import COLOURS
from whowhen.options import Progress
from whowhen.timeline import Diarization

LEVELS = "·▂▄▆█"  # how much of a cell's time is speech
ASCII_LEVELS = ".-=##"
MOST_LANES = 20
NAME_WIDTH = 24


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """A bar with the time left, on a terminal only, and gone afterwards."""
    if not sys.stderr.isatty():
        yield lambda stage, done: None
        return
    from rich import progress as rich
    from rich.console import Console

    with rich.Progress(
        rich.TextColumn("{task.description:<22}", markup=False),
        rich.BarColumn(),
        rich.TaskProgressColumn(),
        rich.TimeRemainingColumn(compact=True),
        rich.TextColumn("left"),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        speed_estimate_period=600,  # seconds: a cluster reports only as each recording ends
    ) as bar:
        task = bar.add_task("starting", total=1)
        yield lambda stage, done: bar.update(task, description=stage, completed=done)


def show_report(report: Report) -> None:
    """The warnings about one recording and, on a terminal, its timeline."""
    log = logging.getLogger("whowhen")
    for warning in report.warnings:
        log.warning("%s", warning)
    if report.state == "unchanged":
        log.info("%s is done already", report.recording)
    if report.result and sys.stderr.isatty():
        show_timeline(report.result)


def show_timeline(result: Diarization) -> None:
    """A lane for each of those who spoke most, with their talk time and share."""
    from rich.console import Console
    from rich.text import Text

    console, talk = Console(stderr=True, highlight=False), result.speakers
    duration = result.duration or max((turn.end for turn in result.turns), default=0)
    heard = _counted(len(talk), "speaker") if talk else "no speech"
    console.print(
        Text.assemble((printable(result.recording), "bold"), f"  {short_clock(duration)}, {heard}")
    )
    if not talk:
        return
    longest = set(sorted(talk, key=lambda name: -talk[name])[:MOST_LANES])
    labels = {name: Text(printable(name)) for name in talk if name in longest}
    name_width = min(max(label.cell_len for label in labels.values()), NAME_WIDTH)
    time_width, total = len(short_clock(duration)), sum(talk.values())
    width = max(console.width - name_width - time_width - len("   100% "), 10)
    levels = ASCII_LEVELS if console.options.ascii_only else LEVELS
    for (name, line), colour in zip(labels.items(), cycle(COLOURS)):
        line.truncate(name_width, pad=True)
        line.stylize(colour)
        line.append(" ")
        for share in _coverage(result, name, np.linspace(0, duration, width + 1)):
            level = int(np.ceil(share * (len(levels) - 1)))
            line.append(levels[level], colour if level else "dim")
        line.append(f" {short_clock(talk[name]):>{time_width}} {talk[name] / total:>4.0%}")
        console.print(line, no_wrap=True)
    axis = "0:00" + short_clock(duration).rjust(width - len("0:00"))
    console.print(" " * (name_width + 1) + axis, style="dim")
    if others := [seconds for name, seconds in talk.items() if name not in longest]:
        console.print(
            f"and {len(others)} more, who spoke for {short_clock(sum(others))}", style="dim"
        )


def show_summary(reports: Sequence[Report]) -> None:
    """One line for each recording. It is plain text, since an archive has 100,000 of them."""
    rows = [("recording", "state", "duration", "speakers", "engine", "warnings or failure")]
    rows += [
        (
            printable(report.recording),
            report.state,
            "" if report.duration is None else short_clock(report.duration),
            "" if report.speakers is None else str(report.speakers),
            report.engine or "",
            printable(report.failure or "; ".join(report.warnings)),
        )
        for report in sorted(reports, key=lambda report: report.recording)
    ]
    widths = [max(len(row[column]) for row in rows) for column in range(5)]
    layout = "{{:<{}}}  {{:<{}}}  {{:>{}}}  {{:>{}}}  {{:<{}}}  {{}}".format(*widths)
    states = ", ".join(
        f"{n} {state}" for state, n in sorted(Counter(r.state for r in reports).items())
    )
    audio = short_clock(sum(report.duration or 0 for report in reports))
    total = f"{_counted(len(reports), 'recording')}, {audio}: {states}"
    print(*(layout.format(*row).rstrip() for row in rows), total, sep="\n", file=sys.stderr)


def _coverage(result: Diarization, speaker: str, edges: np.ndarray) -> np.ndarray:
    """The share of the time between each two edges in which the speaker speaks."""
    starts, ends = np.array([(t.start, t.end) for t in result.turns if t.speaker == speaker]).T
    spoken = (np.clip(edges[:, None], starts, ends) - starts).sum(axis=1)
    shares: np.ndarray = np.clip(np.diff(spoken) / np.diff(edges), 0, 1).round(3)
    return shares


def _counted(number: int, thing: str) -> str:
    return f"{number} {thing}{'s' * (number != 1)}"
