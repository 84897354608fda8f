"""Splitting the cues that clearly span a change of speaker. All thresholds are our choices."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
from numpy.typing import NDArray

from whowhen.formats.prose import ends_clause, ends_sentence
from whowhen.scoring.intervals import TICKS_PER_SECOND, intervals_of
from whowhen.timeline import Word
from whowhen.transcript.floor import Floor
from whowhen.transcript.tokens import Token, joined, tokenised

_LONGEST_UNSPACED_WORD = 5  # letters
_SHORTEST_PART = 0.6  # seconds of speech; less is taken for loose timing
# Where no punctuation marks the change, each side needs this many seconds, or this share.
_CLEAR_SECONDS, _CLEAR_SHARE = 1.5, 0.3
# How far punctuation may lie from where an even pace would put the change: seconds, and a share.
_REACH_SECONDS, _REACH_SHARE = 0.6, 0.1


@dataclass
class _Part:
    """Consecutive turns of one speaker inside a cue; `seconds` leaves their pauses out."""

    speaker: int
    start: float
    end: float
    seconds: float


def is_cue(word: Word) -> bool:
    """Whether a `Word` holds several words."""
    text = word.text
    return " " in text or (not text.isascii() and len(tokenised(text)) > _LONGEST_UNSPACED_WORD)


def split_cues(words: Sequence[Word], floor: Floor) -> Sequence[Word]:
    """The words, with each such cue replaced by its parts."""
    cues = [n for n, w in enumerate(words) if w.end - w.start > 2 * _SHORTEST_PART and is_cue(w)]
    cue, turn, shared = floor.meetings(intervals_of([words[number] for number in cues]))
    order = np.lexsort((turn, cue))
    order = order[~floor.nested[turn[order]]]  # the other speaker talks on through a nested turn
    parts: dict[int, list[_Part]] = defaultdict(list)
    for number, speaker, (start, end) in zip(
        cue[order].tolist(),
        floor.speaker[turn[order]].tolist(),
        (shared[order] / TICKS_PER_SECOND).tolist(),
        strict=True,
    ):
        _extend(parts[cues[number]], _Part(speaker, start, end, end - start))
    return [
        piece
        for number, word in enumerate(words)
        for piece in (_split(word, parts[number]) if len(parts.get(number, ())) > 1 else [word])
    ]


def _extend(parts: list[_Part], part: _Part) -> None:
    if parts and parts[-1].speaker == part.speaker:
        parts[-1].end = part.end
        parts[-1].seconds += part.seconds
    else:
        parts.append(part)


def _split(cue: Word, found: Sequence[_Part]) -> list[Word]:
    parts: list[_Part] = []
    for part in found:
        if part.seconds >= _SHORTEST_PART:
            _extend(parts, part)
    tokens = tokenised(cue.text)
    letters = np.cumsum([len(token.text) + 1 for token in tokens])
    total = sum(part.seconds for part in parts)
    spoken_by = letters[:-1] / letters[-1] * total  # seconds of speech before each possible cut

    cuts: list[tuple[int, float, float]] = []  # the first token after it, and the times around it
    for (before, after), time in zip(
        pairwise(parts), accumulate(part.seconds for part in parts), strict=False
    ):
        shorter = min(before.seconds, after.seconds)
        clear = shorter >= min(_CLEAR_SECONDS, _CLEAR_SHARE * total)
        reach = max(_REACH_SECONDS, _REACH_SHARE * total)
        cut = _best_cut(tokens, np.abs(spoken_by - time), reach, clear=clear)
        if cut > (cuts[-1][0] if cuts else 0):
            cuts.append((cut, min(before.end, after.start), max(before.end, after.start)))
    if not cuts:
        return [cue]
    bounds = [(0, cue.start, cue.start), *cuts, (len(tokens), cue.end, cue.end)]
    pieces = []
    for (first, _, start), (last, end, _) in pairwise(bounds):
        text = joined(tokens[first:last])
        space = tokens[first].space if first else cue.space
        pieces.append(Word(text, start, max(start, end), None, space))
    return pieces


def _best_cut(
    tokens: Sequence[Token], distances: NDArray[np.float64], reach: float, *, clear: bool
) -> int:
    """The index of the token to cut before, or 0 for no cut."""
    nearest = np.argsort(distances, kind="stable").tolist()
    within = [index for index in nearest if distances[index] <= reach]
    options = [index for index in within if ends_sentence(tokens[index].text)]
    if clear:
        options += [i for i in within if ends_clause(tokens[i].text) and distances[i] <= reach / 2]
        options += nearest[:1]
    return int(options[0]) + 1 if options else 0
