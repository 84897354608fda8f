"""Timing a whole process, and printing a table."""

import os
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

WHOWHEN = Path(sysconfig.get_path("scripts"), "whowhen")


@dataclass(frozen=True)
class Run:
    """What a process took, in seconds and megabytes, and what it printed."""

    wall: float
    cpu: float
    peak_megabytes: float
    output: str


def run(*command: object) -> Run:
    """Run a command to its end. Its peak memory counts from the caller's, so keep that small."""
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=messages)
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        if process.returncode:
            sys.exit(f"{' '.join(map(str, command))} failed:\n{messages.read()}")
        peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
        return Run(wall, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6, output.read())


def median_run(repeats: int, *command: object) -> Run:
    """The run of median wall time."""
    return sorted((run(*command) for _ in range(repeats)), key=lambda r: r.wall)[repeats // 2]


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A Markdown table that also lines up as plain text."""
    cells = [header, *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *(":".rjust(width, "-") for width in widths[1:])])
    for first, *others in cells:
        print(f"| {' | '.join([first.ljust(widths[0]), *map(str.rjust, others, widths[1:])])} |")
