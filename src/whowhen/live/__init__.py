"""Diarizing audio as it arrives."""

from whowhen.live.stream import Stream

__all__ = ["Stream"]
