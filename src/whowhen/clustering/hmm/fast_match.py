"""Huang et al.'s (2007) fast match: a cheap distance that says which pairs are worth testing."""

from collections.abc import Sequence

import numpy as np

from whowhen.frames import Floats
from whowhen.kernels.tiles import tiled
from whowhen.models.gmm import Gmm, log_likelihoods, pooled


def divergences(gmms: Sequence[Gmm]) -> Floats:
    """The symmetric Kullback-Leibler divergence of each pair, by the unscented transform."""
    everyone = pooled(gmms, np.ones(len(gmms)).tolist())
    components, features = everyone.means.shape
    axes = np.sqrt(features) * np.concatenate([np.eye(features), -np.eye(features)])
    points = everyone.means[:, None] + axes * np.sqrt(everyone.variances)[:, None]
    tiles = tiled(points.reshape(-1, features))
    weights = everyone.weights * len(gmms)
    firsts = np.cumsum([0, *map(len, gmms[:-1])])

    def expected(gmm: Gmm) -> Floats:
        scores = log_likelihoods(gmm, tiles).reshape(components, -1).mean(axis=1)
        return np.add.reduceat(scores * weights, firsts)

    table = np.array([expected(gmm) for gmm in gmms])
    one_way = table.diagonal() - table
    both_ways: Floats = one_way + one_way.T
    return both_ways
