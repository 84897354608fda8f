"""Mending speaker changes that fall inside a sentence, where the turns leave room for doubt.

Word times and turn boundaries are each off by a few tenths of a second, but people seldom change
in the middle of a clause. All thresholds are our choices.
"""

from collections.abc import Sequence
from itertools import pairwise

from whowhen.formats.prose import ends_clause, ends_sentence
from whowhen.timeline import Word
from whowhen.transcript.floor import Floor

_MOST_MOVED = 4  # words
_SLACK = 0.3  # seconds by which a moved word may miss its new speaker's turn
_FLUENT_GAP = 0.1  # seconds; between words of one breath


def mend(words: Sequence[Word], speakers: list[int], floor: Floor) -> None:
    """Change `speakers`, one for each word, in place."""
    for number, word in enumerate(words):
        if word.space is False and number and not ends_clause(words[number - 1].text):
            speakers[number] = speakers[number - 1]  # the rest of a word, or its punctuation
    if not any(ends_sentence(word.text) for word in words):
        return
    for first, last in pairwise(_changes(speakers)):
        around = speakers[first - 1]
        talks_on = all(_is_fluent(words[edge - 1], words[edge]) for edge in (first, last))
        if talks_on and around == speakers[last] and _may_say(floor, around, words[first:last], 0):
            speakers[first:last] = [around] * (last - first)  # the recogniser missed a "mm-hm"
    for change in _changes(speakers):
        if speakers[change] != speakers[change - 1] and _runs_on(words[change - 1], words[change]):
            _move_to_sentence_end(change, words, speakers, floor)


def _changes(speakers: Sequence[int]) -> list[int]:
    return [number for number, (a, b) in enumerate(pairwise(speakers), 1) if a != b]


def _runs_on(before: Word, word: Word) -> bool:
    """Whether neither punctuation nor a capital marks a break. English `I` is no capital."""
    capital = word.text[:1].isupper() and word.text.partition("'")[0] != "I"
    return not ends_clause(before.text) and not capital


def _is_fluent(before: Word, word: Word) -> bool:
    return _runs_on(before, word) and word.start - before.end < _FLUENT_GAP


def _may_say(floor: Floor, speaker: int, words: Sequence[Word], slack: float) -> bool:
    return all(floor.speaks_near(speaker, word.start - slack, word.end + slack) for word in words)


def _move_to_sentence_end(
    change: int, words: Sequence[Word], speakers: list[int], floor: Floor
) -> None:
    earlier, later = speakers[change - 1], speakers[change]
    for count in range(1, _MOST_MOVED + 1):
        for end, giver, taker in (
            (change - count, earlier, later),
            (change + count, later, earlier),
        ):
            first, last = sorted((change, end))
            if (
                0 < end < len(words)
                and ends_sentence(words[end - 1].text)
                and set(speakers[first:last]) == {giver}
                and _may_say(floor, taker, words[first:last], _SLACK)
            ):
                speakers[first:last] = [taker] * count
                return
