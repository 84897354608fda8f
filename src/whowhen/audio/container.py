"""Opening a media container so that it can reach nothing but its own bytes."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import PurePath
from typing import Any, Protocol

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from whowhen.audio.limits import check_shape
from whowhen.errors import InputError

HEAD_BYTES = 512
HURRIED = {"probesize": "32", "analyzeduration": "1", "max_probe_packets": "1"}
UNPARSED = {"fflags": "+noparse+nofillin"}
UNBOUNDED = {"ignore_length": "1"}

_BUFFER_BYTES = 1 << 18
_NOT_MEDIA = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp", "tty", "vobsub"}
_GUESSED = {"s8", "s16le", "u8", "u16le"}  # FFmpeg would take any such file for 44.1 kHz
_BARE = (".pcm", ".raw", ".sb", ".sw", ".ub", ".uw", ".vox")
# Telephone systems write one channel with no header, and the suffix stands for format and rate.
_TELEPHONY = {
    **dict.fromkeys((".ul", ".ulaw", ".mulaw", ".pcmu"), ("mulaw", "8000")),
    **dict.fromkeys((".al", ".alaw", ".pcma"), ("alaw", "8000")),
    ".sln16": ("sln", "16000"),
}
_HEADERS = (b"RIFF", b".snd", b"NIST")
_CONFINED = {
    "protocol_whitelist": "none",  # so no format can follow a name to another file or a host
    "format_whitelist": ",".join(sorted(av.formats_available - _NOT_MEDIA - _GUESSED)),
}
# Tags need not be UTF-8. PyAV 18, the last for Python 3.11, must be told so; 19 refuses to be.
_ANY_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__[:3] == "18." else {}
_PLAYLIST = re.compile(
    rb"\W*(EXTM3U|ffconcat|playlist\]|v=0\s|file '|https?://|<.*?\b(MPD|ASX|playlist|smil)\b)",
    re.IGNORECASE | re.DOTALL,
)


class Interrupt(Exception):
    """Carries a Ctrl-C out of a file's `read`, where PyAV would print it and go on."""


class Readable(Protocol):
    """A file for PyAV; `head` is its first bytes, as far as they have been read."""

    name: str
    head: bytes

    def read(self, count: int) -> bytes: ...


@contextmanager
def opened_track(
    file: Readable, track: int | None, options: dict[str, str] | None = None
) -> Iterator[tuple[InputContainer, av.AudioStream]]:
    """Audio track number `track`, counted from 1, or else the one that a player would start."""
    with _opened(file, _CONFINED | (options or {})) as container:
        chosen = _choice(container, file, track)
        if not (codec := chosen.codec_context):
            raise InputError(f"{file.name}: its audio is in a codec that cannot be decoded")
        if not codec.channels:  # only the suffix suggested a format
            raise _refusal(file)
        check_shape(file.name, codec.channels, codec.rate)
        for stream in container.streams:
            if stream is not chosen:
                stream.discard = Discard.all
        yield container, chosen


def format_of(container: InputContainer) -> str:
    """FFmpeg's first name for the container's family: `mov` for MP4, `matroska` for WebM."""
    return container.format.name.split(",")[0]


@contextmanager
def _opened(file: Readable, options: dict[str, str]) -> Iterator[InputContainer]:
    format = None
    if _suffix(file) in _TELEPHONY and not file.head.startswith(_HEADERS):
        format, options["sample_rate"] = _TELEPHONY[_suffix(file)]
    try:
        try:
            container = av.open(
                file, "r", format, container_options=options, buffer_size=_BUFFER_BYTES, **_ANY_TAGS
            )
        except av.FFmpegError:
            raise _refusal(file) from None
        with container:
            yield container
    except Interrupt:
        raise KeyboardInterrupt from None


def _suffix(file: Readable) -> str:
    return PurePath(file.name).suffix.lower()


def _choice(container: InputContainer, file: Readable, track: int | None) -> av.AudioStream:
    tracks = container.streams.audio
    if not tracks:
        is_picture = container.streams.video and _suffix(file) not in _BARE
        raise InputError(f"{file.name}: has no audio track") if is_picture else _refusal(file)
    if track is None:
        return next((t for t in tracks if t.disposition & Disposition.default), tracks[0])
    if track > len(tracks):
        raise InputError(f"{file.name}: has no audio track {track}, only {len(tracks)}")
    return tracks[track - 1]


def _refusal(file: Readable) -> InputError:
    if not file.head:
        cause = "is empty"
    elif _PLAYLIST.match(file.head) or _suffix(file) in (".m3u", ".m3u8", ".cue"):
        cause = "is a playlist; name the audio files themselves"
    elif file.head[4:8] == b"ftyp":
        cause = "its MP4 index is missing or damaged; was it cut short?"
    elif _suffix(file) in _BARE:
        cause = "has no header to tell its rate and sample type; convert it to WAV"
    else:
        cause = "is not an audio or video file, or its header is damaged"
    return InputError(f"{file.name}: {cause}")
