"""Gaussian mixtures with diagonal covariances.

Frames are given as a (frames, features) array or, to save rearranging them each time, as `Tiles`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from whowhen.frames import Floats
from whowhen.kernels import lanes
from whowhen.kernels.jit import kernel
from whowhen.kernels.lanes import WIDTH
from whowhen.kernels.tiles import Tiles, aligned, tiled

_FLOOR_SHARE = 0.01  # of the global variance
_LEAST_VARIANCE = 1e-6  # for a feature that never changes
_LEAST_COUNT = 1e-3  # frames; a component with fewer keeps its mean and variance
_SPLIT_OFFSET = 0.2  # standard deviations, as in HTK
_BATCH = 8  # tiles whose posteriors are held at once: they fit the first-level cache


@dataclass(frozen=True, eq=False)
class Gmm:
    """`weights` is (components,); `means` and `variances` are (components, features)."""

    weights: Floats
    means: Floats
    variances: Floats

    def __len__(self) -> int:
        return len(self.weights)


@dataclass(frozen=True, eq=False)
class Statistics:
    """Sums over frames of each component's posterior g, of g·x and g·x², and of ln p(x)."""

    counts: Floats
    sums: Floats
    squares: Floats
    log_likelihood: float


def variance_floor(frames: Floats) -> Floats:
    """The least variance that a model of part of these frames should be allowed."""
    floor: Floats = np.maximum(_FLOOR_SHARE * frames.var(axis=0, dtype=float), _LEAST_VARIANCE)
    return floor


def log_likelihoods(gmm: Gmm, frames: Floats | Tiles) -> Floats:
    """ln p(x) of each frame."""
    tiles = tiled(frames)
    scores = aligned(len(tiles.values), WIDTH)
    _score(tiles.values, *_terms(gmm), aligned(1, len(gmm), WIDTH), scores)
    return scores.ravel()[: tiles.frames]


def posteriors(gmm: Gmm, frames: Floats | Tiles) -> Floats:
    """Each component's share of each frame: (frames, components)."""
    tiles = tiled(frames)
    shares = aligned(len(tiles.values), len(gmm), WIDTH)
    _score(tiles.values, *_terms(gmm), shares, aligned(len(tiles.values), WIDTH))
    rows = shares.transpose(0, 2, 1).reshape(-1, len(gmm))[: tiles.frames]
    rows /= rows.sum(axis=1, keepdims=True)
    return rows


def statistics(gmm: Gmm, frames: Floats | Tiles) -> Statistics:
    """The expectation step of EM, from which `maximised` or MAP adaptation goes on."""
    centres, scales, constants = _terms(gmm)
    counts, (first, second) = np.zeros(len(gmm)), np.zeros((2, *centres.shape))
    shares = aligned(_BATCH, len(gmm), WIDTH)
    values = tiled(frames).values
    total = _accumulate(values, centres, scales, constants, shares, counts, first, second)
    sums = first + counts[:, None] * centres
    return Statistics(counts, sums, second + centres * (first + sums), total)


def maximised(gmm: Gmm, seen: Statistics, floor: Floats | float) -> Gmm:
    """The maximisation step of EM."""
    counts = np.maximum(seen.counts, _LEAST_COUNT)
    used = (seen.counts > _LEAST_COUNT)[:, None]
    means = np.where(used, seen.sums / counts[:, None], gmm.means)
    variances = np.where(used, seen.squares / counts[:, None] - means * means, gmm.variances)
    return Gmm(counts / counts.sum(), means, np.maximum(variances, floor))


def refined(gmm: Gmm, frames: Floats | Tiles, floor: Floats | float, steps: int = 5) -> Gmm:
    """The model after that many steps of EM."""
    tiles = tiled(frames)
    for _ in range(steps):
        gmm = maximised(gmm, statistics(gmm, tiles), floor)
    return gmm


def grown(
    gmm: Gmm, frames: Floats | Tiles, components: int, floor: Floats | float, steps: int = 5
) -> Gmm:
    """Split the heaviest components until there are enough, with EM after each doubling."""
    tiles = tiled(frames)
    while True:
        gmm = refined(_split(gmm, min(components - len(gmm), len(gmm))), tiles, floor, steps)
        if len(gmm) >= components:
            return gmm


def fit(frames: Floats | Tiles, components: int, floor: Floats | float, steps: int = 5) -> Gmm:
    """A model grown from one Gaussian. No chance is involved."""
    tiles = tiled(frames)
    start = tiles.values[:1, :-1, 0].astype(float)
    single = refined(Gmm(np.ones(1), start, np.ones_like(start)), tiles, floor, 1)
    return grown(single, tiles, components, floor, steps) if components > 1 else single


def pooled(gmms: Sequence[Gmm], sizes: Sequence[float]) -> Gmm:
    """All the models' components in one, each model weighted in proportion to its size."""
    weights = np.concatenate([gmm.weights * size for gmm, size in zip(gmms, sizes, strict=True)])
    return Gmm(
        weights / weights.sum(),
        np.concatenate([gmm.means for gmm in gmms]),
        np.concatenate([gmm.variances for gmm in gmms]),
    )


def _split(gmm: Gmm, count: int) -> Gmm:
    if count <= 0:
        return gmm
    heaviest = np.argsort(-gmm.weights, kind="stable")[:count]
    order = np.concatenate([np.arange(len(gmm)), heaviest])
    weights, means, variances = gmm.weights[order], gmm.means[order], gmm.variances[order]
    offsets = _SPLIT_OFFSET * np.sqrt(gmm.variances[heaviest])
    for half, sign in ((heaviest, -1), (slice(len(gmm), None), 1)):
        weights[half] /= 2
        means[half] += sign * offsets
    return Gmm(weights, means, variances)


def _terms(gmm: Gmm) -> tuple[Floats, Floats, Floats]:
    """ln (w·N(x)) = constant - Σ ((x - centre)·scale)²."""
    constants = np.log(gmm.weights) - 0.5 * np.log(2 * np.pi * gmm.variances).sum(axis=1)
    return (
        gmm.means.astype(np.float32, order="C"),
        np.sqrt(0.5 / gmm.variances).astype(np.float32, order="C"),
        constants.astype(np.float32),
    )


@kernel
def _densities(
    tiles: Floats,
    tile: int,
    centres: Floats,
    scales: Floats,
    constants: Floats,
    shares: Floats,
    slot: int,
) -> tuple[lanes.Lanes, lanes.Lanes]:
    """Fill `shares[slot]` with densities relative to the largest; return their sum, and ln p."""
    largest = lanes.full(-np.inf)
    for component in range(len(centres)):
        density = lanes.full(constants[component])
        for feature in range(centres.shape[1]):
            scale = scales[component, feature]
            distance = lanes.load(tiles, (tile, feature)) * scale
            distance -= centres[component, feature] * scale
            density -= distance * distance
        lanes.store(shares, (slot, component), density)
        largest = lanes.maximum(density, largest)
    summed = lanes.full(0)
    for component in range(len(centres)):
        share = lanes.exp(lanes.load(shares, (slot, component)) - largest)
        lanes.store(shares, (slot, component), share)
        summed += share
    return summed, largest + lanes.log(summed)


@kernel
def _score(
    tiles: Floats, centres: Floats, scales: Floats, constants: Floats, shares: Floats, out: Floats
) -> None:
    for tile in range(len(tiles)):
        _, scores = _densities(tiles, tile, centres, scales, constants, shares, tile % len(shares))
        lanes.store(out, (tile,), scores)


@kernel
def _accumulate(
    tiles: Floats,
    centres: Floats,
    scales: Floats,
    constants: Floats,
    shares: Floats,
    counts: Floats,
    first: Floats,
    second: Floats,
) -> float:
    """Moments are taken about the centres, where single precision is enough for them."""
    components, features = centres.shape
    total = 0.0
    for start in range(0, len(tiles), _BATCH):
        slots = min(_BATCH, len(tiles) - start)
        for slot in range(slots):
            summed, scores = _densities(
                tiles, start + slot, centres, scales, constants, shares, slot
            )
            present = lanes.load(tiles, (start + slot, features))
            total += lanes.total(scores * present)
            scale = present / summed
            for component in range(components):
                share = lanes.load(shares, (slot, component)) * scale
                lanes.store(shares, (slot, component), share)
                counts[component] += lanes.total(share)
        for component in range(components):
            for feature in range(features):
                centre = centres[component, feature]
                sums = squares = lanes.full(0)
                for slot in range(slots):
                    distance = lanes.load(tiles, (start + slot, feature)) - centre
                    weighted = distance * lanes.load(shares, (slot, component))
                    sums += weighted
                    squares += weighted * distance
                first[component, feature] += lanes.total(sums)
                second[component, feature] += lanes.total(squares)
    return total
