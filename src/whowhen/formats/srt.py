"""SubRip subtitles, each starting with its speaker's name."""

import re

from whowhen.formats.fields import clock, one_line
from whowhen.formats.passages import subtitles
from whowhen.timeline import Diarization

WORD_JOINER = "\u2060"
# SubRip has no escapes. An invisible character keeps players from seeing a tag or a timing.
_MARKUP = re.compile(r"<(?=\s*/?\w[^<>]*>)|\{(?=\\)|(?<=\d) ?--(?=>)")


def render(result: Diarization) -> str:
    """Without a transcript, each turn shows the name alone."""
    cues = []
    for number, cue in enumerate(subtitles(result), 1):
        text = ": ".join(filter(None, [one_line(cue.speaker or ""), cue.text]))
        shown = _MARKUP.sub(rf"\g<0>{WORD_JOINER}", text)
        cues.append(f"{number}\n{clock(cue.start, ',')} --> {clock(cue.end, ',')}\n{shown}\n\n")
    return "".join(cues)
