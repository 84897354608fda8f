"""A result cut into what a format shows: paragraphs, subtitles, or turns with their text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from whowhen.formats.fields import clock, milliseconds, one_line
from whowhen.formats.prose import ends_clause, ends_sentence, running_text
from whowhen.timeline import Diarization, Turn, Word

NO_SPEAKER = "(no speaker)"
PARAGRAPH_PAUSE = 4.0  # seconds; this and the rest are our choices
PARAGRAPH_LETTERS = 700
SUBTITLE_PAUSE = 1.0  # seconds
SUBTITLE_SECONDS = 7.0
SUBTITLE_LETTERS = 84  # two lines of 42


@dataclass(frozen=True, slots=True)
class Passage:
    """One speaker's text, on one line. It is empty where there is no transcript."""

    start: float
    end: float
    speaker: str | None
    text: str = ""
    confidence: float | None = None


def paragraphs(result: Diarization) -> list[Passage]:
    """A new paragraph for each change of speaker, long pause, or long run of sentences."""

    def breaks(words: list[Word], letters: int, word: Word) -> bool:
        limit = PARAGRAPH_LETTERS * (1 if ends_sentence(words[-1].text) else 3)
        return word.start - words[-1].end > PARAGRAPH_PAUSE or letters > limit

    silent = (Word("", turn.start, turn.end, turn.speaker, False) for turn in result.turns)
    return list(_grouped(result.words or silent, breaks))


def subtitles(result: Diarization) -> list[Passage]:
    """Short passages, in order of start and none empty. Without a transcript, the turns."""

    def breaks(words: list[Word], letters: int, word: Word) -> bool:
        last = words[-1].text
        room = 0.3 if ends_sentence(last) else 0.6 if ends_clause(last) else 1
        return (
            word.start - words[-1].end > SUBTITLE_PAUSE
            or word.end - words[0].start > SUBTITLE_SECONDS
            or letters > room * SUBTITLE_LETTERS
            or letters + len(word.text) > SUBTITLE_LETTERS
        )

    shown, start = [], 0.0
    for cue in _grouped(result.words, breaks) if result.words else turns_with_text(result):
        start = max(start, cue.start)
        shown.append(replace(cue, start=start, end=max(cue.end, start + 0.01)))
    return shown


def turns_with_text(result: Diarization) -> list[Passage]:
    """Each turn with its words, and then the words of no turn, all in order of start."""
    turns = sorted(result.turns, key=lambda turn: turn.start)
    numbers: dict[str | None, list[int]] = defaultdict(list)
    for number, turn in enumerate(turns):
        numbers[turn.speaker].append(number)
    said: dict[int, list[Word]] = defaultdict(list)
    strays = []
    for word in result.words:
        if own := numbers.get(word.speaker):
            middle = (word.start + word.end) / 2
            after = bisect_right(own, middle, key=lambda number: turns[number].start)
            near = own[max(after - 1, 0) : after + 1]
            said[min(near, key=lambda number: _distance(turns[number], middle))].append(word)
        else:
            strays.append(word)
    passages = [
        Passage(t.start, t.end, t.speaker, one_line(running_text(said.get(n, ()))), t.confidence)
        for n, t in enumerate(turns)
    ]
    return sorted(passages + paragraphs(Diarization(words=tuple(strays))), key=lambda p: p.start)


def tiers(result: Diarization) -> dict[str, list[Passage]]:
    """Each speaker's turns in whole milliseconds, none empty or overlapping. At least one tier."""
    found: dict[str, list[Passage]] = defaultdict(list)
    for passage in turns_with_text(result):
        start, end = milliseconds(passage.start), milliseconds(passage.end)
        if end == start and not passage.text:
            continue
        passage = replace(passage, start=start / 1000, end=max(end, start + 1) / 1000)
        tier = found[one_line(NO_SPEAKER if passage.speaker is None else passage.speaker)]
        if tier and tier[-1].end > passage.start:
            first = tier.pop()
            text = f"{first.text} {passage.text}".strip()
            passage = replace(first, end=max(first.end, passage.end), text=text)
        tier.append(passage)
    return dict(found) or {NO_SPEAKER: []}


def result_of(
    passages: Iterable[Passage], recording: str = "", duration: float | None = None
) -> Diarization:
    """The inverse of `turns_with_text`: each text becomes one cue."""
    turns, words = [], []
    for each in sorted(passages, key=lambda passage: passage.start):
        speaker = None if each.speaker == NO_SPEAKER else each.speaker
        if speaker is not None:
            turns.append(Turn(each.start, each.end, speaker, each.confidence))
        if each.text:
            words.append(Word(each.text, each.start, each.end, speaker))
    return Diarization(tuple(turns), recording, duration, words=tuple(words))


def _distance(turn: Turn, time: float) -> float:
    return max(turn.start - time, time - turn.end)


def _grouped(
    words: Iterable[Word], breaks: Callable[[list[Word], int, Word], bool]
) -> Iterator[Passage]:
    """Runs of one speaker's words, also cut where `breaks(words so far, their letters, next)`."""

    def passage() -> Passage:
        start, end = min(word.start for word in group), max(word.end for word in group)
        return Passage(start, end, group[0].speaker, one_line(running_text(group)))

    group: list[Word] = []
    letters = 0
    for word in words:
        inside_word = bool(word.text) and word.space is False
        if group and (
            word.speaker != group[0].speaker or (not inside_word and breaks(group, letters, word))
        ):
            yield passage()
            group, letters = [], 0
        group.append(word)
        letters += len(word.text) + bool(word.text)
    if group:
        yield passage()


def heading(passage: Passage) -> tuple[str, str]:
    """A paragraph's name and time. Without text, the time is a range."""
    time = (
        clock(passage.start) if passage.text else f"{clock(passage.start)} - {clock(passage.end)}"
    )
    return one_line(passage.speaker or ""), f"[{time}]"
