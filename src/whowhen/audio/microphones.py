"""Several files as the channels of one recording."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

import numpy as np

from whowhen.audio.limits import check_shape
from whowhen.audio.stream import Audio, chunks
from whowhen.errors import OptionError
from whowhen.frames import RATE, Floats


def side_by_side(parts: Sequence[Audio]) -> Audio:
    """All channels of all parts, which start together; those that end early fall silent."""
    if not parts:
        raise OptionError("the list of microphones is empty")
    if len(parts) == 1:
        return parts[0]
    firsts = np.cumsum([0, *(part.channels for part in parts)]).tolist()
    check_shape(f"{parts[0].name} with the other microphones", firsts[-1], RATE)

    def blocks() -> Iterator[Floats]:
        for row in zip_longest(*(chunks(part, RATE) for part in parts)):
            block = np.zeros((firsts[-1], max(c.length for c in row if c)), np.float32)
            for first, chunk in zip(firsts, row, strict=False):
                if chunk:
                    block[first : first + len(chunk.samples), : chunk.length] = chunk.samples
            yield block
        audio.warn(*(f"{part.name}: {text}" for part in parts for text in part.warnings))

    seconds = max(part.seconds or 0 for part in parts) or None
    audio = Audio(parts[0].name, firsts[-1], seconds, blocks)
    return audio
