"""`whowhen convert`."""

import logging
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from whowhen.errors import InputError, OptionError
from whowhen.timeline import Diarization


def convert(
    result: Path,
    /,
    *,
    output: Annotated[str | None, Parameter(name=["--output", "-o"])] = None,
    format: str | None = None,
    transcript: Path | None = None,
    rename: Annotated[tuple[str, ...], Parameter(show_default=False)] = (),
) -> None:
    """Change a result's format, rename speakers, add a transcript.

    Parameters
    ----------
    result
        A file or folder of RTTM, JSON, CSV, TextGrid, EAF or Audacity labels.
    output
        A file, whose suffix picks the format, or a folder. Without it: standard output.
    format
        rttm (default), json, csv, txt, docx, srt, vtt, textgrid, eaf, audacity, svg; or a,b.
    transcript
        Give each word of this file a speaker: Whisper's JSON, SRT, VTT or CTM.
    rename
        LABEL=NAME. Can be repeated; labels that get one name become one speaker.
    """
    from whowhen.cli.destination import Destination
    from whowhen.formats import load_all, save
    from whowhen.overwriting import refuse_overwriting
    from whowhen.transcript import with_words

    results = [replace(each, recording=id) for id, each in load_all(result).items()]
    destination = Destination.of(output, format, several=len(results) > 1 or result.is_dir())
    names = _names(rename, {label for each in results for label in each.speakers})
    if transcript and len(results) > 1:
        raise OptionError(f"a transcript is of one recording, but {result} has {len(results)}")
    if transcript and set(destination.formats) <= {"rttm", "audacity", "svg"}:
        logging.getLogger("whowhen").warning("%s holds no words: try txt", destination.formats[0])
    if transcript:
        results = [with_words(results[0], transcript)]
    results = [_renamed(each, names) for each in results]

    files = _files(results, destination.folder, destination.formats) if destination.folder else {}
    read = [transcript, *(result.rglob("*") if result.is_dir() else [result])]
    refuse_overwriting([destination.file] if destination.file else files, read)
    destination.write(results)
    for file, each in files.items():
        save(each, file)


def _names(pairs: Sequence[str], labels: Collection[str]) -> dict[str, str]:
    from whowhen.formats.ids import listed

    names: dict[str, str] = {}
    for pair in pairs:
        label, _, name = (part.strip() for part in pair.partition("="))
        if not name:
            raise OptionError(f"--rename takes LABEL=NAME, not {pair!r}")
        if label not in labels:
            raise OptionError(f"no speaker is called {label!r}; there are {listed(sorted(labels))}")
        if names.setdefault(label, name) != name:
            raise OptionError(f"{label} cannot be both {names[label]} and {name}")
    return names


def _renamed(result: Diarization, names: Mapping[str, str]) -> Diarization:
    from whowhen.finishing import tidied

    renamed = result.renamed(names)
    merged = len(renamed.speakers) < len(result.speakers)
    return replace(renamed, turns=tidied(renamed.turns)) if merged else renamed


def _files(
    results: Sequence[Diarization], folder: Path, formats: Sequence[str]
) -> dict[Path, Diarization]:
    """Ids come from inside a file, so one must not lead out of the folder."""
    from whowhen.formats.fields import one_line

    files: dict[Path, Diarization] = {}
    for each in results:
        path = Path(each.recording)
        if path.anchor or ".." in path.parts or one_line(each.recording) != each.recording:
            raise InputError(f"the id {each.recording!r} cannot be a file's name: give -o FILE")
        files |= {folder / f"{each.recording}.{format}": each for format in formats}
    return files
