"""What the formats share: times, the limit on turns, and errors that say where."""

import math
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from whowhen.errors import InputError
from whowhen.timeline import Span

MAX_TURNS = 1_000_000
MAX_SECONDS = 1e8  # three years: beyond any recording, and exact in microseconds


@contextmanager
def located(place: object) -> Iterator[None]:
    """Put a file's name, or a place in it, before the message of any `InputError`."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_lines(text: str, read: Callable[[str], None]) -> None:
    """Call `read` on each line that is neither blank nor a comment."""
    for number, line in enumerate(text.split("\n"), 1):
        if line.lstrip()[:1] not in ("", "#", ";"):
            try:  # `located` would double the time that a long file takes
                read(line)
            except InputError as error:
                raise InputError(f"line {number}: {error}") from None


def check_turn_count(count: int) -> None:
    """Refuse a file of more turns than the stated limit."""
    if count > MAX_TURNS:
        raise InputError(f"a file is limited to {MAX_TURNS:,} turns")


def seconds(value: object, name: str) -> float:
    """A time or duration, from a number or its text."""
    try:
        time = float(value)  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        time = math.nan
    if not 0 <= time <= MAX_SECONDS:
        raise InputError(f"the {name} must be seconds from 0, such as 12.5, not {value!r:.40}")
    return time


def span(start: object, end: object) -> Span:
    """A start and an end that does not precede it."""
    first, last = seconds(start, "start"), seconds(end, "end")
    if last < first:
        raise InputError(f"the end, {last:g}, is before the start, {first:g}")
    return first, last


def clock(time: float, decimal_mark: str | None = None) -> str:
    """`01:02:03`, with milliseconds after the decimal mark if there is one."""
    whole, thousandths = divmod(milliseconds(time), 1000)
    shown = f"{whole // 3600:02d}:{whole // 60 % 60:02d}:{whole % 60:02d}"
    return f"{shown}{decimal_mark}{thousandths:03d}" if decimal_mark else shown


def short_clock(time: float, *, tenths: bool = False) -> str:
    """The nearest time as a player shows it: `2:03`, `1:02:03` or `2:03.4`."""
    shown = clock(round(time, 1), ".")[:-2] if tenths else clock(round(time))
    return shown.removeprefix("00:").removeprefix("0")


def clock_seconds(text: str, name: str) -> float:
    """A time written as seconds, `mm:ss` or `hh:mm:ss`, with a decimal point or comma."""
    parts = re.fullmatch(r"(?:(?:(\d+):)?(\d+):)?(\d+(?:[.,]\d+)?)", text)
    if not parts:
        return seconds(text, name)
    hours, minutes, rest = (float(part.replace(",", ".")) for part in parts.groups("0"))
    return seconds(round(3600 * hours + 60 * minutes + rest, 6), name)


def one_line(text: str) -> str:
    """Text without line breaks, tabs, and the other characters that XML forbids."""
    return re.sub("[\x00-\x1f\x85\u2028\u2029\ud800-\udfff\ufffe\uffff]+", " ", text)


def milliseconds(time: float) -> int:
    """The one rounding of times for the formats that count milliseconds."""
    return round(time * 1000)
