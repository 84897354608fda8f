"""Putting the page together from `web/`, the result and the audio."""

import hashlib
import json
import logging
import os
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import replace
from html import escape
from importlib.resources import files
from pathlib import Path
from string import Template
from urllib.parse import quote

from whowhen.audio.decode import open_audio
from whowhen.channels.mix import mono
from whowhen.formats.fields import clock, one_line
from whowhen.frames import FRAME_RATE
from whowhen.options import Progress
from whowhen.review.content import content
from whowhen.review.sound import compressed, waveform
from whowhen.timeline import Diarization, Span

LONGEST_EMBEDDED = 2 * 3600  # seconds, which make a page of 20 MB
_OVERHANG = 1.0  # seconds by which a result may outlast its audio
_WEB = files("whowhen.review") / "web"
_STYLE_SHEETS = ("base", "timeline", "panels", "narrow")
_START = 'import "review/main.js";'


def review_page(
    result: Diarization,
    audio: str | Path | Sequence[Path],
    *,
    reference: Diarization | None = None,
    collar: float = 0.0,
    uem: Sequence[Span] | None = None,
    track: int | None = None,
    folder: Path | None = None,
    progress: Progress = lambda stage, done: None,
) -> str:
    """One HTML file that needs no server and no network.

    The audio is embedded. Given the `folder` that the page will be saved in, audio of more than
    two hours is linked instead. `collar` and `uem` apply to the comparison with `reference`.
    Several files are the microphones of one recording, and are heard together.
    """
    paths = [Path(audio)] if isinstance(audio, str | os.PathLike) else list(audio)
    sound = mono(open_audio(paths, track=track))
    outline = waveform(sound, lambda stage, done: progress(stage, 0.2 * done))
    warnings = [*result.warnings, *sound.warnings]
    last_end = max((turn.end for turn in result.turns), default=0.0)
    if last_end > outline.seconds + _OVERHANG:
        warnings.append(
            f"the turns go on until {clock(last_end)}, but the audio ends at "
            f"{clock(outline.seconds)}: is this the right recording?"
        )
        logging.getLogger("whowhen").warning("%s", warnings[-1])
    result = replace(
        result,
        recording=result.recording or paths[0].stem,
        duration=result.duration or outline.seconds,
        warnings=tuple(dict.fromkeys(warnings)),
    )
    data = content(result, reference, collar, uem)
    data["key"] = _digest(json.dumps([data["result"], data["reference"]], default=str))
    data |= {"seconds": outline.seconds, "peaks": _base64(outline.peaks), "peakRate": FRAME_RATE}

    embedded, is_as_played = b"", track is None and len(paths) == 1
    if folder is not None and is_as_played and outline.seconds > LONGEST_EMBEDDED:
        data["link"] = _link(paths[0], folder)
    else:
        embedded = compressed(sound, outline, lambda stage, done: progress(stage, 0.2 + 0.8 * done))

    style = "".join((_WEB / f"{name}.css").read_text("utf-8") for name in _STYLE_SHEETS)
    modules = _import_map()
    return Template((_WEB / "page.html").read_text("utf-8")).substitute(
        policy=(
            f"default-src 'none'; style-src '{_digest(style)}'; img-src data:; "
            f"script-src data: '{_digest(modules)}' '{_digest(_START)}'; "
            "media-src blob: file: 'self'; base-uri 'none'; form-action 'none'"
        ),
        title=escape(one_line(result.recording)),
        style=style,
        modules=modules,
        start=_START,
        # No `<` is left that could end the script element.
        data=json.dumps(data, separators=(",", ":"), default=str).replace("<", "\\u003c"),
        audio=_base64(embedded),
    )


def _import_map() -> str:
    """The modules as data URLs, so that they import each other inside one file."""
    imports = {
        f"review/{file.name}": f"data:text/javascript;base64,{_base64(file.read_bytes())}"
        for file in _WEB.iterdir()
        if file.name.endswith(".js")
    }
    return json.dumps({"imports": imports}, sort_keys=True)


def _link(audio: Path, folder: Path) -> str:
    try:
        relative = Path(os.path.relpath(audio.resolve(), folder.resolve()))
    except ValueError:  # on another drive
        return audio.resolve().as_uri()
    return quote(os.fsencode(relative.as_posix()))


def _digest(text: str) -> str:
    return f"sha256-{_base64(hashlib.sha256(text.encode()).digest())}"


def _base64(content: bytes) -> str:
    return b64encode(content).decode()
