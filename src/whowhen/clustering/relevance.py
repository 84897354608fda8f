"""The information bottleneck's relevance variables, and realignment in their space.

Each variable is a Gaussian with one piece's mean and a share of the recording's variance. The
constants of the two streams are those of Idiap's IBDiarization.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from whowhen.frames import Floats, Ints, Mask
from whowhen.models.decoder import decode

_CEPSTRAL_GAUSSIANS = 400  # at most, or time would grow with the square of the length
_DELAY_GAUSSIANS = 48
_DELAY_SHARPNESS = 60  # the recording's variance over a Gaussian's
_LEAST_DELAY_VARIANCE = 0.25  # square samples
_SAME_SEAT = 0.7  # Bhattacharyya coefficient
_NEGLIGIBLE = 0.01  # posterior
_SMOOTHING = 0.01  # share of each cluster's distribution that is spread evenly
_FRAMES_AT_ONCE = 2000
_BLOCK = 60_000  # frames decoded at once


def cepstral_relevance(frames: Floats, lengths: Ints) -> sparse.csr_array:
    """p(y|frame), all on the nearest Gaussian. `lengths` are those of consecutive pieces."""
    scale = 1 / np.maximum(frames.std(axis=0), 1e-3)
    closeness = _closeness(frames, lengths, scale, _CEPSTRAL_GAUSSIANS)
    winners = np.concatenate([closeness(block).argmax(axis=1) for block in _blocks(frames)])
    ones, width = np.ones(len(frames), np.float32), min(len(lengths), _CEPSTRAL_GAUSSIANS)
    return sparse.csr_array((ones, winners, np.arange(len(frames) + 1)), (len(frames), width))


def delay_relevance(delays: Floats, lengths: Ints) -> sparse.csr_array:
    """p(y|frame) as true posteriors, since one seat's Gaussians all but coincide."""
    variance = np.maximum(delays.var(axis=0) / _DELAY_SHARPNESS, _LEAST_DELAY_VARIANCE)
    closeness = _closeness(delays, lengths, variance**-0.5, _DELAY_GAUSSIANS)
    parts = []
    for scores in map(closeness, _blocks(delays)):
        shares = np.exp(scores - scores.max(axis=1, keepdims=True))
        shares[shares < _NEGLIGIBLE] = 0
        parts.append(sparse.csr_array(shares / shares.sum(axis=1, keepdims=True)))
    return sparse.vstack(parts, format="csr")


def joint_distribution(relevance: sparse.csr_array, labels: Ints) -> Floats:
    """p(x, y), given the piece or cluster x of each frame."""
    share = np.full(len(labels), 1 / len(labels), np.float32)
    members = sparse.csr_array((share, (labels, np.arange(len(labels)))))
    joint: Floats = (members @ relevance).toarray()
    return joint


def seated_apart(spatial: sparse.csr_array, labels: Ints) -> Mask:
    """The pairs of clusters whose distributions over the delays' Gaussians hardly overlap."""
    joint = joint_distribution(spatial, labels)
    roots = np.sqrt(joint / joint.sum(axis=1, keepdims=True))
    apart: Mask = roots @ roots.T < _SAME_SEAT
    return apart


def realigned(relevance: sparse.csr_array, labels: Ints, shortest: int) -> Ints:
    """One Viterbi pass of a KL-HMM, whose score is Σ p(y|frame)·ln p(y|cluster)."""
    joint = joint_distribution(relevance, labels)
    even = _SMOOTHING / joint.shape[1]
    logs = np.log((1 - _SMOOTHING) * joint / joint.sum(axis=1, keepdims=True) + even)
    edges = np.linspace(0, len(labels), len(labels) // _BLOCK + 2).astype(int)
    blocks = map(slice, edges[:-1], edges[1:])
    return np.concatenate([decode((relevance[rows] @ logs.T).T, shortest) for rows in blocks])


def _closeness(
    frames: Floats, lengths: Ints, scale: Floats, most: int
) -> Callable[[Floats], Floats]:
    """Log densities, up to a constant of each frame, under Gaussians at evenly chosen pieces."""
    centre = frames.mean(axis=0)
    means = np.add.reduceat(frames, np.cumsum(lengths) - lengths) / lengths[:, None]
    chosen = np.linspace(0, len(means) - 1, min(len(means), most)).astype(int)
    points = ((means[chosen] - centre) * scale).astype(np.float32)
    offsets = (points * points).sum(axis=1) / 2
    return lambda block: ((block - centre) * scale) @ points.T - offsets


def _blocks(frames: Floats) -> list[Floats]:
    return np.array_split(frames, len(frames) // _FRAMES_AT_ONCE + 1)
