"""The prepared corpora: clips by kind and by speaker, and who is held out."""

import json
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from whowhen.frames import Floats, Ints

HELD_OUT_ONE_IN = 20


@dataclass(frozen=True)
class Clip:
    samples: Ints
    kind: str
    corpus: str
    speaker: str
    gender: str
    language: str
    note: str

    @property
    def held_out(self) -> bool:
        return self.kind == "speech" and zlib.crc32(self.speaker.encode()) % HELD_OUT_ONE_IN == 0


def load_clips(folders: Sequence[Path]) -> list[Clip]:
    clips = []
    for folder in folders:
        store = np.fromfile(folder / "samples.int16", np.int16)
        for row in json.loads((folder / "index.json").read_text()):
            samples = store[row["start"] : row["start"] + row["length"]]
            speaker = f"{row['corpus']}/{row['speaker']}"
            facts = row["gender"], row["language"], row["note"]
            clips.append(Clip(samples, row["kind"], row["corpus"], speaker, *facts))
    return clips


def by_speaker(clips: Sequence[Clip], *, held_out: bool) -> list[list[Clip]]:
    speakers = defaultdict(list)
    for clip in clips:
        if clip.kind == "speech" and clip.held_out == held_out:
            speakers[clip.speaker].append(clip)
    return list(speakers.values())


def crop(clips: Sequence[Clip], length: int, rng: np.random.Generator) -> Floats:
    """`length` samples at unit level from a random place, running on into further clips."""
    pieces: list[Ints] = []
    missing = length
    while missing:
        samples = clips[rng.integers(len(clips))].samples
        start = 0 if pieces else rng.integers(max(len(samples) - length // 2, 1))
        pieces.append(samples[start : start + missing])
        missing -= len(pieces[-1])
    return unit(np.concatenate(pieces, dtype=np.float32))


def unit(samples: Floats) -> Floats:
    scaled: Floats = samples / np.float32(np.sqrt(samples @ samples / len(samples)) + 1e-9)
    return scaled
