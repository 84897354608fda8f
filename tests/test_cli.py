import inspect
import io
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from media import RATE, wav

import whowhen
from whowhen.batch import diarize_all
from whowhen.cli import display
from whowhen.cli.diarize import diarize
from whowhen.cli.main import COMMANDS
from whowhen.formats import FORMATS, render
from whowhen.timeline import Diarization, Turn

FAST = ("--engine", "fast")


@pytest.fixture
def talk(tmp_path, clips, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "talk.wav").write_bytes(clips[0])
    return tmp_path / "talk.wav"


def test_help_lists_every_command_and_loads_nothing_heavy():
    check = (
        "import sys; from whowhen.cli.main import COMMANDS, main\n"
        "for words in [[], *([name] for name in COMMANDS)]: assert main([*words, '--help']) == 0\n"
        "assert not {'numpy', 'av', 'numba', 'onnxruntime', 'fastapi'} & set(sys.modules)"
    )
    run = subprocess.run([sys.executable, "-c", check], capture_output=True, encoding="utf-8")
    assert run.returncode == 0, run.stderr
    assert all(f"Usage: whowhen {name}" in run.stdout for name in COMMANDS)


def test_the_command_and_the_library_have_the_same_names_and_defaults():
    library = {
        **inspect.signature(whowhen.Diarizer).parameters,
        **inspect.signature(diarize_all).parameters,
    }
    for name, parameter in inspect.signature(diarize).parameters.items():
        if name not in ("inputs", "format", "min_speakers", "max_speakers"):
            assert (parameter.default or None) == (library[name].default or None), name


def test_results_go_to_stdout_and_equal_the_librarys(cli, talk):
    expected = whowhen.diarize(talk, engine="fast")
    assert expected.turns
    for format in ("rttm", "json"):
        run = cli("diarize", talk, *FAST, "--format", format)
        assert (run.code, run.out, run.err) == (0, render(expected, format).decode(), "")


def test_a_pipe_is_read(cli, talk):
    command = [sys.executable, "-m", "whowhen", "diarize", "-", *FAST]
    piped = subprocess.run(command, input=talk.read_bytes(), capture_output=True, check=True)
    assert piped.stdout.decode() == cli("diarize", talk, *FAST).out.replace(" talk ", " stdin ")


@pytest.mark.parametrize(
    ("arguments", "written", "start"),
    [
        (["-o", "out.JSON"], "out.JSON", "{"),
        (["-o", "new/out.rttm"], "new/out.rttm", "SPEAKER talk"),
        (["-o", "out"], "out/talk.rttm", "SPEAKER talk"),
        (["-o", "v1.2/"], "v1.2/talk.rttm", "SPEAKER talk"),
        (["-o", "out.lab", "--format", "rttm"], "out.lab", "SPEAKER talk"),
        (["-o", "out", "--format", "RTTM, json"], "out/talk.json", "{"),
    ],
)
def test_the_output_is_a_file_or_a_folder(cli, talk, arguments, written, start):
    run = cli("diarize", talk, *FAST, *arguments)
    assert (run.code, run.out) == (0, "")
    assert (talk.parent / written).read_text().startswith(start)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--speakers", "two"], "--speakers"),
        (["--speakers", "0"], "at least 1"),
        (["--speakers", "2", "--max-speakers", "3"], "either"),
        (["--min-speakers", "4", "--max-speakers", "2"], "above the maximum"),
        (["--engine", "best"], "no engine is called 'best'"),
        (["--format", "pdf"], "no format is called 'pdf'"),
        (["--format", "rttm,json"], "need a folder"),
        (["-o", "out.pdf"], "suffix must name a format"),
        (["--set", "uniform"], "KEY=VALUE"),
        ([*FAST, "--set", "colour=red"], "no setting 'colour'"),
        (["--channels", "both"], "channels must be"),
        (["--jobs", "0"], "at least 1"),
        (["--colour"], "--colour"),
        (["-"], "only input"),
        ([""], "name is empty"),
        (["--cluster", "nonsense://"], "not a scheduler's address"),
        (["other.wav", "--format", "json"], "holds one recording"),
        (["other.wav", "--transcript", "talk.srt"], "belongs to one recording"),
        (["--transcribe", "other.wav"], "after the inputs"),
    ],
)
def test_a_wrong_call_is_one_line_and_exit_2(cli, talk, arguments, cause):
    run = cli("diarize", talk, *arguments)
    assert (run.code, run.out, run.err.count("\n")) == (2, "", 1)
    assert cause in run.err


@pytest.mark.parametrize("name", ["absent.wav", "text.wav", "empty", "line\n\x1b[31mbreak.wav"])
def test_a_bad_input_is_one_line_and_exit_1_and_loses_nothing(cli, talk, name):
    talk.with_name("text.wav").write_text("not audio")
    talk.with_name("empty").mkdir()
    talk.with_name("out.rttm").write_text("from before")
    run = cli("diarize", name, *FAST, "-o", "out.rttm")
    assert (run.code, run.out, run.err.count("\n")) == (1, "", 1)
    assert name[-9:] in run.err
    assert "\x1b" not in run.err
    assert talk.with_name("out.rttm").read_text() == "from before"


@pytest.mark.parametrize("output", ["talk.wav", "link.rttm", "talk.rttm", "."])
def test_an_output_that_is_an_input_is_refused(cli, talk, output):
    speech = talk.with_suffix(".rttm")
    speech.write_text("SPEAKER talk 1 0 5 <NA> <NA> x <NA> <NA>\n")
    os.link(talk, "link.rttm")
    before = talk.read_bytes(), speech.read_bytes()
    run = cli("diarize", talk, *FAST, "--speech", speech, "--format", "rttm", "-o", output)
    assert run.code == 2
    assert "cannot be the output" in run.err
    assert (talk.read_bytes(), speech.read_bytes()) == before


def test_awkward_names_work_and_the_scorer_pairs_them(cli, talk):
    names = ["my talk.v2.wav", "entrevista ñ.wav", "-take.wav", "take[1].wav", "a\tb.wav"]
    for name in names:
        talk.with_name(name).write_bytes(talk.read_bytes())
    assert cli("diarize", *FAST, "--jobs", 1, "-o", "out", "--", *names).code == 0
    together = cli("diarize", *FAST, "--jobs", 1, "--", *names).out
    assert {len(line.split()) for line in together.splitlines()} == {10}
    talk.with_name("all.rttm").write_text(together, encoding="utf-8")
    scores = json.loads(cli("score", "all.rttm", "out", "--json").out)
    assert (len(scores["recordings"]), scores["overall"]["der"]) == (len(names), 0)


def test_silence_gives_a_file_in_every_format(cli, talk):
    talk.write_bytes(wav(np.zeros(RATE, np.float32)))
    assert cli("diarize", talk, *FAST, "-o", "out", "--format", ",".join(FORMATS)).code == 0
    assert {path.suffix[1:] for path in talk.parent.glob("out/talk.*")} == set(FORMATS)
    assert whowhen.load("out/talk.json").turns == ()


def test_regions_go_to_their_own_recordings(cli, archive):
    uem = archive / "all.uem"
    uem.write_text("a 1 0 2\nday_two/c 1 3 5\n")
    run = cli("diarize", archive, *FAST, "--jobs", 1, "--uem", uem, "-o", archive / "out")
    assert run.code == 1
    assert "has no recording b" in run.err
    assert max(turn.end for turn in whowhen.load(archive / "out/a.rttm").turns) <= 2
    assert min(turn.start for turn in whowhen.load(archive / "out/day two/c.rttm").turns) >= 3


def test_microphones_are_one_recording(cli, talk):
    talk.with_name("far.wav").write_bytes(talk.read_bytes())
    run = cli("diarize", talk, "far.wav", "--microphones", *FAST, "--format", "json")
    assert json.loads(run.out)["recording"] == "talk"


def test_a_transcript_gets_speakers(cli, example):
    run = cli(
        "diarize", example, *FAST, "--transcript", example.with_suffix(".srt"), "--format=txt"
    )
    assert re.search(r"SPEAKER_00.*\s+Right, let's begin", run.out)


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_shows_progress_then_the_timeline(cli, talk, monkeypatch):
    monkeypatch.setenv("TERM", "xterm-256color")
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    run = cli("diarize", talk, *FAST)
    assert run.out.startswith("SPEAKER talk")
    assert re.search(r"left.*talk.*0:06.*\x1b\[38;\S+SPEAKER_00.*█", terminal.getvalue(), re.S)


def test_the_timeline_shows_where_and_how_long_each_spoke(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "36")
    turns = (Turn(0, 60, "Ana"), Turn(60, 77.5, "[b]"), Turn(80, 100, "Ana"))
    display.show_timeline(Diarization(turns, "talk", 105))
    assert capsys.readouterr().err.splitlines() == [
        "talk  1:45, 2 speakers",
        "Ana ████████████····████· 1:20  82%",
        "[b] ············███▄····· 0:18  18%",
        "    0:00             1:45",
    ]
