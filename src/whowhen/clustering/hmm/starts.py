"""The first clusters and their models' size (Imseng, 2009, chapters 5 and 6)."""

from typing import Literal

import numpy as np

from whowhen.frames import Floats, Ints
from whowhen.kernels.tiles import tiled
from whowhen.models.gmm import Gmm, maximised, posteriors, statistics, variance_floor

Regression = Literal["seconds-per-gaussian", "total-gaussians"]

_FOLDS = 10
# Times the root of the number of vectors. Counting from 1, as Weka does, often stops by chance at
# fewer clusters than there are speakers.
_FIRST_TRIED = 0.8
_MOST_SPARE = 10
_SEEDINGS = 10  # runs of k-means, of which the tightest starts EM
_K_MEANS_STEPS = 5
_MOST_EM_STEPS = 100
_TOLERANCE = 1e-3  # log-likelihood per vector


def total_gaussians(speech_seconds: float, regression: Regression) -> float:
    """K·M, by the regression of section 5.3 or that of section 6.3."""
    if regression == "total-gaussians":
        return 0.1 * speech_seconds + 19
    return speech_seconds / (0.011 * speech_seconds + 2.6)


def uniform_start(frames: int, clusters: int) -> Ints:
    """2K equal pieces, labelled 1 to K twice over (section 5.5.2)."""
    return np.arange(frames) * 2 * clusters // frames % clusters


def enough_clusters(speakers: int) -> int:
    """Clusters never split, so a start needs some to spare for the speakers that are asked for."""
    return speakers + min(2 * (speakers - 1), _MOST_SPARE)


def prosodic_start(vectors: Floats, fewest: int = 1, clusters: int | None = None) -> Ints:
    """A cluster for each standardised prosodic vector: its Gaussian in one mixture of them all.

    Unless their number is given, Gaussians are added for as long as they explain held-out vectors
    better (section 6.1).
    """
    rng, floor = np.random.default_rng(0), variance_floor(vectors)
    folds = rng.permutation(len(vectors)) % _FOLDS

    def held_out(size: int) -> float:
        fitted = (_fitted(vectors[folds != fold], size, floor, rng) for fold in range(_FOLDS))
        return sum(
            statistics(gmm, vectors[folds == fold]).log_likelihood
            for fold, gmm in enumerate(fitted)
        )

    size = clusters or round(_FIRST_TRIED * len(vectors) ** 0.5)
    size = min(max(size, fewest), len(vectors))
    if clusters is None and len(vectors) >= max(_FOLDS, 2 * size):
        best = held_out(size)
        while 2 * size < len(vectors) and (score := held_out(size + 1)) > best:
            size, best = size + 1, score
    labels: Ints = posteriors(_fitted(vectors, size, floor, rng), vectors).argmax(axis=1)
    return labels


def _fitted(vectors: Floats, size: int, floor: Floats, rng: np.random.Generator) -> Gmm:
    means, variance = _k_means(vectors, size, rng)
    gmm = Gmm(np.full(size, 1 / size), means, np.maximum(np.full_like(means, variance), floor))
    tiles, reached = tiled(vectors), -np.inf
    for _ in range(_MOST_EM_STEPS):
        seen = statistics(gmm, tiles)
        if seen.log_likelihood - reached < _TOLERANCE * len(vectors):
            break
        gmm, reached = maximised(gmm, seen, floor), seen.log_likelihood
    return gmm


def _k_means(vectors: Floats, size: int, rng: np.random.Generator) -> tuple[Floats, float]:
    """The centres of the best of several runs, made side by side, and the variance about them."""
    means = vectors[rng.random((_SEEDINGS, len(vectors))).argsort(axis=1)[:, :size]]
    for _ in range(_K_MEANS_STEPS):
        distances = (means * means).sum(axis=2, keepdims=True) - 2 * means @ vectors.T
        nearest = distances.min(axis=1, keepdims=True)
        members = (distances == nearest).astype(np.float32)
        means = members @ vectors / np.maximum(members.sum(axis=2, keepdims=True), 1)
    spreads = (nearest.sum(axis=(1, 2)) + (vectors * vectors).sum()) / vectors.size
    return means[spreads.argmin()].astype(float), float(spreads.min())
