"""`whowhen live`."""

import json
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from whowhen.timeline import Turn


def live(
    input: str = "-",
    /,
    *,
    delay: float = 2.0,
    rate: int | None = None,
    voices: Path | None = None,
    engine: str | None = None,
    models: Path | None = None,
    device: str = "cpu",
) -> None:
    """Tell who speaks as the audio arrives, in lines of JSON: start, end, speaker.

    A long turn comes in pieces, and what is printed is final. Ctrl-C ends the stream.

    Parameters
    ----------
    input
        A file, or - for a pipe.
    delay
        Seconds by which the answer may trail the audio. More is more accurate.
    rate
        The input is raw mono PCM, signed 16-bit little-endian, at this many samples a second.
    voices
        A folder of named voices, such as Ana.wav: call the speakers by their names.
    engine
        neural (the default) or fast.
    models
        The folder that holds downloaded models.
    device
        Where the networks run.
    """
    from whowhen.audio.live import live_blocks
    from whowhen.diarizer import Diarizer
    from whowhen.live import Stream

    diarizer = Diarizer(engine and engine.lower(), voices=voices, models=models, device=device)
    stream = Stream(diarizer, delay=delay)
    with suppress(KeyboardInterrupt):
        for block in live_blocks(sys.stdin.buffer if input == "-" else input, rate=rate):
            with _uninterrupted():
                _show(stream.feed(block))
    _show(stream.close())


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ctrl-C waits until the stream is whole again, so that it can still be closed."""
    caught = []
    previous = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
    if caught:
        raise KeyboardInterrupt


def _show(turns: Iterable[Turn]) -> None:
    for turn in turns:
        print(
            json.dumps({"start": turn.start, "end": turn.end, "speaker": turn.speaker}), flush=True
        )
