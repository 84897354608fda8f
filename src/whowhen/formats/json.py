"""The whole result as JSON. `version` counts changes that an older release could not read."""

import json
from collections.abc import Callable
from typing import Any, TypeVar

from whowhen.errors import InputError
from whowhen.formats.fields import check_turn_count, seconds, span
from whowhen.timeline import Diarization, Sound, Turn, Word

VERSION = 1
T = TypeVar("T")
_KINDS = {str: "text", int: "a whole number", bool: "a boolean", list: "a list", dict: "an object"}


def to_document(result: Diarization) -> dict[str, Any]:
    """The result as JSON's own types."""
    document: dict[str, Any] = {
        "version": VERSION,
        "recording": result.recording,
        "duration": None if result.duration is None else _rounded(result.duration),
        "engine": result.engine,
        "made_with": dict(result.made_with),
        "warnings": list(result.warnings),
        "speakers": [
            {"label": label, "seconds": _rounded(time)}
            | ({"gender": result.genders[label]} if label in result.genders else {})
            for label, time in result.speakers.items()
        ],
        "turns": [
            {**_times(turn), "speaker": turn.speaker}
            | ({} if turn.confidence is None else {"confidence": _rounded(turn.confidence)})
            for turn in result.turns
        ],
    }
    if result.sounds:
        document["sounds"] = [{**_times(sound), "kind": sound.kind} for sound in result.sounds]
    if result.words:
        document["words"] = [
            {"text": word.text, **_times(word), "speaker": word.speaker}
            | ({} if word.space is None else {"space": word.space})
            for word in result.words
        ]
    return document


def render(result: Diarization) -> str:
    """Indented, with one turn or word on each line."""
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    members = []
    for key, value in to_document(result).items():
        if isinstance(value, list) and value:
            members.append(f'  "{key}": [\n    ' + ",\n    ".join(map(encode, value)) + "\n  ]")
        else:
            members.append(f'  "{key}": {encode(value)}')
    return "{\n" + ",\n".join(members) + "\n}\n"


def parse(text: str) -> list[Diarization]:
    """The file's one recording. Only `turns` is required, and unknown members are ignored."""
    # Parsing takes many times a file's size, so count first. Words and sounds have starts too.
    check_turn_count(text.count('"start"') - text.count('"text"') - text.count('"kind"'))
    document = parse_document(text)
    if not isinstance(document, dict) or "turns" not in document:
        raise InputError('not a whowhen result: it has no "turns"')
    if (version := member(document, "version", int, VERSION)) > VERSION:
        raise InputError(f"written in version {version} of the format: upgrade whowhen to read it")
    check_turn_count(len(member(document, "turns", list)))
    duration = document.get("duration")
    genders = each(document, "speakers", _gender)
    result = Diarization(
        turns=tuple(each(document, "turns", _turn)),
        recording=member(document, "recording", str, ""),
        duration=None if duration is None else seconds(duration, "duration"),
        engine=member(document, "engine", str, None),
        made_with=member(document, "made_with", dict, {}),
        warnings=tuple(map(str, member(document, "warnings", list, []))),
        genders={label: gender for label, gender in genders if gender},
        sounds=tuple(each(document, "sounds", lambda s: Sound(*_span(s), member(s, "kind", str)))),
        words=tuple(each(document, "words", _word)),
    )
    return [result]


def parse_document(text: str) -> Any:
    """Any JSON, with the line of a syntax error."""
    try:
        return json.loads(text, strict=False)  # whisper.cpp leaves control characters unescaped
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise InputError("not valid JSON: nested too deeply, or a number is too long") from None


def member(entry: dict[str, Any], key: str, kind: type, default: Any = ...) -> Any:
    """A member of the given type. One that is absent or null needs a default."""
    value = entry.get(key)
    if value is None and default is not ...:
        return default
    if not isinstance(value, kind):
        raise InputError(f'"{key}" must be {_KINDS[kind]}, not {value!r:.40}')
    return value


def each(parent: dict[str, Any], key: str, read: Callable[[dict[str, Any]], T]) -> list[T]:
    """`read` of every object in a list; an error says which one it is about."""
    values = []
    for number, entry in enumerate(member(parent, key, list, []), 1):
        try:
            if not isinstance(entry, dict):
                raise InputError(f"must be an object, not {entry!r:.40}")
            values.append(read(entry))
        except InputError as error:
            raise InputError(f'entry {number} of "{key}": {error}') from None
    return values


def _rounded(value: float) -> float:
    return round(float(value), 6)


def _times(item: Turn | Sound | Word) -> dict[str, float]:
    return {"start": _rounded(item.start), "end": _rounded(item.end)}


def _span(entry: dict[str, Any]) -> tuple[float, float]:
    return span(entry.get("start"), entry.get("end"))


def _gender(entry: dict[str, Any]) -> tuple[str, str | None]:
    return member(entry, "label", str), member(entry, "gender", str, None)


def _turn(entry: dict[str, Any]) -> Turn:
    confidence = entry.get("confidence")
    if not (confidence is None or (isinstance(confidence, int | float) and 0 <= confidence <= 1)):
        raise InputError(f'"confidence" must be from 0 to 1, not {confidence!r:.40}')
    return Turn(*_span(entry), member(entry, "speaker", str), confidence)


def _word(entry: dict[str, Any]) -> Word:
    speaker, space = member(entry, "speaker", str, None), member(entry, "space", bool, None)
    return Word(member(entry, "text", str), *_span(entry), speaker, space)
