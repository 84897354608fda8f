"""An input of any length, with its reference, its transcript, and all else that a feature reads.

Stretches of simulated recordings follow one another in a seeded order, so a shorter input is the
start of a longer one. When they run out they come again a little faster: nothing repeats exactly.
"""

import argparse
import itertools
import json
import random
import wave
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

import whowhen
from benchmarks.corpus import recordings_in
from benchmarks.words import true_words
from whowhen.audio.decode import open_audio
from whowhen.audio.resample import Resampler
from whowhen.audio.stream import chunks
from whowhen.formats.catalog import READABLE
from whowhen.frames import RATE, Floats
from whowhen.timeline import Diarization, Turn

STRETCH = 600 * RATE
FASTER = 160  # Hz added to the rate in each round: 1%, which leaves a voice the same
VOICES = 10  # enrolled, at most


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("seconds", type=int)
    parser.add_argument("rendered", type=Path, nargs="+")
    arguments = parser.parse_args()
    _write_texts(arguments.folder, _write_audio(**vars(arguments)))


def _stretches(rendered: Sequence[Path]) -> Iterator[tuple[Floats, list[Turn]]]:
    """Samples and their turns, without end."""
    held = []
    for recording in (each for folder in rendered for each in recordings_in(folder)):
        for chunk in chunks(open_audio(recording.audio), STRETCH):
            held.append((chunk.samples[0].astype(np.float16), chunk.start / RATE, recording))
    for rate in itertools.count(RATE, FASTER):
        random.Random(rate).shuffle(held)
        for samples, start, recording in held:
            resampler, pace = Resampler(rate), rate / RATE
            turns = [
                Turn(max(turn.start - start, 0) / pace, (turn.end - start) / pace, turn.speaker)
                for turn in recording.reference.turns
                if turn.end > start
            ]
            yield np.hstack([resampler.feed(samples), resampler.flush()])[0], turns


def _write_audio(folder: Path, seconds: int, rendered: Sequence[Path]) -> Diarization:
    """One file, and the same sound as a folder of files. Some of its speakers are enrolled."""
    (folder / "parts").mkdir(parents=True, exist_ok=True)
    turns, position, enrolled = [], 0, set()
    with av.open(folder / "audio.flac", "w") as container:
        stream = container.add_stream("flac", RATE, layout="mono")
        for number, (samples, said) in enumerate(_stretches(rendered)):
            pcm = (samples[: seconds * RATE - position].clip(-1, 1) * 32767).astype("<i2")
            frame = av.AudioFrame.from_ndarray(pcm[None], "s16", "mono")
            frame.sample_rate, frame.pts = RATE, position
            container.mux(stream.encode(frame))
            with wave.open(str(folder / "parts" / f"{number:04d}.wav"), "wb") as part:
                part.setparams((1, 2, RATE, 0, "NONE", ""))
                part.writeframes(pcm.tobytes())
            start, position = position / RATE, position + len(pcm)
            for turn in (turn for turn in said if turn.start < len(pcm) / RATE):
                end = min(start + turn.end, position / RATE)
                turns.append(Turn(round(start + turn.start, 3), round(end, 3), turn.speaker))
            longest = max(said, key=lambda turn: min(turn.end, len(samples) / RATE) - turn.start)
            if len(enrolled) < VOICES and longest.speaker not in enrolled:
                clip = samples[round(longest.start * RATE) : round(longest.end * RATE)]
                whowhen.enroll(longest.speaker, clip, RATE, voices=folder / "voices")
                enrolled.add(longest.speaker)
            if position == seconds * RATE:
                break
        container.mux(stream.encode(None))
    return Diarization(tuple(turns), "audio", duration=seconds)


def _write_texts(folder: Path, reference: Diarization) -> None:
    """Whisper's JSON, and a result with those words that gets every tenth turn wrong."""
    rng, names = random.Random(0), list(reference.speakers)
    turns = [
        replace(turn, speaker=rng.choice(names)) if rng.random() < 0.1 else turn
        for turn in reference.turns
    ]
    words = [
        {"word": " word." if rng.random() < 0.1 else " word", "start": word.start, "end": word.end}
        for word in true_words(reference.turns, rng)
    ]
    segments = [
        {"start": some[0]["start"], "end": some[-1]["end"], "words": some}
        | {"text": "".join(word["word"] for word in some)}
        for some in (words[first : first + 20] for first in range(0, len(words), 20))
    ]
    (folder / "whisper.json").write_text(json.dumps({"segments": segments}))
    result = whowhen.with_words(replace(reference, turns=tuple(turns)), folder / "whisper.json")
    for format in READABLE:
        whowhen.save(result, folder / f"result.{format}")
    whowhen.save(reference, folder / "reference.rttm")


if __name__ == "__main__":
    main()
