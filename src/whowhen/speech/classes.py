"""Speech, music or noise, and male or female, from pretrained GMMs."""

from collections.abc import Callable

import numpy as np
from scipy.ndimage import maximum_filter1d, uniform_filter1d

from whowhen.features.broadcast import audible, class_features, gender_features, loud
from whowhen.frames import FRAME_RATE, Floats, Ints
from whowhen.kernels.tiles import tiled
from whowhen.models.adaptation import adapted
from whowhen.models.decoder import decode
from whowhen.models.gmm import log_likelihoods
from whowhen.models.gmm_set import CLASSES, GENDERS, GmmSet
from whowhen.workers import in_parallel

SPEECH, MUSIC, NOISE = range(len(CLASSES))
_SHORTEST = (50, 100, 30)  # frames of each class
_SWITCH_COST = 20.0
_BLOCK = 600 * FRAME_RATE  # the most frames to which the models are adapted at once
_MOST_WEIGHT = 8.0  # of one frame's log-likelihood ratio, so that a click decides nothing
_SURE_SPAN = 60  # frames
_SURE_MARGIN = 2.0  # mean log-likelihood ratio over that span
_SURE_REACH = 30 * FRAME_RATE


def classify(
    features: Floats,
    gmms: GmmSet,
    threads: int = 1,
    progress: Callable[[float], None] = lambda done: None,
) -> Ints:
    """An index into `CLASSES` for each frame of static features."""
    blocks = np.array_split(features, len(features) // _BLOCK + 1)
    parts = []
    for part in in_parallel(lambda block: _classify_block(block, gmms), blocks, threads):
        parts.append(part)
        progress(len(parts) / len(blocks))
    return np.concatenate(parts)


def genders(features: Floats, speakers: Ints, gmms: GmmSet) -> dict[int, str]:
    """The likelier gender of each speaker, given a speaker (or -1) for each frame."""
    leads = np.zeros(speakers.max(initial=-1) + 1)
    for first in range(0, len(features), _BLOCK):
        block, who = features[first : first + _BLOCK], speakers[first : first + _BLOCK]
        rows = np.flatnonzero(loud(block) & (who >= 0))
        frames = tiled(gender_features(block), rows)
        male, female = (log_likelihoods(gmms[name], frames) for name in GENDERS)
        leads += np.bincount(who[rows], female - male, len(leads))
    return {int(one): GENDERS[int(leads[one] > 0)] for one in np.unique(speakers) if one >= 0}


def _classify_block(features: Floats, gmms: GmmSet) -> Ints:
    """Decode with the pretrained models, adapt each to what it was given, and decode again."""
    signal = audible(features)
    if not signal.any():
        return np.full(len(features), NOISE, np.int32)
    frames = class_features(features)
    tiles, models = tiled(frames), [gmms[name] for name in CLASSES]

    def scored() -> Floats:
        raw = np.array([log_likelihoods(model, tiles) for model in models])
        scores: Floats = np.maximum(raw - raw.max(axis=0), -_MOST_WEIGHT)
        scores[:, ~signal] = [[-1], [-1], [0]]
        return scores

    scores = scored()
    # Other sounds can pass for speech, but seldom by the margin that speech reaches now and then.
    margins = uniform_filter1d(scores[SPEECH] - scores[MUSIC:].max(axis=0), _SURE_SPAN)
    needed = _SURE_MARGIN * min(len(features) / (2 * _SURE_SPAN), 1)
    doubt = _MOST_WEIGHT * 2 * (maximum_filter1d(margins, 2 * _SURE_REACH) < needed)
    shortest = [min(length, len(features)) for length in _SHORTEST]
    scores[SPEECH] -= doubt
    classes = decode(scores, shortest, switch_cost=_SWITCH_COST)
    models = [adapted(model, frames[signal & (classes == i)]) for i, model in enumerate(models)]
    scores = scored()
    scores[SPEECH] -= doubt
    return decode(scores, shortest, switch_cost=_SWITCH_COST)
