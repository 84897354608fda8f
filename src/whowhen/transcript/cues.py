"""Splitting the cues that clearly span a change of speaker. All thresholds are our choices."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from whowhen.formats.prose import ends_clause, ends_sentence
from whowhen.scoring.intervals import TICKS_PER_SECOND, intervals_of
from whowhen.timeline import Word
from whowhen.transcript.floor import Floor
from whowhen.transcript.tokens import Token, joined, tokenised

_LONGEST_UNSPACED_WORD = 5  # letters
_SHORTEST_PART = 0.6  # seconds of speech; less is taken for loose timing
# Where no punctuation marks the change, each side needs this many seconds, or this share.
_CLEAR_SECONDS, _CLEAR_SHARE = 1.5, 0.3
# How far punctuation may lie from where an even pace would put the change: a share of the cue,
# within bounds in seconds.
_REACH_SHARE, _LEAST_REACH, _MOST_REACH = 0.1, 0.6, 3.0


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
    letters = list(accumulate(len(token.text) + 1 for token in tokens))
    total = sum(part.seconds for part in parts)
    spoken_by = [total * count / letters[-1] for count in letters[:-1]]  # at each possible cut
    reach = min(max(_REACH_SHARE * total, _LEAST_REACH), _MOST_REACH)

    cuts: list[tuple[int, float, float]] = []  # the first token after it, and the times around it
    for (before, after), time in zip(
        pairwise(parts), accumulate(part.seconds for part in parts), strict=False
    ):
        shorter = min(before.seconds, after.seconds)
        clear = shorter >= min(_CLEAR_SECONDS, _CLEAR_SHARE * total)
        cut = _best_cut(tokens, spoken_by, time, reach, clear=clear)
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
    tokens: Sequence[Token], spoken_by: Sequence[float], time: float, reach: float, *, clear: bool
) -> int:
    """The index of the token to cut before, or 0 for no cut."""
    first, last = bisect_left(spoken_by, time - reach), bisect_right(spoken_by, time + reach)
    around = range(max(first - 1, 0), min(last + 1, len(spoken_by)))
    near = sorted((abs(spoken_by[index] - time), index) for index in around)
    options = [i for far, i in near if far <= reach and ends_sentence(tokens[i].text)]
    if clear:
        options += [i for far, i in near if far <= reach / 2 and ends_clause(tokens[i].text)]
        options += [i for _, i in near[:1]]
    return options[0] + 1 if options else 0
