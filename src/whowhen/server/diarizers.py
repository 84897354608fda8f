"""The loaded `Diarizer`s, and which of their options a request may choose."""

import threading
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from whowhen.diarizer import Diarizer
from whowhen.engines.registry import path_settings, setting_name
from whowhen.errors import OptionError
from whowhen.models.runtime import freeing_memory
from whowhen.options import Options

MOST_LOADED = 4


@dataclass(frozen=True)
class Choice:
    """The options that name nothing on the server. Those left None are the server's own."""

    engine: str | None = None
    settings: tuple[tuple[str, str], ...] = ()
    exclusive: bool | None = None
    channels: str | int | None = None
    track: int | None = None
    transcribe: bool = False


class Diarizers:
    """`options` are the server's own: models, voices, device, and the defaults of a `Choice`."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._options = Options(**options)
        self._given = options
        self._lock = threading.Lock()
        self._loaded = lru_cache(MOST_LOADED)(self._load)

    def get(self, choice: Choice) -> Diarizer:
        """Loaded on first use."""
        with self._lock, freeing_memory():
            return self._loaded(choice)

    def _load(self, choice: Choice) -> Diarizer:
        engine = Options(engine=choice.engine or self._options.engine).engine
        for key, _ in choice.settings:
            if setting_name(key) in path_settings(engine or "neural"):
                raise OptionError(f"{key} names a file, so only the server's own --set can give it")
        if choice.transcribe and not self._options.transcribe:
            raise OptionError("this server does not transcribe: start it with --transcribe")
        is_own = (engine or "neural") == (self._options.engine or "neural")
        own = self._options.settings if is_own else {}
        asked = {"exclusive": choice.exclusive, "channels": choice.channels, "track": choice.track}
        chosen = {
            "engine": engine,
            "settings": {**own, **dict(choice.settings)},
            **{name: value for name, value in asked.items() if value is not None},
            "transcribe": self._options.transcribe if choice.transcribe else None,
        }
        return Diarizer(**{**self._given, **chosen})
