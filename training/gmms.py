"""Train the shipped GMMs of the `uvigo` engine, on crops put into random surroundings.

python -m training.gmms PREPARED
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from training.augment import Augmenter
from training.corpus import Clip, by_speaker, crop, load_clips, unit
from whowhen.features.broadcast import log_mel, static_features
from whowhen.frames import RATE, Floats
from whowhen.models.gmm_set import SHIPPED, save_gmms
from whowhen.models.gmm_training import train_gmms

# LibriSpeech and speechocean762 are left for benchmarks/crowd.py, whose voices must be unseen.
SPEECH_CORPORA = ("commonvoice", "an4", "vctk")
LENGTH = 4 * RATE  # samples in a crop
CROPS = {"male": 700, "female": 700, "speech": 500, "music": 1400, "noise": 1000}
LABELS = {"m": "male", "f": "female", "": "speech"}
TIME = np.arange(LENGTH) / RATE


def beeps(rng: np.random.Generator) -> Floats:
    """A tone that is switched on and off, as over a redacted word."""
    gate = np.sin(2 * np.pi * (TIME * rng.uniform(0.3, 3) + rng.random())) > rng.uniform(-0.6, 0.6)
    return unit((gate * np.sin(2 * np.pi * rng.uniform(300, 2500) * TIME)).astype(np.float32))


def melody(rng: np.random.Generator) -> Floats:
    """Bare notes at the pace of syllables, which the corpora's music lacks."""
    beats = TIME * rng.uniform(1.5, 8)
    decay = np.exp(-(beats % 1) * rng.uniform(0, 6))
    tune = np.zeros(LENGTH, np.float32)
    for _ in range(rng.integers(1, 4)):
        notes = rng.uniform(80, 400) * 2 ** (rng.integers(18, size=33) / 12)
        pitch = notes[beats.astype(int)]
        phase = (2 * np.pi * (np.cumsum(pitch) / RATE % 1)).astype(np.float32)
        slope = rng.uniform(0.5, 2.5)
        for partial in range(1, rng.integers(2, 8)):
            tune += np.sin(partial * phase) * decay / partial**slope
    return unit(tune)


def examples(clips: Sequence[Clip], rng: np.random.Generator) -> Iterator[tuple[str, Floats]]:
    augmenter = Augmenter(clips, LENGTH, rng)
    sources: dict[str, list[list[Clip]]] = {label: [] for label in CROPS}
    for voice in by_speaker(clips, held_out=False):
        if voice[0].corpus in SPEECH_CORPORA:
            sources[LABELS[voice[0].gender]].append(voice)
    sources["music"] = [[clip] for clip in augmenter.music]
    sources["noise"] = [[clip] for clip in augmenter.noise]
    for label, count in CROPS.items():
        for index in range(count):
            source = sources[label][index % len(sources[label])]
            if label == "music":  # other speeds make other tunes of the few that there are
                length = 1000 * rng.integers(40, 100)
                sound = melody(rng) if rng.random() < 0.2 else crop(source, length, rng)
            elif label == "noise" and rng.random() < 0.12:
                sound = beeps(rng)
            else:
                sound = crop(source, LENGTH, rng)
            background = augmenter.background(rng, voices=0) * 10 ** -rng.uniform(0.5, 2)
            heard = augmenter.heard(sound, background, rng).astype(np.float32)
            yield label, static_features(log_mel(heard))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prepared", type=Path, help="the output of training.prepare")
    parser.add_argument("-o", "--output", type=Path, default=SHIPPED)
    args = parser.parse_args()
    clips = load_clips([args.prepared])
    save_gmms(train_gmms(examples(clips, np.random.default_rng(0))), args.output)


if __name__ == "__main__":
    main()
