"""Recognising people across recordings: by enrolled name, or by a lasting label."""

from whowhen.voices.enrolment import enroll
from whowhen.voices.library import Library
from whowhen.voices.links import Links

__all__ = ["Library", "Links", "enroll"]
