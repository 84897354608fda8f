"""What we write, as other programs read it."""

import csv
import html
import json
import shutil
import subprocess
import zipfile
from dataclasses import replace
from xml.etree import ElementTree

import pytest

import whowhen
from whowhen import Diarization, Turn, Word
from whowhen.formats import FORMATS, render

ANA, BO = '=Ana "<b>" & Co', "Bo --> 北"
FIRST, SECOND = '1 < 2 & </v> --> "so".', "=SUM(A1)"
TALK = Diarization(
    (Turn(0.5, 4, ANA), Turn(3.5, 5, BO), Turn(3601, 3602, ANA)),
    "talk <1>",
    3605.0,
    words=(
        *(Word(text, 1 + n / 4, 1.25 + n / 4, ANA) for n, text in enumerate(FIRST.split())),
        Word(SECOND, 4, 5, BO),
    ),
)
EMPTY = Diarization(recording="silence", duration=0.0)


@pytest.fixture
def saved(tmp_path):
    def save(format, result=TALK):
        whowhen.save(result, tmp_path / f"talk.{format}")
        return str(tmp_path / f"talk.{format}")

    return save


def test_praat_reads_the_textgrid_and_we_read_praats(saved, tmp_path):
    import parselmouth
    from parselmouth.praat import call

    grid = parselmouth.read(saved("TextGrid"))
    assert [call(grid, "Get tier name", tier) for tier in (1, 2)] == [ANA, BO]
    labels = [call(grid, "Get label of interval", 1, number) for number in range(1, 6)]
    assert labels == ["", FIRST, "", ANA, ""]
    assert (call(grid, "Get start time of interval", 2, 2), grid.xmax) == (3.5, 3605)
    for save in (grid.save_as_text_file, grid.save_as_short_text_file):
        save(str(tmp_path / "praat.TextGrid"))
        assert whowhen.load(tmp_path / "praat.TextGrid").turns == TALK.turns
    assert call(parselmouth.read(saved("TextGrid", EMPTY)), "Get number of intervals", 1) == 1


def test_pympi_reads_the_eaf_and_we_read_pympis(saved, tmp_path):
    import pympi

    eaf = pympi.Eaf(saved("eaf"))
    assert eaf.get_annotation_data_for_tier(ANA) == [(500, 4000, FIRST), (3601000, 3602000, "")]
    eaf.add_tier("words", parent=BO)
    eaf.add_annotation("words", 4000, 4500, "sum")
    eaf.add_tier("utterances", part="Cy")
    eaf.add_annotation("utterances", 7000, 8000, "hi")
    eaf.to_file(str(tmp_path / "pympi.eaf"))
    assert set(whowhen.load(tmp_path / "pympi.eaf").turns) == {*TALK.turns, Turn(7, 8, "Cy")}
    assert not pympi.Eaf(saved("eaf", EMPTY)).annotations


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_ffprobe_and_pysubs2_read_the_subtitles(saved, format):
    import pysubs2

    assert [(cue.start, cue.end) for cue in pysubs2.load(saved(format))] == [
        (1000, 2750),
        (4000, 5000),
    ]
    if not shutil.which("ffprobe"):
        pytest.skip("ffprobe is not installed")
    command = ["ffprobe", "-v", "error", "-show_packets", "-of", "json"]
    bare = saved(format, replace(TALK, words=()))
    packets = json.loads(subprocess.check_output([*command, bare]))["packets"]
    assert [(p["pts"], p["duration"]) for p in packets] == [
        (500, 3500),
        (3500, 1500),
        (3601000, 1000),
    ]


def test_srt_markup_in_names_stays_text(saved):
    import pysubs2

    shown = pysubs2.load(saved("srt"))[0].plaintext.replace("\u2060", "")
    assert shown == f"{ANA}: {FIRST}"


def test_chromium_reads_the_voices_and_text_of_the_vtt(browser):
    script = """async (vtt) => {
        const track = document.createElement("track");
        track.src = URL.createObjectURL(new Blob([vtt]));
        document.createElement("video").append(track);
        track.track.mode = "hidden";
        await new Promise((loaded) => (track.onload = loaded));
        const voices = [...track.track.cues].map((cue) => cue.getCueAsHTML().firstChild);
        return voices.map((voice) => [voice.title, voice.textContent]);
    }"""
    with browser.new_page() as page:
        cues = page.evaluate(script, render(TALK, "vtt").decode())
    assert [[html.unescape(name), text] for name, text in cues] == [[ANA, FIRST], [BO, SECOND]]


def test_no_csv_cell_is_a_formula(saved):
    with open(saved("csv"), encoding="utf-8-sig", newline="") as file:  # noqa: PTH123
        rows = [list(row.values()) for row in csv.DictReader(file)]
    assert rows[0] == ["talk <1>", "0.500", "4.000", f"'{ANA}", FIRST]
    assert rows[1][3:] == [BO, f"'{SECOND}"]


def test_docx_and_txt_have_paragraphs_with_name_and_time(saved):
    expected = [f"[00:00:01] {ANA}: {FIRST}", f"[00:00:04] {BO}: {SECOND}"]
    assert render(TALK, "txt").decode() == "\n\n".join(expected) + "\n"
    with zipfile.ZipFile(saved("docx")) as archive:
        body = ElementTree.fromstring(archive.read("word/document.xml"))
    assert ["".join(p.itertext()) for p in body.iterfind(".//{*}p")] == ["talk <1>", *expected]


def test_a_long_monologue_is_cut_into_readable_subtitles_and_paragraphs():
    texts = ["word." if n % 9 == 8 else "word" for n in range(900)]
    words = tuple(Word(text, n / 3, (n + 1) / 3, "A") for n, text in enumerate(texts))
    result = Diarization((Turn(0, 300, "A"),), words=words)
    for format, marker, longest in (("vtt", "<v A>", 84), ("txt", "A: ", 800)):
        lines = render(result, format).decode().splitlines()
        parts = [line.partition(marker)[2] for line in lines if marker in line]
        assert " ".join(parts).split() == texts
        assert all(len(part) <= longest and part.endswith(".") for part in parts)


def test_the_svg_has_a_lane_for_each_speaker_and_a_notebook_shows_it():
    picture = ElementTree.fromstring(render(TALK, "svg"))
    lanes = picture.findall("{*}g")
    assert [lane.findtext("{*}title") for lane in lanes] == [ANA, BO]
    assert [lane.find("{*}path").get("d").count("M") for lane in lanes] == [2, 1]
    assert TALK._repr_svg_().encode() == render(TALK, "svg")


@pytest.mark.parametrize("format", FORMATS)
def test_an_empty_result_and_control_characters_can_be_written(format):
    odd = Diarization(
        (Turn(0, 1, "a\x00\nb"),), "\udcff", words=(Word("c\x0b\n\nd", 0, 1, "a\x00\nb"),)
    )
    for result in (EMPTY, odd):
        content = render(result, format)
        assert content == render(result, format)
        if format in ("eaf", "svg"):
            assert len(ElementTree.fromstring(content))
        if format in ("srt", "vtt", "txt"):
            assert (b"c d" in content) == bool(result.words)


def test_results_convert_for_pyannote_and_whisperx():
    annotation = whowhen.to_pyannote(TALK)
    assert (annotation.uri, annotation.label_duration(ANA)) == ("talk <1>", 4.5)
    table = whowhen.to_whisperx(TALK)
    assert table.iloc[1].to_dict() == {"start": 3.5, "end": 5, "speaker": BO}
    assert list(whowhen.to_whisperx(EMPTY).columns) == ["start", "end", "speaker"]
