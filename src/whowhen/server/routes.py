"""The HTTP interface to uploads and their jobs."""

import asyncio
from concurrent.futures import Future
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, HTTPException, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, Field

from whowhen.errors import InputError, WhowhenError
from whowhen.formats import FORMATS, format_named, render
from whowhen.server.jobs import Job, State, without_folder
from whowhen.server.upload import Upload, prepare

# The guard checks the token; this only tells the OpenAPI page to ask for it.
router = APIRouter(dependencies=[Depends(HTTPBearer(auto_error=False))])
UploadForm = Annotated[Upload, Form(media_type="multipart/form-data")]
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}
_REFUSALS: dict[int | str, dict[str, Any]] = {
    400: {"description": "An option is wrong."},
    413: {"description": "The upload is too large."},
    422: {"description": "A field or a file cannot be read."},
    503: {"description": "The queue is full, or a model is missing."},
}


class Status(BaseModel):
    """Where a job stands."""

    id: str
    state: State
    stage: str
    progress: float = Field(description="From 0 to 1.")
    error: str | None
    warnings: list[str]
    result: str | None = Field(description="The address of the result, once it is done.")
    review: str | None = Field(description="The address of the review page, if there is one.")


def _job(id: str, request: Request) -> Job:
    job: Job | None = request.app.state.jobs.get(id)
    if job is None:
        raise HTTPException(404, "no such job: it may have expired or been cancelled")
    return job


KnownJob = Annotated[Job, Depends(_job)]


@router.post("/diarize", responses={202: {"model": Status}, **_REFUSALS}, response_class=Response)
async def diarize(upload: UploadForm, request: Request) -> Response:
    """Get the result; or a job, if it takes longer than `wait` seconds or a review is asked for."""
    job, future = await _start(upload, request)
    ending, leaving = asyncio.wrap_future(future), asyncio.ensure_future(request.receive())
    either: list[asyncio.Future[Any]] = [ending, leaving]
    wait = 0 if upload.review else upload.wait
    ended, _ = await asyncio.wait(either, timeout=wait, return_when=asyncio.FIRST_COMPLETED)
    leaving.cancel()
    if upload.review or not ended:
        return _accepted(job, request)
    try:
        return await run_in_threadpool(result, job)
    finally:  # answered, or the client has left
        request.app.state.jobs.remove(job)


@router.post("/jobs", status_code=202, responses=_REFUSALS, response_model=Status)
async def submit(upload: UploadForm, request: Request) -> Response:
    """Get a job at once."""
    job, _ = await _start(upload, request)
    return _accepted(job, request)


@router.get("/jobs/{id}")
async def status(job: KnownJob, request: Request) -> Status:
    """A job's state and progress."""
    return _status(job, request)


@router.get("/jobs/{id}/result", response_class=Response)
def result(job: KnownJob, format: str | None = None) -> Response:
    """A finished job's result, in the format that it was submitted with or any other."""
    if isinstance(job.error, WhowhenError):
        raise type(job.error)(str(job.error))
    if job.error:
        raise HTTPException(500, str(job.error))
    if job.result is None:
        raise HTTPException(409, f"the job is {job.state}")
    format = format_named(format or job.format)
    name = quote(f"{job.result.recording}.{format}", safe="")
    headers = {"Content-Disposition": f"attachment; filename*=UTF-8''{name}", **_PRIVATE}
    if job.result.warnings:
        headers["Whowhen-Warnings"] = quote("; ".join(job.result.warnings), safe=" ,;:()'")[:4000]
    return Response(render(job.result, format), media_type=FORMATS[format], headers=headers)


@router.delete("/jobs/{id}", status_code=204)
def cancel(job: KnownJob, request: Request) -> None:
    """Cancel a job, or delete a finished one with its result and review page."""
    request.app.state.jobs.remove(job)


@router.get("/review/{id}", response_class=Response)
def review(job: KnownJob) -> Response:
    """The review page of a job that was submitted with `review`."""
    if job.state != "done" or not job.review_page.exists():
        raise HTTPException(404, "this job has no review page")
    return FileResponse(job.review_page, headers={"Referrer-Policy": "no-referrer", **_PRIVATE})


async def _start(upload: Upload, request: Request) -> tuple[Job, Future[None]]:
    job, state = request.scope["job"], request.app.state
    try:
        work = await run_in_threadpool(prepare, upload, job, state.diarizers)
    except InputError as error:
        raise InputError(without_folder(str(error), job)) from None
    return job, state.jobs.start(job, work)


def _accepted(job: Job, request: Request) -> Response:
    location = request.url_for("status", id=job.id).path
    return JSONResponse(_status(job, request).model_dump(), 202, {"Location": location})


def _status(job: Job, request: Request) -> Status:
    state = job.state
    has_page = state == "done" and job.review_page.exists()
    return Status(
        id=job.id,
        state=state,
        stage=job.stage,
        progress=round(job.progress, 3),
        error=str(job.error) if job.error else None,
        warnings=list(job.result.warnings) if job.result else [],
        result=request.url_for("result", id=job.id).path if state == "done" else None,
        review=request.url_for("review", id=job.id).path if has_page else None,
    )
