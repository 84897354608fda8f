"""Train the speech detector on made-up scenes whose labels come from the clean clips.

python -m training.speech CHECKPOINT PREPARED...
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from training.augment import Augmenter
from training.corpus import Clip, by_speaker, crop, load_clips, unit
from training.loop import arguments, fit
from training.networks import STRIDE, SpeechNetwork
from whowhen.features.filterbank import WINDOW_LENGTH, filterbank
from whowhen.frames import HOP, RATE, Floats, Mask

LENGTH = 102_400  # samples in a scene: 6.4 s
BATCH = 24


class Scenes(nn.Module):
    def __init__(self, clips: Sequence[Clip], seed: int) -> None:
        super().__init__()
        self.speakers = by_speaker(clips, held_out=False)
        self.augmenter = Augmenter(clips, LENGTH, np.random.default_rng(seed))
        self.network = SpeechNetwork()

    def tones(self, rng: np.random.Generator) -> Floats:
        """Beeps, hum or notes with overtones, to widen the little music that the corpora hold."""
        sound = np.zeros(LENGTH, np.float32)
        overtones = rng.choice([1, 1, 3, 8])
        for _ in range(rng.integers(1, 9)):
            length = int(RATE * rng.uniform(0.08, 1.5) ** 2) + HOP
            time = np.arange(length, dtype=np.float32) / RATE
            phase = np.float32(2 * np.pi * 60 * 2 ** rng.uniform(0, 5)) * time
            note = sum(np.sin(k * phase) / k for k in range(1, overtones + 1))
            start = rng.integers(LENGTH - length)
            sound[start : start + length] += note * np.exp(-time * int(rng.choice([0, 0, 4])))
        return unit(sound)

    def background(self, rng: np.random.Generator) -> Floats:
        if rng.random() < 0.12:
            return self.tones(rng)
        sound = self.augmenter.background(rng, voices=0)
        places = np.arange(LENGTH) * rng.uniform(0.6, 1.6) % (LENGTH - 1)
        return np.interp(places, np.arange(LENGTH), sound).astype(np.float32)

    def scene(self, rng: np.random.Generator) -> tuple[Floats, Mask]:
        speech, spoken = np.zeros(LENGTH, np.float32), np.zeros(LENGTH, bool)
        start = LENGTH if rng.random() < 0.2 else int(rng.choice([0, rng.integers(3 * RATE)]))
        while (length := min(int(RATE * rng.uniform(0.55, 2.1) ** 2), LENGTH - start)) > RATE // 5:
            voice = crop(self.speakers[rng.integers(len(self.speakers))], length, rng)
            speech[start : start + length] = voice * 10 ** rng.uniform(-0.5, 0.2)
            spoken[start : start + length] = True
            start += length + int(RATE * rng.choice([0, rng.uniform(0.3, 1), rng.uniform(1, 3)]))
        background = self.background(rng) * np.float32(10 ** (-rng.uniform(3, 45) / 20))
        if rng.random() < 0.5:  # Music and noises are often as loud as speech in its gaps.
            gaps = np.convolve(~spoken[::HOP], np.ones(21) / 21, "same") ** 2
            gain = np.repeat(gaps + rng.uniform(0, 0.3), HOP) * 10 ** rng.uniform(-1.2, 0.1)
            background += self.background(rng) * gain.astype(np.float32)
        return self.augmenter.heard(speech, background, rng), spoken

    def loss_at(self, rng: np.random.Generator, done: float) -> Tensor:
        scenes, spoken = zip(*(self.scene(rng) for _ in range(BATCH)), strict=True)
        samples = np.pad(np.concatenate(scenes), (WINDOW_LENGTH - HOP) // 2)
        features = torch.from_numpy(filterbank(samples)).reshape(BATCH, LENGTH // HOP, -1)
        targets = np.concatenate(spoken).reshape(-1, HOP * STRIDE).mean(axis=1, dtype=np.float32)
        with torch.autocast("cpu", torch.bfloat16):
            odds = self.network(features)[:, 0].float()
        return functional.binary_cross_entropy_with_logits(odds, torch.from_numpy(targets))


def main() -> None:
    args = arguments(__doc__, steps=3600)
    model = Scenes(load_clips(args.prepared), args.seed)
    fit(model, model.loss_at, steps=args.steps, checkpoint=args.checkpoint, seed=args.seed)


if __name__ == "__main__":
    main()
