"""Audacity's label tracks: start, end and label, between tabs. A label is a speaker's name."""

from whowhen.errors import InputError
from whowhen.formats.fields import check_turn_count, clock_seconds, one_line, read_lines, span
from whowhen.timeline import Diarization, Turn


def render(result: Diarization) -> str:
    """One label for each turn."""
    return "".join(f"{t.start:.6f}\t{t.end:.6f}\t{one_line(t.speaker)}\n" for t in result.turns)


def parse(text: str) -> list[Diarization]:
    """The labels of regions. Those of points are no turns."""
    check_turn_count(text.count("\n"))
    turns = []

    def read(line: str) -> None:
        fields = line.strip().split(maxsplit=2)
        if fields[0] == "\\":  # the frequencies of the label above
            return
        if len(fields) < 2:
            raise InputError("a label has a start, an end and a name, with tabs between them")
        start, end = span(clock_seconds(fields[0], "start"), clock_seconds(fields[1], "end"))
        if end > start:
            if len(fields) < 3:
                raise InputError("the label is empty: give it the speaker's name")
            turns.append(Turn(start, end, fields[2]))

    read_lines(text, read)
    return [Diarization(tuple(turns))]
