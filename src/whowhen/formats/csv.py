"""A table for spreadsheets: a row for each turn, with its text if there is a transcript."""

import csv
import io
import re
from collections import defaultdict
from collections.abc import Sequence

from whowhen.errors import InputError
from whowhen.formats.fields import check_turn_count, clock_seconds, located, span
from whowhen.formats.passages import Passage, result_of, turns_with_text
from whowhen.timeline import Diarization

_FORMULA = re.compile(r"'*[=+\-@\t\r]")  # a spreadsheet would run such a cell
_TITLE_ENDING = re.compile(r"(?<=.)(time|id|name)?(s|secs?|seconds)?$")
_HEADER_LINES = 20  # how far down the header may stand
_COLUMNS = {
    "recording": ("recording", "uri", "file"),
    "start": ("start", "begin", "onset", "from"),
    "end": ("end", "stop", "to"),
    "duration": ("duration",),
    "speaker": ("speaker", "name", "label"),
    "confidence": ("confidence",),
    "text": ("text", "transcript"),
}


def render(result: Diarization) -> str:
    """With a byte order mark where Excel needs one to read UTF-8."""
    columns = ["recording", "start", "end", "speaker"]
    columns += ["confidence"] * any(turn.confidence is not None for turn in result.turns)
    columns += ["text"] * bool(result.words)
    table = io.StringIO()
    writer = csv.DictWriter(table, columns, extrasaction="ignore")
    writer.writeheader()
    for row in turns_with_text(result):
        texts = {"recording": result.recording, "speaker": row.speaker or "", "text": row.text}
        writer.writerow(
            {"start": f"{row.start:.3f}", "end": f"{row.end:.3f}", "confidence": row.confidence}
            | {key: f"'{text}" if _FORMULA.match(text) else text for key, text in texts.items()}
        )
    return "\ufeff" * (not table.getvalue().isascii()) + table.getvalue()


def parse(text: str) -> list[Diarization]:
    """The rows below the header, whose columns may come in any order."""
    check_turn_count(text.count("\n") - 1)
    if not text.strip():
        return []
    lines = io.StringIO(text).readlines()
    rows: list[tuple[str, Passage]] = []
    try:
        above, separator, places = _header(lines)
        width = lines[above - 1].count(separator) + 1
        reader = csv.reader(lines[above:], delimiter=separator, skipinitialspace=True, strict=True)
        for row in reader:
            cells = {key: row[at].strip() if at < len(row) else "" for key, at in places.items()}
            if any(cells.values()):
                with located(f"line {above + reader.line_num}"):
                    if any(cell.strip() for cell in row[width:]):
                        raise InputError("has more cells than the header: put quotes round text")
                    rows.append((_text(cells, "recording"), _passage(cells, separator)))
    except csv.Error as error:
        raise InputError(f"not valid CSV: {error}; look for a quote left open") from None
    return _recordings(rows)


def _recordings(rows: Sequence[tuple[str, Passage]]) -> list[Diarization]:
    """A row that was added without a recording belongs to that of the row above."""
    found: dict[str, list[Passage]] = defaultdict(list)
    recording = next((named for named, _ in rows if named), "")
    for named, passage in rows:
        recording = named or recording
        found[recording].append(passage)
    return [result_of(passages, recording) for recording, passages in found.items()]


def _header(lines: Sequence[str]) -> tuple[int, str, dict[str, int]]:
    """The header's line number, its separator, and the place of each known column."""
    for number, line in enumerate(lines[:_HEADER_LINES], 1):
        for separator in ",;\t|":
            places = _places(next(csv.reader([line], delimiter=separator)))
            if {"start", "speaker"} <= set(places) and {"end", "duration"} & set(places):
                return number, separator, places
    raise InputError("no header row names the columns start, end (or duration) and speaker")


def _places(row: Sequence[str]) -> dict[str, int]:
    """`Start time (s)` is `start`, but `start (ms)` is not."""
    titles = [_TITLE_ENDING.sub("", re.sub("[^a-z]", "", title[:40].lower())) for title in row]
    places = {}
    for key, spellings in _COLUMNS.items():
        if present := [titles.index(title) for title in spellings if title in titles]:
            places[key] = present[0]
    return places


def _passage(cells: dict[str, str], separator: str) -> Passage:
    def time(key: str) -> float:
        if separator == "," and re.fullmatch(r"[1-9]\d{0,2},\d{3}", cells[key]):
            raise InputError(f"the {key} {cells[key]!r} is ambiguous: write seconds as 1234.5")
        return clock_seconds(cells[key], key)

    start = time("start")
    end = time("end") if "end" in cells else round(start + time("duration"), 6)
    speaker, text = _text(cells, "speaker"), _text(cells, "text")
    if not speaker and not text:
        raise InputError("the speaker is missing")
    confidence = None
    if given := cells.get("confidence"):
        if not re.fullmatch(r"0([.,]\d+)?|1([.,]0+)?|\d([.,]\d+)?[eE]-\d+", given):
            raise InputError(f"the confidence must be from 0 to 1, not {given!r:.40}")
        confidence = float(given.replace(",", "."))
    return Passage(*span(start, end), speaker or None, text, confidence)


def _text(cells: dict[str, str], key: str) -> str:
    text = cells.get(key, "")
    return text.removeprefix("'") if _FORMULA.match(text) else text
