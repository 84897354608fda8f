"""Results as the objects of other libraries, which only the caller needs to have."""

from typing import Any

from whowhen.timeline import Diarization


def to_pyannote(result: Diarization) -> Any:
    """A `pyannote.core.Annotation`."""
    from pyannote.core import Annotation, Segment

    annotation = Annotation(uri=result.recording or None)
    for track, turn in enumerate(result.turns):
        annotation[Segment(turn.start, turn.end), track] = turn.speaker
    return annotation


def to_whisperx(result: Diarization) -> Any:
    """The pandas table that `whisperx.assign_word_speakers` takes."""
    import pandas

    rows = [(turn.start, turn.end, turn.speaker) for turn in result.turns]
    table = pandas.DataFrame(rows, columns=["start", "end", "speaker"])
    return table.astype({"start": float, "end": float})
