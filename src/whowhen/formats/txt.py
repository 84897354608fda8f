"""A transcript to read: paragraphs, each with its time and speaker."""

from whowhen.formats.passages import heading, paragraphs
from whowhen.timeline import Diarization


def render(result: Diarization) -> str:
    """Without a transcript, a line for each stretch of one speaker."""
    lines = []
    for paragraph in paragraphs(result):
        name, time = heading(paragraph)
        lines.append(f"{time} {': '.join(filter(None, [name, paragraph.text]))}\n")
    return ("\n" if result.words else "").join(lines)
