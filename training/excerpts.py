"""Train the excerpt network, which compares speakers whatever their microphones.

python -m training.excerpts CHECKPOINT PREPARED...
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from training.corpus import Clip, load_clips
from training.loop import arguments, fit
from training.networks import EXCERPT_SIZE, ExcerptNetwork
from training.speakers import Speakers
from whowhen.models.rows import colourless

LENGTH = 32_000  # samples in a crop: 2 s
BATCH = 128


class Classifier(nn.Module):
    def __init__(self, clips: Sequence[Clip], seed: int) -> None:
        super().__init__()
        self.network = ExcerptNetwork()
        self.speakers = Speakers(clips, LENGTH, EXCERPT_SIZE, seed)

    def loss_at(self, rng: np.random.Generator, done: float) -> Tensor:
        classes = self.speakers.draw(BATCH, rng)
        features = torch.from_numpy(colourless(self.speakers.heard(classes, rng)))
        with torch.autocast("cpu", torch.bfloat16):
            voiceprints = self.network(features)
        return self.speakers.losses(voiceprints, classes, min(done / 0.4, 1)).mean()


def main() -> None:
    args = arguments(__doc__, steps=9000)
    model = Classifier(load_clips(args.prepared), args.seed)
    fit(model, model.loss_at, steps=args.steps, checkpoint=args.checkpoint, seed=args.seed)


if __name__ == "__main__":
    main()
