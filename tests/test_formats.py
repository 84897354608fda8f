"""Reading and writing: round trips, files as people save them, and bad files."""

import json
import os
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whowhen
from whowhen import Diarization, InputError, OptionError, Sound, Turn, Word
from whowhen.formats import FORMATS, fields, load_all, load_uem, parse, render
from whowhen.formats.catalog import READABLE

TALK = Diarization((Turn(0.5, 2.25, "Ana"), Turn(2.0, 1234.5, "Zoë")), "talk")
SEEDED = settings(max_examples=40, derandomize=True, deadline=None, database=None)

awkward = st.sampled_from(
    ['"', "'", "<b>", "&amp;", "-->", "=", ",", ";", "#", "\\", "item [1]", "!"]
)
names = (
    st.lists(awkward | st.characters(categories=["L", "N", "P", "S"]) | st.just(" "), max_size=6)
    .map(lambda pieces: "".join(pieces).strip())
    .filter(bool)
)


@st.composite
def results(draw):
    turns = []
    for speaker in draw(st.lists(names, unique=True, max_size=4)):
        end = 0
        for gap, length in draw(
            st.lists(st.tuples(st.integers(0, 10**7), st.integers(1, 10**5)), max_size=4)
        ):
            start, end = end + gap, end + gap + length
            turns.append(Turn(start / 1000, end / 1000, speaker))
    return Diarization(tuple(sorted(turns, key=lambda t: (t.start, t.end, t.speaker))), "talk")


def reread(result, format):
    (found,) = parse(render(result, format), f"talk.{format}").values()
    return found


def speaker_lanes(result):
    return sorted(
        [(t.start, t.end) for t in result.turns if t.speaker == s] for s in result.speakers
    )


@pytest.mark.parametrize("format", READABLE)
@SEEDED
@given(results())
def test_turns_survive_a_round_trip(format, result):
    found = reread(result, format)
    assert (found.recording, found.words) == ("talk", ())
    if format == "rttm" and any(" " in name for name in result.speakers):
        assert speaker_lanes(found) == speaker_lanes(result)
    else:
        assert found.turns == result.turns


@pytest.mark.parametrize("format", ["json", "csv", "textgrid", "eaf"])
@SEEDED
@given(results(), names)
def test_text_survives_a_round_trip(format, result, text):
    said = tuple(Word(f"{text} {t.speaker}", t.start, t.end, t.speaker) for t in result.turns)
    unheard = said or (Word(text, 1, 2),)
    assert set(reread(replace(result, words=unheard), format).words) == set(unheard)


@pytest.mark.parametrize("format", [*READABLE, "uem"])
@SEEDED
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_but_never_crashes(format, data):
    worded = replace(TALK, words=(Word("Hi", 1, 2, "Ana"),))
    content = b"talk 1 0 5\n" if format == "uem" else render(worded, format)
    start = data.draw(st.integers(0, len(content)))
    junk = data.draw(
        st.binary(max_size=3) | st.sampled_from([b"nan", b"-", b"1e999", b"null", b'"'])
    )
    try:
        found = parse(
            content[:start] + junk + content[start + data.draw(st.integers(0, 9)) :], f"a.{format}"
        )
    except InputError as error:
        found, message = {}, str(error)
        assert message.startswith(f"a.{format}: ")
    assert all(0 <= t.start <= t.end < 1e9 for result in found.values() for t in result.turns)


def test_json_keeps_everything():
    result = Diarization(
        (Turn(0, 1, "A", 0.5), Turn(1, 2, "B")),
        "a/b c",
        2.5,
        "uvigo",
        {"release": "0.1.0"},
        ("cut short",),
        {"A": "female"},
        (Sound(2, 2.5, "music"),),
        (Word("gar", 0, 0.5, "A"), Word("den", 0.5, 1, None, False)),
    )
    assert reread(result, "json") == result
    assert json.loads(render(result, "json"))["speakers"][1] == {"label": "B", "seconds": 1}


def test_version_1_of_json_stays_readable():
    stored = b'{"version": 1, "later": 0, "turns": [{"start": 1, "end": 2.5, "speaker": "A"}]}'
    assert parse(stored, "a.json")["a"].turns == (Turn(1, 2.5, "A"),)


def test_rttm_keeps_names_apart_that_whitespace_would_make_equal():
    result = Diarization(
        tuple(Turn(n, n + 1, s) for n, s in enumerate(["A B", "A_B", "A\tB"])), "x y"
    )
    assert render(result, "rttm").decode().splitlines() == [
        f"SPEAKER x_y 1 {n}.000 1.000 <NA> <NA> {name} <NA> <NA>"
        for n, name in enumerate(["A_B_2", "A_B", "A_B_3"])
    ]


@pytest.mark.parametrize("format", READABLE)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_windows_encodings_line_ends_and_suffixes(format, encoding):
    text = "\r\n".join(render(TALK, format).decode("utf-8-sig").splitlines()) + "\r\n\r\n"
    for name in (f"talk.{format.upper()}", "talk.txt"):
        assert parse(text.encode(encoding), name)["talk"].turns == TALK.turns


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.rttm", ";; note\nSPKR-INFO t 1 <NA> <NA> <NA> unknown Ana <NA>\n"
         "speaker\tt\t1\t2\t1232.5\t<NA>\t<NA>\tZoë\t<NA>\n\n"
         "  SPEAKER t 1 .5 1.75 <NA> <NA> Ana 0.9 <NA>"),
        ("a.csv", 'Interview 3\n\nSpeaker;Start time (s);END\nAna;0,5;2,25\n;;\n"Zoë";2;1234,5\n'),
        ("a.csv", "name, onset, duration, notes\nZoë, 0:02, 00:20:32.5, loud\nAna, 0.5, 1.75\n"),
        ("a.csv", "recording,start,end,speaker\n,0.5,2.25,Ana\na,2,1234.5,Zoë\n"),
        ("a.txt", "0,500000\t2,250000\tAna\n\\\t100\t200\n1\t1\ta point\n2\t1234.5\tZoë\n"),
        ("a.TextGrid", 'File type = "ooTextFile short"\n"TextGrid"\n0 2000 <exists> 3\n'
         '"TextTier" "events" 0 2000 1 5 "door" ! 7 is no value\n'
         '"IntervalTier" "Ana" 0 2000 1 0.5 2.25 "Ana"\n'
         '"IntervalTier" "Zoë" 0 2000 1 2 1234.5 "Zoë"'),
    ],
)  # fmt: skip
def test_files_as_people_write_them(name, text):
    (found,) = parse(text.encode(), name).values()
    assert found.turns == TALK.turns


def test_a_textgrid_may_name_its_speakers_on_one_tier():
    text = """File type = "ooTextFile" "TextGrid" 0 9 <exists> 2
        "IntervalTier" "words" 0 9 1 0 9 "hello"
        "IntervalTier" "Speaker" 0 9 3 0 4 "Ana" 4 5 "" 5 9 "Bo" """
    assert parse(text.encode(), "a.textgrid")["a"].turns == (Turn(0, 4, "Ana"), Turn(5, 9, "Bo"))


def test_public_spellings(shared):
    folder = shared / "formats" / "spellings"
    for file in folder.glob("*.rttm"):
        turns = [turn for result in load_all(file).values() for turn in result.turns]
        lines = [line.split() for line in file.read_text("utf-8").splitlines()]
        assert sorted((t.start, t.speaker) for t in turns) == sorted(
            (float(f[3]), f[7]) for f in lines
        )
    assert {file.stem: load_uem(file) for file in folder.glob("*.uem")} == {
        "blank_line": {},
        "empty": {},
        "channel_NA": {"dev00": [(0, 30)], "dev01": [(0, 30)]},
        "comment": {"FILE1": [(0, 15), (25, 30.4)], "FILE2": [(4.5, 13.24)]},
        "integers_no_newline": {"recordingA": [(1, 4.5)], "recordingB": [(0, 10)]},
    }


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.rttm", b"\nSPEAKER t 1 x 1 <NA> <NA> A <NA>", "line 2: the onset must be seconds"),
        ("a.rttm", b"SPEAKER t 1 0 -1 <NA> <NA> A <NA>", "line 1: the duration must be"),
        ("a.rttm", b"SPEAKER t 1 0 1", "line 1: an RTTM line has 9 or 10 fields, not 5"),
        ("a.rttm", b"SPEAKER t 1 0 1 <NA> <NA> Ana Lee <NA> <NA>", "write _ for each space"),
        ("a.rttm", b"SPEAKER t 1 0 1 <NA> <NA> Ana Lee <NA>", "write _ for each space"),
        ("a.rttm", b"\nSPEAKER t 1 0 1 <NA> <NA> Zo\xeb <NA>", "line 2: not Unicode text"),
        ("a.json", b'{"turns": [\n}', "line 2: not valid JSON"),
        ("a.json", b'{"version": 2, "turns": []}', "version 2 of the format: upgrade"),
        ("a.json", b'{"turns": [{"start": 2, "end": 1}]}', 'entry 1 of "turns": the end, 1, is'),
        ("a.json", b'{"segments": []}', "not a whowhen result"),
        ("a.csv", b"start_ms,end_ms,speaker\n1,2,A", "no header row names"),
        ("a.csv", b'start,end,speaker\n1,"1,234",A', "line 2: the end '1,234' is ambiguous"),
        ("a.csv", b"start,end,speaker\n1,2,\n", "line 2: the speaker is missing"),
        ("a.csv", b"start,end,speaker\n1,5,2,5,A\n", "line 2: has more cells than the header"),
        ("a.csv", b'start,end,speaker\n1,2,"A\n3,4,B\n', "a quote left open"),
        ("a.textgrid", render(TALK, "textgrid")[:300], "cut short"),
        ("a.eaf", render(TALK, "eaf").replace(b' TIME_VALUE="500"', b""), "a1 of tier Ana"),
        ("a.audacity", b"1\t2\t\n", "line 1: the label is empty"),
        ("a.srt", b"", "srt cannot be read as a result"),
    ],
)
def test_a_bad_file_is_refused_with_its_place_and_cause(name, content, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        parse(content, name)


@pytest.mark.parametrize("format", READABLE)
def test_too_many_turns_are_refused(format, monkeypatch):
    monkeypatch.setattr(fields, "MAX_TURNS", 2)
    assert reread(TALK, format).turns == TALK.turns
    with pytest.raises(InputError, match="limited to 2 turns"):
        reread(replace(TALK, turns=(*TALK.turns, Turn(9, 10, "Bo"))), format)


def test_too_many_turns_in_json_are_refused_before_it_is_parsed(monkeypatch):
    monkeypatch.setattr(fields, "MAX_TURNS", 2)
    with pytest.raises(InputError, match="limited to 2 turns"):
        parse(b'{"turns": [' + b'{"start": 1}, ' * 3, "x.json")


@pytest.mark.skipif(os.name != "posix", reason="needs /dev/fd")
def test_a_pipe_is_held_to_the_limit_on_size(monkeypatch):
    monkeypatch.setattr("whowhen.formats.disk.MAX_BYTES", 100)
    reader, writer = os.pipe()  # stays open, as if there were no end
    with os.fdopen(reader, "rb"), os.fdopen(writer, "wb", buffering=0) as pipe:
        pipe.write(bytes(101))
        with pytest.raises(InputError, match="text files are limited"):
            whowhen.load(f"/dev/fd/{reader}")


@pytest.mark.parametrize("stem", ["Recording at 9.30\u202fAM", "\u4f1a\u8b70\u3000\u4e00"])
def test_convert_takes_the_spaces_that_macos_and_japanese_put_in_names(cli, tmp_path, stem):
    whowhen.save(replace(TALK, recording=stem), tmp_path / "talk.json")
    assert cli("convert", tmp_path / "talk.json", "-o", f"{tmp_path}/out/").code == 0
    assert (tmp_path / "out" / f"{stem}.rttm").exists()


def test_load_needs_to_know_which_of_several_recordings(tmp_path):
    path = tmp_path / "all.rttm"
    path.write_bytes(render(TALK, "rttm") + render(replace(TALK, recording="b c"), "rttm"))
    assert whowhen.load(path, "b c").recording == "b_c"
    with pytest.raises(InputError, match=r"several recordings \(talk, b_c\)"):
        whowhen.load(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    path = tmp_path / "talk.rttm"
    path.write_text("old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        whowhen.save(TALK, path)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("old", [path])


def test_saving_keeps_a_files_permissions_and_links(tmp_path):
    path, link = tmp_path / "private.rttm", tmp_path / "link.rttm"
    path.touch(0o600)
    link.symlink_to(path)
    whowhen.save(TALK, link)
    assert (whowhen.load(path), path.stat().st_mode & 0o777) == (TALK, 0o600)
    with pytest.raises(OptionError, match="suffix must name a format"):
        whowhen.save(TALK, tmp_path / "talk.wav")


@pytest.fixture
def talk(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    whowhen.save(TALK, "talk.rttm")
    return "talk.rttm"


def test_convert_writes_several_formats_in_one_run(cli, talk):
    assert cli("convert", talk, "-o", "out", "--format", ",".join(FORMATS)).code == 0
    assert {file.name for file in Path("out").iterdir()} == {f"talk.{name}" for name in FORMATS}
    assert cli("convert", "out/talk.eaf").out == Path(talk).read_text("utf-8")


def test_convert_swaps_and_merges_names(cli, talk):
    cli("convert", talk, "-o", "swapped.csv", "--rename", "Ana=Zoë", "--rename", "Zoë=Ana")
    assert [turn.speaker for turn in whowhen.load("swapped.csv").turns] == ["Zoë", "Ana"]
    cli("convert", talk, "-o", "merged.json", "--rename", "Zoë=Ana")
    assert whowhen.load("merged.json").turns == (Turn(0.5, 1234.5, "Ana"),)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--rename", "Bo=Al"], "no speaker is called 'Bo'; there are Ana, Zoë"),
        (["--rename", "Ana"], "takes LABEL=NAME"),
        (["-o", "talk.rttm"], "is an input"),
        (["-o", "."], "is an input"),
    ],
)
def test_convert_refuses_a_wrong_call(cli, talk, arguments, message):
    run = cli("convert", talk, *arguments)
    assert (run.code, whowhen.load(talk)) == (2, TALK)
    assert message in run.err


def test_an_id_cannot_lead_convert_out_of_its_folder(cli, talk):
    whowhen.save(replace(TALK, recording="../outside"), talk)
    assert cli("convert", talk, "-o", "out/").code == 1
    assert not Path("outside.rttm").exists()
