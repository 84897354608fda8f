"""The kinds of feature that the clusters are modelled on, and the frames that take part."""

import numpy as np
from scipy.ndimage import maximum_filter1d

from whowhen.features.analysis import CEPSTRA
from whowhen.features.cepstra import cepstra_of
from whowhen.frames import FRAME_RATE, Floats, Ints, Mask
from whowhen.kernels.tiles import tiled
from whowhen.models.gmm import variance_floor

QUIET_SHARE = 0.25  # of the speech frames; pauses and weak sounds are alike for all speakers
_SURROUNDINGS = 2 * FRAME_RATE
_EMPTY_BAND = 4 * np.log(10)  # 40 dB below the strongest
_FEWEST_BANDS = 8
_DELAY_WEIGHT = 1.0  # against the cepstra, until it is estimated
_DELAY_VARIANCE = 0.25  # samples², about the estimate's own error
_PROSODY_WEIGHT = 0.1 / 0.9
_PROSODY_VARIANCE = 0.1  # a cluster may hold only a few windows


class Stream:
    """One kind of feature of some frames, and the Gaussians that each first cluster gets for it.

    An `automatic` weight is only a start, which the merge loop replaces by its own estimate.
    """

    def __init__(
        self,
        frames: Floats,
        gaussians: int,
        weight: float = 1.0,
        least_variance: float = 0.0,
        *,
        automatic: bool = False,
    ) -> None:
        self.frames = np.ascontiguousarray(frames, np.float32)
        self.tiles = tiled(self.frames)
        self.floor = np.maximum(variance_floor(frames), least_variance)
        self.gaussians, self.weight, self.automatic = gaussians, weight, automatic


def cepstral_stream(mel: Floats, gaussians: int) -> Stream:
    """c1 to c19, of only those bands that hold the voice: a telephone line fills about 15."""
    levels = np.quantile(mel, 0.9, axis=0)
    filled = np.flatnonzero(levels > levels.max() - _EMPTY_BAND)
    if filled[-1] - filled[0] >= _FEWEST_BANDS:
        mel = mel[:, filled[0] : filled[-1] + 1]
    cepstra = cepstra_of(mel, CEPSTRA)[:, 1:]
    if cepstra.shape[1] < CEPSTRA:
        # Diagonal Gaussians that share the work of modelling a correlation gain by merging, and
        # on the telephone that gain outweighs the difference between two voices.
        centred = cepstra - cepstra.mean(axis=0)
        cepstra = centred @ np.linalg.eigh(centred.T @ centred)[1]
    return Stream(cepstra, gaussians)


def delay_stream(delays: Floats) -> Stream:
    return Stream(delays, 1, _DELAY_WEIGHT, _DELAY_VARIANCE, automatic=True)


def prosodic_stream(vectors: Floats) -> Stream:
    return Stream(vectors, 1, _PROSODY_WEIGHT, _PROSODY_VARIANCE)


def telling_frames(mel: Floats, speech: Mask) -> tuple[Ints, Ints]:
    """The speech frames that are loud for their surroundings, and each one's nearest among those.

    The first are positions among the speech frames; the second are positions among the first.
    """
    energy = np.logaddexp.reduce(mel, axis=1)
    relative = (energy - maximum_filter1d(energy, _SURROUNDINGS))[speech]
    kept = np.flatnonzero(relative >= np.quantile(relative, QUIET_SHARE, method="lower"))
    times = np.flatnonzero(speech)
    return kept, np.searchsorted((times[kept[1:]] + times[kept[:-1]]) / 2, times)
