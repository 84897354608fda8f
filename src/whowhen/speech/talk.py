"""When one or two people talk, and where the speaker may change, before anyone is identified."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whowhen.frames import Floats, Ints, Mask, mask_of, runs
from whowhen.models.rows import ROW_FRAMES
from whowhen.speech.evidence import Evidence
from whowhen.timeline import Span

# All chosen on simulated conversations.
_OWN_SHARE = 0.4  # our detector's say beside the segmentation model, which often takes music
_SPEECH, _OVERLAP = 0.52, 0.53  # probabilities
_PAUSE_ROWS = 10  # a pause of up to 0.4 s belongs to the speech around it
_SURE, _SURE_ROWS = 0.9, 3  # music and noises pass the threshold now and then, but only just
_SWITCH_ANYWHERE = 0.003  # chance of a new speaker, per row
_SWITCH_AT_CHANGE = 0.5  # the same where the segmentation model hears a change
_SWITCH_AT_PAUSE, _SWITCH_AT_PAUSE_UNAIDED = 0.05, 0.2  # and per 0.4 s of pause, up to four


@dataclass(frozen=True)
class Talk:
    """Masks over all rows; `alone` lists those of one audible speaker, to which `switch` refers."""

    speech: Mask
    overlap: Mask
    alone: Ints
    switch: Floats


def find_talk(
    evidence: Evidence, speech: Sequence[Span] | None = None, uem: Sequence[Span] | None = None
) -> Talk:
    length, windows = len(evidence.speech), evidence.windows
    anyone, two = windows.presence(length) if windows else (evidence.speech, np.zeros(length))
    audible = anyone + _OWN_SHARE * (evidence.speech - anyone) > _SPEECH
    if speech is None:
        talking = _stretches(audible, np.maximum(anyone, evidence.speech) > _SURE)
    else:
        talking = rows_in(speech, length)
    if uem is not None:
        talking &= rows_in(uem, length)
    audible = audible & talking if (audible & talking).any() else talking
    overlap = audible & (two > _OVERLAP)
    if np.array_equal(overlap, audible):
        overlap = np.zeros(length, bool)
    alone = np.flatnonzero(audible & ~overlap)
    pauses = np.minimum((np.diff(alone, prepend=-np.inf) - 1) / _PAUSE_ROWS, 4)
    if windows:
        switch = _SWITCH_AT_CHANGE * windows.changes(alone) + _SWITCH_AT_PAUSE * pauses
    else:
        switch = _SWITCH_AT_PAUSE_UNAIDED * pauses
    return Talk(talking, overlap, alone, switch + _SWITCH_ANYWHERE)


def rows_in(spans: Sequence[Span], length: int) -> Mask:
    """Which of `length` rows lie wholly or partly inside the spans."""
    return np.asarray(mask_of(spans, length * ROW_FRAMES).reshape(-1, ROW_FRAMES).any(axis=1))


def _stretches(audible: Mask, sure: Mask) -> Mask:
    """Audible rows and the short pauses between them, without stretches that are never sure."""
    talking = audible.copy()
    for start, end in runs(~audible).tolist():
        talking[start:end] = end - start <= _PAUSE_ROWS and start > 0 and end < len(audible)
    for start, end in runs(talking).tolist():
        talking[start:end] = sure[start:end].sum() >= _SURE_ROWS
    return talking
