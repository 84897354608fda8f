"""A real Dask scheduler and two workers on loopback: the cost of scheduling, and a killed worker.

The cost for each file is that of recordings with no samples, so it is all overhead: the
scheduler, the network, opening the file, and writing its output and record.
"""

import argparse
import tempfile
import time
import wave
from pathlib import Path

import psutil

from benchmarks.archive import add_archive_arguments, equal_to_single_runs, mixed_archive
from benchmarks.measure import print_table
from benchmarks.services import Service, dask_cluster
from whowhen.batch import diarize_all

EMPTY_FILES = 1000
HOURS, MINUTES_A_FILE, CORES = 100_000, 30, 256  # the archive and cluster of the estimate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_archive_arguments(parser)
    parser.add_argument("--engine", default="neural")
    parser.add_argument("--files", type=int, default=40)
    arguments = parser.parse_args()
    files = sorted((mixed_archive(arguments) / "files").iterdir())[: arguments.files]
    with dask_cluster(2) as cluster, tempfile.TemporaryDirectory() as scratch:
        options = {"cluster": cluster.address, "engine": arguments.engine, "formats": ["json"]}
        list(diarize_all(files[:4], **options))  # both workers import and compile
        wall, central = _overhead(cluster, Path(scratch), options)

        out, before = Path(scratch, "out"), _cpu(cluster.processes)
        reports = diarize_all(files, out, **options)
        first = [next(reports) for _ in range(len(files) // 2)]
        cost = (_cpu(cluster.processes) - before) / sum(report.duration or 0 for report in first)
        cluster.processes[0].kill()
        arrived = sum(report.state == "done" for report in (*first, *reports))
        redone = sum(report.state != "unchanged" for report in diarize_all(files, out, **options))
        equal = equal_to_single_runs(files, out, arguments.engine)

    count = HOURS * 60 / MINUTES_A_FILE
    print_table(
        ["measure", "value"],
        [
            ("outputs after killing a worker midway", f"{arrived} of {len(files)}"),
            ("equal to single runs", equal),
            ("redone by a second run", redone),
            ("overhead for each file, wall", f"{1000 * wall:.1f} ms"),
            ("of which CPU of the scheduler and the command", f"{1000 * central:.1f} ms"),
            ("workers' CPU for a second of audio", f"{1000 * cost:.1f} ms"),
            (
                f"ESTIMATE, {HOURS:,} h in {count:,.0f} files: overhead",
                f"{count * wall / 60:.0f} min",
            ),
            ("ESTIMATE: diarizing", f"{HOURS * cost:,.0f} core-hours"),
            (f"ESTIMATE: on {CORES} such cores", f"{HOURS * cost / CORES:.1f} h"),
        ],
    )


def _overhead(cluster: Service, scratch: Path, options: dict[str, object]) -> tuple[float, float]:
    (folder := scratch / "empty").mkdir()
    for number in range(EMPTY_FILES):
        with wave.open(str(folder / f"{number}.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
    workers = {process.pid for process in cluster.processes}
    central = [p for p in (psutil.Process(), *psutil.Process().children()) if p.pid not in workers]
    start, before = time.perf_counter(), _cpu(central)
    assert all(report.state == "done" for report in diarize_all([folder], folder, **options))
    return (time.perf_counter() - start) / EMPTY_FILES, (_cpu(central) - before) / EMPTY_FILES


def _cpu(processes: list) -> float:
    return sum(sum(psutil.Process(process.pid).cpu_times()[:2]) for process in processes)


if __name__ == "__main__":
    main()
