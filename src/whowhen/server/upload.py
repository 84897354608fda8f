"""An upload with the command line's options, and the work that it asks for."""

import re
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, model_validator

from whowhen.batch.choices import channels_from, settings_from, speaker_bounds
from whowhen.batch.recordings import Recording
from whowhen.batch.regions import Regions
from whowhen.batch.task import Task
from whowhen.errors import OptionError
from whowhen.formats import FORMATS, format_named
from whowhen.options import ENGINES
from whowhen.review import review_page
from whowhen.server.diarizers import Choice, Diarizers
from whowhen.server.jobs import Job
from whowhen.timeline import Diarization
from whowhen.transcript import load_transcript

DIARIZING_SHARE = 0.6  # of a job's progress, when a review page follows
NAME_BYTES = 200  # file systems allow 255


class Upload(BaseModel):
    """A recording, and the options of `whowhen diarize` under the same names."""

    model_config = ConfigDict(extra="forbid")

    file: list[UploadFile] = Field(description="Audio or video; several with `microphones`.")
    format: str = Field("rttm", description=", ".join(FORMATS))
    engine: str | None = Field(None, description=", ".join(ENGINES))
    speakers: int | None = None
    min_speakers: int | None = None
    max_speakers: int | None = None
    exclusive: bool | None = None
    channels: str | None = Field(None, description="auto, mix, array, separate, or a number.")
    microphones: bool = Field(False, description="The files are the channels of one recording.")
    track: int | None = None
    set: list[str] = Field([], description="KEY=VALUE, an engine's own setting.")
    speech: UploadFile | None = Field(None, description="An RTTM of the known speech regions.")
    uem: UploadFile | None = Field(None, description="A UEM of the regions to diarize.")
    transcript: UploadFile | None = Field(None, description="Whisper's JSON, SRT, VTT or CTM.")
    transcribe: bool = Field(False, description="Recognise the words, if the server offers it.")
    review: bool = Field(False, description="Make a review page, which holds a copy of the sound.")
    wait: float = Field(
        60, ge=0, le=3600, description="Seconds after which `/diarize` answers with a job."
    )

    @model_validator(mode="before")
    @classmethod
    def _with_either_spelling(cls, fields: dict[str, Any]) -> dict[str, Any]:
        dashed = {key.replace("-", "_"): value for key, value in fields.items() if "-" in key}
        return {key: value for key, value in fields.items() if "-" not in key} | dashed


def prepare(upload: Upload, job: Job, diarizers: Diarizers) -> Callable[[], Diarization]:
    """Check all that can be checked at once, and keep the files for the work that is returned."""
    if len(upload.file) > 1 and not upload.microphones:
        raise OptionError("send one file, or several with microphones=true")
    if upload.transcript and upload.transcribe:
        raise OptionError("give either transcript or transcribe")
    job.format = format_named(upload.format)
    speakers = speaker_bounds(upload.speakers, upload.min_speakers, upload.max_speakers)
    diarizer = diarizers.get(
        Choice(
            upload.engine.lower() if upload.engine else None,
            tuple(sorted(settings_from(filter(None, upload.set)).items())),
            upload.exclusive,
            channels_from(upload.channels) if upload.channels else None,
            upload.track,
            upload.transcribe,
        )
    )
    files = tuple(_keep(file, job) for file in upload.file)
    name, wants_review = files[0].stem, upload.review
    speech = Regions.of_speech(_keep(upload.speech, job), [name])[name] if upload.speech else None
    uem = Regions.of_uem(_keep(upload.uem, job), [name])[name] if upload.uem else None
    words = load_transcript(_keep(upload.transcript, job), name) if upload.transcript else None
    task = Task(Recording(name, files), speakers, speech, uem, words)

    share = DIARIZING_SHARE if wants_review else 1.0

    def work() -> Diarization:
        result = task.run(diarizer, lambda stage, done: job.report(stage, share * done))
        if wants_review:
            page = review_page(
                result,
                files,
                track=diarizer.options.track,
                progress=lambda _, done: job.report(
                    "making the review page", share + (1 - share) * done
                ),
            )
            job.review_page.write_text(page, encoding="utf-8")
        return result

    return work


def _keep(file: UploadFile, job: Job) -> Path:
    """Under the last part of its name, in a folder of its own."""
    name = re.split(r"[/\\]", file.filename or "")[-1]
    name = re.sub(r'[\x00-\x1f<>:"|?*]', "_", name)
    name = name.encode(errors="replace")[-NAME_BYTES:].decode(errors="ignore")
    folder = job.uploads / str(len(list(job.uploads.glob("*"))))
    folder.mkdir(parents=True)
    path = folder / (name if name.strip(". ") else "upload")
    with file.file, path.open("xb") as kept:
        shutil.copyfileobj(file.file, kept)
    return path
