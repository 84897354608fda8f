import io
import json
from itertools import pairwise

import numpy as np
import pytest
from media import RATE, babble, wav, whole

import whowhen
from whowhen import Diarization, Sound, Turn, diarizer
from whowhen.finishing import finished
from whowhen.frames import mask_of

SOUND = babble(3)
RAW = (Turn(2.0, 3.4, "a"), Turn(-0.1, 1.00004, "z"), Turn(1.5, 1.5002, "q"), Turn(0.5, 2.0, "a"))


class Untidy:
    def __init__(self):
        self.models = {"voices": "0" * 64}

    def __call__(self, job):
        for done in (0.5, 0.4, 1.2):
            job.progress("clustering", done)
        return Diarization(
            RAW,
            duration=whole(job.audio).shape[1] / RATE,
            warnings=("from the engine",),
            genders={"a": "female", "q": "male"},
            voiceprints={"z": (1.0,), "q": (2.0,)},
            sounds=(Sound(2.5, 9, "music"),),
            history=((Turn(1, 2, "0"), Turn(0, 1, "7")),),
        )


@pytest.fixture
def loaded(monkeypatch):
    """Puts `Untidy` in every engine's place, and lists the (name, settings) that were loaded."""
    calls = []

    def load(name, options):
        calls.append((name, options.settings))
        return Untidy()

    monkeypatch.setattr(diarizer, "load_engine", load)
    return calls


def test_a_result_is_tidied_and_labelled_in_order_of_first_speech(loaded, tmp_path):
    path = tmp_path / "a talk.v2.wav"
    path.write_bytes(wav(SOUND))
    result = whowhen.diarize(path)
    assert result.turns == (Turn(0, 1, "SPEAKER_00"), Turn(0.5, 3, "SPEAKER_01"))
    assert (result.recording, result.engine, result.duration) == ("a talk.v2", "neural", 3)
    assert result.genders == {"SPEAKER_01": "female"}
    assert result.voiceprints == {"SPEAKER_00": (1.0,)}
    assert result.sounds == (Sound(2.5, 3, "music"),)
    assert result.history == ((Turn(0, 1, "SPEAKER_00"), Turn(1, 2, "SPEAKER_01")),)


def test_labels_follow_what_is_left_inside_the_uem(loaded):
    result = whowhen.diarize(SOUND, RATE, uem=[(2.5, 99), (1.2, 2), (1.5, 2.2)])
    assert result.turns == (Turn(1.2, 2.2, "SPEAKER_00"), Turn(2.5, 3, "SPEAKER_00"))
    assert whowhen.diarize(SOUND, RATE, uem=[]).turns == ()


def test_exclusive_gives_overlap_to_the_newcomer_but_not_to_an_interjection():
    turns = (Turn(0, 10, "a"), Turn(2, 2.4, "b"), Turn(4, 6, "b"), Turn(9.8, 10.3, "b"))
    result = finished(Diarization(turns), None, exclusive=True)
    assert [(t.start, t.end, t.speaker[-1]) for t in result.turns] == [
        (0, 4, "0"),
        (4, 6, "1"),
        (6, 10, "0"),
        (10, 10.3, "1"),
    ]


@pytest.mark.parametrize("seed", range(20))
def test_exclusive_covers_the_same_time_with_people_who_spoke_then(seed):
    rng = np.random.default_rng(seed)
    times = np.sort(rng.integers(0, 3000, (12, 2))) / 100
    raw = Diarization(tuple(Turn(a, b, str(rng.integers(4))) for a, b in times), duration=30)
    result = finished(raw, None, exclusive=True)
    assert all(a.start < a.end <= b.start for a, b in pairwise(result.turns))
    spans = [(turn.start, turn.end) for turn in result.turns]
    np.testing.assert_array_equal(mask_of(spans, 3000), mask_of(times, 3000))
    score = whowhen.score(raw, result)
    assert score.confusion == score.false_alarm == 0


def test_warnings_come_from_the_audio_the_engine_and_the_count(loaded):
    result = whowhen.diarize(io.BytesIO(wav(SOUND)[:-64_000]), speakers=4)
    assert [warning[:15] for warning in result.warnings[:2]] == [
        "cut short at 0:",
        "from the engine",
    ]
    assert result.warnings[2] == "the speech allows only 2 of the 4 speakers asked for"
    assert whowhen.diarize(SOUND, RATE, speakers=(2, None)).warnings == ("from the engine",)


def test_made_with_has_what_affects_the_result_and_no_path(loaded, tmp_path):
    settings = {"GMMs": tmp_path / "mine.npz", "Wiener": "yes"}
    made_with = whowhen.diarize(
        SOUND, RATE, speakers=(2, 6), settings=settings, models=tmp_path, threads=3, exclusive=True
    ).made_with
    assert loaded == [("neural", {"GMMs": tmp_path / "mine.npz"})]
    assert made_with["release"] == whowhen.__version__
    assert made_with["models"] == Untidy().models
    assert made_with["options"]["settings"] == {"gmms": "mine.npz", "wiener": "yes"}
    assert (made_with["options"]["speakers"], made_with["options"]["exclusive"]) == ([2, 6], True)
    assert tmp_path.name not in json.dumps(made_with)
    assert "threads" not in made_with["options"]


def test_progress_rises_to_one_and_raising_cancels(loaded):
    seen = []
    stereo = np.stack([SOUND, babble(3, 1)])
    whowhen.diarize(stereo, RATE, channels="array", progress=lambda _, done: seen.append(done))
    assert seen == sorted(seen)
    assert (seen[0], seen[-1]) == (0, 1)

    def cancel(stage, done):
        if stage == "clustering":
            raise whowhen.Cancelled

    with pytest.raises(whowhen.Cancelled):
        whowhen.diarize(SOUND, RATE, progress=cancel)


def test_fast_stands_in_only_when_no_engine_was_named(monkeypatch, caplog):
    def load(name, options):
        if name == "neural":
            raise whowhen.ModelUnavailable("no network")
        return Untidy()

    monkeypatch.setattr(diarizer, "load_engine", load)
    result = whowhen.diarize(SOUND, RATE)
    assert result.engine == "fast"
    assert caplog.messages == ["using the fast engine instead: no network"]
    with pytest.raises(whowhen.ModelUnavailable):
        whowhen.Diarizer("neural")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"speakers": (5, 2)}, "minimum of 5 speakers is above the maximum of 2"),
        ({"speakers": 0}, "at least 1"),
        ({"speakers": "two"}, "whole number or a"),
        ({"uem": [(3, 1)]}, "impossible region"),
        ({"speech": "speech.rttm"}, r"list of \(start, end\) pairs"),
        ({"channels": 0}, "channels must be"),
        ({"engine": "best"}, "no engine is called"),
        ({"settings": {"wiener": "much"}}, "wiener must be true or false"),
    ],
)
def test_wrong_options(loaded, options, message):
    with pytest.raises(whowhen.OptionError, match=message):
        whowhen.diarize(SOUND, RATE, **options)


def test_every_public_name_exists():
    assert all(getattr(whowhen, name) for name in dir(whowhen))
    with pytest.raises(AttributeError):
        _ = whowhen.diarise
