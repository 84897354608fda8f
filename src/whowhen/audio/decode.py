"""Opening files, streams and arrays as 16 kHz audio."""

import os
from collections.abc import Iterator, Sequence
from numbers import Number

import av
import numpy as np
from av.container import InputContainer
from numpy.typing import ArrayLike

from whowhen.audio.container import HEAD_BYTES, choose_track, open_container, refusal
from whowhen.audio.damage import (
    Damage,
    claimed_seconds,
    ogg_is_unfinished,
    promised_seconds,
    seconds_by_size,
)
from whowhen.audio.limits import MOST_HOURS, check_length, check_shape
from whowhen.audio.microphones import side_by_side
from whowhen.audio.resample import Resampler
from whowhen.audio.sources import Cursor, Encoded, Stored
from whowhen.audio.stream import Audio
from whowhen.audio.track import decode_track
from whowhen.errors import InputError, OptionError
from whowhen.frames import RATE, Floats

Source = Encoded | ArrayLike | Sequence[Encoded | ArrayLike]

_BLOCK_SECONDS = 4
_BLOCK_SAMPLES = 1 << 21  # over all channels, which bounds memory at high rates
_EXACT_HEADERS = ("flac", "mov", "matroska")  # whose stated length FFmpeg passes on as it is
_SIZE_ERROR = 2  # factor by which a length from the bit rate may be off


def open_audio(source: Source, *, rate: float | None = None, track: int | None = None) -> Audio:
    """A path, bytes, a binary stream, an array with its `rate`, or a list of microphones."""
    if isinstance(source, list | tuple) and not (source and isinstance(source[0], Number)):
        return side_by_side([open_audio(part, rate=rate, track=track) for part in source])
    if isinstance(source, str | os.PathLike | bytes) or hasattr(source, "read"):
        if rate is not None:
            raise OptionError("a rate is for arrays; a file states its own")
        return _from_bytes(Stored(source), track)  # type: ignore[arg-type]
    return _from_array(np.asarray(source), rate)


def _block_length(channels: int, rate: int) -> int:
    return min(_BLOCK_SECONDS * rate, _BLOCK_SAMPLES // channels)


def _from_array(array: np.ndarray, given_rate: float | None) -> Audio:
    if array.dtype.kind not in "fiu" or array.ndim not in (1, 2):
        raise InputError(
            "audio must be a path, a binary stream, or numbers in one or two dimensions, "
            f"not {array.dtype} of shape {array.shape}"
        )
    if given_rate is None:
        raise OptionError("an array needs its sample rate: diarize(samples, rate)")
    samples = np.atleast_2d(array) if array.size else np.zeros((1, 0))
    samples = samples.T if len(samples) > samples.shape[1] > 0 else samples
    (channels, length), rate = samples.shape, round(given_rate)
    check_shape("audio", channels, rate)
    check_length("audio", length / rate)

    def blocks() -> Iterator[Floats]:
        resampler, step = Resampler(rate), _block_length(channels, rate)
        for start in range(0, length, step):
            yield resampler.feed(samples[:, start : start + step])
        if (last := resampler.flush()).size:
            yield last
        audio.warn(*Damage(replaced=resampler.replaced).warnings(length / rate))

    audio = Audio("audio", channels, length / rate, blocks)
    return audio


def _opened(stored: Stored) -> InputContainer:
    try:
        return open_container(Cursor(stored))
    except av.FFmpegError:
        raise refusal(stored.name, stored.read(0, HEAD_BYTES)) from None


def _from_bytes(stored: Stored, track: int | None) -> Audio:
    name = stored.name
    warnings: list[str] = []
    with _opened(stored) as container:
        stream = choose_track(container, name, track)
        tracks, kind = container.streams.audio, container.format.name.split(",")[0]
        channels, index, claimed = stream.channels, stream.index, claimed_seconds(container, stream)
        seconds = container.duration / av.time_base if container.duration else claimed
        if seconds and seconds > MOST_HOURS * 3600:
            rough = seconds_by_size(container, stream, stored.size)
            check_length(name, min(seconds, _SIZE_ERROR * rough))
            seconds = None
        if track is None and len(tracks) > 1:
            warnings.append(
                f"only audio track {tracks.index(stream) + 1} of {len(tracks)} was read; "
                "the track option chooses another"
            )

    def blocks() -> Iterator[Floats]:
        damage, length = Damage(), 0
        with _opened(stored) as container:
            stream = choose_track(container, name, track)
            batch = _block_length(channels, stream.rate)
            for block in decode_track(container, stream, name, damage, batch):
                length += block.shape[1]
                check_length(name, length / RATE)
                yield block
        damage.unreadable_end |= kind == "ogg" and ogg_is_unfinished(stored)
        promised = claimed if kind in _EXACT_HEADERS else promised_seconds(stored, index)
        audio.warn(*damage.warnings(length / RATE, promised))

    audio = Audio(name, channels, seconds, blocks, warnings)
    return audio
