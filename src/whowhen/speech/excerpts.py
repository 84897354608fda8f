"""Cutting chosen rows out of a recording, in one pass."""

from collections.abc import Iterator, Sequence

import numpy as np

from whowhen.audio.stream import Audio, chunks
from whowhen.frames import Floats, Ints
from whowhen.models.rows import ROW

_CHUNK_ROWS = 1000


def excerpts_of(audio: Audio, excerpts: Sequence[Ints]) -> Iterator[tuple[int, Floats]]:
    """Each excerpt's number and samples, as soon as the reading has passed its last row."""
    waiting: dict[int, list[Floats]] = {index: [] for index in range(len(excerpts))}
    for chunk in chunks(audio, _CHUNK_ROWS * ROW):
        grid = np.pad(chunk.samples[0], (0, -chunk.length % ROW)).reshape(-1, ROW)
        for index in list(waiting):
            rows = excerpts[index] - chunk.start // ROW
            if rows[0] < len(grid):
                waiting[index].append(grid[rows[(rows >= 0) & (rows < len(grid))]].ravel())
            if rows[-1] < len(grid):
                yield index, np.concatenate(waiting.pop(index))
