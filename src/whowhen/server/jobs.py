"""The queue: uploads that wait, run, and are kept a while as results."""

import logging
import secrets
import shutil
import tempfile
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from whowhen.errors import Cancelled, WhowhenError
from whowhen.server.limits import Limits
from whowhen.timeline import Diarization

State = Literal["uploading", "queued", "running", "done", "failed", "cancelled"]


@dataclass
class Job:
    """One recording. Its id cannot be guessed. `uploads` is gone before it is done or failed."""

    id: str
    folder: Path
    state: State = "uploading"
    stage: str = ""
    progress: float = 0.0
    format: str = "rttm"
    result: Diarization | None = None
    error: Exception | None = None
    ended_at: float | None = None
    future: Future[None] | None = None
    cancelled: threading.Event = field(default_factory=threading.Event)

    @property
    def uploads(self) -> Path:
        return self.folder / "uploads"

    @property
    def review_page(self) -> Path:
        return self.folder / "review.html"

    def report(self, stage: str, done: float) -> None:
        """The progress callback, and the point at which a cancelled job stops."""
        if self.cancelled.is_set():
            raise Cancelled("the job was cancelled")
        self.stage, self.progress = stage, done


class Jobs:
    """Safe to call from any thread."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._jobs: dict[str, Job] = {}
        self.admitted = 0
        self._lock = threading.RLock()
        self._pool = ThreadPoolExecutor(limits.jobs, "whowhen-job")

    def __len__(self) -> int:
        """Those that hold a place in the queue."""
        with self._lock:
            return sum(job.ended_at is None for job in self._jobs.values())

    def get(self, id: str) -> Job | None:
        job = self._jobs.get(id)
        return None if job is None or job.cancelled.is_set() else job

    def admit(self) -> Job | None:
        """A job to upload to, unless the queue is full."""
        with self._lock:
            if len(self) >= self._limits.queue:
                return None
            job = Job(secrets.token_urlsafe(18), Path(tempfile.mkdtemp(prefix="whowhen-")))
            self._jobs[job.id] = job
            self.admitted += 1
            return job

    def start(self, job: Job, work: Callable[[], Diarization]) -> Future[None]:
        with self._lock:
            job.state = "queued"
            job.future = self._pool.submit(self._run, job, work)
            return job.future

    def remove(self, job: Job) -> None:
        """Cancel it and delete all it has. One that is running keeps its place until it stops."""
        with self._lock:
            job.cancelled.set()
            if job.ended_at is None and job.future and not job.future.cancel():
                return
            job.state = "cancelled"
            self._jobs.pop(job.id, None)
            shutil.rmtree(job.folder, ignore_errors=True)

    def expire(self) -> None:
        """Remove the finished jobs that are too old or too many."""
        with self._lock:
            ended = {job.id: job.ended_at for job in self._jobs.values() if job.ended_at}
            oldest = time.monotonic() - self._limits.keep_seconds
            for place, id in enumerate(sorted(ended, key=lambda id: -ended[id])):
                if place >= self._limits.keep_jobs or ended[id] < oldest:
                    self.remove(self._jobs[id])

    def close(self) -> None:
        with self._lock:
            for job in list(self._jobs.values()):
                self.remove(job)
        self._pool.shutdown()

    def _run(self, job: Job, work: Callable[[], Diarization]) -> None:
        job.state = "running"
        try:
            job.result = work()
        except WhowhenError as error:
            job.error = type(error)(without_folder(str(error), job))
        except Exception:
            logging.getLogger("whowhen").exception("a job failed")
            job.error = RuntimeError("the server failed on this recording; its log has the cause")
        shutil.rmtree(job.uploads, ignore_errors=True)
        with self._lock:
            job.ended_at = time.monotonic()
            job.state, job.stage, job.progress = "failed" if job.error else "done", "", 1.0
            if job.cancelled.is_set():
                self.remove(job)
            self.expire()


def without_folder(message: str, job: Job) -> str:
    """A message about an upload, calling it only what its sender called it."""
    for place in job.uploads.glob("*"):
        message = message.replace(str(place / "_")[:-1], "")
    return message
