"""Decoding one track so that every sample keeps the time that a player shows."""

import math
from collections.abc import Iterator
from typing import Any

import av
import numpy as np
from av.container import InputContainer

from whowhen.audio.container import format_of
from whowhen.audio.damage import Damage
from whowhen.audio.headers import TAGS
from whowhen.audio.limits import check_length, check_shape
from whowhen.audio.resample import Resampler
from whowhen.errors import InputError
from whowhen.frames import RATE, Floats

# Containers with real timestamps, and the seconds by which sound ones stray. In all others
# FFmpeg makes timestamps up by counting, so they say nothing about what is missing.
_JITTER = {"flac": 0.01, "ogg": 0.07, "mov": 0.1, "matroska": 0.1, "mxf": 0.1, "nut": 0.1}
_JITTER |= {"flv": 0.1, "mpegts": 0.1, "mpeg": 0.2, "asf": 0.3}
_LONGEST_GAP = 600.0  # seconds; in a stream of unknown length, a longer jump is a new clock
_LONGEST_REPEAT = 1.0  # seconds; likewise for a jump back
_LARGEST_MP3_FRAME = 2_881  # bytes; a larger packet has swallowed something else
_AMR_PAUSE = 6  # bytes; a frame no larger stands for 20 ms in which nobody spoke (RFC 4867)
_SMALL_TAG = 1_024  # bytes that may lie between two AAC frames
_RETRIES = 100  # errors in a row after which a container is given up
_SILENCE_BLOCK = 4 * RATE

Piece = av.AudioFrame | float  # sound, or seconds of silence


def decode_track(
    container: InputContainer, stream: av.AudioStream, name: str, damage: Damage, batch: int
) -> Iterator[Floats]:
    """16 kHz blocks, each from `batch` samples or more; their number of channels may change."""
    channels, written, seconds = stream.codec_context.channels, 0, 0.0
    resampler: Resampler | None = None
    form = None
    for piece in _batched(_timed(container, stream, name, damage), batch):
        now = None if isinstance(piece, float) else (piece.rate, piece.layout.nb_channels)
        blocks = []
        if resampler and now != form:
            blocks.append(resampler.flush())
            damage.replaced += resampler.replaced
            resampler = None
        form = now
        if isinstance(piece, float):
            seconds += piece
            if piece > _LONGEST_GAP:  # before hours of silence are made; a live stream has none
                check_length(name, seconds)
        else:
            check_shape(name, piece.layout.nb_channels, piece.rate)
            resampler = resampler or Resampler(piece.rate)
            blocks.append(resampler.feed(_samples(piece)))
            seconds += piece.samples / piece.rate
        for block in blocks:
            written += block.shape[1]
            if block.size:
                yield block
        while (
            not resampler and (missing := min(round(seconds * RATE) - written, _SILENCE_BLOCK)) > 0
        ):
            written += missing
            yield np.zeros((channels, missing), np.float32)


def _samples(frame: av.AudioFrame) -> np.ndarray:
    if frame.format.name.startswith("s64"):  # the one type that PyAV does not hand to NumPy
        (frame,) = av.AudioResampler("fltp").resample(frame)
    samples = frame.to_ndarray()
    return samples if frame.format.is_planar else samples.reshape(frame.samples, -1).T


def _batched(pieces: Iterator[Piece], batch: int) -> Iterator[Piece]:
    """Join frames in C, since converting them one by one would cost more than decoding them."""
    queue = av.AudioFifo()
    for piece in pieces:
        if isinstance(piece, float):
            yield from filter(None, [queue.read(), piece or None])
            continue
        piece.pts = None
        try:
            queue.write(piece)
        except ValueError:  # the rate, layout or type has changed
            yield from filter(None, [queue.read()])
            queue = av.AudioFifo()
            queue.write(piece)
        if queue.samples >= batch and (joined := queue.read()):
            yield joined
    yield from filter(None, [queue.read()])
    yield 0.0  # flushes the resampler


def _timed(
    container: InputContainer, stream: av.AudioStream, name: str, damage: Damage
) -> Iterator[Piece]:
    """The frames, with silence wherever something is missing."""
    jitter = _JITTER.get(format_of(container))
    decoded = _decoded(container, stream, name, damage)
    if jitter is None:
        return _timed_by_size(decoded, damage)
    return _timed_by_stamps(decoded, container, stream, jitter, damage)


def _timed_by_stamps(
    decoded: Iterator[tuple[av.AudioFrame, int, int]],
    container: InputContainer,
    stream: av.AudioStream,
    jitter: float,
    damage: Damage,
) -> Iterator[Piece]:
    unit = float(stream.time_base or 0)
    origin = first_origin = max(container.start_time or 0, 0) / av.time_base
    end = (container.duration or math.inf) / av.time_base + 1
    if container.format.name in ("mpegts", "mpeg") or end == math.inf:
        end, longest = math.inf, _LONGEST_GAP
    else:
        longest = math.inf
    now = 0.0
    for frame, _, lost_bytes in decoded:
        stamp = frame.pts
        late = 0.0 if stamp is None else stamp * unit - origin - now
        if abs(late) > (0.005 if lost_bytes or not now else jitter):
            if origin != first_origin and abs(late + origin - first_origin) <= jitter:
                origin = first_origin  # the jump before this one was a damaged stamp
            elif not -_LONGEST_REPEAT < late < min(longest, end - now):
                origin += late
            elif late > 0:
                if now or lost_bytes:  # sound may well start after the picture
                    damage.lose(now, late)
                now += late
                yield late
            elif late < -jitter:
                continue
        now += frame.samples / frame.rate
        yield frame


def _timed_by_size(
    decoded: Iterator[tuple[av.AudioFrame, int, int]], damage: Damage
) -> Iterator[Piece]:
    """Bytes that do not decode are taken to have had the mean bit rate of those before."""
    heard = filled = 0.0
    heard_bytes = 0
    for frame, size, lost_bytes in decoded:
        if lost_bytes and heard_bytes:
            lost = lost_bytes * heard / heard_bytes
            damage.lose(heard + filled, lost)
            filled += lost
            yield lost
        heard += frame.samples / frame.rate
        heard_bytes += size
        yield frame


def _decoded(
    container: InputContainer, stream: av.AudioStream, name: str, damage: Damage
) -> Iterator[tuple[av.AudioFrame, int, int]]:
    """Each frame, its size in bytes, and the bytes just before it that did not decode."""
    largest = _LARGEST_MP3_FRAME if container.format.name == "mp3" else math.inf
    skips_silently = container.format.name == "aac"
    decode = stream.codec_context.decode
    lost, reached, in_tag, any_sound = 0, math.inf, False, False
    for packet in _packets(container, stream, damage):
        size = packet.size
        if skips_silently and packet.pos is not None:
            lost += int(packet.pos - reached) if packet.pos - reached > _SMALL_TAG else 0
            reached = packet.pos + size
        try:
            frames = decode(packet) if size <= largest else None
        except av.FFmpegError:
            frames = _amr_pause(packet, stream)
        if frames is None:
            in_tag = in_tag or bytes(packet).lstrip(b"\0").startswith(TAGS)
            lost += 0 if in_tag else size
            continue
        for frame in frames:
            yield frame, size, lost
            size = lost = 0
            in_tag, any_sound = False, True
    if lost and not any_sound:
        raise InputError(f"{name}: its audio is damaged or encrypted, and none of it decodes")
    damage.unreadable_end |= lost > 0


def _amr_pause(packet: "av.Packet[Any]", stream: av.AudioStream) -> list[av.AudioFrame] | None:
    """Phones send next to nothing during pauses, and FFmpeg 8 takes those frames for errors."""
    codec = stream.codec_context
    if not (codec.name.startswith("amr") and 0 < packet.size <= _AMR_PAUSE):
        return None
    frame = av.AudioFrame.from_ndarray(np.zeros((1, codec.rate // 50), np.float32), "fltp", "mono")
    frame.rate, frame.pts = codec.rate, packet.pts
    return [frame]


def _packets(
    container: InputContainer, stream: av.AudioStream, damage: Damage
) -> Iterator["av.Packet[Any]"]:
    """Every packet that can be had; after an error, most containers find the next one."""
    failures, last = 0, None
    while failures < _RETRIES:
        try:
            for packet in container.demux(stream):
                if packet.size:
                    failures, last = 0, packet
                    yield packet
            break
        except IndexError:  # PyAV, at the very end, if a stream has appeared on the way
            break
        except av.FFmpegError as error:
            failures += _RETRIES if isinstance(error, av.PatchWelcomeError) else 1
    if failures:
        damage.stuck_at = (last and last.pos) or 0
    yield av.Packet()  # drains the decoder
