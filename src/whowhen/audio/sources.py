"""The bytes of a file or a stream, readable any number of times."""

import io
import os
import re
import shutil
import tempfile
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from whowhen.audio.container import HEAD_BYTES, Interrupt
from whowhen.errors import InputError, OptionError

Encoded = str | os.PathLike[str] | bytes | IO[bytes]


def name_of(source: object) -> str:
    """What messages call a source."""
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    if isinstance(name, str | os.PathLike):
        return "stdin" if name == "<stdin>" else str(os.fspath(name))
    return "audio"


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn the system's errors into one line that names the input."""
    try:
        yield
    except OSError as error:
        cause = str(error.strerror or error)
        if isinstance(error, FileNotFoundError) and re.match(r"[a-zA-Z][\w+.-]+:/", name):
            cause = "is a URL, and only local files are read; download it first"
        raise InputError(f"{name}: {cause[:1].lower()}{cause[1:]}") from None


def open_binary(source: Encoded) -> IO[bytes]:
    """`source` itself if it is a stream. A path is only ever a path, whatever it looks like."""
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if isinstance(source, str | os.PathLike):
        if "\0" in os.fspath(source):
            raise InputError(f"{source!r}: is not a valid path")
        return Path(source).open("rb")
    if isinstance(source, io.TextIOBase):
        raise OptionError(f"{name_of(source)}: is open as text; open it with 'rb'")
    return source


class Stored:
    """A source from its present position on. A pipe is copied to a nameless temporary file."""

    def __init__(self, source: Encoded) -> None:
        self.name = name_of(source)
        self._lock = threading.Lock()
        with reading(self.name):
            self._file = open_binary(source)
            if self._file is not source:
                weakref.finalize(self, self._file.close)
            if not getattr(self._file, "seekable", bool)():
                pipe, self._file = self._file, tempfile.TemporaryFile()  # noqa: SIM115
                weakref.finalize(self, self._file.close)
                shutil.copyfileobj(pipe, self._file)
                self._file.seek(0)
            self._first = self._file.tell()
            self.size = self._file.seek(0, os.SEEK_END) - self._first

    def read(self, position: int, count: int) -> bytes:
        if not 0 <= position < self.size:
            return b""
        with self._lock, reading(self.name):
            self._file.seek(self._first + position)
            return self._file.read(count)


class Cursor:
    """One reader's own position in stored bytes, in the shape of the file that PyAV wants.

    The file begins at byte `first`, and claims to have `size` bytes.
    """

    def __init__(self, stored: Stored, *, first: int = 0, size: int | None = None) -> None:
        self.name = stored.name  # the suffix is all that tells headerless formats apart
        self.head = stored.read(first, HEAD_BYTES)
        self._stored, self._first, self._position = stored, first, 0
        self._size = stored.size - first if size is None else size

    def read(self, count: int) -> bytes:
        try:
            data = self._stored.read(self._first + self._position, count)
        except KeyboardInterrupt:
            raise Interrupt from None
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position
