import json
import os
import random
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import whowhen
from whowhen import Diarization, InputError, Turn, Word, with_words
from whowhen.formats import render
from whowhen.formats.prose import running_text
from whowhen.transcript import load_transcript, parse_transcript

TIMED = [("Hello", 0.5, 1.0), ("garden.", 1.0, 1.5), ("Hi!", 3.0, 3.5)]
CUES = [("Hello garden.", 0.5, 1.5), ("Hi!", 3.0, 3.5)]


def spoken(*turns):
    return Diarization(tuple(Turn(*turn) for turn in turns), "talk")


def read(content, name="a.json"):
    text = content if isinstance(content, str | bytes) else json.dumps(content, ensure_ascii=False)
    return parse_transcript(text if isinstance(text, bytes) else text.encode(), name)


def triples(words):
    return [(word.text, word.start, word.end) for word in words]


def speakers(result, *words):
    return "".join(word.speaker for word in with_words(result, [Word(*w) for w in words]).words)


def segments(space, timed=True):
    def segment(text, start, end, words):
        listed = [{"word": space + w, "start": a, "end": b} for w, a, b in words]
        whole = {"text": space + text, "start": start, "end": end, "tokens": [50364, 2425]}
        return whole | {"words": listed if timed else None}

    return [segment(*CUES[0], TIMED[:2]), segment(*CUES[1], TIMED[2:])]


def cpp(text, start, end, **more):
    return {"timestamps": {}, "offsets": {"from": start, "to": end}, "text": text, **more}


CPP_TOKENS = [
    cpp(" Hello", 500, 1000),
    cpp(" gar", 1000, 1200),
    cpp("den", 1200, 1500),
    cpp(".", 1500, 3000),
]
CPP_FULL = [
    cpp(
        " Hello garden.", 0, 3000, tokens=[cpp("[_BEG_]", 0, 0), *CPP_TOKENS, {"text": "[_TT_150]"}]
    ),
    cpp(" Hi!", 3000, 3500, tokens=[cpp(" Hi", 3000, 3500), cpp("!", 3500, 3500)]),
]
BARE_WORDS = [{"word": text.strip(".!"), "start": start, "end": end} for text, start, end in TIMED]
SRT = r"""1
00:00:00,500 --> 00:00:01,500
{\an8}<i>Hello</i>
garden.

2
00:00:03,000 --> 00:00:03,500
Hi!"""
VTT = """WEBVTT - a title

STYLE
::cue { color: red }

first
00:00.500 --> 00:01.500 align:start
<v.loud Ana>Hello <00:01.000><c>garden</c>&#46;

NOTE not
said

00:00:03.000 --> 00:00:03.500
Hi!
"""
CTM = ";; note\ntalk A 0.5 0.5 Hello 0.9\ntalk A 3 0.5 Hi!\ntalk B 1 0.5 garden.\n"


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("whisper.json", {"text": "", "segments": segments(" ")}, TIMED),
        ("whisper-without-words.json", {"segments": segments(" ", timed=False)}, CUES),
        ("faster-whisper.json", segments(" "), TIMED),
        ("whisperx.json", {"segments": segments(""), "word_segments": BARE_WORDS}, TIMED),
        ("service.json", {"segments": segments(" ", timed=False), "words": BARE_WORDS}, TIMED),
        ("service-words.json", {"text": "Hello garden. Hi!", "words": BARE_WORDS}, TIMED),
        (
            "cpp.json",
            {"transcription": [cpp(" Hello garden.", 500, 1500), cpp(" Hi!", 3000, 3500)]},
            CUES,
        ),
        ("cpp-full.json", {"transcription": CPP_FULL}, TIMED),
        ("a.srt", SRT, CUES),
        ("a.SRT", SRT.replace("\n", "\r\n").encode("utf-16"), CUES),
        ("a.vtt", VTT, CUES),
        ("a.ctm", CTM, TIMED),
        ("ctm.txt", CTM, TIMED),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_each_kind_of_transcript_is_read(name, content, expected):
    assert triples(read(content, name)) == expected


def test_whisper_cpps_pieces_of_a_word_stay_one_word():
    result = with_words(spoken((0, 1.2, "A"), (1.2, 4, "B")), read({"transcription": CPP_TOKENS}))
    assert render(result, "txt") == b"[00:00:00] A: Hello garden.\n"


def test_whisper_cpps_tokens_may_be_half_a_character():
    tokens = [
        cpp("你", 0, 200, t_dtw=-1),
        cpp("@", 200, 300),
        cpp("#", 300, 400),
        cpp("吗", 400, 600),
    ]
    text = json.dumps({"transcription": [cpp("你好吗", 0, 600, tokens=tokens)]}, ensure_ascii=False)
    words = read(text.encode().replace(b"@", "好".encode()[:2]).replace(b"#", "好".encode()[2:]))
    assert triples(words) == [("你", 0, 0.2), ("好", 0.2, 0.4), ("吗", 0.4, 0.6)]


def test_words_without_times_are_placed_between_their_neighbours():
    words = [
        {"word": "2014"},
        {"word": "cost", "start": 1, "end": 2},
        {"word": "£13", "start": float("nan")},
    ]
    words += [{"word": "Oh", "start": 3, "end": 4}, {"word": "42"}]
    found = read(
        {"segments": [{"start": 0.5, "end": 5, "text": "2014 cost £13 Oh 42", "words": words}]}
    )
    assert [(word.start, word.end) for word in found] == [(0.5, 1), (1, 2), (2, 3), (3, 4), (4, 5)]
    named = with_words(spoken((0, 3, "A"), (3, 5, "B")), found).words
    assert [word.speaker for word in named] == list("AAABB")


def test_a_segments_text_wins_over_words_that_differ_from_it():
    (segment, _) = segments(" ")
    words = read([segment | {"text": "Well, hello my garden."}])
    assert running_text(words) == "Well, hello my garden."
    assert triples(words)[1::2] == [("hello", 0.5, 1), ("garden.", 1, 1.5)]


@pytest.mark.parametrize(
    "pieces",
    [
        ["你好", "\uff0c", "我用", "Python", "写。"],
        ["今日", "は", " AI", " の", "日"],
        ["สวัส", "ดี", " ครับ"],
        [" שלום", " עולם", "."],
        [" well", "-known", " 3", ".5", "%"],
    ],
)
def test_text_keeps_exactly_its_own_spaces(pieces, tmp_path):
    text = "".join(pieces).strip()
    words = [{"word": piece, "start": n / 5, "end": n / 5 + 0.2} for n, piece in enumerate(pieces)]
    whowhen.save(
        with_words(spoken((0, 9, "A")), read([{"text": text, "words": words}])), tmp_path / "a.json"
    )
    for format in ("txt", "srt", "vtt", "csv", "eaf", "textgrid"):
        assert text in render(whowhen.load(tmp_path / "a.json"), format).decode()


@pytest.mark.parametrize("format", ["srt", "vtt"])
def test_our_own_subtitles_read_back_unchanged(format):
    text = "a <i> & b --> {\\an8} C:\\new 00:00:01,000 --> 00:00:02,000"
    result = Diarization(words=(Word(text, 1, 2), Word("1984", 30, 31), Word("NOTE", 60, 61)))
    assert read(render(result, format), f"a.{format}") == result.words


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "Just some text.", "a transcript needs times"),
        ("a.json", {"text": "Hello"}, "not the JSON of Whisper"),
        ("a.json", [{"text": "Hello"}], "no word or segment has"),
        ("a.json", [{"text": "Hi", "start": "soon"}], 'entry 1 of "segments": the start must be'),
        ("a.srt", SRT.replace("3,000 -->", "3,000 ->"), "line 7: a cue's start and end have -->"),
        ("a.srt", SRT.replace("03,500", "02,500"), "line 7: the end, 2.5, is before"),
        ("a.ctm", "a 1 0 1 x\nb 1 0 1 y\n", r"several recordings \(a, b\)"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_a_bad_transcript_is_refused_with_its_cause(name, content, message):
    with pytest.raises(InputError, match=f"^{name}: .*{message}"):
        read(content, name)


def test_a_word_stretched_over_a_pause_goes_to_whoever_spoke_it():
    result = spoken((0, 5, "A"), (8, 12, "B"))
    assert speakers(result, ("done", 4.7, 9.5)) == "A"
    assert speakers(result, ("all", 4.4, 4.9), ("done.", 4.9, 9.5), ("Next", 9.5, 10)) == "AAB"
    assert speakers(result, ("Done.", 4.0, 4.5), ("Next", 4.5, 8.3), ("one.", 8.3, 9)) == "ABB"


def test_a_nested_turn_keeps_its_own_words_and_takes_no_others():
    result = spoken((0, 10, "A"), (4, 5, "B"))
    assert speakers(result, ("so", 3, 3.5), ("yes", 3.95, 4.6), ("then", 5.2, 5.6)) == "ABA"
    assert speakers(result, ("so,", 3, 4.2), ("Yes.", 4.2, 4.8), ("then.", 4.8, 5.6)) == "ABA"
    assert speakers(result, ("we", 3.6, 4.1), ("went", 4.1, 4.9), ("home.", 4.9, 5.6)) == "AAA"


def test_a_change_just_inside_a_sentence_moves_to_its_edge():
    result = spoken((0, 5.2, "A"), (5.2, 9, "B"))
    assert speakers(result, ("Fine.", 4, 4.9), ("But", 4.9, 5.25), ("why?", 5.25, 6)) == "ABB"
    assert speakers(result, ("Fine.", 4, 4.9), ("But", 4.9, 5.25), ("No!", 5.25, 6)) == "AAB"


def test_a_word_in_a_gap_goes_to_the_nearest_speaker_and_with_no_turns_to_none():
    result = spoken((1, 9, "A"), (2, 3, "C"), (12, 14, "B"))
    words = [("a", 0, 0.2), ("b", 9.5, 9.7), ("c", 11, 11), ("d", 50, 50.2)]
    assert speakers(result, *words) == "AABB"
    assert render(with_words(spoken(), [Word("Hi", 1, 2, "old")]), "txt") == b"[00:00:01] Hi\n"


@pytest.mark.parametrize(
    ("text", "change", "expected"),
    [
        (
            "Where is the pipe now? It came on Monday.",
            3.0,
            ["Where is the pipe now?", "It came on Monday."],
        ),
        ("one two six ten few new", 3.0, ["one two six", "ten few new"]),
        ("管子在哪里。星期一到了。", 3.0, ["管子在哪里。", "星期一到了。"]),
        ("The trench is dug and the pipe came on Monday.", 5.2, None),
        ("Where is the pipe now? It came on Monday.", 0.4, None),
    ],
)
def test_a_cue_is_split_only_at_a_clear_change(text, change, expected):
    words = with_words(spoken((0, change, "A"), (change, 9, "B")), [Word(text, 0, 6)]).words
    assert [word.text for word in words] == (expected or [text])
    assert not expected or [word.speaker for word in words] == ["A", "B"]


spans = st.tuples(st.integers(0, 200), st.integers(0, 60)).map(lambda s: (s[0] / 10, sum(s) / 10))


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.tuples(spans, st.sampled_from("ABC")), max_size=8),
    st.lists(st.tuples(st.text("aB.,好 ", min_size=1, max_size=30), spans), max_size=8),
)
def test_no_text_is_lost_changed_or_reordered(turns, cues):
    result = spoken(*((*span, who) for span, who in turns))
    words = [Word(" ".join(text.split()), *span) for text, span in cues if text.strip()]
    named = with_words(result, words)
    assert running_text(named.words) == running_text(words)
    talking = {name for name, seconds in named.speakers.items() if seconds} or {None}
    assert all(word.speaker in talking and word.start <= word.end for word in named.words)


def test_plain_words_go_to_whoever_covers_most_of_them():
    rng = random.Random(0)
    edges = sorted(rng.uniform(0, 100) for _ in range(120))
    result = spoken(
        *((a, b, rng.choice("ABC")) for a, b in zip(edges[::2], edges[1::2], strict=True))
    )
    words = [
        Word("word", start, start + 0.3) for start in (rng.uniform(0, 100) for _ in range(500))
    ]
    for word in with_words(result, words).words:
        shared = [
            (min(t.end, word.end) - max(t.start, word.start), t.speaker) for t in result.turns
        ]
        covered = {who: sum(max(time, 0) for time, s in shared if s == who) for who in "ABC"}
        best = max(covered, key=covered.get) if any(covered.values()) else max(shared)[1]
        assert word.speaker == best


def test_a_transcript_of_other_audio_gets_a_warning(caplog):
    with_words(Diarization((Turn(0, 5, "A"),), "talk", 5.0), [Word("late", 90, 91)])
    assert "go on until 00:01:30, but the audio ends at 00:00:05" in caplog.text


def test_a_transcript_joins_a_saved_result_or_a_new_one(cli, example):
    srt, rttm = example.with_suffix(".srt"), example.with_suffix(".rttm")
    run = cli("convert", rttm, "--transcript", srt, "--rename", "cori=Cori", "--format", "txt")
    assert run.out.split("\n\n")[2] == "[00:00:18] Cori: How much deeper?"
    words = whowhen.diarize(example, engine="uvigo", transcript=srt).words
    assert running_text(words) == running_text(load_transcript(srt))
    assert all(word.speaker.startswith("SPEAKER_") for word in words)


def test_the_recogniser_hears_only_speech_and_times_are_mapped_back(monkeypatch, tmp_path):
    faster_whisper = pytest.importorskip("faster_whisper")
    from whowhen.audio.decode import open_audio
    from whowhen.options import Options
    from whowhen.transcript import Recogniser, recognition

    class BeepSpotter:
        """Reports a word for each loud stretch."""

        def __init__(self, *_, **__):
            pass

        def transcribe(self, samples, **_):
            heard.append(len(samples) / 16000)
            loud = np.abs(samples).reshape(-1, 160).max(axis=1) > 0.5
            edges = np.flatnonzero(np.diff(loud, prepend=False, append=False)).reshape(-1, 2) / 100
            words = [SimpleNamespace(word=" beep", start=a, end=b) for a, b in edges]
            found = [SimpleNamespace(text=word.word, words=[word], end=word.end) for word in words]
            return found, SimpleNamespace(language="en")

    heard, beeps = [], [(2, 3), (29.5, 30.5), (50, 51), (95, 96)]
    samples = np.zeros(100 * 16000, np.float32)
    for start, end in [*beeps, (70, 71)]:  # the last is in no turn
        samples[int(start * 16000) : int(end * 16000)] = 1e-3 * np.sin(np.arange(16000))
    monkeypatch.setattr(faster_whisper, "WhisperModel", BeepSpotter)
    monkeypatch.setattr(recognition, "_BATCH", 2 * 16000)
    turns = [Turn(*beep, "A") for beep in beeps]
    words = Recogniser(str(tmp_path), Options())(open_audio(samples, rate=16000), turns)
    assert [(word.start, word.end) for word in words] == beeps
    assert heard == [3, 3]


def test_an_unknown_or_absent_model_is_named(cli, example, tmp_path):
    pytest.importorskip("faster_whisper")
    run = cli("diarize", example, "--engine", "uvigo", "--transcribe", "huge")
    assert (run.code, "no speech recognition model is called 'huge'" in run.err) == (2, True)
    run = cli("diarize", example, "--engine", "uvigo", "--models", tmp_path, "--transcribe")
    assert (run.code, "lacks a folder small" in run.err) == (1, True)


def test_whisper_transcribes_the_example(cli, example, tmp_path):
    model = os.environ.get("WHOWHEN_TEST_WHISPER")
    if not model:
        pytest.skip("set WHOWHEN_TEST_WHISPER to a faster-whisper model, such as tiny")
    (tmp_path / "a.uem").write_text("meeting 1 8.4 24.3\n")
    options = ["--engine", "uvigo", "--uem", tmp_path / "a.uem", "-o", tmp_path / "a.json"]
    assert cli("diarize", example, *options, "--transcribe", Path(model)).code == 0
    words = {
        word.text.strip(".,?").lower(): word for word in whowhen.load(tmp_path / "a.json").words
    }
    assert "garden" not in words
    assert 8.7 < words["trench"].start < 10
    assert 22.5 < words["gate"].start < 24.3
    assert words["trench"].speaker == words["gate"].speaker == "SPEAKER_00"
