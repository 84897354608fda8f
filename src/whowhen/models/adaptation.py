"""Maximum a posteriori (MAP) adaptation of a GMM."""

import numpy as np

from whowhen.frames import Floats
from whowhen.models.gmm import Gmm, Statistics, maximised, statistics

RELEVANCE = 16  # frames that each component's prior is worth; the customary value
_MOST_FRAMES = 30_000  # more would change nothing


def adapted(gmm: Gmm, frames: Floats, *, means_only: bool = True) -> Gmm:
    """The model moved towards the frames, each component as far as its share of them allows."""
    seen = statistics(gmm, frames[:: len(frames) // _MOST_FRAMES + 1])
    with_prior = Statistics(
        seen.counts + RELEVANCE,
        seen.sums + RELEVANCE * gmm.means,
        seen.squares + RELEVANCE * (gmm.variances + np.square(gmm.means)),
        seen.log_likelihood,
    )
    moved = maximised(gmm, with_prior, floor=gmm.variances / 10)
    return Gmm(gmm.weights, moved.means, gmm.variances) if means_only else moved
