"""Archives on real processes and a real Dask cluster, some of which are killed."""

import os
import signal
import socket
import subprocess
from contextlib import suppress

import psutil
import pytest

from benchmarks.services import dask_cluster, started, wait_for
from whowhen.batch import diarize_all
from whowhen.batch.cluster import with_absolute_paths

FAST = ("--engine", "fast")
OPTIONS = {"engine": "fast", "formats": ["rttm", "json"]}
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and named pipes")


@pytest.fixture(scope="module")
def folder(tmp_path_factory, clips):
    folder = tmp_path_factory.mktemp("archive")
    for number, clip in enumerate(clips):
        (folder / f"{number}.wav").write_bytes(clip)
    return folder


def outputs(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.fixture(scope="module")
def singly(folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("singly")
    for file in folder.iterdir():
        list(diarize_all([file], out, **OPTIONS))
    return outputs(out)


def workers_of(process):
    return [child for child in process.children() if "spawn_main" in " ".join(child.cmdline())]


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def test_workers_give_what_single_runs_give_and_a_dead_one_costs_one_file(folder, singly, tmp_path):
    killed = []

    def kill_one(stage, done):
        if not killed:
            killed.extend(workers_of(psutil.Process())[:1])
            killed[0].kill()

    reports = list(diarize_all([folder], tmp_path, jobs=2, progress=kill_one, **OPTIONS))
    failures = [report.failure for report in reports if report.failure]
    assert len(reports) == 8
    assert len(failures) <= 1  # none if it had just sent its result
    assert all("its process died" in failure for failure in failures)
    assert workers_of(psutil.Process()) == []
    list(diarize_all([folder], tmp_path, **OPTIONS))
    assert outputs(tmp_path) == singly


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
def test_a_stopped_run_leaves_no_worker_and_redoes_nothing(folder, singly, tmp_path, name):
    out, stuck = tmp_path / "out", tmp_path / "stuck.wav"
    os.mkfifo(stuck)  # nobody writes to it, so the run cannot end before it is stopped
    arguments = ("diarize", folder, stuck, "-o", out, *FAST, "--format", "rttm,json", "--jobs", 2)

    def hear_interrupts():  # a shell's background jobs are deaf to them
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    how = {"stderr": subprocess.PIPE, "start_new_session": True, "preexec_fn": hear_interrupts}
    with started("whowhen", *arguments, **how) as process:
        wait_for(lambda: len(outputs(out)) >= 4)
        workers = workers_of(psutil.Process(process.pid))
        (os.killpg if name == "SIGINT" else os.kill)(process.pid, getattr(signal, name))
        messages = process.communicate()[1]
    assert workers
    wait_for(lambda: all(map(is_gone, workers)))
    if name == "SIGINT":
        assert (process.returncode, messages) == (130, b"whowhen: error: interrupted\n")
    left = outputs(out)
    assert left.items() <= singly.items()
    finished = {str(n) for n in range(8) if {f"{n}.rttm", f"{n}.json"} <= left.keys()}
    reports = list(diarize_all([folder], out, jobs=1, **OPTIONS))
    assert {report.recording for report in reports if report.state == "unchanged"} == finished
    assert outputs(out) == singly


@pytest.fixture(scope="module")
def cluster():
    with dask_cluster(2) as service:
        yield service


def test_a_cluster_links_as_one_machine_does(cli, cluster, folder, tmp_path, monkeypatch):
    monkeypatch.chdir(folder.parent)  # the workers run elsewhere
    for out, where in (("here", ["--jobs", 1]), ("there", ["--cluster", cluster.address])):
        assert cli("diarize", folder.name, "-o", tmp_path / out, *FAST, "--link", *where).code == 0
    assert len(outputs(tmp_path / "there")) == 8
    assert outputs(tmp_path / "there") == outputs(tmp_path / "here")


def test_a_cluster_passes_on_wrong_calls_and_broken_files(cli, cluster, tmp_path):
    (tmp_path / "broken.wav").write_text("not audio")
    call = ("diarize", tmp_path / "broken.wav", *FAST, "--cluster", cluster.address)
    assert [cli(*call).code, cli(*call, "--set", "colour=red").code] == [1, 2]


def test_an_encrypted_address_needs_certificates(cli, cluster, folder):
    run = cli("diarize", folder, "--cluster", cluster.address.replace("tcp:", "tls:"))
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert "needs certificates" in run.err


def test_a_cluster_survives_the_death_of_a_worker(cluster, folder, singly, tmp_path):
    reports = diarize_all([folder], tmp_path, cluster=cluster.address, **OPTIONS)
    first = next(reports)
    cluster.processes[0].kill()
    assert [report.state for report in (first, *reports)] == ["done"] * 8
    assert outputs(tmp_path) == singly
    again = diarize_all([folder], tmp_path, cluster=cluster.address, **OPTIONS)
    assert {report.state for report in again} == {"unchanged"}


def test_an_absent_scheduler_is_one_line(cli, folder, monkeypatch):
    monkeypatch.setattr("whowhen.batch.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))  # reserved, but not listening
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        run = cli("diarize", folder, "--cluster", address)
    assert (run.code, run.err) == (1, f"whowhen: error: no Dask scheduler answers at {address}\n")


def test_a_cluster_gets_absolute_paths_and_unchanged_names(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("uvigo", "mix", "true", "own.npz"):
        (tmp_path / name).touch()
    for name in ("whisper", "people"):
        (tmp_path / name).mkdir()
    names = {"engine": "uvigo", "channels": "mix", "voice_model": "wespeaker", "models": None}
    settings = {"GMMs": "own.npz", "wiener": "true"}
    given = {**names, "transcribe": "whisper", "voices": "people", "settings": settings}
    assert with_absolute_paths(given) == {
        **names,
        "transcribe": str(tmp_path / "whisper"),
        "voices": str(tmp_path / "people"),
        "settings": {**settings, "GMMs": str(tmp_path / "own.npz")},
    }
