"""Pairing a recording's speakers with known people. A wrong name is worse than none."""

from functools import cache

import numpy as np

from whowhen.clustering.voices import lasting
from whowhen.frames import Floats
from whowhen.models.cohort import Cohort, by_chance, cohort

# Cosines of the shipped networks, chosen on simulated conversations.
_LEAST = 0.58  # among a handful of people; about 3% of the named speech was then wrong
_PER_TENFOLD = 0.04  # more people bring more chance resemblances
_LEAD = 0.06  # over the next likeliest person


@cache
def _lasting_cohort() -> Cohort:
    return Cohort(lasting(cohort("rows").prints, cohort("excerpts").prints))


def matches(heard: Floats, known: Floats) -> dict[int, int]:
    """Index in `heard` to index in `known`, one to one; both hold unit voiceprints as rows."""
    if not len(heard) or not len(known):
        return {}
    others = _lasting_cohort()
    cosines = heard @ known.T - by_chance(
        others.commonness(heard)[:, None], others.commonness(known)
    )
    least = _LEAST + _PER_TENFOLD * max(np.log10(len(known)) - 1, 0)
    ranked = np.sort(np.pad(cosines, ((0, 0), (1, 0)), constant_values=-1), axis=1)
    pairs = {}
    for speaker, person in enumerate(cosines.argmax(axis=1).tolist()):
        second, best = ranked[speaker, -2:]
        if best >= max(least, second + _LEAD) and cosines[:, person].argmax() == speaker:
            pairs[speaker] = person
    return pairs
