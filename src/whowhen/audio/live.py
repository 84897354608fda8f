"""Audio as it arrives: read once, passed on at once, and stored nowhere."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack
from typing import IO

import numpy as np

from whowhen.audio.container import HEAD_BYTES, HURRIED, opened_track
from whowhen.audio.damage import Damage
from whowhen.audio.downmix import downmix
from whowhen.audio.limits import check_shape
from whowhen.audio.resample import Resampler
from whowhen.audio.sources import Encoded, name_of, open_binary, reading
from whowhen.audio.track import decode_track
from whowhen.frames import RATE, Floats

_BLOCKS_PER_SECOND = 20
_RAW_BYTES = 1 << 15


def live_blocks(
    source: Encoded, *, rate: int | None = None, track: int | None = None
) -> Iterator[Floats]:
    """One channel at 16 kHz, in short blocks of one dimension, for as long as the source lasts.

    With `rate`, the source is raw mono PCM, signed 16-bit little-endian.
    """
    name = name_of(source)
    with ExitStack() as stack, reading(name):
        file = open_binary(source)
        if file is not source:
            stack.enter_context(file)
        pipe = _Pipe(file, name)
        stack.callback(pipe.raise_if_interrupted)
        blocks = _decoded(pipe, track) if rate is None else _raw(pipe, rate)
        yield from (downmix(block) for block in blocks if block.size)


class _Pipe:
    """Reads whatever has arrived, and keeps a Ctrl-C, which PyAV would swallow, for later."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.name = name
        self.head = b""
        self._interrupted = False
        self._read = getattr(file, "read1", file.read)
        if getattr(file, "seekable", bool)():
            self.seek, self.tell = file.seek, file.tell

    def read(self, count: int) -> bytes:
        try:
            data: bytes = b"" if self._interrupted else self._read(count)
        except KeyboardInterrupt:
            self._interrupted, data = True, b""
        self.head += data[: HEAD_BYTES - len(self.head)]
        return data

    def raise_if_interrupted(self) -> None:
        if self._interrupted:
            raise KeyboardInterrupt


def _raw(pipe: _Pipe, rate: int) -> Iterator[Floats]:
    check_shape(pipe.name, 1, rate)
    resampler, held = Resampler(rate), b""
    while data := pipe.read(_RAW_BYTES):
        held += data
        yield resampler.feed(np.frombuffer(held, "<i2", len(held) // 2))
        held = held[len(held) // 2 * 2 :]
    yield resampler.flush()


def _decoded(pipe: _Pipe, track: int | None) -> Iterator[Floats]:
    damage, length = Damage(), 0
    with opened_track(pipe, track, HURRIED) as (container, stream):
        batch = stream.codec_context.rate // _BLOCKS_PER_SECOND
        for block in decode_track(container, stream, pipe.name, damage, batch):
            length += block.shape[1]
            yield block
    for text in damage.warnings(length / RATE):
        logging.getLogger("whowhen").warning("%s: %s", pipe.name, text)
