"""Naming enrolled voices, linking recordings, and the cost of a large library.

Half of the simulation's voices are enrolled from their last 15 s, which recordings seldom use.
"""

import argparse
import os
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path

import numpy as np
from scipy import signal

import whowhen
from benchmarks.corpus import Recording, add_simulation_arguments, data, simulated
from benchmarks.measure import print_table
from whowhen.audio.decode import open_audio
from whowhen.frames import RATE, mask_of
from whowhen.voices import Links

ENROLLED_SECONDS = 15
LARGE_LIBRARY = 1000
TELEPHONE = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_simulation_arguments(parser)
    parser.add_argument("--engine")
    arguments = parser.parse_args()
    recordings = simulated(arguments, ["meeting", "broadcast", "call"])
    diarizer = whowhen.Diarizer(arguments.engine, voiceprints=True)
    results = [(recording, diarizer.diarize(recording.audio)) for recording in recordings]
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        for channel in ("clean", "telephone"):
            folder = Path(scratch, channel)
            _enrol(folder, telephone=channel == "telephone")
            library = whowhen.Diarizer("fast", voices=folder).library
            for kinds in (["meeting", "broadcast"], ["meeting"], ["broadcast"], ["call"]):
                named = [(r, library.named(result)) for r, result in results if r.kind in kinds]
                rows.append((channel, " and ".join(kinds), *_naming(named, library.names)))
        print_table(("Enrolled", "Recordings", "Enrolled speech named", "Named speech wrong"), rows)
        precision, recall = _linking(results[:10])
        print(f"\nLinking ten recordings: pairwise precision {precision:.1%}, recall {recall:.1%}.")
        print(f"{LARGE_LIBRARY} cached voices add {_large(Path(scratch), results[0][1]):.2f} s.")


def _enrol(folder: Path, *, telephone: bool) -> None:
    for path in sorted(data("audio/kit/voices").iterdir())[::2]:
        samples = np.hstack(list(open_audio(path).blocks()))[0, -ENROLLED_SECONDS * RATE :]
        heard = signal.sosfilt(TELEPHONE, samples) if telephone else samples
        whowhen.enroll(path.stem, heard, RATE, voices=folder)


def _masks(result: whowhen.Diarization) -> dict[str, np.ndarray]:
    return {
        speaker: mask_of([(t.start, t.end) for t in result.turns if t.speaker == speaker], 60_000)
        for speaker in result.speakers
    }


def _naming(
    results: Sequence[tuple[Recording, whowhen.Diarization]], names: Sequence[str]
) -> tuple[str, str]:
    """A name is wrong where others speak and that person does not."""
    spoken = right = wrong = 0
    for recording, result in results:
        truth = _masks(recording.reference)
        anyone = np.any(list(truth.values()), axis=0)
        spoken += sum(mask.sum() for speaker, mask in truth.items() if speaker in names)
        for name, mask in _masks(result).items():
            if name in names:
                theirs = truth.get(name, np.zeros_like(anyone))
                right += (mask & theirs).sum()
                wrong += (mask & anyone & ~theirs).sum()
    return f"{right / max(spoken, 1):.1%}", f"{wrong / max(right + wrong, 1):.1%}"


def _linking(results: Sequence[tuple[Recording, whowhen.Diarization]]) -> tuple[float, float]:
    """Over pairs of output speakers from two recordings; each is the person they mostly cover."""
    links, speakers = Links(), []
    for recording, result in results:
        truth = _masks(recording.reference)
        for label, mask in _masks(links.label(result)).items():
            person = max(truth, key=lambda name: (truth[name] & mask).sum())
            speakers.append((recording.name, label, person))
    pairs = Counter(
        (a[1] == b[1], a[2] == b[2]) for a, b in combinations(speakers, 2) if a[0] != b[0]
    )
    found = pairs[True, True]
    return found / max(found + pairs[True, False], 1), found / max(found + pairs[False, True], 1)


def _large(scratch: Path, result: whowhen.Diarization) -> float:
    clip = whowhen.enroll(
        "x", next(data("audio/real").glob("*_dev01.opus")), voices=scratch / "one"
    )
    folder = scratch / "large"
    folder.mkdir()
    for number in range(LARGE_LIBRARY):
        os.link(clip, folder / f"{number}.wav")
    whowhen.Diarizer("fast", voices=folder)
    start = time.perf_counter()
    whowhen.Diarizer("fast", voices=folder).library.named(result)
    return time.perf_counter() - start


if __name__ == "__main__":
    main()
