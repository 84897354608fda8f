"""Fitting the UVigo system's GMMs to labelled sound."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.ndimage import binary_dilation

from whowhen.features.broadcast import audible, class_features, gender_features, loud
from whowhen.frames import Floats, Mask
from whowhen.models.gmm import Gmm, fit, variance_floor
from whowhen.models.gmm_set import GENDERS

COMPONENTS = 64  # as in the paper
FRAMES_PER_COMPONENT = 10  # the least that training accepts
_MOST_FRAMES = 200_000  # of each model, which bounds memory and time
_EM_STEPS = 8  # after each doubling of the components


class _Sample:
    """Every n-th of the frames that it is given, n doubling whenever there are too many."""

    def __init__(self) -> None:
        self.parts: list[Floats] = []
        self.kept, self.seen, self.stride = 0, 0, 1

    def add(self, frames: Floats) -> None:
        self.parts.append(frames[-self.seen % self.stride :: self.stride].copy())
        self.kept += len(self.parts[-1])
        self.seen += len(frames)
        while self.kept > _MOST_FRAMES:
            self.parts = [np.concatenate(self.parts)[::2].copy()]
            self.kept, self.stride = len(self.parts[0]), 2 * self.stride


def train_gmms(
    examples: Iterable[tuple[str, Floats]], components: int = COMPONENTS
) -> dict[str, Gmm]:
    """Each model for which there is enough sound.

    An example is a label (speech, male, female, music or noise) and a clip's static features.
    """
    samples: defaultdict[str, _Sample] = defaultdict(_Sample)
    for label, features in examples:
        for name, frames in _frames_by_model(label, features):
            samples[name].add(frames)
    gmms = {}
    for name, sample in samples.items():
        if sample.kept >= FRAMES_PER_COMPONENT * components:
            frames = np.concatenate(sample.parts)
            gmms[name] = fit(frames, components, variance_floor(frames), _EM_STEPS)
    return gmms


def _frames_by_model(label: str, features: Floats) -> Iterator[tuple[str, Floats]]:
    if not audible(features).any():
        return
    if label in ("music", "noise"):
        yield label, class_features(features)[audible(features)]
        return
    voiced = loud(features)
    yield "speech", class_features(features)[_without_pauses(features)]
    yield "ubm", features[voiced, 1:]
    if label in GENDERS:
        yield label, gender_features(features)[voiced]


def _without_pauses(features: Floats) -> Mask:
    """Clips of speech usually begin and end in silence, which must not be learnt as speech."""
    energy = features[:, 0]
    floor, peak = np.percentile(energy[audible(features)], [5, 95])
    near: Mask = binary_dilation(energy >= floor + 0.35 * (peak - floor), iterations=15)
    return near
