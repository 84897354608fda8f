"""The cues of SRT and WebVTT files, as plain text."""

import html
import re

from whowhen.errors import InputError
from whowhen.formats.fields import clock_seconds, located, span
from whowhen.formats.prose import running_text
from whowhen.formats.srt import WORD_JOINER
from whowhen.timeline import Word
from whowhen.transcript.tokens import Token

_TIMING = re.compile(r"\s*(\d+:[\d:.,]+)\s*-->\s*(\S*)")
_BROKEN_TIMING = re.compile(r"[\d:]{4,12}[,.]\d{3} ?\S{0,4} ?[\d:]{4,12}[,.]\d{3}")
# SubRip has no escapes, so only the tags that players know are taken for tags.
_SRT_MARKUP = re.compile(r"</?(?:[ibus]|font(?: [^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)
_VTT_MARKUP = re.compile(r"</?(?:[ibucv]|ruby|rt|lang|font)(?:[. \t][^<>]*)?>|<[\d:.]{9,}>")
_VTT_ASIDE = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")


def parse(text: str) -> list[Token]:
    """A token for each cue. Numbers, ids, notes, styles and voice tags are not text."""
    is_vtt = text.lstrip().upper().startswith("WEBVTT")
    lines = [*text.split("\n"), ""]
    cues: list[tuple[float, float, list[str]]] = []
    aside = False
    for index, line in enumerate(lines[:-1]):
        opens_block = index == 0 or not lines[index - 1].strip()
        labels_cue = _TIMING.match(lines[index + 1]) and (
            (is_vtt and opens_block) or (not is_vtt and line.strip().isdigit())
        )
        if timing := _TIMING.match(line):
            with located(f"line {index + 1}"):
                times = span(clock_seconds(timing[1], "start"), clock_seconds(timing[2], "end"))
            cues.append((*times, []))
            aside = False
        elif _BROKEN_TIMING.fullmatch(line.strip()):
            raise InputError(f"line {index + 1}: a cue's start and end have --> between them")
        elif line.strip():
            aside = (is_vtt and bool(_VTT_ASIDE.match(line))) if opens_block else aside
            if cues and not aside and not labels_cue:
                cues[-1][2].append(line)
    if not cues and not is_vtt and text.strip():
        raise InputError("no cue has times such as 00:00:01,000 --> 00:00:02,500")
    tokens = (Token(_plain(said, is_vtt), start, end) for start, end, said in cues)
    return [token for token in tokens if token.text]


def _plain(lines: list[str], is_vtt: bool) -> str:
    if is_vtt:
        lines = [html.unescape(_VTT_MARKUP.sub("", line)) for line in lines]
    else:
        lines = [_SRT_MARKUP.sub("", line).replace(WORD_JOINER, "") for line in lines]
    return running_text([Word(line.strip(), 0, 0) for line in lines if line.strip()])
