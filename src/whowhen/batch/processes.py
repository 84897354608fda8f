"""Performing tasks on this machine, in one process for each core or group of cores.

`ProcessPoolExecutor` would lose every task to one crash, cannot stop a running one, and leaves
its workers behind when the parent is killed.
"""

import logging
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from logging.handlers import QueueHandler
from multiprocessing.connection import Connection, wait
from typing import Any

from whowhen.batch.task import (
    Ended,
    Method,
    Task,
    TaskProgress,
    attempt,
    failure,
    method_of,
)
from whowhen.diarizer import Diarizer
from whowhen.errors import OptionError, WhowhenError
from whowhen.workers import available_cores

PROGRESS_STEP = 0.01  # of one recording; finer steps would only load the pipe


class Processes:
    """A `Runner`. Loading the models here first means that only one process downloads them."""

    def __init__(self, options: Mapping[str, Any], jobs: int | None, *, stamped: bool) -> None:
        if jobs is not None and jobs < 1:
            raise OptionError(f"jobs must be at least 1, not {jobs}")
        self._options, self._jobs, self._stamped = options, jobs, stamped
        self._diarizer = Diarizer(**options)

    def method(self) -> Method:
        return method_of(self._diarizer)

    def close(self) -> None:
        """Workers last no longer than `run`."""

    def run(self, tasks: Sequence[Task], progress: TaskProgress) -> Ended:
        if len(tasks) <= 1 or self._jobs == 1:
            for task in tasks:
                report = partial(progress, task)
                yield task, attempt(task, self._diarizer, report, stamped=self._stamped)
            return
        lengths = [task.likely_seconds for task in tasks]
        jobs, threads = share_cores(
            available_cores(), lengths, self._jobs, self._options.get("threads")
        )
        # After a fallback, no worker is to wait for the hub again, or to use another engine.
        options = {**self._options, "engine": self._diarizer.engine_name, "threads": threads}
        start = partial(_Worker, options, self._stamped)
        workers: list[_Worker] = []
        try:
            workers.extend(start() for _ in range(jobs))
            waiting = iter(tasks)
            for worker in workers:
                worker.give(next(waiting))
            announced: set[str] = set()
            while busy := {worker.pipe: worker for worker in workers if worker.task}:
                for worker in [busy[pipe] for pipe in busy.keys() & wait(list(busy))]:
                    task, message = worker.receive()
                    if isinstance(message, tuple):
                        progress(task, *message)
                    elif isinstance(message, logging.LogRecord):
                        _relay(message, announced)
                    elif isinstance(message, Exception):
                        raise message
                    else:
                        worker.give(next(waiting, None))
                        yield task, message
        finally:
            for worker in workers:
                worker.stop()


def share_cores(
    cores: int, lengths: Sequence[float], jobs: int | None, threads: int | None
) -> tuple[int, int]:
    """How many processes to run, and how many threads in each.

    Unless told, there are no more processes than would stay busy beside the longest recording.
    """
    jobs = jobs or min(cores // (threads or 1), round(sum(lengths) / max(lengths)))
    jobs = max(1, min(jobs, len(lengths)))
    return jobs, threads or max(1, cores // jobs)


class _Worker:
    """A process that does one task at a time, and is replaced when it dies."""

    def __init__(self, options: Mapping[str, Any], stamped: bool) -> None:
        self._arguments = (options, stamped)
        self.task: Task | None = None
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # ONNX Runtime does not survive a fork
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, *self._arguments), daemon=True)
        with _interrupts_ignored():
            self._process.start()
        theirs.close()

    def give(self, task: Task | None) -> None:
        self.task = task
        if task is None:
            self.stop()
            return
        if not self._process.is_alive():
            self.stop()
            self._start()
        self.pipe.send(task)

    def receive(self) -> tuple[Task, Any]:
        assert self.task
        try:
            return self.task, self.pipe.recv()
        except (EOFError, OSError):
            self.stop()
            cause = f"its process died (exit code {self._process.exitcode}); out of memory?"
            return self.task, failure(self.task, cause)

    def stop(self) -> None:
        self._process.kill()  # it writes no output, so nothing is left half done
        self._process.join()
        self.pipe.close()


@contextmanager
def _interrupts_ignored() -> Iterator[None]:
    """Ctrl-C is the parent's to handle. A child inherits this, so it holds during its imports."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _relay(record: logging.LogRecord, announced: set[str]) -> None:
    """Every worker would announce the same compilation."""
    log = logging.getLogger("whowhen")
    if record.getMessage() not in announced and log.isEnabledFor(record.levelno):
        announced.add(record.getMessage())
        log.handle(record)


class _Outbox:
    """The worker's end of the pipe, which an engine's threads share."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._lock, self._reported = pipe, threading.Lock(), 0.0

    def put_nowait(self, message: object) -> None:
        with self._lock:
            self._pipe.send(message)

    def progress(self, stage: str, done: float) -> None:
        if abs(done - self._reported) >= PROGRESS_STEP:
            self._reported = done
            self.put_nowait((stage, done))


def _serve(pipe: Connection, options: Mapping[str, Any], stamped: bool) -> None:
    threading.Thread(target=_die_with_parent, daemon=True).start()
    outbox, log = _Outbox(pipe), logging.getLogger("whowhen")
    log.addHandler(QueueHandler(outbox))  # type: ignore[arg-type]
    log.setLevel(logging.INFO)
    try:
        diarizer = Diarizer(**options)
        while True:
            outbox.put_nowait(attempt(pipe.recv(), diarizer, outbox.progress, stamped=stamped))
    except WhowhenError as error:
        outbox.put_nowait(error)
    except (EOFError, ConnectionError):
        return


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
