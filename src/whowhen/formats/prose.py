"""Words as running text: where spaces go, and where sentences end."""

import re
from collections.abc import Sequence
from itertools import pairwise

from whowhen.timeline import Word

UNSPACED = (
    "\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan; Myanmar; Khmer
    "\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff01-\uff9f\U00020000-\U0003ffff"  # Chinese, Japanese
)
"""The characters, as ranges of a regular expression, of scripts that do not space their words."""

_UNSPACED = re.compile(f"[{UNSPACED}]")
_SENTENCE_MARKS = tuple(".!?\u2026\u3002\uff01\uff1f\u061f\u06d4\u0964")
_CLAUSE_MARKS = (*_SENTENCE_MARKS, *",;:-\u2013\u2014\u3001\uff0c\uff1b\uff1a\u060c")
_CLOSERS = "\"')]\u2019\u201d\u00bb\u300d\u300f\uff09"


def spaced_by_script(before: str, after: str) -> bool:
    """Whether a space belongs between two words, when their source does not tell."""
    return not _UNSPACED.search(before[-1:] + after[:1])


def is_spaced(before: Word, word: Word) -> bool:
    """Whether a space stands between a word and the one before it."""
    return spaced_by_script(before.text, word.text) if word.space is None else word.space


def running_text(words: Sequence[Word]) -> str:
    """The words with the spaces that they had."""
    rest = (" " * is_spaced(before, word) + word.text for before, word in pairwise(words))
    return words[0].text + "".join(rest) if words else ""


def ends_sentence(text: str) -> bool:
    """Whether the text ends with a full stop, or its like in any script."""
    return text.rstrip(_CLOSERS).endswith(_SENTENCE_MARKS)


def ends_clause(text: str) -> bool:
    """Whether the text ends with any punctuation that marks a pause."""
    return text.rstrip(_CLOSERS).endswith(_CLAUSE_MARKS)
