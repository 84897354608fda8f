"""What a file says about its own length."""

from contextlib import suppress
from itertools import islice

import av
from av.container import InputContainer

from whowhen.audio.container import HURRIED, format_of, opened_track
from whowhen.audio.limits import MOST_HOURS, check_length
from whowhen.audio.sources import Cursor, Stored
from whowhen.errors import InputError

TAGS = (b"ID3", b"TAG", b"APETAGEX", b"LYRICSBEGIN")  # follow a file, or lie between joined ones

_AS_STATED = ("flac", "matroska", "mov")
_FITTED_TO_SIZE = ("aiff", "au", "avi", "caf", "nistsphere", "w64", "wav")
_ENDLESS = 1 << 40  # bytes
_PLACEHOLDER = 0x7F000000  # bytes: programs that write to a pipe state this or more
_OGG_PAGE_BYTES = 65_307  # the largest page (RFC 3533)
_OGG_FIRST, _OGG_LAST = 2, 4  # flags in a page's sixth byte
_WAV_SLACK = 4_096  # bytes after a WAV's stated end that may be padding
_SAMPLED_PACKETS = 2_000
_RATE_ERROR = 2  # factor by which a length from the first packets' bit rate may be off


def expected_seconds(
    container: InputContainer, stream: av.AudioStream, stored: Stored
) -> float | None:
    """The length to show progress against. Too long a file is refused, a wrong header ignored."""
    seconds = _claimed(container, stream) or 0
    if seconds <= MOST_HOURS * 3600:
        return seconds if seconds > 0 else None
    sampled = used = 0.0
    try:
        for packet in islice(container.demux(stream), _SAMPLED_PACKETS):
            sampled += float((packet.duration or 0) * (stream.time_base or 0))
            used = max(used + packet.size, packet.pos or 0)
    except (av.FFmpegError, IndexError):
        return None
    check_length(stored.name, _RATE_ERROR * sampled * stored.size / max(used, 1))
    return None


def promised_seconds(stored: Stored, track: int | None, kind: str) -> float | None:
    """The length that the header states, where it states one.

    FFmpeg corrects or guesses a length from the file's size, so it is told other sizes.
    """

    def claim(size: int) -> tuple[float | None, int]:
        try:
            with opened_track(Cursor(stored, size=size), track, HURRIED) as (container, stream):
                return _claimed(container, stream), stream.codec_context.bit_rate or 0
        except InputError:
            return None, 0

    if kind in _FITTED_TO_SIZE:
        seconds, bit_rate = claim(_ENDLESS)
        return seconds if (seconds or 0) * bit_rate / 8 < _PLACEHOLDER else None
    if kind == "asf":
        return claim(0)[0]
    if kind == "mp3":
        seconds, _ = claim(stored.size)
        return seconds if seconds == claim(stored.size * 99 // 100)[0] else None
    return claim(stored.size)[0] if kind in _AS_STATED else None


def wav_is_unfinished(stored: Stored) -> bool:
    """Whether sound follows the stated end, as when a recorder lost power or passed 4 GB."""
    head = stored.read(0, 28)
    size = {b"RIFF": head[4:8], b"RF64": head[20:28], b"BW64": head[20:28]}.get(head[:4])
    if size is None or head[8:12] != b"WAVE":
        return False
    end = 8 + int.from_bytes(size, "little")
    is_tag = stored.read(end, 16).lstrip(b"\0").upper().startswith(TAGS)
    return stored.size - end > _WAV_SLACK and not is_tag


def ogg_is_unfinished(stored: Stored) -> bool:
    """An Ogg file states no length, but marks its last page."""
    tail = stored.read(max(stored.size - _OGG_PAGE_BYTES, 0), _OGG_PAGE_BYTES)
    _, found, page = tail.rpartition(b"OggS\0")
    return not (found and page and page[0] & _OGG_LAST)


def next_ogg_link(stored: Stored, position: int) -> int | None:
    """Where a new chained stream begins, within a few pages after `position`."""
    offset = stored.read(position + 1, 3 * _OGG_PAGE_BYTES).find(b"OggS\0%c" % _OGG_FIRST)
    return position + 1 + offset if offset >= 0 else None


def _claimed(container: InputContainer, stream: av.AudioStream) -> float | None:
    """The track's own length, which in a video may be less than the picture's."""
    whole = container.duration / av.time_base if container.duration else None
    if whole and format_of(container) == "matroska":  # states the end, and may not start at 0
        with suppress(KeyError, ValueError):
            hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))
            whole = min(3600 * hours + 60 * minutes + seconds, whole)
        return whole - max(container.start_time or 0, 0) / av.time_base
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    return whole
