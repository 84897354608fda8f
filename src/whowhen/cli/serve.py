"""`whowhen serve`."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter


def serve(
    *,
    host: str = "127.0.0.1",
    port: int = 8000,
    engine: str | None = None,
    settings: Annotated[tuple[str, ...], Parameter(name="--set", show_default=False)] = (),
    voices: Path | None = None,
    transcribe: Annotated[list[str] | None, Parameter(consume_multiple=(0, 1))] = None,
    models: Path | None = None,
    voice_model: str | None = None,
    device: str = "cpu",
    threads: int | None = None,
    jobs: int = 2,
    queue: int = 16,
    streams: int = 16,
    upload_megabytes: float = 2000,
) -> None:
    """Offer diarization over HTTP and WebSocket.

    With a token in WHOWHEN_TOKEN, every request must carry it.

    Parameters
    ----------
    host
        The address to listen on. Any but this machine's own needs a token.
    port
        The port; 0 takes a free one.
    engine
        The engine for requests that name none.
    settings
        KEY=VALUE, a setting of that engine. Can be repeated.
    voices
        A folder of named voices: every client's speakers are named from it.
    transcribe
        Let requests ask for the words; may be followed by a Whisper model's name or folder.
    models
        The folder that holds downloaded models.
    voice_model
        Another voiceprint network: wespeaker, or an ONNX file.
    device
        Where the networks run.
    threads
        Threads for each recording.
    jobs
        Recordings at a time.
    queue
        The most recordings that may be uploading, waiting or running.
    streams
        The most live connections.
    upload_megabytes
        The largest upload.
    """
    from whowhen import server
    from whowhen.batch.choices import settings_from
    from whowhen.cli.diarize import whisper_model

    with suppress(KeyboardInterrupt):  # Ctrl-C is how a server is meant to end
        server.serve(
            host,
            port,
            token=os.environ.get("WHOWHEN_TOKEN"),
            limits=server.Limits(upload_megabytes, jobs, queue, streams),
            engine=engine and engine.lower(),
            settings=settings_from(settings),
            voices=voices,
            transcribe=whisper_model(transcribe),
            models=models,
            voice_model=voice_model,
            device=device,
            threads=threads,
        )
