"""Starting a real server or Dask cluster on loopback, and stopping it."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

T = TypeVar("T")
PATIENCE = 120  # seconds


@dataclass(frozen=True)
class Service:
    """Where it listens, and the processes that do its work."""

    address: str
    processes: list[subprocess.Popen[bytes]]


def wait_for(check: Callable[[], T | None]) -> T:
    """The first true value that `check` gives."""
    deadline = time.monotonic() + PATIENCE
    while not (value := check()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came of {check.__qualname__}")
        time.sleep(0.02)
    return value


@contextmanager
def started(module: str, *arguments: object, **popen: Any) -> Iterator[subprocess.Popen[bytes]]:
    """`python -m module`, ended on leaving."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    with subprocess.Popen(command, **popen) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def server(*options: object, temporary: Path) -> Iterator[Service]:
    """`whowhen serve` on a free port, keeping its uploads in `temporary`."""
    environment = {**os.environ, "TMPDIR": str(temporary), "WHOWHEN_TOKEN": ""}
    arguments = ("serve", "--port", 0, *options)
    with tempfile.TemporaryDirectory() as folder, Path(folder, "log").open("w") as log:
        with started("whowhen", *arguments, stderr=log, env=environment) as process:

            def address() -> str:
                said = Path(log.name).read_text()
                if process.poll() is not None:
                    raise RuntimeError(said)
                return said.partition("serving ")[2].partition("\n")[0]

            yield Service(wait_for(address), [process])
        sys.stderr.write(Path(log.name).read_text().partition("\n")[2])


@contextmanager
def dask_cluster(workers: int) -> Iterator[Service]:
    """A scheduler, and workers of one thread that nothing restarts."""
    from distributed import Client

    local = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        file = Path(folder, "scheduler.json")

        def dask(*arguments: object) -> subprocess.Popen[bytes]:
            environment = {**os.environ, "DASK_TEMPORARY_DIRECTORY": folder}
            quiet = {"stderr": subprocess.DEVNULL, "cwd": folder, "env": environment}
            return stack.enter_context(started("dask", *arguments, *local, **quiet))

        dask("scheduler", "--port", 0, "--scheduler-file", file)
        wait_for(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        processes = [dask("worker", address, "--nthreads", 1, "--no-nanny") for _ in range(workers)]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(workers, timeout=PATIENCE)
        yield Service(address, processes)
