"""From the paths that a user gives to recordings, each with an id of its own."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from unicodedata import normalize

from whowhen.audio.folders import files_below, is_folder, is_media
from whowhen.errors import InputError, OptionError
from whowhen.formats.ids import listed, one_word

PIPE = Path("-")


@dataclass(frozen=True)
class Recording:
    """`files` is one file, `PIPE`, or a file for each microphone."""

    id: str
    files: tuple[Path, ...]


def find_recordings(
    inputs: Sequence[str | Path], *, microphones: bool = False, skip: Collection[Path] = ()
) -> list[Recording]:
    """Files as they are given and the media in folders, each once, in that order."""
    for given in inputs:
        if not str(given):  # a script's unset variable, which `Path` would take for `.`
            raise OptionError("an input's name is empty")
        if "://" in str(given):
            raise InputError(f"{given}: is a URL; download it, or pipe it in with -")
    names: dict[Path, Path] = {}  # each file, and its path below the folder that it was found in
    seen: set[Path] = set()
    for path in map(Path, inputs):
        is_searched = path != PIPE and is_folder(path)
        for file in _media_in(path, skip) if is_searched else [path]:
            if (place := _absolute(file)) not in seen:
                seen.add(place)
                names[file] = file.relative_to(path) if is_searched else Path(file.name)
    if PIPE in names:
        if len(names) > 1:
            raise OptionError("- reads one recording from a pipe, so it must be the only input")
        return [Recording("stdin", (PIPE,))]
    if microphones:
        folder = Path(inputs[0])
        name = _absolute(folder).name if is_folder(folder) else folder.stem
        return [Recording(name, tuple(names))]
    ids = _distinct_ids(names)
    return [Recording(ids[file], (file,)) for file in names]


def _media_in(folder: Path, skip: Collection[Path]) -> list[Path]:
    media: list[Path] = []
    others: list[Path] = []
    for file in files_below(folder, skip=skip):
        if file == folder:
            raise InputError(f"{folder}: the folder cannot be read")
        (media if is_media(file) or is_folder(file) else others).append(file)
    if not media:
        raise InputError(f"{folder}: holds no audio or video file")
    if others:
        suffixes = listed(sorted({file.suffix.lower() or "no suffix" for file in others}))
        logging.getLogger("whowhen").info(
            "%s: passing over what is not audio or video: %s", folder, suffixes
        )
    return media


def _distinct_ids(names: dict[Path, Path]) -> dict[Path, str]:
    """Each file gets the first of ever longer names that no other file would get."""
    ids: dict[Path, str] = {}
    taken: set[str] = set()

    def settle(name_of: Callable[[Path], Path]) -> None:
        wanted = {file: name_of(file).as_posix() for file in names if file not in ids}
        claims = Counter(map(_key, wanted.values()))
        for file, name in wanted.items():
            if claims[_key(name)] == 1 and _key(name) not in taken:
                ids[file] = name
                taken.add(_key(name))

    settle(lambda file: _without_suffix(names[file]))
    settle(lambda file: names[file])
    left = [file for file in names if file not in ids]
    folders = {_absolute(file).parent.parts for file in left}
    if len(folders) > 1:
        shared = next(n for n in count(1) if len({parts[: n + 1] for parts in folders}) > 1)
        settle(lambda file: _without_suffix(Path(*_absolute(file).parts[shared:])))
        settle(lambda file: Path(*_absolute(file).parts[shared:]))
    for file in left:  # names that differ only in letter case, or in a space for a _
        number = 0
        while file not in ids:
            number += 1
            name = names[file].as_posix() + (f"-{number}" if number > 1 else "")
            if _key(name) not in taken:
                ids[file] = name
                taken.add(_key(name))
    return ids


def _key(name: str) -> str:
    """Equal for ids that RTTM, or the file systems of macOS and Windows, cannot tell apart."""
    return one_word(normalize("NFC", name)).casefold()


def _without_suffix(path: Path) -> Path:
    return path.with_name(path.stem) if path.suffix and path.stem.strip(".") else path


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))  # noqa: PTH100  drops `..` yet keeps a link's own name
