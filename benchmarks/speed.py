"""Wall time and peak memory of the whole `whowhen` process, beside senko in the same run.

"Times senko" compares seconds per second of audio: our whole process on the simulated hour,
against senko, already loaded and warm, on the simulated broadcasts. That favours senko.
"""

import argparse
import os
import tempfile
import wave
from collections.abc import Sequence
from pathlib import Path

from benchmarks.corpus import Recording, add_simulation_arguments, data, simulated
from benchmarks.measure import WHOWHEN, Run, median_run, print_table, run
from whowhen.options import ENGINES

CLIP_SECONDS = 30
SHORT_REPEATS = 3


def main() -> None:
    arguments = _arguments()
    recordings = simulated(arguments, ["hour", "broadcast"])
    hour = next(recording for recording in recordings if recording.kind == "hour")
    broadcasts = [recording for recording in recordings if recording.kind == "broadcast"]
    hour_seconds = max(end for _, end in hour.uem or ())
    helped = median_run(SHORT_REPEATS, WHOWHEN, "--help")
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        clip = _clip(broadcasts[0].audio, Path(scratch, "clip.wav"))
        senko_speed = None
        if arguments.senko_python:
            senko_speed, senko = _senko(arguments.senko_python, broadcasts, scratch)
            speed, peak = f"{senko_speed:.0f}", f"{senko.peak_megabytes:.0f}"
            rows.append(("senko, on broadcast", "", "", speed, "1.0", peak, ""))
        for engine in arguments.engines:
            command = (WHOWHEN, "diarize", "--engine", engine, *arguments.options)
            run(*command, clip)  # compiles kernels and downloads models, once for all later runs
            short = median_run(SHORT_REPEATS, *command, clip)
            long = median_run(arguments.repeats, *command, hour.audio)
            times_real = hour_seconds / long.wall
            rows.append((
                engine,
                f"{long.wall:.1f}",
                f"{long.cpu:.1f}",
                f"{times_real:.0f}",
                f"{times_real / senko_speed:.1f}" if senko_speed else "",
                f"{long.peak_megabytes:.0f}",
                f"{short.wall:.2f}",
            ))  # fmt: skip
    print(f"{os.cpu_count()} cores; `whowhen --help` takes {helped.wall:.2f} s.\n")
    header = ("Hour, s", "CPU s", "Times real time", "Times senko", "Peak MB")
    print_table(("Engine", *header, f"{CLIP_SECONDS} s clip, s"), rows)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add_simulation_arguments(parser)
    parser.add_argument("--engines", nargs="+", choices=ENGINES, default=ENGINES)
    parser.add_argument("--repeats", type=int, default=1, help="runs of the hour; takes the median")
    parser.add_argument("--senko-python", type=Path, help="the Python of an environment with senko")
    parser.add_argument("options", nargs="*", help="after --, more options for `whowhen diarize`")
    return parser.parse_args()


def _clip(audio: Path, path: Path) -> Path:
    import av

    with av.open(str(audio)) as source, wave.open(str(path), "wb") as clip:
        rate = source.streams.audio[0].rate
        clip.setparams((1, 2, rate, 0, "NONE", ""))
        cutter = av.AudioResampler("s16", "mono", rate, frame_size=CLIP_SECONDS * rate)
        cuts = (cut for frame in source.decode(audio=0) for cut in cutter.resample(frame))
        clip.writeframes(next(cuts).to_ndarray().tobytes())
    return path


def _senko(python: Path, recordings: Sequence[Recording], out: str) -> tuple[float, Run]:
    """Senko's speed in times real time. The first recording only warms it up."""
    files = [recording.audio for recording in recordings]
    senko = run(python, data("peers/run.py"), "senko", out, *files)
    warm = [line.split("\t") for line in senko.output.splitlines() if line.count("\t") == 2][1:]
    return sum(float(line[1]) for line in warm) / sum(float(line[2]) for line in warm), senko


if __name__ == "__main__":
    main()
