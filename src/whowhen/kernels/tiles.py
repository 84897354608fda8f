"""Frames rearranged so that a kernel can load one feature of many frames at once."""

import math
from dataclasses import dataclass

import numpy as np

from whowhen.frames import Floats, Ints
from whowhen.kernels.jit import kernel
from whowhen.kernels.lanes import WIDTH

_CACHE_LINE = 64  # bytes


@dataclass(frozen=True)
class Tiles:
    """`values` is (tiles, features + 1, WIDTH); the last row is 1 for a frame, 0 for padding."""

    values: Floats
    frames: int

    def __len__(self) -> int:
        return self.frames


def aligned(*shape: int) -> Floats:
    """Float32 zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape)
    room = np.zeros(size + _CACHE_LINE // 4, np.float32)
    first = -room.__array_interface__["data"][0] % _CACHE_LINE // 4
    return room[first : first + size].reshape(shape)


def tiled(frames: Floats | Tiles, rows: Ints | None = None) -> Tiles:
    """The (frames, features) array, or only the given rows of it. Worth keeping if used again."""
    if isinstance(frames, Tiles):
        return frames
    frames = np.require(frames, np.float32, ["C", "W"])
    rows = np.arange(len(frames)) if rows is None else np.require(rows, np.intp, ["C", "W"])
    values = aligned(-(-len(rows) // WIDTH), frames.shape[1] + 1, WIDTH)
    _gather(frames, rows, values)
    return Tiles(values, len(rows))


def joined(first: Tiles, second: Tiles) -> Tiles:
    """Both sets of frames, for training or total scores: padding is left in the middle."""
    values = aligned(len(first.values) + len(second.values), *first.values.shape[1:])
    np.concatenate([first.values, second.values], out=values)
    return Tiles(values, first.frames + second.frames)


@kernel
def _gather(frames: Floats, rows: Ints, values: Floats) -> None:
    features = frames.shape[1]
    for position in range(len(rows)):
        tile, lane, row = position // WIDTH, position % WIDTH, rows[position]
        for feature in range(features):
            values[tile, feature, lane] = frames[row, feature]
        values[tile, features, lane] = 1
