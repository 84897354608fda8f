"""Voiceprints of audio whose speakers are already known."""

from dataclasses import replace

import numpy as np

from whowhen.channels.mix import mono, picked
from whowhen.clustering.second_opinion import OWN_EXCERPTS, by_own_network, heard_again
from whowhen.clustering.voices import lasting
from whowhen.frames import Floats, Ints
from whowhen.job import Job
from whowhen.speech.evidence import Evidence, Listener
from whowhen.speech.talk import rows_in
from whowhen.timeline import Diarization, Span

SPEECH = 0.5  # probability


def voiceprint(listener: Listener, evidence: Evidence, rows: Ints) -> Floats:
    """Of the one person who speaks in these rows."""
    embed = by_own_network(listener.excerpts, evidence.bands)
    again = heard_again(embed, OWN_EXCERPTS, rows, np.zeros_like(rows))
    return lasting(evidence.prints[rows].sum(axis=0, dtype=np.float32), again.sums[0])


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
    result: Diarization, job: Job, channels: str | int, listener: Listener
) -> Diarization:
    """Fills in the voiceprints that the engine did not make."""
    if result.voiceprints.keys() == result.speakers.keys():
        return result
    audio = picked(job.audio, np.array([channels - 1])) if isinstance(channels, int) else job.audio
    evidence = listener(mono(audio), job.threads, lambda _, done: job.progress("voices", done))
    voiceprints = {
        speaker: tuple(voiceprint(listener, evidence, rows).tolist())
        for speaker, rows in rows_alone(result, evidence).items()
        if len(rows)
    }
    return replace(result, voiceprints={**voiceprints, **result.voiceprints})
