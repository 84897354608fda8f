"""The formats by name. A format's module has `render`, and `parse` if it can be read."""

import importlib
from pathlib import Path
from types import ModuleType

from whowhen.errors import OptionError
from whowhen.timeline import Diarization

FORMATS = {
    "rttm": "text/plain; charset=utf-8",
    "json": "application/json",
    "csv": "text/csv; charset=utf-8",
    "txt": "text/plain; charset=utf-8",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "srt": "application/x-subrip; charset=utf-8",
    "vtt": "text/vtt; charset=utf-8",
    "textgrid": "text/plain; charset=utf-8",
    "eaf": "application/xml",
    "audacity": "text/plain; charset=utf-8",
    "svg": "image/svg+xml",
}
"""The media type of each format, by its name, which is also its suffix."""

READABLE = ("rttm", "json", "csv", "textgrid", "eaf", "audacity")


def format_named(name: str) -> str:
    """The format's name as `FORMATS` spells it."""
    spelled = name.strip().lower().lstrip(".")
    if spelled not in FORMATS:
        raise OptionError(f"no format is called {name!r}: use {', '.join(FORMATS)}")
    return spelled


def format_of(path: str | Path) -> str | None:
    """The format that a file's suffix stands for, if any."""
    suffix = Path(path).suffix.lower().lstrip(".")
    return suffix if suffix in FORMATS else None


def module_of(format: str) -> ModuleType:
    """Imported on first use, so that nobody waits for another format's library."""
    return importlib.import_module(f"whowhen.formats.{format_named(format)}")


def render(result: Diarization, format: str) -> bytes:
    """The content of a file that holds `result`."""
    content: str | bytes = module_of(format).render(result)
    # An undecodable file name leaves lone surrogates in a recording's id.
    return content.encode(errors="replace") if isinstance(content, str) else content
