"""What the page needs of the audio: a waveform to draw, and a small copy to play."""

import io
from dataclasses import dataclass

import av
import numpy as np

from whowhen.audio.stream import Audio, chunks
from whowhen.frames import HOP, RATE
from whowhen.options import Progress

_CHUNK = 10 * RATE
_LOUD = 99.9  # the percentile of frame peaks that counts as full scale, so that a click does not
_HEADROOM = 0.8
_BITS_PER_SECOND, _BITS_WHEN_LONG = 24_000, 16_000
_LONG_SECONDS = 1800


@dataclass(frozen=True)
class Waveform:
    """`peaks` has a byte for each frame; `gain` brings the recording to a level fit to hear."""

    peaks: bytes
    seconds: float
    gain: float


def waveform(audio: Audio, progress: Progress) -> Waveform:
    """The outline of one channel."""
    parts, samples = [np.zeros(0, np.float32)], 0
    for chunk in chunks(audio, _CHUNK):
        parts.append(np.maximum.reduceat(np.abs(chunk.samples[0]), np.arange(0, chunk.length, HOP)))
        samples += chunk.length
        progress("drawing the waveform", audio.share(samples))
    peaks = np.concatenate(parts)
    loud = float(np.percentile(peaks[peaks > 0], _LOUD)) if peaks.any() else 1.0
    heights = np.minimum(peaks / loud, 1) ** 0.7  # lifts quiet speakers into view
    return Waveform((255 * heights).astype(np.uint8).tobytes(), samples / RATE, _HEADROOM / loud)


def compressed(audio: Audio, outline: Waveform, progress: Progress) -> bytes:
    """One channel as Opus in WebM, which every browser plays and can seek in."""
    if not outline.seconds:
        return b""
    file = io.BytesIO()
    with av.open(file, "w", "webm", options={"fflags": "bitexact"}) as container:
        # Level 1 of 10 is several times as fast, and distorts speech hardly more.
        stream = container.add_stream("libopus", RATE, {"compression_level": "1"}, layout="mono")
        is_long = outline.seconds > _LONG_SECONDS
        stream.codec_context.bit_rate = _BITS_WHEN_LONG if is_long else _BITS_PER_SECOND
        for chunk in chunks(audio, _CHUNK):
            samples = np.clip(chunk.samples * outline.gain, -1, 1).astype(np.float32)
            frame = av.AudioFrame.from_ndarray(samples, format="flt", layout="mono")
            frame.sample_rate, frame.pts = RATE, chunk.start
            container.mux(stream.encode(frame))
            progress("compressing the audio", chunk.start / RATE / outline.seconds)
        container.mux(stream.encode(None))
    return file.getvalue()
