"""Cutting text into the smallest pieces that can have a speaker, keeping its spaces."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from whowhen.formats.prose import UNSPACED, spaced_by_script
from whowhen.timeline import Word

# A word, or in an unspaced script a letter, with the marks and punctuation that follow it.
# A no-break space stays inside its word.
_TOKEN = re.compile(rf"([ \n]*)([^ \n{UNSPACED}]+|[{UNSPACED}][^\w \n]*)")


@dataclass(slots=True)
class Token:
    """A word in the making. Either time, and whether a space precedes it, may be unknown."""

    text: str
    start: float | None = None
    end: float | None = None
    space: bool | None = None


def tokenised(text: str) -> list[Token]:
    """The pieces of a text, without times."""
    tokens = [Token(piece, space=bool(gap)) for gap, piece in _TOKEN.findall(text.strip())]
    if tokens:
        tokens[0].space = None
    return tokens


def spread(tokens: Sequence[Token], start: float, end: float) -> None:
    """Share a stretch of time among the tokens, by their lengths."""
    reached = list(accumulate((len(token.text) + 1 for token in tokens), initial=0))
    for token, before, after in zip(tokens, reached, reached[1:], strict=False):
        token.start = round(start + (end - start) * before / reached[-1], 3)
        token.end = round(start + (end - start) * after / reached[-1], 3)


def as_words(tokens: Sequence[Token]) -> tuple[Word, ...]:
    """The tokens as words. Those without times are placed between their neighbours."""
    place_untimed(tokens)
    words: list[Word] = []
    for token in tokens:
        usual = not words or token.space in (None, spaced_by_script(words[-1].text, token.text))
        start = token.start or 0.0
        end = max(start, token.end or 0.0)
        words.append(Word(token.text, start, end, None, None if usual else token.space))
    return tuple(words)


def place_untimed(
    tokens: Sequence[Token], start: float | None = None, end: float | None = None
) -> None:
    """Give times to the tokens that lack them, inside `start` and `end` where those are known."""
    for token in tokens:
        if (token.start is None) != (token.end is None):
            token.start = token.end = token.end if token.start is None else token.start
    position = 0
    for untimed, group in groupby(tokens, lambda token: token.start is None):
        run = list(group)
        before = tokens[position - 1].end if position else start
        position += len(run)
        after = tokens[position].start if position < len(tokens) else end
        if untimed and (known := [time for time in (before, after) if time is not None]):
            spread(run, known[0], max(known))


def joined(tokens: Iterable[Token]) -> str:
    """The text that `tokenised` cut up."""
    return "".join(" " * bool(token.space) + token.text for token in tokens).strip()
