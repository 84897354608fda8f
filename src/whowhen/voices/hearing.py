"""Voiceprints of audio whose speakers are already known."""

from dataclasses import replace

import numpy as np

from whowhen.audio.stream import Audio
from whowhen.channels.mix import mono
from whowhen.clustering.second_opinion import by_own_network, lasting_voiceprints
from whowhen.frames import Floats, Ints
from whowhen.speech.evidence import Evidence, Listener
from whowhen.speech.talk import rows_in
from whowhen.timeline import Diarization, Span

SPEECH = 0.5  # probability


def voiceprint(listener: Listener, evidence: Evidence, rows: Ints) -> Floats:
    """Of the one person who speaks in these rows."""
    embed = by_own_network(listener.voiceprints, evidence.bands)
    found: Floats = lasting_voiceprints(embed, rows, np.zeros_like(rows))[0]
    return found


def rows_alone(result: Diarization, evidence: Evidence) -> dict[str, Ints]:
    """The rows in which each speaker, and nobody else, is heard."""
    spans: dict[str, list[Span]] = {}
    for turn in result.turns:
        spans.setdefault(turn.speaker, []).append((turn.start, turn.end))
    length = len(evidence.speech)
    rows = {speaker: np.flatnonzero(rows_in(own, length)) for speaker, own in spans.items()}
    talking = np.bincount(np.concatenate([np.zeros(0, int), *rows.values()]), minlength=length)
    clear = (talking == 1) & (evidence.speech > SPEECH)
    return {speaker: own[clear[own]] for speaker, own in rows.items()}


def with_voiceprints(
    result: Diarization, audio: Audio, listener: Listener, threads: int
) -> Diarization:
    """For the engines that make no voiceprints of their own."""
    if result.voiceprints or not result.turns:
        return result
    evidence = listener(mono(audio), threads)
    voiceprints = {
        speaker: tuple(voiceprint(listener, evidence, rows).tolist())
        for speaker, rows in rows_alone(result, evidence).items()
        if len(rows)
    }
    return replace(result, voiceprints=voiceprints)
