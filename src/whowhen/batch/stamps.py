"""Telling whether a file has changed, reading it only when its dates leave a doubt."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Stamp:
    """A file as it was when it was diarized. The dates are nanoseconds."""

    path: str
    size: int
    modified: int
    changed: int
    sha256: str


def sha256_of(path: Path) -> str:
    """The digest of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def stamps_of(files: Sequence[Path], known: Sequence[Stamp] = ()) -> tuple[Stamp, ...] | None:
    """None for a pipe or an unreadable file, and when a size differs from the `known` one."""
    stamps = []
    try:
        if not all(file.is_file() for file in files) or len(known) not in (0, len(files)):
            return None
        for place, file in enumerate(files):
            status, old = file.stat(), known[place] if known else None
            now = (str(file.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if old and old.size != status.st_size:
                return None
            stamps.append(
                old if old and Stamp(*now, old.sha256) == old else Stamp(*now, sha256_of(file))
            )
    except OSError:
        return None
    return tuple(stamps)
