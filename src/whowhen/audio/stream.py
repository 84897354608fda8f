"""Audio as a stream of blocks that can be read again, so that it is never held whole."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from whowhen.frames import RATE, Floats


@dataclass(frozen=True)
class Audio:
    """16 kHz float32 audio. Each call of `blocks` starts over and yields (channels, samples).

    `seconds` is what the container claims, so it serves for progress only. Reading adds to
    `warnings`, each text once.
    """

    name: str
    channels: int
    seconds: float | None
    blocks: Callable[[], Iterator[Floats]]
    warnings: list[str] = field(default_factory=list)

    def warn(self, *texts: str) -> None:
        self.warnings.extend([text for text in texts if text not in self.warnings])

    def share(self, samples: float) -> float:
        """How much of the audio so many samples are, for progress; 0 if its length is unknown."""
        return min(samples / RATE / self.seconds, 1.0) if self.seconds else 0.0


@dataclass(frozen=True)
class Chunk:
    """Samples `start` to `start + length` of a recording, inside the margins asked for.

    Margins beyond either end of the recording hold zeros.
    """

    samples: Floats  # (channels, before + length + after)
    start: int
    length: int


def chunks(audio: Audio, length: int, *, before: int = 0, after: int = 0) -> Iterator[Chunk]:
    """Consecutive chunks of `length` samples, the last one shorter; none for empty audio."""
    held: list[Floats] = [np.zeros((audio.channels, before), np.float32)]
    size, start, whole = before, 0, before + length + after
    for block in audio.blocks():
        held.append(block)
        size += block.shape[1]
        while size >= whole:
            joined = held[0] if len(held) == 1 else np.concatenate(held, axis=1)
            yield Chunk(joined[:, :whole], start, length)
            held, size, start = [joined[:, length:]], size - length, start + length
    joined = np.concatenate([*held, np.zeros((audio.channels, after), np.float32)], axis=1)
    for offset in range(0, size - before, length):
        left = min(length, size - before - offset)
        yield Chunk(joined[:, offset : offset + before + left + after], start + offset, left)
