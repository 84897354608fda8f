"""NIST's Rich Transcription Time Marked files: `SPEAKER file 1 onset duration <NA> <NA> name`."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from itertools import accumulate

from whowhen.errors import InputError
from whowhen.formats.fields import check_turn_count, milliseconds, read_lines, seconds
from whowhen.formats.ids import distinct_words, one_word
from whowhen.timeline import Diarization, Sound, Span, Turn

NON_LEX_REACH = 0.5  # seconds; md-eval's default
_CONFIDENCE = re.compile(r"<?n/?a>?|nan|none|-|[-+]?[\d.]+(e-\d+)?", re.IGNORECASE)
_TIMED_TYPES = {"SPEAKER", "NOSCORE", "NON-LEX", "LEXEME"}
_OTHER_TYPES = {"SPKR-INFO", "SEGMENT", "NO_RT_METADATA", "NON-SPEECH", "FILLER", "EDIT"}
_OTHER_TYPES |= {"IP", "SU", "CB", "A/P"}


def render(result: Diarization) -> str:
    """One line for each turn, to the millisecond."""
    recording = one_word(result.recording or "recording")
    names = distinct_words(result.speakers)
    lines = []
    for turn in result.turns:
        start, end = milliseconds(turn.start), milliseconds(turn.end)
        lines.append(
            f"SPEAKER {recording} 1 {start / 1000:.3f} {(end - start) / 1000:.3f} "
            f"<NA> <NA> {names[turn.speaker]} <NA> <NA>\n"
        )
    return "".join(lines)


def parse(text: str) -> list[Diarization]:
    """Each recording that the file mentions. Channels are not told apart."""
    check_turn_count(text.count("\n"))
    turns: dict[str, list[Turn]] = defaultdict(list)
    marks: dict[tuple[str, str], list[Span]] = defaultdict(list)

    def read(line: str) -> None:
        fields = line.split()
        kind = fields[0].upper()
        if kind in _OTHER_TYPES:
            return
        if kind not in _TIMED_TYPES:
            raise InputError(f"an RTTM line starts with SPEAKER and a space, not {kind!r:.40}")
        if len(fields) < 9:
            raise InputError(f"an RTTM line has 9 or 10 fields, not {len(fields)}")
        start = seconds(fields[3], "onset")
        end = round((start + seconds(fields[4], "duration")) * 1e6) / 1e6  # 0.1 + 0.2 is 0.3
        if kind != "SPEAKER":
            marks[fields[1], kind].append((start, end))
        elif fields[8] != "<NA>" and _holds_rest_of_name(fields):
            raise InputError(f"{fields[8]!r:.40} follows the name: write _ for each space in it")
        else:
            turns[fields[1]].append(Turn(start, end, fields[7]))

    read_lines(text, read)
    results = []
    for recording, spoken in turns.items():
        unscored = [Sound(*span, "NOSCORE") for span in marks[recording, "NOSCORE"]]
        if noises := marks[recording, "NON-LEX"]:
            unscored += _widened(noises, marks[recording, "LEXEME"], spoken)
        results.append(Diarization(tuple(spoken), recording, unscored=tuple(unscored)))
    return results


def _holds_rest_of_name(fields: list[str]) -> bool:
    """Whether the field after the name is no confidence, as in `Ana Lee` or `Speaker 1`."""
    return len(fields) > 10 or not _CONFIDENCE.fullmatch(fields[8])


def _widened(noises: list[Span], words: list[Span], turns: list[Turn]) -> list[Sound]:
    """As in md-eval, a laugh or breath reaches out as far as the next word or turn boundary."""
    words = sorted(word for word in words if word[1] > word[0])
    stops = sorted(words + [(t, t) for u in turns if u.end > u.start for t in (u.start, u.end)])
    starts = [start for start, _ in stops] + [float("inf")]
    reached = [0.0, *accumulate((end for _, end in stops), max)]
    zones = []
    for start, end in noises:
        if end > start:
            before = min(reached[bisect_right(starts, start)], start)
            following = bisect_left(starts, end)
            after = end if reached[following] > end else starts[following]
            first, last = max(before, start - NON_LEX_REACH), min(after, end + NON_LEX_REACH)
            zones.append(Sound(first, last, "NON-LEX"))
    return zones
