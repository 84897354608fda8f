"""The UVigo segmentation: DCTS, ΔBIC, a false-alarm strategy, then CLR merging of neighbours."""

from collections.abc import Callable, Iterator

import numpy as np

from whowhen.clustering.broadcast.changes import best_change, candidates
from whowhen.clustering.broadcast.evidence import cross_likelihood_ratio
from whowhen.clustering.broadcast.false_alarms import Strategy
from whowhen.frames import Floats, Ints

_BEHIND = 2000  # frames before a candidate that ΔBIC sees, at most
_AHEAD = 800  # frames after it: with fewer, hardly a change outweighs a penalty of 2.5
_LEAST_HALF = 4  # pieces: a second


def segment(
    features: Floats,
    pieces: Ints,
    evidence: Floats,
    *,
    penalty: float,
    clr_threshold: float,
    strategy: Strategy,
    rng: np.random.Generator,
    progress: Callable[[float], None] = lambda done: None,
) -> Ints:
    """A segment number for each piece of speech, in one pass. Pauses end segments."""
    opens = np.zeros(len(pieces), bool)
    firsts = np.flatnonzero(np.r_[True, pieces[1:, 0] > pieces[:-1, 1]])
    for first, stop in zip(firsts, [*firsts[1:], len(pieces)], strict=True):
        start, previous = first, None
        for end in _ends(features, pieces[first:stop], penalty, strategy, rng):
            current = evidence[start : first + end].sum(axis=0)
            if previous is not None:
                same = cross_likelihood_ratio(previous, current) > clr_threshold
                strategy.judged(confirmed=not same)
                previous = previous + current if same else None
            if previous is None:
                opens[start], previous = True, current
            start = first + end
            progress(start / len(pieces))
    numbers: Ints = np.cumsum(opens) - 1
    return numbers


def divided(segments: Ints, wanted: int) -> Ints:
    """The longest segments halved until there are as many as wanted, or all are too short."""
    segments = segments.copy()
    for _ in range(wanted - segments[-1] - 1):
        sizes = np.bincount(segments)
        if sizes.max() < 2 * _LEAST_HALF:
            break
        segments[np.searchsorted(segments, sizes.argmax()) + sizes.max() // 2 :] += 1
    return segments


def _ends(
    features: Floats, pieces: Ints, penalty: float, strategy: Strategy, rng: np.random.Generator
) -> Iterator[int]:
    """The pieces of one stretch of speech before which a change is kept, then their number."""
    begin, end, last = pieces[0, 0], pieces[-1, 1], 0
    middles = pieces.mean(axis=1)
    for candidate in begin + candidates(features[begin:end]):
        left = max(pieces[last, 0], candidate - _BEHIND)
        around = features[left : min(candidate + _AHEAD, end)]
        offset, delta_bic = best_change(around, candidate - left, penalty)
        change, piece = left + offset, int(np.searchsorted(middles, left + offset))
        if delta_bic > 0 and rng.random() >= strategy.discard_probability(change, delta_bic):
            strategy.accepted(change)
            last = piece
            yield piece
    yield len(pieces)
