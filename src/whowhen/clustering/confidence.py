"""Turns, each with the chance that it has the right speaker."""

import numpy as np

from whowhen.clustering.voices import unit
from whowhen.frames import Floats, Ints, runs
from whowhen.models.rows import ROW_RATE, RowPrints
from whowhen.timeline import Turn

# A logistic regression, fitted on simulated turns: is this mostly the right speaker?
_BIAS, _LEAD, _LOG_SECONDS = 0.8, 4.5, 0.5


def confident_turns(prints: RowPrints, layers: Ints, centres: Floats) -> tuple[Turn, ...]:
    """A turn is sure when it is long and sounds more like its speaker than like anyone else."""
    turns = []
    for speaker in range(len(centres)):
        for start, end in runs((layers == speaker).any(axis=0)).tolist():
            cosines = centres @ unit(prints[start:end].sum(axis=0, dtype=np.float32))
            own, cosines[speaker] = cosines[speaker], 0
            seconds = (end - start) / ROW_RATE
            odds = _BIAS + _LEAD * (own - cosines.max()) + _LOG_SECONDS * np.log(seconds)
            confidence = round(float(1 / (1 + np.exp(-odds))), 3)
            turns.append(Turn(start / ROW_RATE, end / ROW_RATE, str(speaker), confidence))
    return tuple(turns)
