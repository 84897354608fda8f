import errno
import json
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whowhen
from whowhen.batch import diarize_all
from whowhen.batch.processes import share_cores
from whowhen.batch.recordings import find_recordings
from whowhen.errors import InputError, ModelUnavailable
from whowhen.formats import render

C = "day two/c"


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture
def run(archive, out):
    """Runs the archive, and gives the state of each recording."""

    def states(source=archive, **options):
        reports = diarize_all([source], out, **{"engine": "fast", "jobs": 1, **options})
        return {report.recording: report.state for report in reports}

    return states


def done(states):
    return {recording for recording, state in states.items() if state == "done"}


def visible(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {file.as_posix() for file in files if file.parts[0] != ".whowhen"}


@pytest.mark.parametrize(
    ("inputs", "ids"),
    [
        (["a/x.wav", "b/y.wav"], ["x", "y"]),
        (["x.wav", "x.mp3"], ["x.wav", "x.mp3"]),
        (["a/x.wav", "b/x.wav", "x.mp3"], ["a/x", "b/x", "x.mp3"]),
        (["x.wav", "./x.wav", "a/../x.wav"], ["x"]),
        (["a b.wav", "a_b.wav"], ["a b.wav", "a_b.wav-2"]),
        (["X.wav", "x.wav"], ["X.wav", "x.wav-2"]),
    ],
)
def test_ids_are_as_short_as_keeps_them_apart(inputs, ids):
    assert [recording.id for recording in find_recordings(inputs)] == ids


FOLDERS = st.sampled_from(["", "a/", "A/", "a/b/", "../", "/", "/a/"])
NAMES = st.sampled_from(["x", "X.wav", "x.wav", "x.mp3", "x.wav.mp3", "x.wav-2", "...wav", "é.au"])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(st.builds(str.__add__, FOLDERS, NAMES), min_size=1, max_size=12))
def test_no_two_files_share_an_output_and_none_leaves_the_folder(inputs):
    ids = [recording.id for recording in find_recordings(inputs)]
    assert len({id.casefold() for id in ids}) == len({Path(name).resolve() for name in inputs})
    assert not any(Path(id).is_absolute() or ".." in Path(id).parts for id in ids)


def test_a_folder_gives_its_media_once_and_nothing_hidden(archive):
    for name in ("._a.wav", "notes.txt", ".git/x.wav", "voices/Ana.wav"):
        (archive / name).parent.mkdir(exist_ok=True)
        (archive / name).touch()
    (archive / "loop").symlink_to(archive)
    found = find_recordings([archive, archive / "a.wav"], skip=[archive / "voices"])
    assert [recording.id for recording in found] == ["a", "b", C]


def test_outputs_mirror_the_folder_and_a_second_run_does_nothing(run, archive, out):
    assert done(run()) == {"a", "b", C}
    assert visible(out) == {"a.rttm", "b.rttm", f"{C}.rttm"}
    single = whowhen.diarize(archive / f"{C}.wav", engine="fast", recording=C)
    assert (out / f"{C}.rttm").read_bytes() == render(single, "rttm")
    assert set(run(threads=1).values()) == {"unchanged"}


def test_only_what_is_missing_or_changed_is_redone(run, archive, out, clips):
    run()
    (out / "a.rttm").unlink()
    (archive / "new.wav").write_bytes(clips[3])
    dates = (archive / "b.WAV").stat()
    (archive / "b.WAV").write_bytes(clips[1][:-2] + b"\x01\x02")  # same size, same date
    os.utime(archive / "b.WAV", ns=(dates.st_atime_ns, dates.st_mtime_ns))
    assert done(run()) == {"a", "b", "new"}
    assert done(run(speakers=1)) == {"a", "b", C, "new"}
    assert done(run(speakers=(1, 1))) == set()


def test_a_moved_archive_is_not_redone(run, archive, tmp_path):
    run()
    moved = shutil.copytree(archive, tmp_path / "moved", copy_function=shutil.copy)
    assert done(run(moved)) == set()


def test_a_fallback_is_redone_once_the_model_is_there(run, out, monkeypatch):
    load = whowhen.diarizer.load_engine

    def without_neural(name, options):
        if name == "neural":
            raise ModelUnavailable("no network")
        return load(name, options)

    monkeypatch.setattr(whowhen.diarizer, "load_engine", without_neural)
    assert (len(done(run(engine=None))), done(run(engine=None))) == (3, set())
    monkeypatch.setattr(
        whowhen.diarizer, "load_engine", lambda name, options: load("fast", options)
    )
    assert len(done(run(engine=None))) == 3


def test_a_persons_work_is_never_overwritten(run, out, archive, clips):
    out.mkdir()
    (out / "b.rttm").write_text("a reference that was here before")
    assert run() == {"a": "done", "b": "edited", C: "done"}
    corrected = (out / "a.rttm").read_text().replace("SPEAKER_00", "Ana")
    (out / "a.rttm").write_text(corrected)
    (archive / "a.wav").write_bytes(clips[4])
    assert run(speakers=1) == {"a": "edited", "b": "edited", C: "done"}
    assert done(run(speakers=1, formats=["rttm", "json"])) == {"a", "b", C}
    assert (out / "a.rttm").read_text() == corrected
    assert (out / "b.rttm").read_text() == "a reference that was here before"


def test_an_edit_made_during_the_run_is_kept(run, archive, out):
    run(archive / "a.wav")
    run(archive / "a.wav", speakers=1, progress=lambda *_: (out / "a.rttm").write_text("mine"))
    assert (out / "a.rttm").read_text() == "mine"


def test_a_new_format_is_made_from_the_json(run, out, monkeypatch):
    run(formats=["json", "rttm"])
    expected = (out / "a.rttm").read_bytes()
    (out / "a.rttm").unlink()
    monkeypatch.delattr(whowhen.Diarizer, "diarize")
    assert run(formats=["rttm"]) == {"a": "done", "b": "unchanged", C: "unchanged"}
    assert (out / "a.rttm").read_bytes() == expected


def test_another_runs_result_of_the_same_name_is_not_replaced(run, archive, out, clips):
    run(archive / "a.wav")
    before = (out / "a.rttm").read_bytes()
    (archive / "day two/a.wav").write_bytes(clips[5])
    assert run(archive / "day two/a.wav") == {"a": "failed"}
    assert (out / "a.rttm").read_bytes() == before


@pytest.mark.parametrize("failing", range(6))
def test_a_full_disk_at_any_step_leaves_whole_files_that_a_rerun_mends(
    run, archive, out, monkeypatch, failing
):
    source, both, replace = archive / "a.wav", {"formats": ["json", "rttm"]}, Path.replace
    run(source, speakers=2, **both)
    steps = iter(range(99))

    def full(draft, target):
        if next(steps) == failing:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", full)
    assert run(source, speakers=1, **both) == {"a": "failed" if failing < 5 else "done"}
    monkeypatch.undo()
    assert visible(out) == {"a.json", "a.rttm"}
    assert all(whowhen.load(out / name).turns for name in visible(out))
    run(source, speakers=1, **both)
    assert [len(whowhen.load(out / name).speakers) for name in visible(out)] == [1, 1]


def test_a_full_disk_stops_the_run(run, out, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", full)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: SimpleNamespace(free=0))
    with pytest.raises(InputError, match="the disk is full"):
        run()
    assert [path for path in out.rglob("*") if path.is_file()] == []


def test_a_damaged_record_loses_nothing_and_a_later_one_is_refused(run, archive, out):
    run(archive / "a.wav")
    (record,) = out.glob(".whowhen/records/*")
    stored = json.loads(record.read_text())
    assert stored["version"] == 1
    record.write_text(json.dumps(stored | {"version": 2}))
    assert run(archive / "a.wav") == {"a": "failed"}
    record.write_text("{")
    assert run(archive / "a.wav") == {"a": "edited"}


def test_the_summary_lists_each_file_and_a_broken_one_stops_no_other(cli, archive, out, clips):
    (archive / "broken.mp3").write_text("not audio")
    (archive / "cut.wav").write_bytes(clips[2][:150_000])
    result = cli("diarize", archive, "-o", out, "--engine", "fast", "--jobs", 1)
    assert (result.code, result.out) == (1, "")
    rows = {line.split("  ")[0]: line.split() for line in result.err.splitlines()}
    speakers = str(len(whowhen.load(out / "a.rttm").speakers))
    assert rows["a"] == ["a", "done", "0:06", speakers, "fast"]
    assert rows["broken"][1:3] == ["failed", f"{archive}/broken.mp3:"]
    assert len(rows["cut"]) > 5  # its warning
    assert result.err.endswith("4 done, 1 failed\n")


def test_progress_rises_to_the_end(run):
    seen = []
    run(progress=lambda stage, done: seen.append((done, stage)))
    shares = [round(done, 9) for done, _ in seen]
    assert shares == sorted(shares)
    assert (shares[-1], seen[-1][1]) == (1, "3 of 3 recordings")


def test_linked_labels_last_when_files_are_added(run, archive, out, example):
    for file in list(archive.rglob("*.*")):
        file.unlink()
    shutil.copy(example, archive / "m.opus")
    run(link=True)
    before = whowhen.load(out / "m.rttm")
    uem = archive / "a.uem"  # only the second speaker's first turn, who comes first there
    uem.write_text("a 1 8.7 18.4\n")
    shutil.copy(example, archive / "a.opus")
    assert run(archive / "a.opus", link=True, uem=uem) == {"a": "done"}
    second = next(turn.speaker for turn in before.turns if turn.start < 12 < turn.end + 1)
    assert list(whowhen.load(out / "a.rttm").speakers) == [second]
    assert run(archive / "m.opus", link=True) == {"m": "unchanged"}


def test_two_runs_cannot_link_in_one_folder(archive, out):
    first = diarize_all([archive], out, engine="fast", jobs=1, link=True)
    next(first)
    with pytest.raises(InputError, match="another run is linking"):
        next(diarize_all([archive], out, engine="fast", jobs=1, link=True))
    first.close()


@pytest.mark.parametrize(
    ("cores", "lengths", "jobs", "threads", "expected"),
    [
        (8, [60] * 200, None, None, (8, 1)),
        (8, [60] * 2, None, None, (2, 4)),
        (8, [3600, 60, 60], None, None, (1, 8)),
        (8, [60] * 200, 2, None, (2, 4)),
        (8, [60] * 200, None, 4, (2, 4)),
        (2, [60] * 200, None, 4, (1, 4)),
        (2, [60] * 3, 16, None, (3, 1)),
    ],
)
def test_cores_are_shared_out(cores, lengths, jobs, threads, expected):
    assert share_cores(cores, lengths, jobs, threads) == expected


def test_a_ctm_of_several_recordings_gives_each_its_own_words(archive, tmp_path):
    (ctm := tmp_path / "all.ctm").write_text("a 1 1 0.5 first\nb 1 1 0.5 second\n")
    [report] = diarize_all([archive / "b.WAV"], transcript=ctm, engine="fast")
    assert [word.text for word in report.result.words] == ["second"]
