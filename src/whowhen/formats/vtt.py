"""WebVTT subtitles, with each speaker in a voice tag."""

from html import escape

from whowhen.formats.fields import clock, one_line
from whowhen.formats.passages import subtitles
from whowhen.timeline import Diarization


def render(result: Diarization) -> str:
    """Players do not show voice tags, so without a transcript the name is also the text."""
    blocks = ["WEBVTT\n"]
    for cue in subtitles(result):
        name = escape(one_line(cue.speaker or ""), quote=False)
        voice = f"<v {name}>" if name else ""
        text = escape(cue.text, quote=False) or name
        blocks.append(f"{clock(cue.start, '.')} --> {clock(cue.end, '.')}\n{voice}{text}\n")
    return "\n".join(blocks)
