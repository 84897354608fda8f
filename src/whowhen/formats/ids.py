"""Recording ids and speaker names as RTTM spells them, and pairing ids across files."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


def one_word(name: str) -> str:
    """A name that stays one field of a whitespace-separated line."""
    return re.sub(r"\s", "_", name) or "_"


def distinct_words(names: Collection[str]) -> dict[str, str]:
    """`one_word` of each name, numbered where two would then be equal."""
    words = {name: name for name in names if one_word(name) == name}
    taken = set(words)
    for name in names:
        if name not in words:
            word, number = one_word(name), 1
            while word in taken:
                number += 1
                word = f"{one_word(name)}_{number}"
            words[name] = word
            taken.add(word)
    return words


def match_ids(wanted: Iterable[str], offered: Iterable[str]) -> dict[str, str]:
    """The offered id of each wanted one that has a match.

    Ids match if RTTM spells them alike. Failing that, `a/x` matches `x`, provided that neither
    side has another `x`.
    """
    ours, theirs = ({name: _spelled(name) for name in side} for side in (wanted, offered))
    by_spelling = {spelled: name for name, spelled in theirs.items()}
    by_leaf = {_leaf(spelled): name for name, spelled in theirs.items()}
    our_leaves, their_leaves = (Counter(map(_leaf, side.values())) for side in (ours, theirs))
    matches = {}
    for name, spelled in ours.items():
        leaf = _leaf(spelled)
        if name in theirs:
            matches[name] = name
        elif spelled in by_spelling:
            matches[name] = by_spelling[spelled]
        elif our_leaves[leaf] == their_leaves[leaf] == 1 and leaf in (
            spelled,
            theirs[by_leaf[leaf]],
        ):
            matches[name] = by_leaf[leaf]
    return matches


def find_recording(by_id: Mapping[str, T], recording: str) -> T | None:
    """The entry of one recording in what `load_all` or `load_uem` gave."""
    match = match_ids([recording], by_id)
    return by_id[match[recording]] if match else None


def listed(ids: Collection[str], most: int = 8) -> str:
    """Ids for a one-line message."""
    more = f" and {len(ids) - most} more" if len(ids) > most else ""
    return ", ".join(list(ids)[:most]) + more


def _spelled(name: str) -> str:
    return one_word(unicodedata.normalize("NFC", name))  # macOS decomposes accents in file names


def _leaf(name: str) -> str:
    return name.rpartition("/")[2]
