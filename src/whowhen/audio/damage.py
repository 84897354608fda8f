"""What is missing from a recording, and what its header promised."""

from dataclasses import dataclass, field
from itertools import islice

import av
from av.container import InputContainer

from whowhen.audio.container import open_container
from whowhen.audio.sources import Cursor, Stored

_PLACES_NAMED = 3
_SAME_PLACE = 1.0  # seconds between losses that are reported as one
_SHORTFALL = 0.25  # seconds by which codec padding can make a header overstate
_UNKNOWN_SIZE = 0x7F000000  # bytes: programs that write to a pipe put this or more in the header
_OGG_PAGE_BYTES = 65_307  # the largest page (RFC 3533)
_OGG_LAST_PAGE = 4  # flag in a page's sixth byte
_SAMPLED_PACKETS = 2_000


def clock(seconds: float) -> str:
    """A time as a player shows it."""
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:{minutes % 60:02d}" if minutes >= 60 else minutes
    return f"{hours}:{tenths / 10:04.1f}"


@dataclass
class Damage:
    """Filled in while a track is decoded."""

    gaps: list[tuple[float, float]] = field(default_factory=list)  # (time, seconds lost)
    replaced: int = 0  # samples that were no numbers
    unreadable_end: bool = False

    def lose(self, time: float, seconds: float) -> None:
        if self.gaps and time - sum(self.gaps[-1]) < _SAME_PLACE:
            time, earlier = self.gaps.pop()
            seconds += earlier
        self.gaps.append((time, seconds))

    def warnings(self, decoded: float, promised: float | None = None) -> list[str]:
        found = []
        if self.gaps:
            places = ", ".join(clock(time) for time, _ in self.gaps[:_PLACES_NAMED])
            if len(self.gaps) > _PLACES_NAMED:
                places += f" and {len(self.gaps) - _PLACES_NAMED} more"
            lost = sum(seconds for _, seconds in self.gaps)
            found.append(f"{lost:.2f} s are damaged or missing at {places}; taken as silence")
        if promised and promised - decoded > _SHORTFALL:
            found.append(
                f"cut short at {clock(decoded)}: {promised - decoded:.1f} s of the "
                f"{clock(promised)} in its header are missing"
            )
        elif self.unreadable_end:
            found.append(f"cut short at {clock(decoded)}: an unknown length after that is missing")
        if self.replaced:
            found.append(f"{self.replaced} samples are NaN or infinite; taken as silence")
        return found


def claimed_seconds(container: InputContainer, stream: av.AudioStream) -> float | None:
    """The track's own length, which in a video may be less than the picture's."""
    if stream.duration and stream.time_base:
        return float(stream.duration * stream.time_base)
    try:
        hours, minutes, seconds = map(float, stream.metadata["DURATION"].split(":"))  # Matroska
        return 3600 * hours + 60 * minutes + seconds
    except (KeyError, ValueError):
        alone = len(container.streams) == 1
        return container.duration / av.time_base if alone and container.duration else None


def promised_seconds(stored: Stored, stream_index: int) -> float | None:
    """The length that the header states.

    Where FFmpeg knows the file's size it corrects or guesses the length, so the size is withheld.
    """
    try:
        with open_container(Cursor(stored, seekable=False), hurry=True) as container:
            stream = container.streams[stream_index]
            assert isinstance(stream, av.AudioStream)
            seconds = claimed_seconds(container, stream)
            size = (seconds or 0) * (stream.bit_rate or 0) / 8
            return None if size >= _UNKNOWN_SIZE else seconds
    except (av.FFmpegError, IndexError, AssertionError):
        return None


def ogg_is_unfinished(stored: Stored) -> bool:
    """An Ogg file states no length, but marks its last page."""
    tail = stored.read(max(stored.size - _OGG_PAGE_BYTES, 0), _OGG_PAGE_BYTES)
    _, found, page = tail.rpartition(b"OggS\0")
    return not (found and page and page[0] & _OGG_LAST_PAGE)


def seconds_by_size(container: InputContainer, stream: av.AudioStream, size: int) -> float:
    """A rough length from the first packets, to tell a very long file from a wrong header."""
    seconds = used = 0.0
    try:
        for packet in islice(container.demux(stream), _SAMPLED_PACKETS):
            seconds += float((packet.duration or 0) * (stream.time_base or 0))
            used = max(used + packet.size, packet.pos or 0)
    except av.FFmpegError:
        pass
    return seconds * size / max(used, 1)
