"""Making sure that no output replaces an input."""

from collections.abc import Iterable
from pathlib import Path

from whowhen.errors import OptionError


def refuse_overwriting(outputs: Iterable[Path], inputs: Iterable[str | Path | None]) -> None:
    """Raise if an output is one of the inputs, under whatever name or link."""
    read = {_identity(path) for path in inputs if path} - {None}
    for output in outputs:
        if _identity(output) in read:
            raise OptionError(f"{output} is an input, so it cannot be the output")


def _identity(path: str | Path) -> tuple[int, int] | None:
    try:
        status = Path(path).stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino
