"""Pairing a recording's speakers with known people. A wrong name is worse than none."""

from functools import cache

import numpy as np

from whowhen.clustering.voices import lasting
from whowhen.frames import Floats
from whowhen.models.cohort import TELEPHONE_FILE, Cohort, by_chance, cohort

# Cosines of the shipped networks, chosen on simulated conversations.
_LEAST = 0.58  # among a handful of people; about 1% of the named speech was then a stranger's
_PER_TENFOLD = 0.04  # more people bring more chance resemblances
_LEAD = 0.06  # over the next likeliest person


@cache
def _lasting_cohort() -> Cohort:
    return Cohort(_off_the_line(lasting(cohort("rows").prints, cohort("excerpts").prints)))


def _off_the_line(prints: Floats) -> Floats:
    """Without what all telephone voices share, which would make any two callers alike."""
    shared = np.load(TELEPHONE_FILE)
    rest = prints - prints @ shared.T @ shared
    return lasting(*np.split(rest, [cohort("rows").prints.shape[1]], axis=-1))


def matches(heard: Floats, known: Floats, margin: float = 0.0) -> dict[int, int]:
    """Index in `heard` to index in `known`, one to one.

    `heard` has a voiceprint for each speaker; `known` several for each person, of which the
    likeliest counts.
    """
    if not len(heard) or not len(known):
        return {}
    others = _lasting_cohort()
    people, heard = len(known), _off_the_line(heard)
    known = _off_the_line(known.reshape(-1, known.shape[-1]))
    chance = by_chance(others.commonness(heard)[:, None], others.commonness(known))
    cosines = (heard @ known.T - chance).reshape(len(heard), people, -1).max(axis=2)
    least = _LEAST + margin + _PER_TENFOLD * max(np.log10(people) - 1, 0)
    ranked = np.sort(np.pad(cosines, ((0, 0), (1, 0)), constant_values=-1), axis=1)
    pairs = {}
    for speaker, person in enumerate(cosines.argmax(axis=1).tolist()):
        second, best = ranked[speaker, -2:]
        if best >= max(least, second + _LEAD) and cosines[:, person].argmax() == speaker:
            pairs[speaker] = person
    return pairs
