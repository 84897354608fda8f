"""Loading results, references and UEMs from files and folders, and saving results."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import TypeVar

from whowhen.errors import InputError, OptionError
from whowhen.formats import uem
from whowhen.formats.catalog import FORMATS, READABLE, format_of, module_of, render
from whowhen.formats.disk import decode, read_bytes, write_atomically
from whowhen.formats.fields import located, one_line
from whowhen.formats.ids import find_recording, listed, one_word
from whowhen.timeline import Diarization, Span

T = TypeVar("T")

# How each format starts, for a file whose suffix does not tell: Audacity exports `.txt`.
_OPENINGS = {
    "json": r"\{",
    "eaf": r"<",
    "textgrid": r"File type",
    "audacity": r"[\d.,]+\t[\d.,]+\t",
    "csv": r"(?i)[^\n]*\bstart\b[^\n]*\bend\b",
}


def save(result: Diarization, path: str | Path, format: str | None = None) -> None:
    """Write a result, in the format of the path's suffix unless another is named."""
    format = format or format_of(path)
    if format is None:
        raise OptionError(f"{path}: the suffix must name a format: {', '.join(FORMATS)}")
    named = replace(result, recording=result.recording or Path(path).stem)
    write_atomically(path, render(named, format))


def load(path: str | Path, recording: str | None = None) -> Diarization:
    """Read a result or reference. `recording` picks one from a file or folder of several."""
    results = load_all(path)
    if len(results) == 1:
        return next(iter(results.values()))
    if recording is None:
        raise InputError(f"{path}: holds several recordings ({listed(results)}); one is needed")
    found = find_recording(results, recording)
    if found is None:
        raise InputError(f"{path}: has no recording {recording}, only {listed(results)}")
    return found


def load_all(path: str | Path) -> dict[str, Diarization]:
    """Every recording in a file, or in a folder and its subfolders, by id.

    Of a folder that holds several formats, only the first in `READABLE` is read.
    """
    return _gather(Path(path), READABLE, lambda file: parse(read_bytes(file), file))


def load_uem(path: str | Path) -> dict[str, list[Span]]:
    """The regions of every recording in a UEM file or a folder of them, by id."""

    def read(file: Path) -> dict[str, list[Span]]:
        content = read_bytes(file)
        with located(file):
            return uem.parse(decode(content))

    return _gather(Path(path), ["uem"], read)


def parse(content: bytes, name: str | Path) -> dict[str, Diarization]:
    """The recordings in the content of a file called `name`, by id, with their turns sorted."""
    with located(name):
        text = decode(content)
        format = format_of(name)
        if format in (None, "txt"):
            openings = (f for f, start in _OPENINGS.items() if re.match(start, text[:999].lstrip()))
            format = next(openings, "rttm")
        if format not in READABLE:
            raise InputError(f"{format} cannot be read as a result: use {', '.join(READABLE)}")
        found = [_with_checked_names(result) for result in module_of(format).parse(text)]
    results = {}
    for result in found or [Diarization()]:
        recording = result.recording or Path(name).stem
        turns = tuple(sorted(result.turns, key=attrgetter("start", "end", "speaker")))
        results[recording] = replace(result, recording=recording, turns=turns)
    return results


def _with_checked_names(result: Diarization) -> Diarization:
    """No name is blank, and `é` is one letter: macOS may store it as two, which look the same."""
    names = {turn.speaker for turn in result.turns} | {w.speaker for w in result.words if w.speaker}
    if not all(one_line(name).strip() for name in names):
        raise InputError("a name is blank: give every speaker or tier one")
    composed = {name: unicodedata.normalize("NFC", name) for name in names}
    return (
        result if all(name == new for name, new in composed.items()) else result.renamed(composed)
    )


def _gather(
    path: Path, suffixes: Sequence[str], read: Callable[[Path], Mapping[str, T]]
) -> dict[str, T]:
    if not path.is_dir():
        return dict(read(path))
    gathered: dict[str, T] = {}
    sources: dict[str, Path] = {}
    for file in _files(path, suffixes):
        for recording, value in read(file).items():
            if one_word(recording) == one_word(file.stem):  # tells a/x.rttm from b/x.rttm
                recording = file.relative_to(path).with_name(recording).as_posix()
            if recording in sources:
                raise InputError(f"{sources[recording]} and {file} both hold {recording}")
            gathered[recording], sources[recording] = value, file
    return gathered


def _files(folder: Path, suffixes: Sequence[str]) -> list[Path]:
    visible = [
        file
        for file in sorted(folder.rglob("[!.]*"))
        if not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    for suffix in suffixes:
        if files := [f for f in visible if f.suffix.lower() == f".{suffix}" and f.is_file()]:
            return files
    raise InputError(f"{folder}: holds no file ending in .{', .'.join(suffixes)}")
