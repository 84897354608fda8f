"""Train the voiceprint network by telling speakers apart.

python -m training.voiceprints CHECKPOINT PREPARED...
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.augment import Augmenter
from training.corpus import Clip, by_speaker, crop, load_clips
from training.intonation import intoned
from training.loop import arguments, fit
from training.networks import BANDS, STRIDE, VOICEPRINT_SIZE, VoiceprintNetwork
from whowhen.features.filterbank import WINDOW_LENGTH, filterbank
from whowhen.frames import HOP, RATE
from whowhen.models.rows import colourless

LENGTH = 25_600  # samples in a crop: 1.6 s
# Each speed makes a new speaker. These lengths, squeezed into LENGTH, have quick transforms.
SOURCE_LENGTHS = (22_000, 23_760, 25_600, 27_648, 30_000)
BATCH = 192
COLOURLESS = 108  # crops of a batch that lose their mean: the network learns to hear both ways
SHORT_ROWS = 14  # 0.56 s: re-decoding needs voiceprints this short
SCALE = 30.0
MARGIN = 0.2


class Classifier(nn.Module):
    """Additive-margin softmax over every speaker at every speed."""

    def __init__(self, clips: Sequence[Clip], seed: int) -> None:
        super().__init__()
        self.speakers = by_speaker(clips, held_out=False)
        seconds = np.array([sum(len(c.samples) for c in own) / RATE for own in self.speakers])
        # Drawing speakers evenly would have the network learn the briefest ones' words by heart.
        shares = np.minimum(seconds, 90) ** 0.75
        self.shares = shares / shares.sum()
        self.augmenter = Augmenter(clips, LENGTH, np.random.default_rng(seed))
        self.network = VoiceprintNetwork()
        classes = len(self.speakers) * len(SOURCE_LENGTHS)
        self.centres = nn.Parameter(torch.randn(classes, VOICEPRINT_SIZE) * 0.05)

    def batch(self, rng: np.random.Generator, repeats: int = 1) -> tuple[Tensor, Tensor]:
        """Filterbanks and their classes, each class `repeats` times in a row."""
        speakers = rng.choice(len(self.speakers), BATCH // repeats, p=self.shares).repeat(repeats)
        odds = [0.16, 0.2, 0.28, 0.2, 0.16]
        speeds = rng.choice(len(SOURCE_LENGTHS), BATCH // repeats, p=odds).repeat(repeats)
        crops = []
        for speaker, speed in zip(speakers, speeds, strict=True):
            speech = crop(self.speakers[speaker], SOURCE_LENGTHS[speed], rng)
            gain = np.float32(10 ** (-rng.uniform(5, 40) / 20))
            background = self.augmenter.background(rng, voices=0.12) * gain
            crops.append(self.augmenter.heard(speech, background, rng))
        samples = np.concatenate([*crops, crops[0][: WINDOW_LENGTH - HOP]])
        features = intoned(filterbank(samples).reshape(BATCH, -1, BANDS), rng)
        features[:COLOURLESS] = colourless(features[:COLOURLESS])
        return torch.from_numpy(features), torch.from_numpy(speakers * len(SOURCE_LENGTHS) + speeds)

    def loss_at(self, rng: np.random.Generator, done: float) -> Tensor:
        features, classes = self.batch(rng)
        rows = LENGTH // HOP // STRIDE
        offsets = torch.arange(rows) - torch.from_numpy(
            rng.integers(rows - SHORT_ROWS, size=(BATCH, 1))
        )
        spans = torch.stack([torch.ones(BATCH, rows), (offsets >= 0) & (offsets < SHORT_ROWS)], 1)
        with torch.autocast("cpu", torch.bfloat16):
            wide, weights = self.network.trunk(features)
            pooling = spans * (weights.reshape(BATCH, 1, rows) + 1e-4)
            pooled = pooling / pooling.sum(2, keepdim=True) @ wide.reshape(BATCH, rows, -1)
            voiceprints = functional.normalize(self.network.out(pooled.flatten(0, 1)).float())
            logits = (SCALE * voiceprints @ functional.normalize(self.centres).T).float()
        targets = classes.repeat_interleave(2)
        margins = torch.tensor([1.0, 0.25]).repeat(BATCH) * MARGIN * min(done / 0.25, 1)
        logits[torch.arange(2 * BATCH), targets] -= SCALE * margins
        losses = functional.cross_entropy(logits, targets, reduction="none")
        return (losses.reshape(BATCH, 2) @ torch.tensor([0.75, 0.25])).mean()


def main() -> None:
    args = arguments(__doc__, steps=8500)
    model = Classifier(load_clips(args.prepared), args.seed)
    fit(model, model.loss_at, steps=args.steps, checkpoint=args.checkpoint, seed=args.seed)


if __name__ == "__main__":
    main()
