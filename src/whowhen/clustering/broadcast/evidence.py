"""Speech summed up against a universal background model (UBM), and the voices adapted from it.

The evidence of a stretch of speech is an array (components, 1 + features): each component's count
of frames, then the sum of their offsets from its mean, in standard deviations. Evidence adds up,
and its inner product with a voice is a log-likelihood ratio against the UBM, so no frame is ever
scored twice. Frames keep the alignment that the UBM gave them.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from whowhen.features.broadcast import loud
from whowhen.frames import FRAME_RATE, Floats, Ints, mask_of
from whowhen.models.adaptation import RELEVANCE, adapted
from whowhen.models.gmm import Gmm, posteriors

_FRAMES_AT_ONCE = 20_000
_SAMPLE = 30_000  # frames that describe the recording as a whole


def gather(
    features: Floats,
    pieces: Ints,
    ubm: Gmm,
    progress: Callable[[float], None] = lambda done: None,
) -> tuple[Floats, Gmm]:
    """The evidence of each (start, end) of static features, and the UBM that it refers to.

    That UBM is first adapted to the recording, so that what all its voices share cancels out.
    """
    speech = mask_of((pieces / FRAME_RATE).tolist(), len(features))
    heard = loud(features) & speech
    rows = np.flatnonzero(heard if heard.any() else speech)
    sample = features[rows[:: len(rows) // _SAMPLE + 1], 1:]
    shift = sample.mean(axis=0) - ubm.weights @ ubm.means
    ubm = adapted(Gmm(ubm.weights, ubm.means + shift, ubm.variances), sample, means_only=False)
    evidence = np.empty((len(pieces), len(ubm), features.shape[1]), np.float32)
    offsets = np.arange(np.diff(pieces).max())
    at_once = _FRAMES_AT_ONCE // len(offsets) + 1
    for first in range(0, len(pieces), at_once):
        batch = slice(first, first + at_once)
        some, out = pieces[batch], evidence[batch]
        places = np.minimum(some[:, :1] + offsets, len(features) - 1)
        used = heard[places] & (offsets < np.diff(some))
        frames = features[places]
        frames[..., 0] = 1
        shares = np.zeros((*places.shape, len(ubm)), np.float32)
        shares[used] = posteriors(ubm, frames[used, 1:])
        np.matmul(shares.transpose(0, 2, 1), frames, out=out)
        out[..., 1:] -= out[..., :1] * ubm.means.astype(np.float32)
        out[..., 1:] /= np.sqrt(ubm.variances).astype(np.float32)
        progress((first + len(some)) / len(pieces))
    return evidence, ubm


def pooled(evidence: Floats, labels: Ints) -> Floats:
    """The summed evidence of each label from 0 to the highest."""
    members = csr_array((np.ones(len(labels), np.float32), (labels, np.arange(len(labels)))))
    totals: Floats = members @ evidence.reshape(len(evidence), -1)
    return totals.reshape(-1, *evidence.shape[1:])


def frame_counts(evidence: Floats) -> Floats:
    """How many frames there are behind each piece of evidence; never zero."""
    counts: Floats = np.maximum(evidence[..., 0].sum(axis=-1), 1)
    return counts


def voices(evidence: Floats, relevance: float = RELEVANCE) -> Floats:
    """MAP-adapted means, in the shape of the evidence: -|δ|²/2, then each mean's shift δ."""
    shifts = evidence[..., 1:] / (evidence[..., :1] + relevance)
    return np.concatenate([-0.5 * (shifts * shifts).sum(axis=-1, keepdims=True), shifts], axis=-1)


def log_ratios(models: Floats, evidence: Floats) -> Floats:
    """ln p(speech | voice) - ln p(speech | UBM): (voices, stretches of speech)."""
    ratios: Floats = models.reshape(len(models), -1) @ evidence.reshape(len(evidence), -1).T
    return ratios


def cross_likelihood_ratio(first: Floats, second: Floats) -> float:
    """How much better than the UBM each one's voice explains the other, per frame."""
    both = np.array([first, second])
    ratios = log_ratios(voices(both), both) / frame_counts(both)
    return float(ratios[0, 1] + ratios[1, 0])


def score_vectors(evidence: Floats) -> Floats:
    """Unit vectors with the cosines of the paper's: each segment's scores under every model.

    A segment's mean score is subtracted, or all cosines would be near 1. The scores are a product
    of two thin matrices, so a rotation shortens the vectors to the size of one piece of evidence.
    """
    models = voices(evidence).reshape(len(evidence), -1)
    rotated = np.asarray(np.linalg.qr(models - models.mean(axis=0), mode="r"))
    vectors = log_ratios(rotated, evidence).T
    units: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
    return units
