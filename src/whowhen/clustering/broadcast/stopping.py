"""Whether two clusters are one voice: the stopping rule that the UVigo paper lacks.

A cluster's worth is its marginal likelihood under the prior that MAP adaptation implies: how well
its voice explains it, less a penalty for that voice's freedom. Frames are not independent, so the
penalty is weighted, as BIC's is. The constants were chosen on the simulated tuning recordings.
"""

from collections.abc import Callable

import numpy as np

from whowhen.clustering.broadcast.evidence import frame_counts
from whowhen.clustering.greedy import agglomerate
from whowhen.frames import FRAME_RATE, Floats, Ints, Mask
from whowhen.models.gmm import Gmm
from whowhen.options import SpeakerCount

RELEVANCE = 8
PENALTY = 1.8
AMPLE_FRAMES = 150 * FRAME_RATE  # more of one voice only makes its shades look like people
_DRIFT = 0.1  # log-likelihood per frame by which one voice differs from itself, however long
_CHANNEL_SHARE = 0.5  # of a difference common to all components, which a microphone could cause


def worth(evidence: Floats, penalty: float) -> Floats:
    """The log marginal likelihood of each cluster as one voice, against the UBM."""
    sums = evidence[..., 1:]
    return _worth(evidence[..., 0], np.einsum("...d,...d", sums, sums), sums.shape[-1], penalty)


def merged(
    clusters: Floats,
    ubm: Gmm,
    count: SpeakerCount,
    penalty: float,
    *,
    apart: Mask | None = None,
    most_frames: float = np.inf,
    progress: Callable[[float], None] = lambda done: None,
) -> Ints:
    """A group for each cluster's evidence: merge while that gains, or `count` demands it.

    `apart` marks the pairs that must not end in one group unless the count forces it.
    A cluster of more than `most_frames` counts as if it had only so many.
    """
    totals, scales = clusters.copy(), (ubm.variances**-0.5).astype(np.float32)
    squares = np.square(totals[..., 1:]).sum(axis=2)
    barred = np.zeros((len(totals),) * 2, bool) if apart is None else apart.copy()
    gone_already = np.zeros(len(totals), bool)

    def gains(one: int) -> Floats:
        progress(float(gone_already.mean()))
        weights = np.minimum(most_frames / frame_counts(totals), 1)
        row = _gains(weights[one] * totals[one], totals, squares, weights, scales, penalty)
        row[barred[one]] = -np.inf
        return row

    def merge(kept: int, gone: int) -> None:
        totals[kept] += totals[gone]
        squares[kept] = np.square(totals[kept, :, 1:]).sum(axis=1)
        barred[kept] = barred[:, kept] = barred[kept] | barred[gone]
        gone_already[gone] = True

    groups = agglomerate(len(totals), gains, merge, above=0, fewest=count.fewest)
    if count.most is not None and groups.max() >= count.most:
        totals[:], squares[:] = clusters, np.square(clusters[..., 1:]).sum(axis=2)
        barred[:] = False
        groups = agglomerate(len(totals), gains, merge, above=-np.inf, fewest=count.most)
    return groups


def _worth(counts: Floats, squares: Floats, width: int, penalty: float) -> Floats:
    terms = squares / (counts + RELEVANCE) - penalty * width * np.log1p(counts / RELEVANCE)
    total: Floats = terms.sum(axis=-1) / 2
    return total


def _gains(
    one: Floats, others: Floats, squares: Floats, weights: Floats, scales: Floats, penalty: float
) -> Floats:
    """What merging `one` with each of `others` gains, these scaled by their `weights`.

    `squares` are those of their sums.
    """
    weight, sums, width = weights[:, None], others[..., 1:], scales.shape[1]
    count, counts, squares = one[:, 0], weight * others[..., 0], weight * weight * squares
    own = np.square(one[:, 1:]).sum(axis=1)
    joint = squares + own + 2 * weight * np.einsum("kcd,cd->kc", sums, one[:, 1:])
    gain = _worth(counts + count, joint, width, penalty) - worth(one, penalty)
    gain -= _worth(counts, squares, width, penalty)
    shared = counts * count / (counts + count + 1e-3)
    common = np.einsum("kc,kcd,cd->kd", weight * shared / (counts + RELEVANCE), sums, scales)
    common -= shared @ (one[:, 1:] * scales / (one[:, :1] + RELEVANCE))
    channel = (common * common / (shared @ (scales * scales) + 1e-3)).sum(axis=1) / 2
    frames = 1 / (1 / frame_counts(one) + 1 / np.maximum(counts.sum(axis=1), 1))
    gains: Floats = gain + _CHANNEL_SHARE * channel + _DRIFT * frames
    return gains
