"""NIST's time-marked words: `file channel start duration word [confidence]`."""

from collections import defaultdict

from whowhen.errors import InputError
from whowhen.formats.fields import read_lines, seconds
from whowhen.formats.ids import find_recording, listed
from whowhen.transcript.tokens import Token, place_untimed


def parse(text: str, recording: str | None = None) -> list[Token]:
    """The words of the file's one recording, or of the one named."""
    found: dict[str, list[Token]] = defaultdict(list)
    channels: dict[str, set[str]] = defaultdict(set)

    def read(line: str) -> None:
        fields = line.split()
        if len(fields) < 5:
            raise InputError("a CTM line is `id channel start duration word`, between spaces")
        token = Token(fields[4])
        if fields[2] != "*":  # no time
            token.start = seconds(fields[2], "start")
            token.end = round(token.start + seconds(fields[3], "duration"), 6)
        found[fields[0]].append(token)
        channels[fields[0]].add(fields[1])

    read_lines(text, read)
    for name, tokens in found.items():
        if len(channels[name]) > 1:  # the format lists one channel after the other
            place_untimed(tokens)
            tokens.sort(key=lambda token: token.start or 0.0)
    if len(found) < 2:
        return next(iter(found.values()), [])
    chosen = find_recording(found, recording or "")
    if chosen is None:
        raise InputError(f"holds several recordings ({listed(found)}), and not this one")
    return chosen
