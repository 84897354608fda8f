"""What the front end gains and costs: `python -m benchmarks.channels array stereo speed`."""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

import av
import numpy as np

import whowhen
from benchmarks.corpus import Recording, add_simulation_arguments, data, recordings_in, simulated
from benchmarks.measure import print_table, run
from whowhen.audio.decode import open_audio
from whowhen.channels.beamformer import beamformed, find_delays, geometry
from whowhen.channels.survey import survey
from whowhen.frames import RATE, Floats
from whowhen.workers import available_cores, one_blas_thread

COLLAR = 0.25
Remix = Callable[[Floats, Recording], Any]
Condition = tuple[Remix, Mapping[str, Any]]


def samples_of(path: Path) -> Floats:
    return np.hstack(list(open_audio(path).blocks()))


def unchanged(samples: Floats, recording: Recording) -> Floats:
    return samples


def panned(widest: float) -> Remix:
    """Each speaker's turns at a place of their own, up to `widest` dB to one side."""

    def remix(samples: Floats, recording: Recording) -> Floats:
        speakers = list(recording.reference.speakers)
        places = np.linspace(-widest, widest, len(speakers))
        side = np.zeros(samples.shape[1] // 160 + 1)
        for turn in recording.reference.turns:
            side[round(turn.start * 100) : round(turn.end * 100)] = places[
                speakers.index(turn.speaker)
            ]
        side = np.convolve(side, np.hanning(11) / 5, "same").repeat(160)[: samples.shape[1]]
        return samples / np.sqrt(1 + 10 ** (np.array([side, -side]) / 10))

    return remix


def music(samples: Floats, channels: int) -> Floats:
    """Music 12 dB under the speech, different in every channel."""
    (tune,) = samples_of(sorted(data("audio/kit/music").glob("*.opus"))[0])
    shifts = np.arange(channels) * len(tune) // channels
    looped = np.array([np.resize(np.roll(tune, shift), samples.shape[1]) for shift in shifts])
    return looped * (0.25 * samples.std() / tune.std())


def surround(samples: Floats, recording: Recording) -> Floats:
    return np.insert(music(samples, 4), 2, np.vstack([samples, 0 * samples]), axis=0)


WIENER = {"settings": {"wiener": True}}
TABLES: dict[str, tuple[tuple[str, ...], dict[str, Condition]]] = {
    "array": (
        ("array",),
        {
            "one microphone": (unchanged, {"channels": 1}),
            "four, mixed": (unchanged, {"channels": "mix"}),
            "four, beamformed": (unchanged, {"settings": {"delays": False}}),
            "four, beamformed, with delays (default)": (unchanged, {}),
            "the same with the Wiener filter": (unchanged, WIENER),
            "two, mixed": (lambda x, _: x[:2], {"channels": "mix"}),
            "two (default)": (lambda x, _: x[:2], {}),
        },
    ),
    "stereo": (
        ("stereo",),
        {"mixed": (unchanged, {"channels": "mix"}), "separate (default)": (unchanged, {})},
    ),
    "wiener": (
        ("meeting", "call", "exact"),
        {"unfiltered (default)": (unchanged, {}), "Wiener filter": (unchanged, WIENER)},
    ),
    "ordinary": (
        ("broadcast",),
        {
            "mono": (unchanged, {}),
            "opposite phase": (lambda x, _: np.vstack([x, -x]), {}),
            "voices panned up to 6 dB": (panned(6), {}),
            "voices panned up to 20 dB": (panned(20), {}),
            "5.1, music around the speech": (surround, {}),
            "mono over music": (lambda x, _: x + music(x, 1), {}),
            "over stereo music": (lambda x, _: x + music(x, 2), {}),
        },
    ),
}


def accuracy(
    recordings: list[Recording], conditions: Mapping[str, Condition], engines: Iterable[str]
) -> None:
    audio = [samples_of(recording.audio) for recording in recordings]
    rows = []
    for name, (remix, options) in conditions.items():
        row = [name]
        for engine in engines:
            diarizer = whowhen.Diarizer(engine, **options)
            scores = [
                whowhen.score(
                    r.reference, diarizer.diarize(remix(x, r), RATE), collar=COLLAR, uem=r.uem
                )
                for r, x in zip(recordings, audio, strict=True)
            ]
            total = sum(scores[1:], scores[0])
            row.append(f"{100 * total.der:.2f} ({100 * total.share(total.confusion):.2f})")
        rows.append(row)
    print_table(["DER (speaker error), %", *engines], rows)


def beamform(path: str) -> None:
    """Everything from the file to the last block, as an engine would have it done."""
    start = time.perf_counter()
    audio = open_audio(path)
    with one_blas_thread():
        found = survey(audio)
        assert found
        array = geometry(found.excerpts)
        delays = find_delays(audio, array, available_cores())
        length = sum(block.shape[1] for block in beamformed(audio, array, delays).blocks())
    print(length / RATE / (time.perf_counter() - start))


def speed(recording: Recording) -> None:
    """The recording is looped into a FLAC, which another process beamforms."""
    rows = []
    for repeats in (1, 9):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "array.flac")
            with av.open(path, "w") as output:
                stream = output.add_stream("flac", RATE, layout="quad")
                for _ in range(repeats):
                    with av.open(recording.audio) as source:
                        for frame in source.decode(audio=0):
                            frame.pts = None
                            output.mux(stream.encode(frame))
                output.mux(stream.encode(None))
            seconds = open_audio(path).seconds or 0
            code = "import sys; from benchmarks.channels import beamform; beamform(sys.argv[1])"
            done = run(sys.executable, "-c", code, path)
        pace, peak = round(float(done.output)), round(done.peak_megabytes)
        rows.append([f"{seconds:.0f} s", pace, f"{done.cpu:.1f}", peak])
    print_table(["Four channels", "Times real time", "CPU seconds", "Peak MB"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="+", choices=[*TABLES, "speed"])
    parser.add_argument("--engines", nargs="+", default=["neural", "fast", "icsi"])
    add_simulation_arguments(parser)
    arguments = parser.parse_args()
    if "speed" in arguments.tables:  # first, while this process is still small
        speed(simulated(arguments, ["array"])[0])
    for kinds, conditions in (TABLES[name] for name in arguments.tables if name != "speed"):
        for kind in kinds:
            print(f"\n{kind}")
            if kind == "exact":
                recordings = [r for r in recordings_in(data("audio/real")) if r.kind == kind]
            else:
                recordings = simulated(arguments, [kind])
            accuracy(recordings, conditions, arguments.engines)


if __name__ == "__main__":
    main()
