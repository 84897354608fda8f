"""Weighted delay-and-sum beamforming, after BeamformIt (Anguera, 2006)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from whowhen.audio.stream import Audio, Chunk, chunks
from whowhen.features.delays import (
    REACH,
    STEP,
    WINDOW_LENGTH,
    candidates,
    correlations,
    phases,
    track,
)
from whowhen.features.spectrum import margin
from whowhen.frames import HOP, Floats
from whowhen.workers import in_parallel

_PARTNERS = 7  # channels that each is compared with, so that large arrays stay linear
_WINDOWS_AT_ONCE = 64  # over all channels, which keeps the spectra in the processor's cache
_ADAPTATION = 0.05  # of the weights, per window
_REJECTION = 0.1  # of the mean correlation, below which a channel is muted for a window
_OFF_PEAK = 0.7  # of a peak's height
_OFF = 1e-3  # of the highest level: a microphone so faint was off, and its gain is unknown
_FADE = np.linspace(0, 1, STEP, dtype=np.float32)


@dataclass(frozen=True)
class Geometry:
    """What excerpts tell about an array.

    `coherence` is the worst channel's typical GCC-PHAT peak against the reference, and `spaced`
    the share of all peaks that lie clearly away from zero delay.
    """

    reference: int
    gains: Floats  # bring each channel to the reference's level and polarity
    coherence: float
    spaced: float


def geometry(excerpts: Floats) -> Geometry:
    """The reference is the channel that correlates best with the others."""
    whitened = phases(excerpts)[:, :, 0]
    merit = np.zeros(len(excerpts))
    for distance in range(1, min(len(excerpts) // 2, _PARTNERS) + 1):
        pairs = correlations(whitened, np.roll(whitened, distance, axis=0))
        peaks = np.abs(pairs).max(axis=2).mean(axis=1)
        merit += peaks + np.roll(peaks, -distance)
    reference = int(merit.argmax())
    against = correlations(whitened, whitened[reference])
    signs = np.where((against.max(axis=2) + against.min(axis=2)).mean(axis=1) < 0, -1, 1)
    others = np.delete(against * signs[:, None, None], reference, axis=0)
    levels = excerpts.std(axis=(1, 2)) + 1e-20
    levels[levels < _OFF * levels.max()] = levels.max()
    return Geometry(
        reference,
        (signs * levels[reference] / levels).astype(np.float32),
        float(np.median(others.max(axis=2), axis=1).min()),
        float(np.mean(np.abs(others[..., REACH]) < _OFF_PEAK * others.max(axis=2))),
    )


def find_delays(audio: Audio, array: Geometry, threads: int = 1) -> Floats:
    """Each channel's delay behind the reference, in samples: (steps of 250 ms, channels)."""
    others = np.delete(np.arange(audio.channels), array.reference)

    def peaks(chunk: Chunk) -> Floats:
        whitened = phases(chunk.samples * np.sign(array.gains)[:, None])
        found = candidates(correlations(whitened[others], whitened[array.reference]))
        return np.transpose(found, (0, 2, 1, 3))

    edge = margin(WINDOW_LENGTH, STEP)
    pieces = chunks(audio, _chunk_length(audio), before=edge, after=edge + STEP - 1)
    delays, heights = np.concatenate(list(in_parallel(peaks, pieces, threads)), axis=1)
    return np.insert(track(delays, heights), array.reference, 0, axis=1)


def delay_features(delays: Floats, array: Geometry) -> Floats:
    """The delays of all but the reference, one row a frame."""
    return np.delete(delays, array.reference, axis=1).repeat(STEP // HOP, axis=0)


def beamformed(audio: Audio, array: Geometry, delays: Floats) -> Audio:
    """One channel, on the reference's clock, steered at whoever speaks."""
    starts = np.rint(delays).astype(int) + REACH

    def blocks() -> Iterator[Floats]:
        weights = np.full(audio.channels, 1 / audio.channels)
        before = None
        for chunk in chunks(audio, _chunk_length(audio), before=REACH, after=REACH + STEP):
            levelled = chunk.samples * array.gains[:, None]
            block = []
            for offset in range(0, chunk.length, STEP):
                now = starts[min((chunk.start + offset) // STEP, len(starts) - 1)]
                aligned = _aligned(levelled, offset + now)
                weights, used = _adapted(weights, aligned)
                step = used @ aligned
                if before is not None:
                    faded = before[1] @ _aligned(levelled, offset + before[0])
                    step = faded + _FADE * (step - faded)
                block.append(step)
                before = now, used
            yield np.concatenate(block)[None, : chunk.length]

    return replace(audio, channels=1, blocks=blocks)


def _chunk_length(audio: Audio) -> int:
    return STEP * max(_WINDOWS_AT_ONCE // audio.channels, 2)


def _aligned(samples: Floats, starts: np.ndarray) -> Floats:
    return np.array([row[s : s + STEP] for row, s in zip(samples, starts.tolist(), strict=True)])


def _adapted(weights: Floats, aligned: Floats) -> tuple[Floats, Floats]:
    """The weights moved towards each channel's agreement with the others, and those to use now."""
    products = (aligned @ aligned.T).astype(float)
    norms = np.sqrt(products.diagonal()) + 1e-30
    np.fill_diagonal(products, 0)
    agreement = np.maximum(products / norms / norms[:, None], 0).sum(axis=1)
    if not agreement.any():
        return weights, weights.astype(np.float32)
    weights = weights + _ADAPTATION * (agreement / agreement.sum() - weights)
    used = weights * (agreement >= _REJECTION * agreement.mean())
    return weights, (used / used.sum()).astype(np.float32)
