"""Opening files, streams and arrays as 16 kHz audio."""

import os
from collections.abc import Iterator, Sequence
from numbers import Number

import numpy as np
from numpy.typing import ArrayLike

from whowhen.audio.container import UNBOUNDED, UNPARSED, format_of, opened_track
from whowhen.audio.damage import Damage
from whowhen.audio.downmix import with_channels
from whowhen.audio.headers import (
    expected_seconds,
    next_ogg_link,
    ogg_is_unfinished,
    promised_seconds,
    wav_is_unfinished,
)
from whowhen.audio.limits import check_length, check_shape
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


def _from_bytes(stored: Stored, track: int | None) -> Audio:
    options = UNBOUNDED if wav_is_unfinished(stored) else None
    with opened_track(Cursor(stored), track, options) as (container, stream):
        kind, tracks = format_of(container), container.streams.audio
        channels = stream.codec_context.channels
        number, seconds = tracks.index(stream) + 1, expected_seconds(container, stream, stored)
    if kind == "aac":
        options = UNPARSED  # the parser hides the bytes that were skipped

    def blocks() -> Iterator[Floats]:
        damage, length = Damage(), 0
        for block in _linked(stored, track, options, damage):
            length += block.shape[1]
            check_length(stored.name, length / RATE)
            yield with_channels(block, channels)
        damage.unreadable_end |= kind == "ogg" and ogg_is_unfinished(stored)
        audio.warn(*damage.warnings(length / RATE, promised_seconds(stored, track, kind)))

    audio = Audio(stored.name, channels, seconds, blocks)
    if track is None and len(tracks) > 1:
        audio.warn(
            f"only audio track {number} of {len(tracks)} was read; the track option chooses another"
        )
    return audio


def _linked(
    stored: Stored, track: int | None, options: dict[str, str] | None, damage: Damage
) -> Iterator[Floats]:
    """All blocks. FFmpeg stops where a chained Ogg changes its layout, so that is opened anew."""
    first, length = 0, 0
    while True:
        with opened_track(Cursor(stored, first=first), track, options) as (container, stream):
            kind = format_of(container)
            batch = _block_length(stream.codec_context.channels, stream.codec_context.rate)
            for block in decode_track(container, stream, stored.name, damage, batch):
                length += block.shape[1]
                yield block
        if kind != "ogg" or damage.stuck_at is None:
            return
        if (link := next_ogg_link(stored, first + damage.stuck_at)) is None:
            return
        first, damage.start, damage.stuck_at = link, length / RATE, None
