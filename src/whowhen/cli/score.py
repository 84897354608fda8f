"""`whowhen score`."""

import gc
import json as jsonlib
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from whowhen.scoring import Score

_HEADER = ("Recording", "Scored s", "Missed", "False alarm", "Confusion", "DER", "JER", "Speakers")


def score(
    reference: Path,
    output: Path,
    /,
    *,
    uem: Path | None = None,
    collar: float = 0.0,
    skip_overlap: bool = False,
    json: bool = False,
) -> None:
    """Measure a result against a reference.

    Gives the diarization error rate (DER) with its three parts, as NIST's md-eval does, the
    Jaccard error rate (JER), and the speakers found of those there are.

    Parameters
    ----------
    reference
        A file or folder of RTTM, JSON, CSV, TextGrid, EAF or Audacity labels.
    output
        The same, for the result. Recordings are paired by id.
    uem
        A UEM file or folder: score only these regions.
    collar
        Seconds left out on each side of every reference boundary.
    skip_overlap
        Leave out the time in which the reference has several speakers.
    json
        Print JSON instead of a table.
    """
    from whowhen.formats import load_all, load_uem
    from whowhen.scoring import Score, score_all

    gc.disable()  # turns form no cycles, and searching them for some adds a quarter to the time
    try:
        scores = score_all(
            load_all(reference),
            load_all(output),
            collar=collar,
            uem=load_uem(uem) if uem else None,
            skip_overlap=skip_overlap,
        )
    finally:
        gc.enable()
    overall = sum(scores.values(), Score())
    if json:
        recordings = {recording: totals.as_dict() for recording, totals in scores.items()}
        print(jsonlib.dumps({"overall": overall.as_dict(), "recordings": recordings}, indent=2))
    else:
        sys.stdout.buffer.write(f"{_table(scores, overall)}\n".encode())  # whatever the locale


def _table(scores: Mapping[str, "Score"], overall: "Score") -> str:
    """Plain columns: Rich would cut long ids short, and takes seconds over thousands of rows."""
    rows = [_HEADER, *(_row(name, totals) for name, totals in scores.items())]
    rows.append(_row("Overall", overall))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join([name.ljust(widths[0]), *map(str.rjust, figures, widths[1:])])
        for name, *figures in rows
    ]
    rule = "-" * len(lines[0])
    return "\n".join([lines[0], rule, *lines[1:-1], rule, lines[-1]])


def _row(name: str, totals: "Score") -> tuple[str, ...]:
    parts = map(totals.share, (totals.missed, totals.false_alarm, totals.confusion))
    return (
        name if name.isprintable() else ascii(name),
        f"{totals.scored:.2f}",
        *(f"{rate:.2%}" for rate in (*parts, totals.der, totals.jer)),
        f"{totals.output_speakers} of {totals.reference_speakers}",
    )
