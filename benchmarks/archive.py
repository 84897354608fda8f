"""An archive of 200 mixed files against one long file, and its outputs against single runs.

The files are cut from the simulated hour. Decoding is a real share of the cost, so the long
file's figure is the mean over the same formats.
"""

import argparse
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import av
import numpy as np

import whowhen
from benchmarks.corpus import add_simulation_arguments, simulated
from benchmarks.measure import WHOWHEN, print_table, run
from whowhen.audio.decode import open_audio
from whowhen.formats import load_all, render
from whowhen.frames import RATE, Floats

CODECS = {"wav": "pcm_s16le", "flac": "flac", "mp3": "libmp3lame"}
FILES = 200
SHORTEST, LONGEST = 5, 300  # seconds; lengths are spread evenly over their logarithm


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_archive_arguments(parser)
    parser.add_argument("--engines", nargs="+", default=["neural", "fast"])
    arguments = parser.parse_args()
    folder = mixed_archive(arguments)
    files, hours = sorted((folder / "files").iterdir()), sorted((folder / "long").iterdir())
    rows = []
    for engine in arguments.engines:
        with tempfile.TemporaryDirectory() as out:
            command = (WHOWHEN, "diarize", "--engine", engine, "--format", "json")
            run(*command, files[0])  # compiles kernels and downloads models
            longs = [run(*command, hour, "-o", Path(out, "long.json")) for hour in hours]
            many, again = (run(*command, folder / "files", "-o", Path(out, "all")) for _ in "12")
            results = load_all(Path(out, "all"))
            seconds = sum(result.duration or 0 for result in results.values())
            long_seconds = len(longs) * (whowhen.load(Path(out, "long.json")).duration or 0)
            equal = equal_to_single_runs(files, Path(out, "all"), engine)
        speed, long_speed = seconds / many.wall, long_seconds / sum(one.wall for one in longs)
        cost, long_cost = many.cpu / seconds, sum(one.cpu for one in longs) / long_seconds
        rows.append((
            engine,
            f"{long_speed:.0f}",
            f"{speed:.0f}",
            f"{speed / long_speed:.0%}",
            f"{1000 * long_cost:.2f} / {1000 * cost:.2f}",
            f"{equal} of {len(files)}",
            f"{again.wall:.1f}",
        ))  # fmt: skip
    speeds = ["long, x real time", f"{len(files)} files, {seconds / 3600:.1f} h", "share"]
    print_table(["engine", *speeds, "CPU ms/s", "equal", "second run, s"], rows)


def add_archive_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `mixed_archive` reads."""
    add_simulation_arguments(parser)
    parser.add_argument("--archive", type=Path, default=Path("build", "archive"), metavar="FOLDER")


def mixed_archive(arguments: argparse.Namespace) -> Path:
    """A folder with `files` and `long`, made on first use."""
    if not (arguments.archive / "complete").exists():
        (hour,) = simulated(arguments, ["hour"])
        print(f"cutting the archive into {arguments.archive}", file=sys.stderr)
        with ProcessPoolExecutor(1) as elsewhere:  # keeps an hour of samples out of this process
            elsewhere.submit(_cut, hour.audio, arguments.archive).result()
        (arguments.archive / "complete").touch()
    return arguments.archive


def equal_to_single_runs(files: list[Path], out: Path, engine: str) -> int:
    """How many JSON outputs are, byte for byte, what the file alone gives."""
    diarizer = whowhen.Diarizer(engine)
    return sum(
        render(diarizer.diarize(file), "json") == (out / f"{file.stem}.json").read_bytes()
        for file in files
    )


def _cut(hour: Path, folder: Path) -> None:
    samples = np.hstack(list(open_audio(hour).blocks()))[0]
    for suffix in CODECS:
        _write(samples, folder / "long" / f"hour.{suffix}")
    random = np.random.default_rng(0)
    for number, seconds in enumerate(np.geomspace(SHORTEST, LONGEST, FILES)):
        length, suffix = int(seconds * RATE), list(CODECS)[number % len(CODECS)]
        start = random.integers(len(samples) - length)
        name = f"{random.bytes(4).hex()}.{suffix}"  # so that name order is not length order
        _write(samples[start : start + length], folder / "files" / name)


def _write(samples: Floats, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(path, "w") as container:
        stream = container.add_stream(CODECS[path.suffix[1:]], RATE, layout="mono")
        for start in range(0, len(samples), 60 * RATE):
            frame = av.AudioFrame.from_ndarray(samples[None, start:][:, : 60 * RATE], "flt", "mono")
            frame.rate, frame.pts = RATE, start
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))


if __name__ == "__main__":
    main()
