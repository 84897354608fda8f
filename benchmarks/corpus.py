"""The labelled recordings that the benchmarks measure on."""

import argparse
import os
import subprocess
import sys
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from whowhen.formats import load, load_uem
from whowhen.timeline import Diarization, Span

DATA = Path(os.environ.get("WHOWHEN_DATA", Path(__file__).parents[2] / "shared"))
SIMULATED_KINDS = ("meeting", "broadcast", "call", "solo", "array", "hour", "stereo")
REAL_KINDS = ("exact", "turns")
AUDIO_SUFFIXES = (".flac", ".wav", ".opus", ".ogg", ".mp3", ".m4a", ".sph", ".mp4", ".webm")


@dataclass(frozen=True)
class Recording:
    """Audio with its reference; `uem` is None where all of it counts."""

    name: str
    kind: str
    audio: Path
    reference: Diarization
    uem: Sequence[Span] | None


def add_simulation_arguments(parser: argparse.ArgumentParser) -> None:
    """The arguments that `simulated` reads."""
    parser.add_argument("--seed", type=int, default=0, help="report on 0, tune on others")
    parser.add_argument(
        "--rendered",
        type=Path,
        metavar="FOLDER",
        help="where the simulated recordings are, or will be rendered (default: build/sim-SEED)",
    )


def simulated(arguments: argparse.Namespace, kinds: Collection[str]) -> list[Recording]:
    """The simulated recordings of these kinds, rendering the kinds that are absent."""
    folder = arguments.rendered or Path("build", f"sim-{arguments.seed}")
    if absent := [kind for kind in kinds if not any(folder.glob(f"{kind}_*.uem"))]:
        command = [sys.executable, data("audio/render.py"), folder, "--seed", arguments.seed]
        subprocess.run([*map(str, command), "--kinds", *absent], check=True, stdout=sys.stderr)
    return [recording for recording in recordings_in(folder) if recording.kind in kinds]


def data(name: str) -> Path:
    """A file or folder of the evaluation data."""
    if not (DATA / name).exists():
        sys.exit(f"{DATA / name} is absent: point WHOWHEN_DATA at the evaluation data")
    return DATA / name


def recordings_in(folder: Path) -> list[Recording]:
    """Each audio file below a folder that has an RTTM of its name, beside it or elsewhere there.

    Names may have more parts than the RTTM's, as AMI's do: `ES2004a.Mix-Headset.wav`.
    """
    files = sorted(folder.rglob("[!.]*"))
    labels = {(file.stem, file.suffix.lower()): file for file in files}

    def label(audio: Path, suffix: str) -> Path | None:
        if audio.with_suffix(suffix).exists():
            return audio.with_suffix(suffix)
        return labels.get((audio.stem, suffix)) or labels.get((audio.name.split(".")[0], suffix))

    recordings = []
    for audio in (file for file in files if file.suffix.lower() in AUDIO_SUFFIXES):
        rttm, uem = label(audio, ".rttm"), label(audio, ".uem")
        if rttm is None:
            print(f"{audio} has no RTTM, and is left out", file=sys.stderr)
            continue
        prefix = audio.stem.split("_")[0]
        kind = prefix if prefix in SIMULATED_KINDS + REAL_KINDS else folder.resolve().name
        name = audio.relative_to(folder).with_suffix("").as_posix()
        regions = [span for spans in load_uem(uem).values() for span in spans] if uem else None
        recordings.append(Recording(name, kind, audio, load(rttm, audio.stem), regions))
    if not recordings:
        sys.exit(f"{folder} holds no audio with an RTTM of the same name")
    return recordings
