"""Giving each word of a transcript its speaker."""

from whowhen.transcript.assignment import with_words
from whowhen.transcript.reading import Transcript, load_transcript, parse_transcript
from whowhen.transcript.recognition import DEFAULT_MODEL, Recogniser

__all__ = [
    "DEFAULT_MODEL",
    "Recogniser",
    "Transcript",
    "load_transcript",
    "parse_transcript",
    "with_words",
]
