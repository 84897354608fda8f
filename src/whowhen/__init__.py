"""Who spoke when in a recording.

Names are imported on first use, so that `import whowhen` and `whowhen --help` cost nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from whowhen.errors import (
    Cancelled,
    InputError,
    ModelError,
    ModelUnavailable,
    OptionError,
    WhowhenError,
)

if TYPE_CHECKING:
    from whowhen.diarizer import Diarizer, diarize
    from whowhen.formats import load, save
    from whowhen.formats.interop import to_pyannote, to_whisperx
    from whowhen.live import Stream
    from whowhen.scoring import score
    from whowhen.timeline import Diarization, Sound, Turn, Word
    from whowhen.transcript import with_words
    from whowhen.voices import enroll

__version__ = "0.1.0"
__all__ = [
    "Cancelled",
    "Diarization",
    "Diarizer",
    "InputError",
    "ModelError",
    "ModelUnavailable",
    "OptionError",
    "Sound",
    "Stream",
    "Turn",
    "WhowhenError",
    "Word",
    "__version__",
    "diarize",
    "enroll",
    "load",
    "save",
    "score",
    "to_pyannote",
    "to_whisperx",
    "with_words",
]

_MODULES = {
    "Diarization": "timeline",
    "Sound": "timeline",
    "Turn": "timeline",
    "Word": "timeline",
    "Diarizer": "diarizer",
    "diarize": "diarizer",
    "enroll": "voices",
    "Stream": "live",
    "load": "formats",
    "save": "formats",
    "score": "scoring",
    "to_pyannote": "formats.interop",
    "to_whisperx": "formats.interop",
    "with_words": "transcript",
}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'whowhen' has no attribute {name!r}")
    return getattr(import_module(f"whowhen.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return list(__all__)
