"""Wall time, CPU time and peak memory of every feature, through each interface, at each length.

The command line and the library are measured as whole processes. The server is one process for
each length, measured from request to answer, so its first request for an engine loads that too.
It has no scoring and reads no results, and its `transcript` and `review` include diarizing with
`fast`, as `names` and `batch` do everywhere.
"""

import argparse
import re
import sys
import tempfile
import time
import wave
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path

import httpx
import psutil
from websockets.sync.client import connect

import whowhen
from benchmarks.corpus import SIMULATED_KINDS, simulated
from benchmarks.measure import WHOWHEN, Run, print_table, run
from benchmarks.services import server
from whowhen.formats.catalog import FORMATS, READABLE
from whowhen.options import ENGINES

LENGTHS = {"10s": 10, "1h": 3600, "10h": 36_000}
INTERFACES = ("cli", "library", "server")
POLL = 0.02  # seconds


class Server:
    """Started on first use. Each public method makes one kind of request, and waits for its end."""

    def __init__(self, stack: ExitStack, *options: str) -> None:
        self.stack, self.options = stack, options
        self.transcribed = ""  # the address of a result with words

    @cached_property
    def _service(self) -> tuple[httpx.Client, psutil.Process]:
        uploads = Path(self.stack.enter_context(tempfile.TemporaryDirectory()))
        service = self.stack.enter_context(server(*self.options, temporary=uploads))
        client = httpx.Client(base_url=service.address, timeout=None, trust_env=False)
        return self.stack.enter_context(client), psutil.Process(service.processes[0].pid)

    def _job(self, files: dict[str, str], **fields: object) -> dict[str, str]:
        http = self._service[0]
        with ExitStack() as stack:
            opened = {key: stack.enter_context(Path(f).open("rb")) for key, f in files.items()}
            job = http.post("/jobs", files=opened, data=fields).raise_for_status().json()
        while job["state"] not in ("done", "failed"):
            time.sleep(5 * POLL)
            job = http.get(f"/jobs/{job['id']}").json()
        if job["error"]:
            sys.exit(job["error"])
        return job

    def diarize(self, audio: str | Path = "audio.flac", **fields: object) -> None:
        with Path(audio).open("rb") as file:
            answer = self._service[0].post(
                "/diarize", files={"file": file}, data={"wait": 3600, **fields}
            )
        if answer.status_code != 200:
            sys.exit(answer.text)

    def transcript(self) -> None:
        files = {"file": "audio.flac", "transcript": "whisper.json"}
        self.transcribed = self._job(files, engine="fast")["result"]

    def write(self, format: str) -> None:
        self._service[0].get(self.transcribed, params={"format": format}).raise_for_status()

    def review(self) -> None:
        self._job({"file": "audio.flac"}, engine="fast", review=True)

    def batch(self) -> None:
        with ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda f: self.diarize(f, engine="fast"), Path("parts").iterdir()))

    def live(self) -> None:
        address = self._service[0].base_url.copy_with(scheme="ws", path="/live")
        # Unread answers must not stall the sending, nor a ping wait behind hours of audio.
        with connect(str(address), proxy=None, max_queue=None, ping_interval=None) as connection:
            for path in sorted(Path("parts").iterdir()):
                with wave.open(str(path)) as part:
                    while second := part.readframes(part.getframerate()):
                        connection.send(second)
            connection.send("end")
            list(connection)

    def measured(self, request: Callable[["Server"], object]) -> Run:
        process = self._service[1]
        wall, cpu, peak = time.perf_counter(), sum(process.cpu_times()[:2]), 0
        with ThreadPoolExecutor(1) as pool:
            answer = pool.submit(request, self)
            while wait([answer], POLL).not_done or not peak:
                peak = max(peak, process.memory_info().rss)
        answer.result()
        wall, cpu = time.perf_counter() - wall, sum(process.cpu_times()[:2]) - cpu
        return Run(wall, cpu, peak / 1e6, "")


@dataclass(frozen=True)
class Feature:
    """Its command, its Python and its request, all in the input's folder; OUT is an empty one."""

    cli: str
    library: str
    server: Callable[[Server], object] | None = None


RESULT = "load('result.json')"
FEATURES = {
    **{
        engine: Feature(
            f"diarize audio.flac --engine {engine} -o found-{engine}.rttm",
            f"save(diarize('audio.flac', engine='{engine}'), 'found-{engine}.rttm')",
            lambda server, engine=engine: server.diarize(engine=engine),
        )
        for engine in ENGINES
    },
    "score": Feature(
        "score reference.rttm result.rttm --collar 0.25",
        "score(load('reference.rttm'), load('result.rttm'), collar=0.25)",
    ),
    "transcript": Feature(
        "convert result.rttm --transcript whisper.json -o OUT/a.txt",
        "save(with_words(load('result.rttm'), 'whisper.json'), 'OUT/a.txt')",
        Server.transcript,
    ),
    "names": Feature(
        "diarize audio.flac --engine fast --voices voices",
        "diarize('audio.flac', engine='fast', voices='voices')",
        lambda server: server.diarize(engine="fast"),
    ),
    **{
        f"write-{format}": Feature(
            f"convert result.json -o OUT/a.{format}",
            f"save({RESULT}, 'OUT/a.{format}')",
            lambda server, format=format: server.write(format),
        )
        for format in FORMATS
    },
    **{
        f"read-{format}": Feature(f"convert result.{format}", f"load('result.{format}')")
        for format in READABLE
    },
    "review": Feature(
        "review audio.flac result.json --reference reference.rttm -o OUT/a.html",
        "from pathlib import Path; from whowhen.review import review_page; "
        f"review_page({RESULT}, 'audio.flac', reference=load('reference.rttm'), folder=Path())",
        Server.review,
    ),
    "batch": Feature(
        "diarize parts --engine fast -o OUT",
        "from whowhen.batch import diarize_all; list(diarize_all('parts', 'OUT', engine='fast'))",
        Server.batch,
    ),
    "live": Feature(
        "live audio.flac",
        "from whowhen.audio.live import live_blocks; stream = Stream(Diarizer()); "
        "[stream.feed(block) for block in live_blocks('audio.flac')]; stream.close()",
        Server.live,
    ),
}


def main() -> None:
    arguments = _arguments()
    names = [name for name in FEATURES if any(fnmatch(name, one) for one in arguments.features)]
    if not names:
        sys.exit(f"the features are {', '.join(FEATURES)}")
    rows: dict[tuple[str, str], list[str]] = {}
    for length in arguments.lengths:
        folder = arguments.folder / length
        if not (folder / "reference.rttm").exists():  # by a child, to keep this process small
            maker = (sys.executable, "-m", "benchmarks.long_inputs")
            run(*maker, folder, LENGTHS[length], *_rendered(arguments))
        with chdir(folder), ExitStack() as stack:
            plain, naming = Server(stack), Server(stack, "--voices", "voices")
            for name in names:
                for interface in arguments.interfaces:
                    if taken := _measured(name, interface, naming if name == "names" else plain):
                        costs = f"{taken.wall:.2f} / {taken.cpu:.2f} / {taken.peak_megabytes:.0f}"
                        rows.setdefault((name, interface), []).append(costs)
                        print(length, name, interface, costs, file=sys.stderr)
    print("Wall s / CPU s / peak MB, on simulated audio.\n")
    header = ("Feature", "Through", *arguments.lengths)
    print_table(header, [(*key, *costs) for key, costs in rows.items()])
    engines = [name for name in names if name in ENGINES]
    if engines and arguments.interfaces != ["server"]:
        print("\nDER % with a 0.25 s collar / speakers found. A voice comes in many rooms.\n")
        folders = [arguments.folder / length for length in arguments.lengths]
        found = [(name, *(_accuracy(name, folder) for folder in folders)) for name in engines]
        print_table(("Engine", *arguments.lengths), found)


def _accuracy(engine: str, folder: Path) -> str:
    files = folder / "reference.rttm", folder / f"found-{engine}.rttm"
    score = whowhen.score(*map(whowhen.load, files), collar=0.25)
    return f"{100 * score.der:.1f} / {score.output_speakers} of {score.reference_speakers}"


def _measured(name: str, interface: str, server: Server) -> Run | None:
    feature = FEATURES[name]
    if interface == "server":
        if name.startswith("write") and not server.transcribed:
            server.transcript()
        return feature.server and server.measured(feature.server)
    with tempfile.TemporaryDirectory(dir=".") as out:
        if interface == "cli":
            return run(WHOWHEN, *(word.replace("OUT", out) for word in feature.cli.split()))
        # Only the names in use, since each one imports its part of the package.
        used = [name for name in whowhen.__all__ if re.search(rf"\b{name}\(", feature.library)]
        code = f"from whowhen import {', '.join(['__version__', *used])}; {feature.library}"
        return run(sys.executable, "-c", code.replace("OUT", Path(out).name))


def _rendered(arguments: argparse.Namespace) -> list[Path]:
    if arguments.rendered:
        return arguments.rendered
    simulated(argparse.Namespace(rendered=None, seed=0), SIMULATED_KINDS)
    return [Path("build", "sim-0")]


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    known = f"names or patterns, such as 'write-*': {', '.join(FEATURES)}"
    parser.add_argument("features", nargs="*", default=["*"], help=known)
    parser.add_argument("--lengths", nargs="+", choices=LENGTHS, default=list(LENGTHS))
    parser.add_argument("--interfaces", nargs="+", choices=INTERFACES, default=INTERFACES)
    parser.add_argument(
        "--folder", type=Path, default=Path("build", "lengths"), help="where the inputs are kept"
    )
    parser.add_argument(
        "--rendered", type=Path, nargs="+", help="folders of labelled audio to make them from"
    )
    return parser.parse_args()


if __name__ == "__main__":
    main()
