"""Diarizing channels that each hold their own people, as in a call or a podcast.

The engine runs once, on the channels laid end to end, so a voice gets one label wherever it is
heard and the bounds on the number of speakers hold for the whole recording.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from whowhen.channels.crosstalk import own_sounds
from whowhen.channels.levels import STEPS_PER_SECOND, Levels
from whowhen.channels.unrolled import Unrolled
from whowhen.frames import Mask
from whowhen.job import Engine, Job
from whowhen.options import SpeakerCount
from whowhen.timeline import Diarization, Sound, Turn

_STRAY_SHARE = 0.15  # of a label's time; so little in another channel is the engine's mistake
_TWO_PEOPLE = 0.5  # seconds in which a label speaks over itself
_LEAST_TALK = 1.0  # seconds that make a person of a channel's only voice

Voice = tuple[str, int]  # an engine's label in one channel


def diarize_separately(engine: Engine, job: Job, levels: Levels) -> Diarization:
    """`job.audio` has the channels that `levels` describes."""
    own = own_sounds(levels)
    unrolled = Unrolled(own)
    result = engine(
        replace(
            job,
            audio=unrolled.audio(job.audio),
            speech=unrolled.forward(job.speech),
            uem=unrolled.forward(job.uem),
        )
    )

    def folded(turns: Iterable[Turn]) -> list[tuple[int, Turn]]:
        return [
            (channel, replace(turn, start=span[0], end=span[1]))
            for turn in turns
            for channel, start, end in unrolled.back(turn.start, turn.end)
            if (span := (start, end) if job.speech else unrolled.trimmed(channel, start, end))
        ]

    placed = folded(result.turns)
    people = _people(placed, own, job.speakers)
    names = {person: f"{person[0]}/{person[1]}" for person in people.values()}
    # A label that the channels parted has a blend for its voiceprint, which could name either.
    heirs = Counter(label for label, _ in names)
    prints = {label: values for label, values in result.voiceprints.items() if heirs[label] == 1}
    return replace(
        result,
        turns=tuple(replace(t, speaker=names[people[t.speaker, channel]]) for channel, t in placed),
        sounds=tuple(
            Sound(start, end, sound.kind)
            for sound in result.sounds
            for _, start, end in unrolled.back(sound.start, sound.end)
        ),
        history=tuple(tuple(turn for _, turn in folded(row)) for row in result.history),
        genders={new: result.genders[p[0]] for p, new in names.items() if p[0] in result.genders},
        voiceprints={new: prints[p[0]] for p, new in names.items() if p[0] in prints},
    )


def _people(placed: list[tuple[int, Turn]], own: Mask, count: SpeakerCount) -> dict[Voice, Voice]:
    """Correct the engine with what the channels prove; a person is named by their main voice."""
    seconds: defaultdict[Voice, float] = defaultdict(float)
    spans: defaultdict[Voice, list[Turn]] = defaultdict(list)
    for channel, turn in placed:
        seconds[turn.speaker, channel] += turn.end - turn.start
        spans[turn.speaker, channel].append(turn)
    voices = sorted(seconds, key=lambda voice: -seconds[voice])
    homes: dict[str, Voice] = {}
    for voice in voices:
        homes.setdefault(voice[0], voice)
    people = {home: home for home in homes.values()}

    def speaking(voice: Voice) -> Mask:
        mask = np.zeros(own.shape[1], bool)
        for turn in spans[voice]:
            mask[round(turn.start * STEPS_PER_SECOND) : round(turn.end * STEPS_PER_SECOND)] = True
        mask &= own[voice[1]]
        return mask

    for voice in voices:
        if voice in people:
            continue
        home = homes[voice[0]]
        resident = next((v for v in voices if v[1] == voice[1] and people.get(v) == v), None)
        stray = seconds[voice] < _STRAY_SHARE * (seconds[voice] + seconds[home])
        other = np.sum(speaking(voice) & speaking(home)) >= _TWO_PEOPLE * STEPS_PER_SECOND
        if resident and stray:
            people[voice] = resident
        elif other and seconds[voice] >= _LEAST_TALK and _make_room(people, count, resident):
            people[voice] = voice
        else:
            people[voice] = resident if resident and other else home
    return people


def _make_room(people: dict[Voice, Voice], count: SpeakerCount, resident: Voice | None) -> bool:
    """Whether one more person is allowed, if need be in place of one who shares a channel."""
    persons = [voice for voice, person in people.items() if voice == person]  # most talk first
    if count.most is None or len(persons) < count.most:
        return True
    first = {person[1]: person for person in reversed(persons)}
    lodgers = [person for person in persons if first[person[1]] != person]
    if resident or not lodgers:
        return False
    people.update({v: first[p[1]] for v, p in people.items() if p == lodgers[-1]})
    return True
