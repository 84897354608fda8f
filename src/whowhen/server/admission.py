"""Letting an upload in: a place in the queue before its first byte, and limits while it comes."""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from whowhen.server.jobs import Jobs
from whowhen.server.limits import Limits

RETRY_SECONDS = 5


class Admission:
    """ASGI middleware that gives each POST a job, in `scope["job"]`."""

    def __init__(self, app: ASGIApp, jobs: Jobs, limits: Limits) -> None:
        self._app, self._jobs, self._limits = app, jobs, limits
        self._most_bytes = limits.upload_megabytes * 10**6
        self._too_large = f"uploads are limited to {limits.upload_megabytes:g} MB"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("method") != "POST":
            await self._app(scope, receive, send)
        elif int(Headers(scope=scope).get("content-length", 0)) > self._most_bytes:
            await JSONResponse({"detail": self._too_large}, 413)(scope, receive, send)
        elif (job := self._jobs.admit()) is None:
            detail = f"the queue is full, at {self._limits.queue} recordings: try again shortly"
            refusal = JSONResponse({"detail": detail}, 503, {"Retry-After": str(RETRY_SECONDS)})
            await refusal(scope, receive, send)
        else:
            try:
                await self._app({**scope, "job": job}, self._limited(receive), send)
            finally:
                if job.state == "uploading":
                    self._jobs.remove(job)

    def _limited(self, receive: Receive) -> Receive:
        size, is_whole = 0, False

        async def limited() -> Message:
            nonlocal size, is_whole
            try:
                async with asyncio.timeout(None if is_whole else self._limits.idle_seconds):
                    message = await receive()
            except TimeoutError:
                detail = f"the upload stood still for {self._limits.idle_seconds:g} s"
                raise HTTPException(408, detail) from None
            size += len(message.get("body", b""))
            is_whole = not message.get("more_body", False)
            if size > self._most_bytes:
                raise HTTPException(413, self._too_large)
            return message

        return limited
