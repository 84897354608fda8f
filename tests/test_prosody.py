from itertools import islice

import numpy as np
import parselmouth
import pytest
from parselmouth.praat import call

from whowhen.audio.decode import open_audio
from whowhen.features.analysis import analyse
from whowhen.features.cepstra import cepstra_of, deltas
from whowhen.features.prosody import NAMES, prosody, standardised
from whowhen.frames import RATE

SECONDS = 20
TOLERANCE = 0.2  # median difference, in the feature's standard deviations; frames are 5 ms apart


@pytest.fixture(scope="module")
def samples(example):
    blocks = islice(open_audio(example).blocks(), 2000)
    return np.concatenate(list(blocks), axis=1)[0, RATE : (SECONDS + 1) * RATE]


@pytest.fixture(scope="module")
def analysis(samples):
    return analyse(open_audio(samples, rate=RATE))


def praat_features(samples):
    """One row a second."""
    sound = parselmouth.Sound(samples.astype(float), RATE)
    pitch, harmonicity = sound.to_pitch_ac(), sound.to_harmonicity_cc()
    formants = sound.to_formant_burg(time_step=0.01)
    tier, pulses = call(pitch, "Down to PitchTier"), call(pitch, "To PointProcess")
    times = formants.xs()
    f1, f5 = (np.array([formants.get_value_at_time(n, time) for time in times]) for n in (1, 5))
    for span in ((second, second + 1) for second in range(SECONDS)):
        row = [
            call(pitch, "Get quantile", *span, 0.5, "Hertz"),
            call(pitch, "Get minimum", *span, "Hertz", "None"),
            call(tier, "Get mean (curve)", *span),
        ]
        for number in (4, 5):
            row += [
                call(formants, "Get standard deviation", number, *span, "hertz"),
                call(formants, "Get minimum", number, *span, "hertz", "None"),
                call(formants, "Get mean", number, *span, "hertz"),
            ]
        yield [
            *row,
            call(harmonicity, "Get mean", *span),
            np.nanmean((f5 - f1)[times // 1 == span[0]]) / 4,
            call(pulses, "Get mean period", *span, 0.0001, 0.02, 1.3),
        ]


def test_all_twelve_features_agree_with_praat(samples, analysis):
    theirs = np.array(list(praat_features(samples)))
    ours = prosody(analysis, 100 * np.array([(second, second + 1) for second in range(SECONDS)]))
    errors = np.nanmedian(np.abs(ours - theirs), axis=0) / np.nanstd(theirs, axis=0)
    assert {n: e for n, e in zip(NAMES, errors, strict=True) if not e < TOLERANCE} == {}


def test_pitch_follows_praat_frame_by_frame(samples, analysis):
    pitch = parselmouth.Sound(samples.astype(float), RATE).to_pitch_ac()
    theirs = np.array([pitch.get_value_at_time((i + 0.5) / 100) for i in range(len(analysis))])
    assert (np.isnan(theirs) == np.isnan(analysis.pitch)).mean() > 0.93
    assert np.nanquantile(np.abs(analysis.pitch / theirs - 1), 0.9) < 0.02


def test_level_changes_no_feature(samples, analysis):
    quiet = analyse(open_audio(samples / 4096, rate=RATE))
    assert quiet.table[:, 24:] == pytest.approx(analysis.table[:, 24:], rel=1e-3, nan_ok=True)
    assert np.median(np.abs(quiet.cepstra - analysis.cepstra)) < 1e-4


@pytest.mark.parametrize("length", [0, 1, 159, 160, 30 * RATE + 100])
def test_silence_of_any_length_has_frames_but_no_prosody(length):
    silent = analyse(open_audio(np.zeros(length, np.float32), rate=RATE))
    assert (len(silent), silent.duration) == (length // 160, length / RATE)
    assert np.isnan(np.column_stack([silent.pitch, silent.harmonicity, silent.formants])).all()


def test_undefined_values_take_the_mean():
    vectors = np.array([[1, np.nan], [np.nan, np.nan], [3, np.nan]])
    assert standardised(vectors) == pytest.approx(1.5**0.5 * np.array([[-1, 0], [0, 0], [1, 0]]))


def test_cepstra_are_the_cosine_transform_and_deltas_the_slope():
    from scipy.fft import dct

    mel = np.random.default_rng(0).normal(size=(5, 24))
    assert cepstra_of(mel, 19) == pytest.approx(dct(mel, norm="ortho")[:, :20], abs=1e-5)
    assert deltas(3.0 * np.arange(9)[:, None])[2:-2] == pytest.approx(3)
