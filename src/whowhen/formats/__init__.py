"""Reading and writing results. Each format has a module; `catalog` lists them."""

from whowhen.formats.catalog import FORMATS, format_named, format_of, render
from whowhen.formats.disk import write_atomically
from whowhen.formats.files import load, load_all, load_uem, parse, save
from whowhen.formats.ids import find_recording

__all__ = [
    "FORMATS",
    "find_recording",
    "format_named",
    "format_of",
    "load",
    "load_all",
    "load_uem",
    "parse",
    "render",
    "save",
    "write_atomically",
]
