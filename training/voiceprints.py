"""Train the voiceprint network, which gives every row its share of a voiceprint.

python -m training.voiceprints CHECKPOINT PREPARED...
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from training.corpus import Clip, load_clips
from training.loop import arguments, fit
from training.networks import STRIDE, VOICEPRINT_SIZE, VoiceprintNetwork
from training.speakers import Speakers
from whowhen.frames import HOP
from whowhen.models.rows import colourless

LENGTH = 25_600  # samples in a crop: 1.6 s
BATCH = 192
COLOURLESS = 108  # crops of a batch that lose their mean, lest the network learn microphones alone
SHORT_ROWS = 14  # 0.56 s: re-decoding needs voiceprints this short


class Classifier(nn.Module):
    def __init__(self, clips: Sequence[Clip], seed: int) -> None:
        super().__init__()
        self.network = VoiceprintNetwork()
        self.speakers = Speakers(clips, LENGTH, VOICEPRINT_SIZE, seed)

    def loss_at(self, rng: np.random.Generator, done: float) -> Tensor:
        classes = self.speakers.draw(BATCH, rng)
        features = self.speakers.heard(classes, rng)
        features[:COLOURLESS] = colourless(features[:COLOURLESS])
        rows = LENGTH // HOP // STRIDE
        offsets = torch.arange(rows) - torch.from_numpy(
            rng.integers(rows - SHORT_ROWS, size=(BATCH, 1))
        )
        spans = torch.stack([torch.ones(BATCH, rows), (offsets >= 0) & (offsets < SHORT_ROWS)], 1)
        with torch.autocast("cpu", torch.bfloat16):
            wide, weights = self.network.trunk(torch.from_numpy(features))
            pooling = spans * (weights.reshape(BATCH, 1, rows) + 1e-4)
            pooled = pooling / pooling.sum(2, keepdim=True) @ wide.reshape(BATCH, rows, -1)
            voiceprints = self.network.out(pooled.flatten(0, 1))
        margins = torch.tensor([1.0, 0.25]).repeat(BATCH) * min(done / 0.25, 1)
        losses = self.speakers.losses(voiceprints, classes.repeat(2), margins)
        return (losses.reshape(BATCH, 2) @ torch.tensor([0.75, 0.25])).mean()


def main() -> None:
    args = arguments(__doc__, steps=10_250)
    model = Classifier(load_clips(args.prepared), args.seed)
    fit(model, model.loss_at, steps=args.steps, checkpoint=args.checkpoint, seed=args.seed)


if __name__ == "__main__":
    main()
