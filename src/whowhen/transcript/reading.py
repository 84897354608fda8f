"""Reading a transcript of any kind into words."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from whowhen.errors import InputError
from whowhen.formats.disk import decode, read_bytes
from whowhen.formats.fields import located
from whowhen.timeline import Word
from whowhen.transcript import ctm, subtitles, whisper
from whowhen.transcript.tokens import as_words

Transcript = str | os.PathLike[str] | Sequence[Word]
"""A transcript's file, or its words."""


def load_transcript(transcript: Transcript, recording: str | None = None) -> tuple[Word, ...]:
    """The words of a JSON, SRT, VTT or CTM file. `recording` picks one from a CTM of several."""
    if isinstance(transcript, str | os.PathLike):
        return parse_transcript(read_bytes(Path(transcript)), transcript, recording)
    return tuple(transcript)


def parse_transcript(
    content: bytes, name: str | os.PathLike[str], recording: str | None = None
) -> tuple[Word, ...]:
    """The words in the content of a file called `name`. Its kind is told by how it starts."""
    suffix = Path(name).suffix.lower()
    with located(name):
        # whisper.cpp writes tokens that are part of a character as they are, which is not UTF-8.
        text = decode(content, "replace" if b'"t_dtw"' in content else "strict")
        opening = text[:999].lstrip()
        if suffix == ".json" or re.match(r"\{|\[\s*[\]{]", opening):
            tokens = whisper.parse(text)
        elif suffix in (".srt", ".vtt") or "-->" in opening:
            tokens = subtitles.parse(text)
        elif suffix == ".ctm" or re.match(r"(;;.*\n)*\S+\s+\S+\s+[\d.]+\s+[\d.]+\s", opening):
            tokens = ctm.parse(text, recording)
        else:
            raise InputError("a transcript needs times: use Whisper's JSON, SRT, VTT or CTM")
        if tokens and all(token.start is None and token.end is None for token in tokens):
            raise InputError('no word or segment has a "start" or an "end"')
    return as_words(tokens)
