"""A real server on loopback, in a thread, so that a test can hold its jobs."""

import socket
import threading
from contextlib import contextmanager

import httpx
import uvicorn

import whowhen
from benchmarks.services import PATIENCE, wait_for
from whowhen.server import Limits, create_app


@contextmanager
def running(token=None, **limits):
    """A client of a new server."""
    app = create_app(token=token, limits=Limits(**limits), engine="fast", threads=1)
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}"
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            wait_for(lambda: server.started)
            with httpx.Client(base_url=address, timeout=PATIENCE, trust_env=False) as client:
                yield client
        finally:
            server.should_exit = True
            thread.join()


def hold_jobs(monkeypatch):
    """Jobs stay at 50% until the event that is returned is set."""
    released, diarize = threading.Event(), whowhen.Diarizer.diarize

    def held(self, *arguments, progress=None, **options):
        while progress and not released.wait(0.01):
            progress("listening", 0.5)
        return diarize(self, *arguments, progress=progress, **options)

    monkeypatch.setattr(whowhen.Diarizer, "diarize", held)
    return released


def load_of(client):
    health = client.get("/health").json()
    return health["queue"] + health["streams"]
