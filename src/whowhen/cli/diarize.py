"""`whowhen diarize`."""

import logging
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Group, Parameter

from whowhen.errors import OptionError

_OUTPUT, _SPEAKERS, _AUDIO, _ENGINE, _WORDS, _MANY = (
    Parameter(group=Group(name, sort_key=place))
    for place, name in enumerate(["Output", "Speakers", "Audio", "Engine", "Words", "Archives"])
)
_PIPE_OR_PATHS = Parameter(name="INPUT", group=Group("Input", sort_key=-1))


def diarize(
    *inputs: Annotated[str, _PIPE_OR_PATHS],
    output: Annotated[str | None, _OUTPUT, Parameter(name=["--output", "-o"])] = None,
    format: Annotated[str | None, _OUTPUT] = None,
    speakers: Annotated[int | None, _SPEAKERS] = None,
    min_speakers: Annotated[int | None, _SPEAKERS] = None,
    max_speakers: Annotated[int | None, _SPEAKERS] = None,
    exclusive: Annotated[bool, _SPEAKERS] = False,
    voices: Annotated[Path | None, _SPEAKERS] = None,
    link: Annotated[bool, _SPEAKERS] = False,
    speech: Annotated[Path | None, _AUDIO] = None,
    uem: Annotated[Path | None, _AUDIO] = None,
    channels: Annotated[str, _AUDIO] = "auto",
    microphones: Annotated[bool, _AUDIO] = False,
    track: Annotated[int | None, _AUDIO] = None,
    engine: Annotated[str | None, _ENGINE] = None,
    settings: Annotated[tuple[str, ...], _ENGINE, Parameter(name="--set", show_default=False)] = (),
    models: Annotated[Path | None, _ENGINE] = None,
    voice_model: Annotated[str | None, _ENGINE] = None,
    device: Annotated[str, _ENGINE] = "cpu",
    threads: Annotated[int | None, _ENGINE] = None,
    transcript: Annotated[Path | None, _WORDS] = None,
    transcribe: Annotated[list[str] | None, _WORDS, Parameter(consume_multiple=(0, 1))] = None,
    jobs: Annotated[int | None, _MANY] = None,
    cluster: Annotated[str | None, _MANY] = None,
) -> int:
    """Tell who spoke when in files, folders or a pipe.

    Parameters
    ----------
    inputs
        Audio or video files, folders of them, or - for a pipe.
    output
        A file, whose suffix picks the format, or a folder. Without it: standard output.
    format
        rttm (default), json, csv, txt, docx, srt, vtt, textgrid, eaf, audacity, svg; or a,b.
    speakers
        The number of speakers, if you know it.
    min_speakers
        At least this many.
    max_speakers
        At most this many.
    exclusive
        At most one speaker at a time.
    voices
        A folder of named voices, such as Ana.wav: call the speakers by their names.
    link
        Give a person the same label in all recordings.
    speech
        An RTTM file of the known speech regions.
    uem
        A UEM file: diarize only these regions.
    channels
        auto, mix, array, separate, or a channel's number from 1.
    microphones
        The inputs are the channels of one recording.
    track
        Which audio track of a video, from 1.
    engine
        neural (the default), fast, icsi, uvigo or ib.
    settings
        KEY=VALUE, an engine's own setting, such as init=uniform. Can be repeated.
    models
        The folder that holds downloaded models.
    voice_model
        Another voiceprint network: wespeaker, or an ONNX file.
    device
        Where the networks run.
    threads
        Threads for each recording. Without it, the cores are shared out.
    transcript
        Give each word of this file a speaker: Whisper's JSON, SRT, VTT or CTM.
    transcribe
        Recognise the words too; may be followed by a Whisper model's name or folder.
    jobs
        Recordings at a time. Without it, enough to keep the cores busy.
    cluster
        The address of a Dask scheduler, whose workers then do the work.
    """
    from whowhen.batch import diarize_all
    from whowhen.batch.choices import channels_from, settings_from, speaker_bounds
    from whowhen.cli import display
    from whowhen.cli.destination import Destination
    from whowhen.overwriting import refuse_overwriting

    model = whisper_model(transcribe)
    if not inputs:
        raise OptionError("name a file or folder to diarize, or - for a pipe")
    if "-" in inputs and sys.stdin.isatty():
        raise OptionError("- stands for a pipe, but nothing is piped in")
    if transcript and model:
        raise OptionError("give either --transcript or --transcribe")
    several = not microphones and (len(inputs) > 1 or Path(inputs[0]).is_dir())
    destination = Destination.of(output, format, several=several)
    chosen = settings_from(settings)
    if destination.file:
        read = [*inputs, speech, uem, transcript, voice_model, *chosen.values()]
        refuse_overwriting([destination.file], read)

    log, reports = logging.getLogger("whowhen"), []
    with display.progress_bar() as progress:
        for report in diarize_all(
            inputs,
            destination.folder,
            formats=destination.formats,
            speakers=speaker_bounds(speakers, min_speakers, max_speakers),
            speech=speech,
            uem=uem,
            transcript=transcript,
            microphones=microphones,
            link=link,
            jobs=jobs,
            cluster=cluster,
            progress=progress,
            engine=engine and engine.lower(),
            settings=chosen,
            exclusive=exclusive,
            channels=channels_from(channels),
            track=track,
            models=models,
            voice_model=voice_model,
            device=device,
            threads=threads,
            voices=voices,
            transcribe=model,
        ):
            if report.failure:
                log.error("%s", report.failure)
            # An archive's results are on disk, and too many to hold.
            reports.append(
                replace(report, result=None) if several and destination.folder else report
            )
    destination.write([report.result for report in reports if report.result])
    if several:
        display.show_summary(reports)
    else:
        display.show_report(reports[0])
    return int(any(report.failure for report in reports))


def whisper_model(words: list[str] | None) -> str | None:
    """The model that `--transcribe [MODEL]` stands for."""
    if words is None:
        return None
    from whowhen.audio.folders import is_media
    from whowhen.transcript import DEFAULT_MODEL

    if words and is_media(Path(words[0])):
        raise OptionError(f"{words[0]} is no Whisper model: put --transcribe after the inputs")
    return words[0] if words else DEFAULT_MODEL
