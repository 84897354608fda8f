"""Reading a text file, and writing a file whole or not at all."""

import json
import os
import shutil
import uuid
from pathlib import Path

from whowhen.errors import InputError

MAX_BYTES = 500_000_000  # several times the largest file of a million turns


def read_bytes(path: Path) -> bytes:
    """The content of a result, a transcript or another text file."""
    try:
        if (size := path.stat().st_size) <= MAX_BYTES:
            with path.open("rb") as file:
                content = file.read(-1 if size else MAX_BYTES + 1)  # a pipe states no size
            if len(content) <= MAX_BYTES:
                return content
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    raise InputError(f"{path}: text files are limited to {MAX_BYTES // 10**6} MB")


def decode(content: bytes, errors: str = "strict") -> str:
    """Text in UTF-8, -16 or -32, with or without a byte order mark, and with any line ends."""
    try:
        text = content.decode(json.detect_encoding(content), errors)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError(f"line {line}: not Unicode text; save the file as UTF-8") from None
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\n\ufeff", "\n")  # files that were joined each bring their mark


def write_atomically(path: str | Path, content: bytes) -> None:
    """Write a file, making its folder. A failure leaves what was there before."""
    path = Path(path)
    try:
        if path.exists() and not path.is_file():  # a pipe or /dev/null must not be replaced
            path.write_bytes(content)
        else:
            _replace(path.resolve(), content)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from None


def _replace(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".whowhen-{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
