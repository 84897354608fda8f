"""The task that both voice networks learn: telling every speaker at every speed apart."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.augment import Augmenter
from training.corpus import Clip, by_speaker, crop
from training.intonation import intoned
from training.networks import BANDS
from whowhen.features.filterbank import WINDOW_LENGTH, filterbank
from whowhen.frames import HOP, RATE, Floats, Ints

# Each speed makes a new speaker. In these ratios, crops have lengths with quick transforms.
SPEEDS = np.array([550, 594, 640, 691.2, 750]) / 640
NATURAL = 2  # the index of speed 1
_SPEED_ODDS = (0.16, 0.2, 0.28, 0.2, 0.16)
_TALKATIVE_SECONDS = 8
SCALE = 30.0
MARGIN = 0.2


class Speakers(nn.Module):
    """Draws crops of `length` samples, and scores voiceprints of `size` values against them."""

    def __init__(self, clips: Sequence[Clip], length: int, size: int, seed: int) -> None:
        super().__init__()
        self.speakers = by_speaker(clips, held_out=False)
        self.seconds = np.array([sum(len(c.samples) for c in own) / RATE for own in self.speakers])
        self.augmenter = Augmenter(clips, length, np.random.default_rng(seed))
        self.centres = nn.Parameter(torch.randn(len(self.speakers) * len(SPEEDS), size) * 0.05)

    @classmethod
    def for_fitting(cls, clips: Sequence[Clip]) -> "Speakers":
        """With crops about as long as the excerpts that the product compares."""
        return cls(clips, 4 * RATE, size=1, seed=1)

    def talkative(self) -> list[list[Clip]]:
        return [self.speakers[i] for i in np.flatnonzero(self.seconds >= _TALKATIVE_SECONDS)]

    def draw(self, count: int, rng: np.random.Generator) -> Ints:
        """Classes, each of one speaker at one speed."""
        # Drawing speakers evenly would have the network learn the briefest ones' words by heart.
        shares = np.minimum(self.seconds, 90) ** 0.75
        speakers = rng.choice(len(self.speakers), count, p=shares / shares.sum())
        return speakers * len(SPEEDS) + rng.choice(len(SPEEDS), count, p=_SPEED_ODDS)

    def heard(self, classes: Ints, rng: np.random.Generator) -> Floats:
        """For each class a crop in random surroundings: (crops, frames, bands)."""
        speakers, speeds = np.divmod(classes, len(SPEEDS))
        return self.spoken([self.speakers[speaker] for speaker in speakers], speeds, rng)

    def sample(self, rng: np.random.Generator) -> Floats:
        """A crop of each talkative speaker at natural speed, in random order."""
        sources = self.talkative()
        return rng.permutation(self.spoken(sources, np.full(len(sources), NATURAL), rng))

    def spoken(
        self, sources: Sequence[Sequence[Clip]], speeds: Ints, rng: np.random.Generator
    ) -> Floats:
        crops = []
        for clips, speed in zip(sources, speeds, strict=True):
            speech = crop(clips, round(self.augmenter.length * SPEEDS[speed]), rng)
            gain = np.float32(10 ** (-rng.uniform(5, 40) / 20))
            background = self.augmenter.background(rng, voices=0.12) * gain
            crops.append(self.augmenter.heard(speech, background, rng))
        samples = np.concatenate([*crops, crops[0][: WINDOW_LENGTH - HOP]])
        return intoned(filterbank(samples).reshape(len(sources), -1, BANDS), rng)

    def losses(self, voiceprints: Tensor, classes: Ints, margins: Tensor | float) -> Tensor:
        """Additive-margin softmax, with `margins` as shares of the full one."""
        targets = torch.from_numpy(classes)
        with torch.autocast("cpu", torch.bfloat16):
            scaled = SCALE * functional.normalize(voiceprints.float())
            logits = (scaled @ functional.normalize(self.centres).T).float()
        logits[torch.arange(len(targets)), targets] -= SCALE * MARGIN * margins
        return functional.cross_entropy(logits, targets, reduction="none")
