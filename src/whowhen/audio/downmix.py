"""Adding channels up without letting them cancel."""

import numpy as np

from whowhen.frames import RATE, Floats

STEP = RATE // 4  # samples between decisions on a channel's polarity
_OPPOSED = -0.7  # correlation below which a channel is the inverse of the others
_FADE = 160  # samples over which a change of polarity is spread


def downmix(block: Floats, weights: Floats | None = None) -> Floats:
    """The weighted sum (by default the mean) of (channels, samples).

    A channel is turned over for as long as it opposes the sum of those before it.
    """
    if weights is None:
        weights = np.full(len(block), 1 / len(block))
    length = block.shape[1]
    starts = np.arange(0, length, STEP)
    total: Floats = block[0] * np.float32(weights[0])
    for channel, weight in zip(block[1:], weights[1:], strict=True):
        added = channel * np.float32(weight)
        shared, own, others = (
            np.add.reduceat(a * b, starts).astype(float)
            for a, b in ((added, total), (added, added), (total, total))
        )
        signs = np.where(shared < _OPPOSED * np.sqrt(own * others), -1, 1)
        if signs.min(initial=1) < 0:
            corners = (starts[:, None] + [_FADE // 2, STEP - _FADE // 2]).ravel()
            added *= np.interp(np.arange(length), corners, signs.repeat(2))
        total += added
    return total


def with_channels(block: Floats, channels: int) -> Floats:
    """`block`, or its mix in every channel where it has another number of them."""
    return block if len(block) == channels else np.tile(downmix(block), (channels, 1))
