from dataclasses import replace

import numpy as np
import pytest
from scipy import signal

import whowhen
from whowhen.audio.decode import open_audio
from whowhen.clustering.hmm import linking, starts
from whowhen.clustering.hmm.merging import segmentations
from whowhen.clustering.hmm.streams import Stream, delay_stream
from whowhen.engines import icsi
from whowhen.errors import OptionError
from whowhen.features.analysis import analyse
from whowhen.frames import RATE
from whowhen.job import Job
from whowhen.options import Options, SpeakerCount
from whowhen.speech import shout


@pytest.fixture(scope="module")
def samples(example):
    return np.concatenate(list(open_audio(example).blocks()), axis=1)[0]


@pytest.fixture(scope="module")
def reference(example):
    return whowhen.load(example.with_suffix(".rttm"))


@pytest.fixture(scope="module")
def run(example):
    """The engine on the example's features, which are computed once."""
    job = Job(open_audio(example))
    analysis = analyse(job.audio)

    def run(settings=None, **fields):
        engine = icsi.load(icsi.Settings(**settings or {}), Options())
        return engine.diarize(analysis, replace(job, **fields))

    return run


def diarized(samples, rate=RATE, **options):
    return whowhen.diarize(samples.astype(np.float32), rate, engine="icsi", **options)


def error(reference, result):
    return whowhen.score(reference, result, collar=0.25).der


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"refine": False},
        {"init": "prosodic-uniform"},
        {"init": "uniform", "clusters": 6, "gaussians": 3, "min_duration": 2},
        {"window": 500, "regression": "total-gaussians"},
        {"prosody_stream": True},
    ],
    ids=str,
)
def test_every_start_finds_the_three_voices(run, reference, settings):
    result = run(settings)
    assert len(result.speakers) == 3
    assert error(reference, result) < 0.15


def test_the_regression_sets_the_number_of_first_clusters(run):
    result = run({"init": "regression"}, speech=[(0, 80)], keep_history=True)
    assert len({turn.speaker for turn in result.history[0]}) == 6  # 80 / (0.88 + 2.6) / 4


def test_history_runs_from_the_start_to_the_result(run):
    result = run({"init": "uniform"}, keep_history=True)
    counts = [len({turn.speaker for turn in turns}) for turns in result.history]
    assert counts[0] == 16
    assert counts == sorted(counts, reverse=True)
    assert result.history[-1] == result.turns == run({"init": "uniform"}).turns


@pytest.mark.parametrize("count", [7, 30])
def test_large_counts_are_obeyed(run, count):
    assert len(run(speakers=SpeakerCount.of(count)).speakers) == count


@pytest.mark.parametrize("frames", [1, 2, 30])
def test_the_least_given_speech_is_one_turn(run, frames):
    (turn,) = run(speech=[(3, 3 + frames / 100)]).turns
    assert turn.end == pytest.approx(3 + frames / 100)


@pytest.mark.parametrize("bounds", [None, 2, 8])
def test_blocks_are_linked_alike_on_any_number_of_threads(run, reference, monkeypatch, bounds):
    monkeypatch.setattr(linking, "_LONGEST_WHOLE", 4000)
    monkeypatch.setattr(linking, "_BLOCK", 4000)
    one, three = (run(threads=n, speakers=SpeakerCount.of(bounds)) for n in (1, 3))
    assert one.turns == three.turns
    assert len(one.speakers) == (bounds or 3)
    assert bounds or error(reference, one) < 0.15


def test_a_passage_that_self_training_discards_is_still_speech(run, monkeypatch):
    def first_half(trainer, bootstrap):
        return bootstrap & (np.arange(len(bootstrap)) < len(bootstrap) // 2)

    whole = sum(run().speakers.values())
    monkeypatch.setattr(shout._Trainer, "run", first_half)
    assert sum(run().speakers.values()) == pytest.approx(whole, rel=0.1)


def test_telephone_audio_needs_no_fifth_formant(samples, reference):
    band = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
    assert error(reference, diarized(signal.sosfilt(band, samples)[::2], 8000)) < 0.15


def test_delays_tell_identical_voices_apart():
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.permutation(18) % 3, 400)
    delays = np.array([[0, 4], [5, -3], [-6, 1]])[truth] + rng.normal(0, 0.5, (len(truth), 2))
    sounds = rng.normal(0, 2, (12, 5))[rng.integers(12, size=len(truth))]
    streams = [Stream(rng.normal(sounds), 1), delay_stream(delays)]
    *_, labels = segmentations(streams, starts.uniform_start(len(truth), 9), 100, SpeakerCount())
    assert len(set(labels)) == len(set(zip(labels, truth, strict=True))) == 3


def test_cross_validation_counts_separate_groups():
    rng = np.random.default_rng(0)
    truth = np.arange(100) % 10
    vectors = rng.normal(size=(10, 12))[truth] + rng.normal(0, 0.1, (100, 12))
    labels = starts.prosodic_start(vectors.astype(np.float32))
    assert len(set(labels)) > round(0.8 * 100**0.5)


def test_the_thesis_s_formulas():
    assert starts.uniform_start(12, 3).tolist() == [0, 0, 1, 1, 2, 2] * 2
    assert starts.total_gaussians(1e9, "seconds-per-gaussian") == pytest.approx(91, abs=0.1)
    assert starts.total_gaussians(100, "total-gaussians") == pytest.approx(29)


@pytest.mark.parametrize("setting", [{"clusters": 0}, {"gaussians": 999}, {"min_duration": "nan"}])
def test_impossible_settings_are_refused(setting):
    with pytest.raises(OptionError, match=f"{next(iter(setting))} must be from"):
        whowhen.Diarizer(engine="icsi", settings=setting)
