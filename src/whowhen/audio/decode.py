"""Opening files and arrays as 16 kHz audio."""

from collections.abc import Iterator
from pathlib import Path

import av

from whowhen.audio.stream import Audio
from whowhen.frames import RATE, Floats


def open_audio(source: str | Path, *, rate: int | None = None, track: int | None = None) -> Audio:
    """A file, a binary stream, or an array with its `rate`."""
    with av.open(str(source)) as container:
        channels = container.streams.audio[0].channels
        seconds = container.duration and container.duration / av.time_base

    def blocks() -> Iterator[Floats]:
        resampler = av.AudioResampler("fltp", rate=RATE, frame_size=4 * RATE)
        with av.open(str(source)) as container:
            for frame in container.decode(audio=0):
                yield from (block.to_ndarray() for block in resampler.resample(frame))
            yield from (block.to_ndarray() for block in resampler.resample(None))

    return Audio(str(source), channels, seconds, blocks)
