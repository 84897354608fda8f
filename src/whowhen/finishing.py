"""What holds for every result, whichever engine made it."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import pairwise
from math import floor, inf

from whowhen.options import SpeakerCount
from whowhen.timeline import Diarization, Sound, Span, Turn

_INTERJECTION = 1.0  # seconds; anything shorter does not take the floor


def finished(result: Diarization, uem: Sequence[Span] | None, *, exclusive: bool) -> Diarization:
    """Turns in order, inside the audio and the `uem`, in milliseconds, under their final labels."""
    end = inf if result.duration is None else floor(round(result.duration * 1000, 6)) / 1000
    bounds = [(0.0, end)] if uem is None else [(max(a, 0.0), min(b, end)) for a, b in uem]
    regions = tidied(Turn(round(a, 3), round(b, 3), "") for a, b in bounds)
    turns = tidied(_inside(result.turns, regions))
    if exclusive:
        turns = tidied(_one_at_a_time(turns))
    names = _labels(turns)
    sounds = tidied(_inside([Turn(s.start, s.end, s.kind) for s in result.sounds], regions))
    rows = (Diarization(tidied(_inside(row, regions))) for row in result.history)
    return replace(
        result,
        turns=turns,
        duration=None if result.duration is None else end,
        sounds=tuple(Sound(sound.start, sound.end, sound.speaker) for sound in sounds),
        genders={label: result.genders[label] for label in names if label in result.genders},
        voiceprints={old: result.voiceprints[old] for old in names if old in result.voiceprints},
        history=tuple(row.renamed(_labels(row.turns)).turns for row in rows),
    ).renamed(names)


def unmet_count(result: Diarization, count: SpeakerCount, *, asked: bool) -> list[str]:
    """A warning if the result has fewer or more speakers than were asked for."""
    found = len(result.speakers)
    if asked and found < count.fewest:
        return [f"the speech allows only {found} of the {count.fewest} speakers asked for"]
    if count.most is not None and found > count.most:
        return [f"{found} speakers were found, though at most {count.most} were asked for"]
    return []


def _labels(turns: Iterable[Turn]) -> dict[str, str]:
    order = dict.fromkeys(turn.speaker for turn in turns)
    return {label: f"SPEAKER_{number:02d}" for number, label in enumerate(order)}


def _inside(turns: Iterable[Turn], regions: Sequence[Turn]) -> Iterable[Turn]:
    ends = [region.end for region in regions]
    for turn in turns:
        start, end = round(float(turn.start), 3), round(float(turn.end), 3)
        for index in range(bisect_right(ends, start), len(regions)):
            if regions[index].start >= end:
                break
            yield replace(turn, start=max(start, regions[index].start), end=min(end, ends[index]))


def tidied(turns: Iterable[Turn]) -> tuple[Turn, ...]:
    """In order, without empty turns, and with those of one speaker that touch made one."""
    joined: list[Turn] = []
    latest: dict[str, int] = {}
    for turn in sorted(turns, key=lambda turn: (turn.start, turn.end, turn.speaker)):
        if turn.end <= turn.start:
            continue
        index = latest.get(turn.speaker)
        if index is not None and joined[index].end >= turn.start:
            joined[index] = _extended(joined[index], turn)
        else:
            latest[turn.speaker] = len(joined)
            joined.append(turn)
    return tuple(joined)


def _extended(first: Turn, second: Turn) -> Turn:
    end, confidence = max(first.end, second.end), first.confidence
    if confidence is not None and second.confidence is not None:
        share = (end - first.end) / (end - first.start)
        confidence = round(confidence + share * (second.confidence - confidence), 3)
    return Turn(first.start, end, first.speaker, confidence)


def _one_at_a_time(turns: Sequence[Turn]) -> Iterable[Turn]:
    """Overlap goes to whoever began last, unless that is a mere interjection."""
    waiting = list(reversed(range(len(turns))))
    active: list[tuple[bool, int]] = []
    for start, end in pairwise(sorted({time for t in turns for time in (t.start, t.end)})):
        while waiting and turns[waiting[-1]].start <= start:
            index = waiting.pop()
            heappush(active, (turns[index].end - turns[index].start < _INTERJECTION, -index))
        while active and turns[-active[0][1]].end <= start:
            heappop(active)
        if active:
            yield replace(turns[-active[0][1]], start=start, end=end)
