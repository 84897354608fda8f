"""The `uvigo` and `ib` engines from audio to turns."""

import numpy as np
import pytest
from media import RATE, decoded
from scipy import signal

import whowhen
from whowhen.errors import OptionError

HISS = np.random.default_rng(0).normal(0, 0.02, 20 * RATE)
TELEPHONE = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")


@pytest.fixture(scope="module", params=["uvigo", "ib"])
def diarize(request):
    diarizer = whowhen.Diarizer(engine=request.param, threads=1)
    return lambda samples, **options: diarizer.diarize(np.float32(samples), RATE, **options)


def read(path):
    return decoded(path)[0][0]


@pytest.fixture(scope="module")
def samples(example):
    return read(example)


@pytest.fixture(scope="module")
def reference(example):
    return whowhen.load(example.with_suffix(".rttm"))


@pytest.fixture(scope="module")
def one_voice(samples, reference):
    turns = [turn for turn in reference.turns if turn.speaker == "john"]
    return np.concatenate([samples[int(t.start * RATE) : int(t.end * RATE)] for t in turns])


def beeps(seconds):
    time = np.arange(seconds * RATE) / RATE
    return 0.2 * np.sin(2 * np.pi * 1000 * time) * (time % 1 < 0.6)


@pytest.mark.parametrize(
    "change",
    [
        lambda x: x,
        lambda x: np.clip(x / x.std(), -2.5, 2.5) / 2.5,
        lambda x: signal.sosfilt(TELEPHONE, x),
    ],
    ids=["plain", "clipped", "telephone"],
)
def test_the_example_has_three_voices(diarize, samples, reference, change):
    result = diarize(change(samples))
    assert len(result.speakers) == 3
    assert whowhen.score(reference, result, collar=0.25).der < 0.2


@pytest.mark.parametrize(
    "sound",
    [np.zeros(0), np.ones(50) / 9, np.zeros(5 * RATE), beeps(20), HISS],
    ids=["empty", "50 samples", "silence", "beeps", "noise"],
)
def test_no_speech_gives_no_turns(diarize, sound):
    assert diarize(sound).turns == ()


@pytest.mark.parametrize("kind", ["music", "noise"])
def test_recorded_music_and_noise_give_no_turns(diarize, shared, kind):
    for path in sorted((shared / "audio" / "kit" / kind).iterdir()):
        assert diarize(read(path)[: 30 * RATE]).turns == (), path.name


@pytest.mark.parametrize("seconds", [0.3, 1.3, 5])
def test_a_moment_of_speech_is_one_speaker(diarize, one_voice, seconds):
    result = diarize(one_voice[RATE // 5 :][: int(seconds * RATE)])
    assert len(result.speakers) == 1
    assert result.turns[-1].end <= seconds


def test_one_voice_stays_one_through_beeps_and_a_change_of_gain(diarize, one_voice):
    first, second = np.array_split(one_voice, 2)
    assert len(diarize(np.r_[first, beeps(6), second / 10]).speakers) == 1


@pytest.mark.parametrize(
    ("speakers", "expected"), [(1, 1), (2, 2), (5, 5), ((4, None), 4), ((None, 2), 2), ((2, 6), 3)]
)
def test_the_count_is_obeyed(diarize, samples, speakers, expected):
    assert len(diarize(samples, speakers=speakers).speakers) == expected


def test_an_impossible_count_is_reported(diarize, one_voice):
    result = diarize(one_voice[:RATE], speakers=4)
    assert len(result.speakers) == 1
    assert "only 1 of the 4" in result.warnings[0]


def test_given_speech_is_labelled_exactly(diarize, samples):
    result = diarize(samples, speech=[(0, 20), (20.2, 30), (50, 60)], uem=[(5, 55)])
    assert sum(result.speakers.values()) == pytest.approx(29.8)
    assert len(diarize(np.zeros(9 * RATE), speech=[(1, 8)]).speakers) == 1


@pytest.mark.parametrize("engine", ["uvigo", "ib"])
def test_threads_change_nothing(example, engine):
    one, two = (whowhen.diarize(example, engine=engine, threads=n).turns for n in (1, 2))
    assert one == two


def test_uvigo_reports_genders_and_sounds(samples):
    result = whowhen.diarize(np.r_[samples, HISS], RATE, engine="uvigo")
    assert list(result.genders.values()) == ["female", "male", "female"]
    assert result.sounds[-1].kind == "noise"
    spoken = sum(sound.end - sound.start for sound in result.sounds if sound.kind == "speech")
    assert spoken == pytest.approx(sum(result.speakers.values()))


def test_a_voice_is_known_again_on_the_telephone(diarize, one_voice):
    first, second = np.array_split(one_voice, 2)
    both = np.r_[first, signal.sosfilt(TELEPHONE, second)]
    assert len(diarize(both).speakers) == 1


@pytest.mark.parametrize("strategy", ["poisson", "adaptive", "low-bic"])
def test_uvigo_as_submitted(samples, reference, strategy):
    settings = {"linkage": "complete", "strategy": strategy}
    result = whowhen.diarize(samples, RATE, engine="uvigo", speakers=3, settings=settings)
    assert whowhen.score(reference, result, collar=0.25).der < 0.3


@pytest.mark.parametrize(
    ("engine", "setting"),
    [("uvigo", {"mu": "nan"}), ("uvigo", {"seed": -1}), ("ib", {"beta": 0}), ("ib", {"nmi": 2})],
)
def test_impossible_settings_are_refused(engine, setting):
    with pytest.raises(OptionError, match=next(iter(setting))):
        whowhen.Diarizer(engine=engine, settings=setting)
