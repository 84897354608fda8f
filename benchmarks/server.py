"""Sixteen clients at once on loopback, round after round, and the server's memory after each.

Of each sixteen, eight upload and wait, two stream live, and six drop midway: in an upload,
while waiting for a result, or in a stream.
"""

import argparse
import json
import socket
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
from websockets.sync.client import connect

import whowhen
from benchmarks.measure import print_table
from benchmarks.services import PATIENCE, server, wait_for
from whowhen.audio.decode import open_audio
from whowhen.formats import render
from whowhen.frames import RATE
from whowhen.live import Stream

EXAMPLE = Path(__file__).parent.parent / "examples" / "meeting.opus"
STREAM_SECONDS = 20


class Clients:
    """Each method is one visit, and tells how it went."""

    def __init__(self, address: str, audio: Path, engine: str) -> None:
        self.http = httpx.Client(base_url=address, timeout=10 * PATIENCE, trust_env=False)
        self.live = address.replace("http", "ws") + "/live"
        self.files = {"file": (audio.name, audio.read_bytes())}
        diarizer = whowhen.Diarizer(engine)
        self.rttm = render(diarizer.diarize(audio), "rttm")
        samples = np.hstack(list(open_audio(audio).blocks()))[0, : STREAM_SECONDS * RATE]
        self.seconds = np.split((samples.clip(-1, 1) * 32767).astype("<i2"), STREAM_SECONDS)
        stream = Stream(diarizer)
        turns = [
            turn for second in self.seconds for turn in stream.feed(second / np.float32(2**15))
        ]
        self.turns = [(turn.end, turn.speaker) for turn in turns + stream.close()]

    def upload(self) -> str:
        answer = self.http.post("/diarize", files=self.files, data={"wait": 3600})
        if answer.status_code == 503 and "queue is full" in answer.text:
            return "refused"
        return "right" if answer.content == self.rttm else "wrong"

    def stream(self) -> str:
        with connect(self.live, proxy=None) as connection:
            for message in [*(second.tobytes() for second in self.seconds), "end"]:
                connection.send(message)
            turns = [(turn["end"], turn["speaker"]) for turn in map(json.loads, connection)]
        return "right" if turns == self.turns else "wrong"

    def drop_upload(self) -> str:
        request = self.http.build_request("POST", "/diarize", files=self.files)
        head = "".join(f"{name}: {value}\r\n" for name, value in request.headers.items())
        body = request.read()
        with socket.create_connection((request.url.host, request.url.port)) as connection:
            connection.sendall(f"POST /diarize HTTP/1.1\r\n{head}\r\n".encode())
            connection.sendall(body[: len(body) // 2])
        return "dropped"

    def drop_waiting(self) -> str:
        with suppress(httpx.ReadTimeout):
            self.http.post("/diarize", files=self.files, timeout=httpx.Timeout(60, read=0.2))
        return "dropped"

    def drop_stream(self) -> str:
        with connect(self.live, proxy=None) as connection:
            connection.send(np.concatenate(self.seconds[:5]).tobytes())
            connection.socket.shutdown(socket.SHUT_RDWR)
        return "dropped"

    def are_gone(self) -> bool:
        health = self.http.get("/health").json()
        return health["queue"] == health["streams"] == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="neural")
    parser.add_argument("--audio", type=Path, default=EXAMPLE)
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as storage,
        server("--engine", arguments.engine, "--queue", 10, temporary=Path(storage)) as service,
        ThreadPoolExecutor(16) as pool,
    ):
        clients = Clients(service.address, arguments.audio, arguments.engine)
        process = psutil.Process(service.processes[0].pid)
        drops = [clients.drop_upload, clients.drop_waiting, clients.drop_stream]
        sixteen = 2 * [*4 * [clients.upload], clients.stream, *drops]
        rounds = {"started": [], "one of each": [clients.upload, clients.stream]}
        rounds |= {f"round {number + 1}": sixteen for number in range(arguments.rounds)}
        rows = []
        for name, visits in rounds.items():
            visiting, peak = [pool.submit(visit) for visit in visits], process.memory_info().rss
            while not all(future.done() for future in visiting):
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
            wait_for(clients.are_gone)
            time.sleep(2)  # the server tidies up once a second
            ends = Counter(future.result() for future in visiting)
            counts = [ends[end] for end in ("right", "refused", "dropped", "wrong")]
            memory = [round(size / 1e6) for size in (peak, process.memory_info().rss)]
            rows.append((name, *counts, *memory, len(list(Path(storage).glob("whowhen-*")))))
    counts = ["right", "refused", "dropped", "wrong"]
    print_table(["", *counts, "peak MB", "MB after", "uploads left"], rows)


if __name__ == "__main__":
    main()
