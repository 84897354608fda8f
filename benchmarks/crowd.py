"""Four hours with 250 speakers: the error, time and memory of the `uvigo` engine.

The voices come from corpora that the shipped GMMs have not heard. As in a news channel's day,
items of a few voices follow one another, with music between them, and voices come back later.
"""

import argparse
import wave
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import whowhen
from benchmarks.measure import WHOWHEN, print_table, run
from training.corpus import Clip, by_speaker, crop, load_clips, unit
from whowhen.frames import RATE, Floats
from whowhen.timeline import Diarization, Turn

SPEAKERS = 250
HOURS = 4
CORPORA = ("librispeech", "speechocean762")
SYSTEMS = {
    "default, count unknown": (),
    "submitted: complete linkage, 90 clusters": ("--speakers", 90, "--set", "linkage=complete"),
    "count given": ("--speakers", SPEAKERS),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prepared", type=Path, help="the output of training.prepare")
    parser.add_argument("--folder", type=Path, default=Path("build", "crowd"))
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    audio = arguments.folder / f"crowd_{arguments.seed}.wav"
    if not audio.with_suffix(".rttm").exists():
        with ProcessPoolExecutor(1) as pool:  # a child's peak memory counts from its parent's
            pool.submit(render, arguments.prepared, audio, arguments.seed).result()
    reference, rows = whowhen.load(audio.with_suffix(".rttm")), []
    for name, options in SYSTEMS.items():
        output = audio.with_suffix(".json")
        taken = run(WHOWHEN, "diarize", audio, "--engine", "uvigo", *options, "-o", output)
        score = whowhen.score(reference, whowhen.load(output), collar=0.25)
        found = f"{score.output_speakers} of {score.reference_speakers}"
        costs = f"{taken.wall:.1f}", f"{taken.cpu:.1f}", f"{taken.peak_megabytes:.0f}"
        rows.append((name, f"{100 * score.der:.1f}", found, *costs))
    print_table(("System (simulated audio)", "DER %", "Speakers", "Wall s", "CPU s", "MB"), rows)


def render(prepared: Path, path: Path, seed: int) -> None:
    """Write the audio and its RTTM."""
    clips, rng = load_clips([prepared]), np.random.default_rng(seed)
    noises = [clip for clip in clips if clip.kind == "noise" and "voices" not in clip.note]
    turns, position, total = [], 0, HOURS * 3600 * RATE
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        for speaker, sound in _programme(clips, total, rng):
            noise = crop(noises, len(sound), rng) * 10 ** -rng.uniform(1.25, 1.75)
            file.writeframes(((sound + noise) * 1500).clip(-32767, 32767).astype("<i2").tobytes())
            if speaker:
                turns.append(Turn(position / RATE, (position + len(sound)) / RATE, speaker))
            position += len(sound)
    whowhen.save(Diarization(tuple(turns), path.stem), path.with_suffix(".rttm"))


def _programme(
    clips: Sequence[Clip], total: int, rng: np.random.Generator
) -> Iterator[tuple[str | None, Floats]]:
    """Turns, pauses and music, `total` samples in all. No speech is used twice."""
    music = [clip for clip in clips if clip.kind == "music"]
    voices = {}
    for corpus in CORPORA:
        found = [voice for voice in by_speaker(clips, held_out=False) if voice[0].corpus == corpus]
        found.sort(key=lambda voice: -sum(len(clip.samples) for clip in voice))
        for voice in found[: SPEAKERS // len(CORPORA)]:
            voices[voice[0].speaker] = np.concatenate([clip.samples for clip in voice])
    share = min(0.88 * total / sum(map(len, voices.values())), 1)
    voices = {name: samples[: int(share * len(samples))] for name, samples in voices.items()}
    while voices and total > 0:
        cast = rng.choice(list(voices), min(rng.integers(2, 6), len(voices)), replace=False)
        item: list[tuple[str | None, Floats]] = []
        for name in map(str, rng.choice(cast, rng.integers(4, 12))):
            if name in voices:
                length = int(np.clip(rng.lognormal(np.log(7), 0.8), 1, 40) * RATE)
                said, voices[name] = voices[name][:length], voices[name][length:]
                if len(voices[name]) < RATE:
                    del voices[name]
                item.append((name, unit(said.astype(np.float32))))
                item.append((None, np.zeros(int(rng.uniform(0.05, 0.9) * RATE), np.float32)))
        item.append((None, 0.7 * crop(music, int(rng.uniform(2, 7) * RATE), rng)))
        yield from item
        total -= sum(len(sound) for _, sound in item)
    if total > 0:
        yield None, 0.7 * crop(music, total, rng)


if __name__ == "__main__":
    main()
