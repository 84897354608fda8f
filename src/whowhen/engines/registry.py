"""Finding an engine by name, and reading its settings."""

import importlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, TypeVar, get_args, get_origin, get_type_hints

from whowhen.errors import OptionError
from whowhen.job import Engine
from whowhen.options import Options

Kind = TypeVar("Kind")

_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True}
_BOOLEANS |= {"false": False, "no": False, "off": False, "0": False}


def load_engine(name: str, options: Options) -> Engine:
    """Import the engine only now, so that nobody waits for another engine's libraries."""
    module = importlib.import_module(f"whowhen.engines.{name}")
    engine: Engine = module.load(_settings(name, module.Settings, options.settings), options)
    return engine


def setting_name(spelled: str) -> str:
    return spelled.strip().lower().replace("-", "_")


def split_settings(kind: type[Kind], given: Mapping[str, object]) -> tuple[Kind, dict[str, object]]:
    """The settings that belong to the dataclass `kind`, and the others."""
    others = {k: v for k, v in given.items() if setting_name(k) not in get_type_hints(kind)}
    return _settings("", kind, {k: v for k, v in given.items() if k not in others}), others


def _settings(engine: str, kind: type[Kind], given: Mapping[str, object]) -> Kind:
    types = get_type_hints(kind)
    values = {}
    for spelled, value in given.items():
        key = setting_name(spelled)
        if key not in types:
            known = ", ".join(types) or "none"
            raise OptionError(
                f"the {engine} engine has no setting {spelled!r}; it has {known} "
                "(and every engine takes wiener and delays)"
            )
        values[key] = _value(key, types[key], str(value).strip())
    return kind(**values)


def _value(key: str, kind: Any, text: str) -> object:
    if get_origin(kind) is Literal:
        choices = {str(choice): choice for choice in get_args(kind)}
        if text.lower() not in choices:
            raise OptionError(f"{key} must be one of {', '.join(choices)}, not {text!r}")
        return choices[text.lower()]
    kind = next(iter(get_args(kind)), kind)  # X | None
    try:
        return _BOOLEANS[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        wanted = {bool: "true or false", int: "a whole number", float: "a number", Path: "a path"}
        raise OptionError(f"{key} must be {wanted[kind]}, not {text!r}") from None


def path_settings(name: str) -> set[str]:
    """An engine's settings that could name a file: all but numbers, switches and fixed choices."""
    types = get_type_hints(importlib.import_module(f"whowhen.engines.{name}").Settings)
    return {
        key
        for key, kind in types.items()
        if get_origin(kind) is not Literal and {Path, str} & {kind, *get_args(kind)}
    }
