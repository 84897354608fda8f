"""The merge test: which clusters are one person."""

from collections.abc import Sequence

import numpy as np

from whowhen.clustering.bandwidth import is_narrow
from whowhen.clustering.greedy import agglomerate
from whowhen.clustering.ties import Ties
from whowhen.clustering.voices import Voices
from whowhen.frames import Floats, Ints
from whowhen.models.rows import ROW_RATE
from whowhen.speech.evidence import Evidence

# Of the row network, the excerpt network and another maker's: the likeness above which two long
# clusters are one voice, and its weight. Constants were chosen mostly on simulated audio.
_ONE_VOICE = (0.685, 0.65, 0.77)
_WEIGHTS = (1.0, 1.0, 10.0)
_ALLOWANCES = (1.0, 1.0, 0.3)  # how much each needs of the terms below
# The more someone says, the odder their oddest seconds are. So this is added for each factor e by
# which the briefer cluster falls short of the longer one, up to ample speech.
_UNEVEN, _AMPLE_SECONDS = 0.065, 100.0
# In a short clip all clusters are a few words, and differ by those. So this is added for each
# factor e by which all its speech falls short.
_SHORT_CLIP, _ENOUGH_SECONDS = 0.3, 15.0
# A brief cluster that is like nobody in the cohort is noise or overlap rather than a person.
_ODD, _BRIEF_SECONDS = 1.3, 10.0
_MINGLING = 0.4  # when there is a seam between the two in every second of the briefer
# At most: against two clusters that take turns; and in favour of two that would, at the others'
# pace. In a lively conversation, two who never meet are probably one.
_APART, _EXPECTED = 0.35, 0.27
# Half of each is reached after these seconds and this share of the briefer cluster's speech,
# since even one voice is now and then told apart from itself.
_MEETING_SECONDS, _MEETING_SHARE = 3.0, 0.04
_UNAIDED = 0.02  # without the segmentation model, less holds two similar people apart
_NARROW = -0.045  # the telephone band leaves less of a voice, so one person's clusters differ more


def margin_for(evidence: Evidence, rows: Ints) -> float:
    """How much more of our networks' likeness a merge needs in this recording than in most."""
    return _UNAIDED * (not evidence.windows) + _NARROW * is_narrow(evidence.bands, rows)


def people_among(views: Sequence[Voices], ties: Ties, margin: float = 0.0) -> Ints:
    """A person for each cluster. Uses up `ties` and the `views` of one or more networks."""
    lengths, commonness = views[0].lengths, views[0].commonness
    weights = np.array(_WEIGHTS[: len(views)]) / sum(_WEIGHTS[: len(views)])
    seconds = lengths.sum() / ROW_RATE
    all_apart = ties.apart.sum() - ties.apart.trace()

    def scores(index: int) -> Floats:
        briefer = np.minimum(lengths, lengths[index]) / ROW_RATE
        longer = np.maximum(lengths, lengths[index]) / ROW_RATE
        oddness = -np.where(lengths < lengths[index], commonness, commonness[index])
        allowance = (
            _UNEVEN * np.log(np.maximum(np.minimum(longer, _AMPLE_SECONDS) / briefer, 1))
            + _ODD * oddness * _BRIEF_SECONDS / (briefer + _BRIEF_SECONDS)
            + _MINGLING * ties.seams[index] / (briefer + 2)
        )
        others = np.maximum(all_apart - 2 * ties.apart[index], 0)
        half = _MEETING_SECONDS + _MEETING_SHARE * briefer
        met, expected = (
            time / (time + half)
            for time in (ties.apart[index], others * briefer * longer / seconds**2)
        )
        likeness = np.array([view.likeness(index) for view in views])
        total: Floats = weights @ (likeness + np.outer(_ALLOWANCES[: len(views)], allowance))
        total += _EXPECTED * expected - _APART * met
        return total

    def merge(kept: int, lost: int) -> None:
        for view in views:
            view.merge(kept, lost)
        ties.merge(kept, lost)

    shortness = np.log(max(_ENOUGH_SECONDS / seconds, 1))
    least = (
        weights @ _ONE_VOICE[: len(views)] + margin * weights[:2].sum() - _SHORT_CLIP * shortness
    )
    return agglomerate(len(lengths), scores, merge, above=least)
