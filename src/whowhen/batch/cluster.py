"""Performing tasks on a Dask cluster whose workers see the same files under the same paths."""

import logging
import pickle
import threading
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

from whowhen.batch.task import (
    Ended,
    Method,
    Outcome,
    Task,
    TaskProgress,
    attempt,
    failure,
    method_of,
)
from whowhen.diarizer import Diarizer
from whowhen.engines.registry import path_settings, setting_name
from whowhen.errors import InputError, OptionError, WhowhenError, describe, needs_extra
from whowhen.options import Options

with needs_extra("cluster", "--cluster"):
    from distributed import Client, KilledWorker, Security, as_completed
    from distributed.comm.addressing import get_address_host_port
    from distributed.utils import silence_logging_cmgr

CONNECT_SECONDS = 10
MOST_SUBMITTED = 8192  # tasks: more than a cluster has cores, yet light for the scheduler
_PATH_OPTIONS = ("models", "voices", "voice_model", "transcribe")

_loading = threading.Lock()


class Cluster:
    """A `Runner`. Results come back over the network, and only this process writes them."""

    def __init__(self, address: str, options: Mapping[str, Any], *, stamped: bool) -> None:
        options = {**options, "threads": options.get("threads") or 1}  # Dask shares out the cores
        # Workers outlive a run, and the next one must not get a model or voices from before.
        self._options = pickle.dumps((uuid.uuid4(), with_absolute_paths(options)))
        self._stamped = stamped
        with _in_one_line():
            self._client = _connected(address)
            if not self._client.nthreads():
                logging.getLogger("whowhen").info("waiting for a worker to join %s", address)

    def close(self) -> None:
        """Leave the cluster running, but withdraw what is not done."""
        with silence_logging_cmgr(logging.CRITICAL):  # a traceback, if the scheduler is gone
            self._client.close()

    def method(self) -> Method:
        """A worker's, since this machine may have other models, or no way to download them."""
        with _in_one_line():
            method: Method = self._client.submit(_method, self._options, pure=False).result()
        return method

    def run(self, tasks: Sequence[Task], progress: TaskProgress) -> Ended:
        waiting, running, ending = enumerate(tasks), {}, as_completed(loop=self._client.loop)

        def submit(count: int) -> None:
            for place, task in islice(waiting, count):
                files = tuple(file.absolute() for file in task.recording.files)
                sent = replace(task, recording=replace(task.recording, files=files))
                future = self._client.submit(
                    _perform,
                    pickle.dumps(sent),  # as bytes, Dask does not search its spans for futures
                    self._options,
                    self._stamped,
                    key=f"diarize-{uuid.uuid4().hex}",
                    priority=-place,
                )
                running[future.key] = task
                ending.add(future)

        with _in_one_line():
            submit(MOST_SUBMITTED)
            for future in ending:
                task = running.pop(future.key)
                try:
                    outcome = future.result()
                except KilledWorker:
                    outcome = failure(task, "every worker that took it died; out of memory?")
                future.release()
                submit(1)
                yield task, outcome


def _connected(address: str) -> Client:
    """`Client` hangs on a malformed address or a missing certificate, so look first."""
    is_encrypted = address.startswith(("tls:", "wss:"))
    if is_encrypted and not Security().get_connection_args("client")["ssl_context"]:
        raise OptionError(f"{address} needs certificates: set Dask's distributed.comm.tls")
    try:
        get_address_host_port(address)
        return Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except ValueError as error:
        raise OptionError(f"{address} is not a scheduler's address: {error}") from None
    except OSError:
        raise InputError(f"no Dask scheduler answers at {address}") from None


@contextmanager
def _in_one_line() -> Iterator[None]:
    try:
        yield
    except WhowhenError:
        raise
    except Exception as error:
        raise InputError(f"the cluster failed: {describe(error)}") from None


def with_absolute_paths(options: Mapping[str, Any]) -> dict[str, Any]:
    """Workers run in a folder of their own. A model may be a name instead of a path."""

    def placed(value: Any) -> Any:
        return str(Path(value).absolute()) if value and Path(value).exists() else value

    files = path_settings(Options(engine=options.get("engine")).engine or "neural")
    settings = {
        key: placed(value) if setting_name(key) in files else value
        for key, value in (options.get("settings") or {}).items()
    }
    paths = {key: placed(options.get(key)) for key in _PATH_OPTIONS}
    return {**options, **paths, "settings": settings}


@lru_cache(maxsize=2)
def _loaded(options: bytes) -> Diarizer:
    return Diarizer(**pickle.loads(options)[1])


def _diarizer(options: bytes) -> Diarizer:
    with _loading:  # a worker's threads all start at once, and must share one copy
        return _loaded(options)


def _method(options: bytes) -> Method:
    return method_of(_diarizer(options))


def _perform(task: bytes, options: bytes, stamped: bool) -> Outcome:
    return attempt(pickle.loads(task), _diarizer(options), lambda *_: None, stamped=stamped)
