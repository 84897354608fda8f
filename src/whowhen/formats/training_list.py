"""The table of labelled audio files that `whowhen train` reads."""

import csv
import io
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from whowhen.errors import InputError
from whowhen.formats.disk import decode, read_bytes
from whowhen.formats.fields import located, span
from whowhen.timeline import Span

_KINDS = {"speech": "speech", "music": "music", "noise": "noise", "silence": "noise"}
_GENDERS = {"m": "male", "male": "male", "f": "female", "female": "female"}
_ALIASES = {"file": "path", "class": "label", "kind": "label", "sex": "gender"}


@dataclass(frozen=True)
class Example:
    """A file or a part of it; `label` is speech, male, female, music, noise or None."""

    path: Path
    label: str | None
    part: Span | None


def read_training_list(path: Path) -> list[Example]:
    """The rows below a header with `path`, and any of `label`, `gender`, `start` and `end`."""
    content = read_bytes(path)
    with located(path):
        examples = []
        try:
            for line, row in _rows(decode(content)):
                with located(f"line {line}"):
                    examples.append(_example(row, path.parent))
        except csv.Error as error:
            raise InputError(str(error)) from None
        if not any(example.label for example in examples):
            raise InputError("no row has a label: speech, male, female, music or noise")
    return examples


def _rows(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    lines = io.StringIO(text)
    for number, line in enumerate(lines, 1):
        delimiter = max("\t;,|", key=line.count)
        cells = next(csv.reader([line], delimiter=delimiter), [])
        header = [_ALIASES.get(name, name) for name in (cell.strip().lower() for cell in cells)]
        if "path" in header:
            reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t")
            for row in ([cell.strip() for cell in cells] for cells in reader):
                if any(row) and not row[0].startswith("#"):
                    yield number + reader.line_num, dict(zip(header, row, strict=False))
            return
    raise InputError("there is no header with a `path` column, such as: path, label")


def _example(row: Mapping[str, str], folder: Path) -> Example:
    path, label = Path(row.get("path", "")), _label(row)
    if label and not (folder / path).is_file():
        raise InputError(f"there is no file {str(folder / path)!r}")
    start, end = row.get("start"), row.get("end")
    return Example(folder / path, label, span(start or 0, end) if start or end else None)


def _label(row: Mapping[str, str]) -> str | None:
    """Without a label, a gender means speech; failing that, the innermost folder named so tells."""
    given, gender = row.get("label", "").lower(), _GENDERS.get(row.get("gender", "").lower())
    labels = _KINDS | _GENDERS
    if given and given not in labels:
        raise InputError(f"the label must be speech, male, female, music or noise, not {given!r}")
    folders = [name.lower() for name in Path(row.get("path", "")).parent.parts]
    named = [labels[name] for name in folders if len(name) > 1 and name in labels]
    label = labels.get(given) or gender or (named[-1] if named else None)
    return gender if gender and label == "speech" else label
