"""What every engine must do with awkward audio, counts and regions."""

from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from media import RATE, decoded
from scipy import signal

import whowhen
from whowhen.options import ENGINES

TIME = np.arange(12 * RATE) / RATE
BEEP = 0.3 * np.sin(2 * np.pi * 1000 * TIME)
TELEPHONE = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
MOST_ERROR = {"uvigo": 0.2, "ib": 0.2}  # DER on the example; 0.1 for the other engines


@cache
def diarizer(engine, threads=1):
    return whowhen.Diarizer(engine, threads=threads)


@pytest.fixture(scope="module", params=ENGINES)
def engine(request):
    if request.param == "neural":
        request.getfixturevalue("segmentation")
    return request.param


@pytest.fixture(scope="module")
def diarize(engine):
    return lambda samples, **options: diarizer(engine).diarize(np.float32(samples), RATE, **options)


def read(path):
    return decoded(path)[0][0]


@pytest.fixture(scope="module")
def samples(example):
    return read(example)


@pytest.fixture(scope="module")
def reference(example):
    return whowhen.load(example.with_suffix(".rttm"))


@pytest.fixture(scope="module")
def voices(samples, reference):
    """All that each speaker of the example says."""
    pieces = {speaker: [] for speaker in reference.speakers}
    for turn in reference.turns:
        pieces[turn.speaker].append(samples[int(turn.start * RATE) : int(turn.end * RATE)])
    return {speaker: np.concatenate(said) for speaker, said in pieces.items()}


def telephone(samples):
    return signal.sosfilt(TELEPHONE, samples)


def at_minus_70_dbfs(samples):
    return samples / samples.std() * 10 ** (-70 / 20)


def clipped(samples):
    return np.clip(8 * samples, -1, 1)


def offset_with_nan_and_infinity(samples):
    damaged = samples + 0.3
    damaged[::30_011], damaged[7::50_021] = np.nan, np.inf
    return damaged


def in_a_hall(samples):
    """With half a second of reverberation that is as strong as the direct sound."""
    tail = np.random.default_rng(0).normal(size=RATE // 2) * np.logspace(0, -3, RATE // 2)
    return signal.fftconvolve(samples, np.r_[1, tail / np.linalg.norm(tail)])[: len(samples)]


def quieter_after_beeps(samples):
    return np.r_[(BEEP * (TIME % 1 < 0.6))[: 6 * RATE], samples / 10]


@pytest.mark.parametrize(
    "change", [np.copy, at_minus_70_dbfs, clipped, offset_with_nan_and_infinity, telephone]
)
def test_the_example_has_three_voices(engine, diarize, samples, reference, change):
    result = diarize(change(samples))
    assert len(result.speakers) == 3
    most = MOST_ERROR.get(engine, 0.15 if change is telephone else 0.1)
    assert whowhen.score(reference, result, collar=0.25).der < most


def test_beeps_over_words_make_no_speaker(diarize, samples):
    redacted = samples.copy()
    for start in range(2 * RATE, len(samples) - RATE, 5 * RATE):
        redacted[start : start + 12_000] = BEEP[:12_000]
    assert len(diarize(redacted).speakers) == 3


NOT_SPEECH = {
    "empty": np.zeros(0),
    "50 samples": np.ones(50) / 9,
    "silence": np.zeros(5 * RATE),
    "only NaN": np.full(2 * RATE, np.nan),
    "noise": np.random.default_rng(0).normal(0, 0.1, len(TIME)),
    "beeps": BEEP * (TIME % 1 < 0.5),
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_no_speech_gives_no_turns(diarize, name):
    assert diarize(NOT_SPEECH[name]).turns == ()


@cache
def sounds_in(folder):
    return {path.name: read(path)[: 30 * RATE] for path in sorted(folder.glob("*.opus"))}


@pytest.mark.parametrize("kind", ["music", "noise"])
def test_recorded_music_and_noise_give_no_turns(diarize, shared, kind):
    sounds = sounds_in(shared / "audio" / "kit" / kind)
    assert sounds
    heard = {name: diarize(sound).speakers for name, sound in sounds.items()}
    assert heard == {name: {} for name in sounds}


@pytest.mark.parametrize("seconds", [0.3, 1.3, 5])
def test_a_moment_of_speech_is_one_speaker(diarize, voices, seconds):
    for voice in voices.values():
        result = diarize(voice[RATE // 5 :][: int(seconds * RATE)])
        assert len(result.speakers) == 1
        assert result.turns[-1].end <= seconds


@pytest.mark.parametrize("change", [quieter_after_beeps, in_a_hall, telephone])
def test_one_voice_stays_one_when_its_sound_changes(diarize, voices, change):
    first, second = np.array_split(voices["john"], 2)
    assert len(diarize(np.r_[first, change(second)]).speakers) == 1


@pytest.mark.parametrize("gender", ["F", "M"])
def test_a_real_voice_stays_one_for_minutes(diarize, shared, gender):
    voice = read(min((shared / "audio" / "kit" / "voices").glob(f"{gender}*.opus")))
    plain, quiet, echoing, narrow = np.array_split(voice[: 120 * RATE], 4)
    result = diarize(np.r_[plain, quiet / 10, in_a_hall(echoing), telephone(narrow)])
    assert len(result.speakers) == 1


def test_one_voice_stays_one_when_the_gain_keeps_changing(diarize, voices):
    voice = voices["ljspeech"]
    gain = np.where(np.arange(len(voice)) // (6 * RATE) % 2, 0.1, 1)
    assert len(diarize(voice * gain).speakers) == 1


@pytest.mark.parametrize(
    ("speakers", "expected"), [(1, 1), (5, 5), ((4, None), 4), ((None, 2), 2), ((2, 6), 3)], ids=str
)
def test_the_count_is_obeyed(diarize, samples, speakers, expected):
    result = diarize(samples, speakers=speakers)
    assert len(result.speakers) == expected
    assert result.warnings == ()


def test_an_impossible_count_is_reported(diarize, voices):
    result = diarize(voices["john"][:RATE], speakers=4)
    assert len(result.speakers) == 1
    assert "only 1 of the 4" in result.warnings[0]


def test_given_speech_is_labelled_exactly_inside_the_uem(diarize, samples):
    result = diarize(samples[: 30 * RATE], speech=[(0, 10), (10.2, 15), (20, 28)], uem=[(5, 25)])
    expected = [whowhen.Turn(*span, "anyone") for span in [(5, 10), (10.2, 15), (20, 25)]]
    anyone = result.renamed(dict.fromkeys(result.speakers, "anyone"))
    assert whowhen.score(whowhen.Diarization(tuple(expected)), anyone).der < 1e-6


def test_given_speech_is_believed_even_in_silence(diarize):
    assert diarize(np.zeros(9 * RATE), speech=[(1, 8)]).speakers == {"SPEAKER_00": pytest.approx(7)}


def test_threads_change_nothing(engine, samples):
    one, three = (diarizer(engine, threads).diarize(samples, RATE).turns for threads in (1, 3))
    assert one == three


@pytest.mark.parametrize("seed", range(8))
def test_what_holds_for_any_excerpt_and_any_hints(diarize, samples, seed):
    rng = np.random.default_rng(seed)
    excerpt = samples[rng.integers(60 * RATE) :][: rng.integers(3 * RATE, 20 * RATE)]
    seconds = len(excerpt) / RATE
    fewest, most = sorted(rng.integers(1, 5, 2))
    edges = np.sort(rng.uniform(0, seconds + 1, 6))
    regions = edges.reshape(3, 2).tolist()
    hints = [{}, {"uem": regions}, {"speech": regions}][seed % 3]
    result = diarize(excerpt * rng.uniform(0.01, 1), speakers=(fewest, most), **hints)

    assert result.duration == pytest.approx(seconds, abs=0.001)
    assert result.turns
    assert [turn.start for turn in result.turns] == sorted(turn.start for turn in result.turns)
    for turn in result.turns:
        assert 0 <= turn.start < turn.end <= seconds
        # Engines decide in frames, so given speech may be rounded to 10 ms.
        assert not hints or any(a - 0.01 <= turn.start and turn.end <= b + 0.01 for a, b in regions)
    for speaker in result.speakers:
        own = [turn for turn in result.turns if turn.speaker == speaker]
        assert all(before.end < after.start for before, after in pairwise(own))
    assert len(result.speakers) <= most
    assert (len(result.speakers) < fewest) == bool(result.warnings)
    score = whowhen.score(result, result)
    assert (score.der, score.jer) == pytest.approx((0, 0))
