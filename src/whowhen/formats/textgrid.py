"""Praat's TextGrid, with an interval tier for each speaker."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from whowhen.errors import InputError
from whowhen.formats.fields import check_turn_count, span
from whowhen.formats.passages import Passage, result_of, tiers
from whowhen.timeline import Diarization

# Praat reads quoted texts and free-standing numbers, and skips the rest, so that its long and
# short forms are one format. `!` starts a comment.
_VALUE = re.compile(r'"((?:[^"]|"")*+)"|![^\n]*|(?<!\S)([-+]?\d[\d.eE+-]*+)(?!\S)')
_TIERS_OF_NAMES = ("speaker", "speakers", "diarization")


def render(result: Diarization) -> str:
    """An interval holds its words, or else the speaker's name: an empty one is silence."""
    by_name = tiers(result)
    end = max([result.duration or 0.001, *(tier[-1].end for tier in by_name.values() if tier)])
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", "xmin = 0"]
    lines += [f"xmax = {end}", "tiers? <exists>", f"size = {len(by_name)}", "item []:"]
    for number, (name, passages) in enumerate(by_name.items(), 1):
        intervals = list(_with_silences(name, passages, end))
        lines += [f"    item [{number}]:", '        class = "IntervalTier"']
        lines += [f"        name = {_quoted(name)}", "        xmin = 0", f"        xmax = {end}"]
        lines.append(f"        intervals: size = {len(intervals)}")
        for place, (first, last, text) in enumerate(intervals, 1):
            lines += [f"        intervals [{place}]:", f"            xmin = {first}"]
            lines += [f"            xmax = {last}", f"            text = {_quoted(text)}"]
    return " \n".join(lines) + " \n"


def parse(text: str) -> list[Diarization]:
    """Each interval tier is a speaker, unless one called `speaker` holds the names."""
    values = _Values(text)
    if not text.lstrip().startswith("File type") or (values.text(), values.text())[1] != "TextGrid":
        raise InputError("not a TextGrid in Praat's text form")
    _, duration = values.span()
    passages: list[Passage] = []
    for _ in range(0 if text.rstrip().endswith("<absent>") else values.count()):
        kind, name, _ = values.text(), values.text(), values.span()
        for _ in range(values.count()):
            if kind != "IntervalTier":
                values.number(), values.text()
                continue
            times, label = values.span(), values.text().strip()
            if label:
                passages.append(Passage(*times, name, label))
                check_turn_count(len(passages))
    names = [p for p in passages if str(p.speaker).lower() in _TIERS_OF_NAMES]
    if any(passage.text != passage.speaker for passage in names):
        passages = [replace(passage, speaker=passage.text) for passage in names]
    passages = [replace(p, text="") if p.text == p.speaker else p for p in passages]
    return [result_of(passages, duration=duration)]


def _with_silences(
    name: str, passages: Sequence[Passage], end: float
) -> Iterator[tuple[float, float, str]]:
    reached = 0.0
    for passage in passages:
        if passage.start > reached:
            yield reached, passage.start, ""
        yield passage.start, passage.end, passage.text or name
        reached = passage.end
    if end > reached:
        yield reached, end, ""


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


class _Values:
    """The values of a Praat text file, one after another."""

    def __init__(self, source: str) -> None:
        self._source, self._place = source, 0
        self._matches = (match for match in _VALUE.finditer(source) if match.lastindex)

    def text(self) -> str:
        return self._next(1, "a quoted text").replace('""', '"')

    def number(self) -> str:
        return self._next(2, "a number")

    def count(self) -> int:
        number = self.number()
        if not re.fullmatch(r"\d{1,9}", number):
            raise self._error(f"a count is expected, not {number:.40}")
        return int(number)

    def span(self) -> tuple[float, float]:
        start, end = self.number(), self.number()
        try:
            return span(start, end)
        except InputError as error:
            raise self._error(str(error)) from None

    def _next(self, group: int, wanted: str) -> str:
        match = next(self._matches, None)
        self._place = match.start() if match else len(self._source)
        if match is None or match.lastindex != group:
            raise self._error(f"{wanted} is expected" if match else "the file is cut short")
        return match[group]

    def _error(self, cause: str) -> InputError:
        line = self._source.count("\n", 0, self._place) + 1
        return InputError(f"line {line}: {cause}")
