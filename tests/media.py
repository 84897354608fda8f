"""Making media files for tests, with nothing but PyAV."""

import io
from fractions import Fraction

import av
import numpy as np
from scipy import signal

from whowhen.audio.decode import open_audio

RATE = 16_000


def babble(seconds, seed=0):
    """Bursts of telephone-band noise: unlike itself at every lag, and pulsing like syllables."""
    rng = np.random.default_rng(seed)
    length = round(seconds * RATE)
    band = signal.butter(4, [200, 2500], "bandpass", fs=RATE, output="sos")
    pulse = np.sin(2 * np.pi * (2 + seed / 7) * np.arange(length) / RATE) ** 2 + 0.02
    return (0.2 * signal.sosfilt(band, rng.standard_normal(length)) * pulse).astype(np.float32)


def at_rate(samples, rate):
    return signal.resample_poly(samples, rate, RATE, axis=-1).astype(np.float32)


def encode(tracks, container, codec, rate=RATE, *, picture=None, start=0.0, **settings):
    """16 kHz samples, or a list of tracks, as the bytes of a file; `picture` is seconds of video.

    Settings: `layout`, `options` for the container, `codec_options`, `stamp` to move timestamps.
    """
    file = io.BytesIO()
    with av.open(file, "w", container, options=settings.get("options")) as output:
        sounds = []
        for track in tracks if isinstance(tracks, list) else [tracks]:
            samples = np.atleast_2d(at_rate(track, rate))
            layout = settings.get("layout", f"{len(samples)}c")
            stream = output.add_stream(codec, rate, settings.get("codec_options"), layout=layout)
            if not settings.get("codec_options"):
                stream.codec_context.bit_rate = 48_000 * len(samples)
            sounds.append((stream, np.ascontiguousarray(samples), layout))
        if picture:
            _add_video(output, "libvpx" if container == "webm" else "mpeg4", picture)
        output.start_encoding()
        stamp = settings.get("stamp", lambda seconds: seconds)
        for stream, samples, layout in sounds:
            if samples.size:
                frame = av.AudioFrame.from_ndarray(samples, "fltp", layout)
                frame.rate, frame.pts = rate, round(start * rate)
                frame.time_base = Fraction(1, rate)
                for packet in stream.encode(frame) + stream.encode(None):
                    if packet.pts is not None:
                        moved = stamp(packet.pts * packet.time_base)
                        packet.pts = packet.dts = round(moved / packet.time_base)
                    output.mux(packet)
    return file.getvalue()


def _add_video(output, codec, seconds):
    stream = output.add_stream(codec, 5, width=32, height=32)
    for index in range(5 * seconds):
        frame = av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8), "rgb24")
        frame.pts = index
        output.mux(stream.encode(frame))
    output.mux(stream.encode(None))


def wav(samples, **settings):
    return encode(samples, "wav", "pcm_f32le", **settings)


def whole(audio):
    """All of an `Audio`, as (channels, samples)."""
    return np.hstack([np.zeros((audio.channels, 0), np.float32), *audio.blocks()])


def decoded(source, **options):
    """The samples and the warnings."""
    audio = open_audio(source, **options)
    return whole(audio), audio.warnings


def located(samples, original, start, end):
    """How many seconds late a stretch of the original lies in `samples`, and how alike it is."""
    piece = original[round(start * RATE) : round(end * RATE)]
    first = int(signal.correlate(samples, piece, "valid").argmax())
    return first / RATE - start, np.corrcoef(samples[first : first + len(piece)], piece)[0, 1]
