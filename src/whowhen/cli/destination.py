"""What `-o` and `--format` ask for, settled before any work is done."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from whowhen.audio.folders import is_media
from whowhen.errors import InputError, OptionError
from whowhen.formats import FORMATS, format_named, format_of, render, write_atomically
from whowhen.timeline import Diarization


@dataclass(frozen=True)
class Destination:
    """A folder, a file, or with neither, standard output."""

    formats: tuple[str, ...]
    folder: Path | None = None
    file: Path | None = None

    @classmethod
    def of(cls, output: str | None, format: str | None, *, several: bool) -> "Destination":
        """`several` tells whether the inputs can hold more than one recording."""
        names = [name for name in (format or "").split(",") if name.strip()]
        formats = tuple(dict.fromkeys(map(format_named, names)))
        path = Path(output) if output and output != "-" else None
        if output and path and _is_folder(output, several or len(formats) > 1):
            return cls(formats or ("rttm",), folder=path)
        if path:
            _check_file(path, named=bool(formats))
        formats = formats or ((path and format_of(path)) or "rttm",)
        if len(formats) > 1:
            raise OptionError("several formats need a folder: give -o FOLDER")
        if several and formats != ("rttm",):
            raise OptionError(f"a {formats[0]} file holds one recording: give -o FOLDER")
        if not path and formats == ("docx",) and sys.stdout.isatty():
            raise OptionError("docx cannot be shown on a terminal: give -o FILE.docx")
        return cls(formats, file=path)

    def write(self, results: Sequence[Diarization]) -> None:
        """A folder is written as the work goes on; and with no result, a file stays as it was."""
        if self.folder or not results:
            return
        content = b"".join(render(result, self.formats[0]) for result in results)
        if self.file:
            write_atomically(self.file, content)
        else:
            sys.stdout.buffer.write(content)
            sys.stdout.buffer.flush()


def _is_folder(output: str, needed: bool) -> bool:
    path = Path(output)
    if output.endswith(("/", os.sep)) or path.is_dir():
        return True
    if path.exists() or format_of(path) or is_media(path):
        return False
    return needed or not path.suffix


def _check_file(path: Path, *, named: bool) -> None:
    if is_media(path):  # as when `-o *.wav` lacks its value
        raise OptionError(f"{path} is the name of a recording, so it cannot be the output")
    if path.exists() and not path.is_file():  # a pipe or /dev/stdout
        return
    if not (named or format_of(path)):
        raise OptionError(
            f"{path}: the suffix must name a format ({', '.join(FORMATS)}); "
            "or give --format, or end a folder's name with /"
        )
    nearest = next(folder for folder in path.absolute().parents if folder.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{path}: cannot be written: {nearest} is not a writable folder")
