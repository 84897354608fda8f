"""Everything that the ICSI system measures in a recording, from one reading of it."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whowhen.audio.stream import Audio
from whowhen.features import formants, pitch
from whowhen.features.cepstra import BANDS, cepstra_of, framewise
from whowhen.features.filterbank import filterbank
from whowhen.features.pile import Pile
from whowhen.frames import HOP, RATE, Floats

CEPSTRA = 19
_WINDOW = np.hamming(480).astype(np.float32)  # 30 ms
_WIDEST = formants.WINDOW_LENGTH
_COLUMNS = BANDS + 3 + formants.FORMANTS


@dataclass(frozen=True)
class Analysis:
    """One row a frame. The properties name its columns; undefined values are NaN."""

    table: Floats
    duration: float

    def __len__(self) -> int:
        return len(self.table)

    def __getitem__(self, frames: slice) -> "Analysis":
        table = self.table[frames]
        return Analysis(table, len(table) * HOP / RATE)

    @property
    def mel(self) -> Floats:
        """Log mel energies."""
        return self.table[:, :BANDS]

    @property
    def cepstra(self) -> Floats:
        """c1 to c19, computed at each use."""
        return cepstra_of(self.mel, CEPSTRA)[:, 1:]

    @property
    def crossings(self) -> Floats:
        """Zero crossings per sample."""
        return self.table[:, BANDS]

    @property
    def pitch(self) -> Floats:
        return self.table[:, BANDS + 1]

    @property
    def harmonicity(self) -> Floats:
        return self.table[:, BANDS + 2]

    @property
    def formants(self) -> Floats:
        return self.table[:, BANDS + 3 :]


def analyse(
    audio: Audio,
    *,
    prosody: bool = True,
    threads: int = 1,
    progress: Callable[[float], None] = lambda done: None,
) -> Analysis:
    """Without `prosody`, pitch, harmonicity and formants are left undefined."""
    tables, read = Pile(np.zeros((0, _COLUMNS), np.float32)), 0
    for table, read in framewise(audio, lambda chunk: _measure(chunk, prosody), _WIDEST, threads):
        tables.add(table)
        progress(audio.share(read))
    return Analysis(tables.whole(), read / RATE)


def _measure(samples: Floats, prosody: bool) -> Floats:
    def narrowed(window_length: int) -> Floats:
        excess = (_WIDEST - window_length) // 2
        return samples[excess : len(samples) - excess]

    mel = filterbank(narrowed(len(_WINDOW)), bands=BANDS, window=_WINDOW)
    table = np.full((len(mel), _COLUMNS), np.nan, np.float32)
    columns = Analysis(table, 0)
    columns.mel[:] = mel
    columns.crossings[:] = _crossings(narrowed(len(_WINDOW)), len(table))
    if prosody:
        columns.pitch[:] = pitch.pitch(narrowed(pitch.WINDOW_LENGTH))
        columns.harmonicity[:] = pitch.harmonicity(narrowed(pitch.WINDOW_LENGTH))
        columns.formants[:] = formants.formants(samples)
    return table


def _crossings(samples: Floats, frames: int) -> Floats:
    span = len(_WINDOW) // HOP
    hops = samples[: (frames + span - 1) * HOP].reshape(-1, HOP)
    above = hops > hops.mean(axis=1, keepdims=True)
    rates = np.count_nonzero(above[:, 1:] != above[:, :-1], axis=1) / (HOP - 1)
    return np.convolve(rates, np.ones(span) / span, "valid")[:frames]
