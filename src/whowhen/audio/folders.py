"""Finding the audio and video in a folder, by suffix."""

import os
from collections.abc import Collection, Iterator
from pathlib import Path

# Typical bytes for a second of recording; our guesses, good enough to share out work.
_KINDS = {
    100_000: "aif aifc aiff au bwf caf nist rf64 snd sph voc w64 wav wave",
    50_000: "alac ape flac shn tta wv",
    16_000: "qta sln sln16",
    12_000: "aac ac3 dts eac3 m4a m4b mka mp2 mp3 mpa mpga oga ogg wma",
    8_000: "al alaw g722 mulaw pcma pcmu ul ulaw",
    4_000: "3ga 3gpp amr awb ds2 dss g729 gsm opus qcp ra spx wav49 weba",
    200_000: "3g2 3gp asf avi dv flv m2ts m4v mkv mov mp4 mpeg mpg mts mxf ogv rm ts vob webm wmv",
    2_000_000: "ismv m2t tod wtv",
}
BYTES_PER_SECOND = {f".{name}": rate for rate, names in _KINDS.items() for name in names.split()}


def is_media(path: Path) -> bool:
    """Whether the suffix, in any letter case, is one of audio or video."""
    return path.suffix.lower() in BYTES_PER_SECOND


def is_folder(path: str | Path) -> bool:
    """False too for a name that is too long or out of reach, where `Path.is_dir` raises."""
    return os.path.isdir(path)  # noqa: PTH112


def files_below(folder: Path, *, skip: Collection[Path] = ()) -> Iterator[Path]:
    """The files of a folder and its subfolders in name order, without the hidden ones.

    Links are followed, each folder once. A subfolder that cannot be listed is given as if it
    were a file, so that the caller can report it.
    """
    seen = {path.resolve() for path in skip} | {folder.resolve()}

    def walk(here: Path) -> Iterator[Path]:
        try:
            entries = sorted(os.scandir(here), key=lambda entry: entry.name)
        except OSError:
            yield here
            return
        for path in (Path(entry) for entry in entries if not entry.name.startswith(".")):
            if not is_folder(path):
                yield path
            elif (real := path.resolve()) not in seen:
                seen.add(real)
                yield from walk(path)

    return walk(folder)
