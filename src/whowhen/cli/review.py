"""`whowhen review`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from whowhen.errors import OptionError


def review(
    audio: Path,
    result: Path | None = None,
    /,
    *,
    output: Annotated[Path, Parameter(name=["--output", "-o"])],
    reference: Path | None = None,
    collar: float = 0.0,
    uem: Path | None = None,
    transcript: Path | None = None,
    track: int | None = None,
    engine: str | None = None,
    speakers: int | None = None,
    settings: Annotated[tuple[str, ...], Parameter(name="--set", show_default=False)] = (),
) -> None:
    """Write a page on which to see, hear and correct a result.

    Parameters
    ----------
    audio
        An audio or video file.
    result
        Its RTTM, JSON, CSV, TextGrid, EAF or Audacity labels. Without it, the audio is diarized.
    output
        The page to write, such as page.html.
    reference
        The true turns, to show beside the result with the errors.
    collar
        Seconds left unscored on each side of every reference boundary.
    uem
        A UEM file: score only these regions.
    transcript
        Show the words of this file: Whisper's JSON, SRT, VTT or CTM.
    track
        Which audio track of a video, from 1.
    engine
        The engine to diarize with. For icsi and ib, the page shows each iteration.
    speakers
        The number of speakers to diarize with, if you know it.
    settings
        KEY=VALUE, an engine's own setting. Can be repeated.
    """
    import whowhen
    from whowhen.batch.choices import settings_from
    from whowhen.batch.regions import Regions
    from whowhen.cli.display import progress_bar
    from whowhen.formats import write_atomically
    from whowhen.overwriting import refuse_overwriting
    from whowhen.review import review_page
    from whowhen.transcript import load_transcript

    if output.suffix.lower() not in (".html", ".htm"):
        raise OptionError(f"the page's name must end in .html, not {output}")
    if result and (engine or speakers or settings):
        raise OptionError("--engine, --speakers and --set are for diarizing: give no result")
    if (collar or uem) and not reference:
        raise OptionError("--collar and --uem are for scoring: give --reference too")
    refuse_overwriting([output], [audio, result, reference, uem, transcript])
    truth = whowhen.load(reference, audio.stem) if reference else None
    regions = Regions.of_uem(uem, [truth.recording])[truth.recording] if uem and truth else None
    words = load_transcript(transcript, audio.stem) if transcript else None

    if result:
        found = whowhen.load(result, audio.stem)
    else:
        chosen = settings_from(settings)
        diarizer = whowhen.Diarizer(engine and engine.lower(), settings=chosen, track=track)
        with progress_bar() as progress:
            found = diarizer.diarize(audio, speakers=speakers, keep_history=True, progress=progress)
    with progress_bar() as progress:
        page = review_page(
            found if words is None else whowhen.with_words(found, words),
            audio,
            reference=truth,
            collar=collar,
            uem=regions,
            track=track,
            folder=output.parent,
            progress=progress,
        )
    write_atomically(output, page.encode())
