"""Adding a clip to a voice library."""

import io
import re
import wave
from itertools import count
from pathlib import Path

import numpy as np

from whowhen.audio.decode import Source, open_audio
from whowhen.channels.mix import mono
from whowhen.clustering.voices import summed, unit
from whowhen.errors import InputError, OptionError
from whowhen.formats import write_atomically
from whowhen.formats.ids import listed
from whowhen.frames import RATE, Floats, Ints
from whowhen.models.rows import ROW_RATE, RowPrints
from whowhen.speech.evidence import Listener
from whowhen.speech.excerpts import excerpts_of
from whowhen.timeline import Diarization
from whowhen.voices.hearing import SPEECH, rows_alone
from whowhen.voices.library import LEAST_SECONDS, same_name
from whowhen.workers import available_cores, one_blas_thread

_PIECE_ROWS, _PIECES = 2 * ROW_RATE, 15  # a clip has up to 30 s
_NO_FOLDER_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|^$')  # on some system or other
_LONGEST_NAME = 200  # bytes


def enroll(
    name: str,
    source: Source,
    rate: float | None = None,
    *,
    voices: str | Path,
    result: Diarization | None = None,
    speaker: str | None = None,
) -> Path:
    """Save a person's cleanest speech as a new clip in the folder `voices`, and give its path.

    `source` is that person alone, or else the recording of which `result` calls them `speaker`.
    """
    name = name.strip()
    if _NO_FOLDER_NAME.search(name) or len(name.encode(errors="replace")) > _LONGEST_NAME:
        raise OptionError(f"{name!r} cannot be a folder's name, so it cannot be a voice's")
    if (result is None) != (speaker is None):
        raise OptionError("give both a result and its speaker, or neither")
    if result is not None and speaker not in result.speakers:
        raise OptionError(
            f"no speaker is called {speaker!r}; there are {listed(list(result.speakers))}"
        )
    audio = mono(open_audio(source, rate=rate))
    with one_blas_thread():
        evidence = Listener()(audio, available_cores())
    rows: Ints = np.flatnonzero(evidence.speech > SPEECH)
    if result is not None and speaker is not None:
        rows = rows_alone(result, evidence)[speaker]
    if len(rows) < LEAST_SECONDS * ROW_RATE:
        raise InputError(
            f"{audio.name}: has under a second of {speaker or 'one person'} speaking alone"
        )
    [(_, samples)] = excerpts_of(audio, [_most_typical(evidence.prints, rows)])
    return _add(Path(voices), name, _wav(samples))


def _most_typical(prints: RowPrints, rows: Ints) -> Ints:
    """Noise, music and other people all make a piece less like the rest."""
    pieces = np.arange(len(rows)) // _PIECE_ROWS
    sums = summed(prints, rows, pieces)
    best = np.argsort(-unit(sums) @ sums.sum(axis=0))[:_PIECES]
    return rows[np.isin(pieces, best)]


def _wav(samples: Floats) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes((samples / np.abs(samples).max() * 30_000).round().astype(np.int16).data)
    return content.getvalue()


def _add(library: Path, name: str, content: bytes) -> Path:
    from filelock import FileLock

    try:
        library.mkdir(parents=True, exist_ok=True)
        with FileLock(library / ".lock"):
            theirs = (p for p in library.iterdir() if same_name(p.name) == same_name(name))
            folder = next(theirs, library / name)
            path = next(p for n in count(1) if not (p := folder / f"{n:03d}.wav").exists())
            write_atomically(path, content)
    except OSError as error:
        raise InputError(f"{library}: cannot be written: {error.strerror}") from None
    return path
