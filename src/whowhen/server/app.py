"""The application: its routes, front page, guards and refusals put together."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles

from whowhen import __version__
from whowhen.errors import InputError, OptionError, WhowhenError, describe
from whowhen.formats import FORMATS
from whowhen.options import ENGINES
from whowhen.server.admission import Admission
from whowhen.server.diarizers import Choice, Diarizers
from whowhen.server.guard import Guard
from whowhen.server.jobs import Jobs
from whowhen.server.limits import Limits
from whowhen.server.memory import return_free_memory
from whowhen.server.routes import router
from whowhen.server.streams import Streams

FRONT = Path(__file__).with_name("front")
SWEEP_SECONDS = 1
_POLICY = "default-src 'self'; img-src data:; frame-ancestors 'none'"
_DESCRIPTION = """Who spoke when in a recording.

Live audio goes to the WebSocket `/live?rate=16000&delay=2`: send mono 16-bit little-endian PCM as
binary messages and then the text `end`, and receive `{"start", "end", "speaker"}` for each turn.
"""


def create_app(
    *, token: str | None = None, limits: Limits | None = None, **options: Any
) -> FastAPI:
    """An ASGI application with its default engine loaded. `options` are those of `Diarizer`."""
    limits = limits or Limits()
    diarizers, jobs = Diarizers(options), Jobs(limits)
    streams = Streams(diarizers, limits)
    transcribes = bool(options.get("transcribe"))
    engine = diarizers.get(Choice(transcribe=transcribes)).engine_name  # fails now, if at all

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        sweeping = asyncio.create_task(_sweep(jobs, streams))
        try:
            yield
        finally:
            sweeping.cancel()
            jobs.close()

    app = FastAPI(
        title="whowhen",
        version=__version__,
        description=_DESCRIPTION,
        lifespan=lifespan,
        redoc_url=None,
    )
    app.state.jobs, app.state.diarizers = jobs, diarizers
    app.include_router(router)
    app.add_api_websocket_route("/live", streams.serve)
    app.mount("/front", StaticFiles(directory=FRONT))
    for kind in (WhowhenError, RequestValidationError, OSError):
        app.add_exception_handler(kind, _refusal)
    app.add_middleware(Admission, jobs=jobs, limits=limits)
    app.add_middleware(Guard, token=token)  # the last added comes first

    @app.get("/", include_in_schema=False)
    async def front_page() -> FileResponse:
        return FileResponse(FRONT / "index.html", headers={"Content-Security-Policy": _POLICY})

    @app.get("/health")
    async def health() -> dict[str, Any]:
        """The server's load, limits and offer. Needs no token."""
        return {
            "status": "ok",
            "version": __version__,
            "engine": engine,
            "engines": ENGINES,
            "formats": list(FORMATS),
            "transcribes": transcribes,
            "needs_token": bool(token),
            "queue": len(jobs),
            "streams": streams.count,
            "limits": asdict(limits),
        }

    return app


async def _sweep(jobs: Jobs, streams: Streams) -> None:
    """Deletes old results, and frees memory whenever a spell of work is over."""
    tidied = (0, 0)
    while True:
        await asyncio.sleep(SWEEP_SECONDS)
        await run_in_threadpool(jobs.expire)
        if not len(jobs) and tidied != (jobs.admitted, streams.ended):
            tidied = jobs.admitted, streams.ended
            return_free_memory()


async def _refusal(request: Request, error: Exception) -> JSONResponse:
    """Every refusal is `{"detail": "one line"}`."""
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][:2][-1]}: {_cause(fault)}" for fault in error.errors())
        return JSONResponse({"detail": "; ".join(faults)}, 422)
    if isinstance(error, OSError):
        logging.getLogger("whowhen").error("%s", describe(error))
        return JSONResponse({"detail": f"the server cannot store this: {error.strerror}"}, 507)
    code = 400 if isinstance(error, OptionError) else 422 if isinstance(error, InputError) else 503
    return JSONResponse({"detail": str(error)}, code)


def _cause(fault: dict[str, Any]) -> str:
    if "UploadFile" in fault["msg"]:
        return "must be an uploaded file, not a path or an address"
    is_unknown = fault["type"] == "extra_forbidden"
    return "is not an option that a request can give" if is_unknown else str(fault["msg"])
