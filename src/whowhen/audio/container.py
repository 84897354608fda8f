"""Opening a media container so that it can reach nothing but its own bytes."""

import re
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Disposition

from whowhen.audio.limits import check_shape
from whowhen.errors import InputError

HEAD_BYTES = 512
_BUFFER_BYTES = 1 << 18
_REFERRING = {"concat", "dash", "hls", "imf", "rtp", "rtsp", "sap", "sdp", "vobsub"}
_FORMATS = ",".join(sorted(av.formats_available - _REFERRING))
_PLAYLIST = re.compile(
    rb"\W*(EXTM3U|ffconcat|playlist\]|v=0\s|file '|https?://)|.*<(MPD|ASX|playlist|smil)\b",
    re.IGNORECASE | re.DOTALL,
)


def open_container(file: Any, *, hurry: bool = False) -> InputContainer:
    """Open a file-like object; with `hurry`, read as little of it as possible first.

    No protocol is allowed, so a format that names another file or a host cannot follow it.
    """
    options = {"protocol_whitelist": "none", "format_whitelist": _FORMATS}
    if hurry:
        options |= {"probesize": "32", "analyzeduration": "1", "max_probe_packets": "1"}
    return av.open(
        file, "r", container_options=options, buffer_size=_BUFFER_BYTES, metadata_errors="replace"
    )


def refusal(name: str, head: bytes) -> InputError:
    """Why something that starts with `head` could not be opened."""
    if not head:
        return InputError(f"{name}: is empty")
    if _PLAYLIST.match(head) or name.lower().endswith((".m3u", ".m3u8", ".pls", ".cue")):
        return InputError(f"{name}: is a playlist; name the audio files themselves")
    if head[4:8] == b"ftyp":
        return InputError(f"{name}: its MP4 index is missing or damaged; was it cut short?")
    return InputError(f"{name}: is not an audio or video file, or its header is damaged")


def choose_track(container: InputContainer, name: str, track: int | None) -> av.AudioStream:
    """Audio track number `track`, counted from 1, or else the one that a player would start."""
    tracks = container.streams.audio
    if not tracks:
        raise InputError(f"{name}: has no audio track")
    if track is None:
        chosen = next((t for t in tracks if t.disposition & Disposition.default), tracks[0])
    elif track <= len(tracks):
        chosen = tracks[track - 1]
    else:
        raise InputError(f"{name}: has no audio track {track}, only {len(tracks)}")
    if not chosen.codec_context or not chosen.channels:
        raise InputError(f"{name}: its audio is damaged, or in a codec that cannot be decoded")
    check_shape(name, chosen.channels, chosen.rate)
    for stream in container.streams:
        if stream is not chosen:
            stream.discard = Discard.all
    return chosen
