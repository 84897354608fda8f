"""Viterbi decoding with a minimum duration for each class, in O(frames · classes)."""

from collections.abc import Sequence

import numpy as np

from whowhen.frames import Floats, Ints
from whowhen.kernels.jit import kernel


def decode(scores: Floats, shortest: int | Sequence[int], *, switch_cost: float = 0.0) -> Ints:
    """The best class for each frame, given finite log-likelihoods of shape (classes, frames).

    Every run of a class lasts at least its `shortest` number of frames, and costs `switch_cost`.
    If there are too few frames for any run, all go to the class with the best total.
    """
    classes, frames = scores.shape
    durations = np.maximum(np.broadcast_to(shortest, classes), 1).astype(np.intp)
    if classes == 1 or frames < durations.min():
        return np.full(frames, scores.sum(axis=1).argmax(), np.int32)
    best = np.full(frames + 1, -np.inf)
    winners, starts = np.zeros((2, frames + 1), np.int32)
    scores = np.require(scores, np.float32, ["C", "W"])
    state = np.zeros((4, classes))
    _forward(
        scores, durations, int(durations.min()), float(switch_cost), state, best, winners, starts
    )
    labels = np.empty(frames, np.int32)
    while frames:
        labels[starts[frames] : frames] = winners[frames]
        frames = starts[frames]
    return labels


@kernel
def _forward(
    scores: Floats,
    durations: Ints,
    stride: int,
    switch_cost: float,
    state: Floats,
    best: Floats,
    winners: Ints,
    starts: Ints,
) -> None:
    """`best[t]` is the best path over t frames; its last run is `winners[t]`, from `starts[t]`.

    With C a class's cumulative score, a run from s to t is worth best[s] - C(s) + C(t), so each
    class need only remember its best entry s. No run that ends within a stride can start in it,
    which lets each class go through the stride by itself, along its own row of scores.
    """
    classes, frames = scores.shape
    best[0] = 0.0
    for label in range(classes):
        state[2, label] = -np.inf
    for first in range(0, frames, stride):
        for label in range(classes):
            ahead, behind = state[0, label], state[1, label]
            entry, start = state[2, label], int(state[3, label])
            duration = durations[label]
            for frame in range(first, min(first + stride, frames)):
                ahead += scores[label, frame]
                latest = frame + 1 - duration
                if latest < 0:
                    continue
                offer = best[latest] - behind - switch_cost
                behind += scores[label, latest]
                if offer > entry:
                    entry, start = offer, latest
                if entry + ahead > best[frame + 1]:
                    best[frame + 1] = entry + ahead
                    winners[frame + 1], starts[frame + 1] = label, start
            state[0, label], state[1, label] = ahead, behind
            state[2, label], state[3, label] = entry, start
