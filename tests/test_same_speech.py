"""However the same speech arrives, every engine must give much the same answer."""

from functools import cache

import numpy as np
import pytest
from media import RATE, decoded, encode

import whowhen
from whowhen.options import ENGINES

SECONDS = 40
FORMS = {
    "-70 dBFS": lambda x: x * 10 ** (-70 / 20) / x.std(),
    "never scaled": lambda x: x * 32768,
    "offset": lambda x: x * 0.2 + 0.5,
    "opposite phase": lambda x: np.stack([x, -x]),
    "5.1": lambda x: x * np.array([[0], [0], [1], [0], [0], [0]]),
    "44.1 kHz stereo file": lambda x: encode(np.stack([x, x]), "flac", "flac", 44100),
}


@cache
def original(engine, example):
    try:
        diarizer = whowhen.Diarizer(engine)
    except whowhen.ModelUnavailable as error:
        pytest.skip(str(error))
    samples = decoded(example)[0][0, : SECONDS * RATE]
    return diarizer, samples, diarizer.diarize(samples, RATE)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("engine", ENGINES)
def test_the_form_does_not_matter(example, engine, form):
    diarizer, samples, expected = original(engine, example)
    source = FORMS[form](samples)
    result = diarizer.diarize(source, None if isinstance(source, bytes) else RATE)
    assert sum(expected.speakers.values()) > SECONDS / 2
    assert whowhen.score(expected, result, collar=0.25).der < 0.05


@pytest.mark.parametrize("shape", [0, 1, (2, 1), (2, 5 * RATE), 5 * RATE])
@pytest.mark.parametrize("engine", ENGINES)
def test_silence_has_no_turns(example, engine, shape):
    assert original(engine, example)[0].diarize(np.zeros(shape), RATE).turns == ()


@pytest.mark.parametrize("engine", ENGINES)
def test_two_sides_of_a_call_overlap_in_every_engine(example, engine):
    diarizer, whole = original(engine, example)[0], decoded(example)[0][0]
    turns = whowhen.load(example.with_suffix(".rttm")).turns
    sides = np.zeros((2, 24 * RATE), np.float32)
    for side, speaker, first in zip(sides, ("ljspeech", "john"), (0, 10 * RATE), strict=True):
        own = [t for t in turns if t.speaker == speaker]
        speech = np.hstack([whole[round(t.start * RATE) : round(t.end * RATE)] for t in own])
        side[first : first + 14 * RATE] = speech[: 14 * RATE]
    result = diarizer.diarize(sides + 0.05 * sides[::-1], RATE, speakers=2)
    truth = whowhen.Diarization((whowhen.Turn(0, 14, "left"), whowhen.Turn(10, 24, "right")))
    assert whowhen.score(truth, result, collar=0.25).der < 0.15


@pytest.mark.parametrize(
    "storage",
    [
        {"container": "mp3", "codec": "libmp3lame", "codec_options": {"b": "24000"}},
        {"container": "wav", "codec": "pcm_s16le", "rate": 11025},
    ],
)
def test_missing_treble_does_not_make_voices_alike(shared, storage):
    paths = sorted((shared / "audio/kit/voices").iterdir())[::9]
    samples = np.concatenate([decoded(path)[0][0, : 12 * RATE] for path in paths])
    result = whowhen.diarize(encode(samples, **storage), engine="fast")
    turns = (whowhen.Turn(12 * n, 12 * n + 12, path.stem) for n, path in enumerate(paths))
    score = whowhen.score(whowhen.Diarization(tuple(turns)), result)
    assert score.confusion < 0.1 * score.scored  # one merged pair would be a sixth
    assert len(result.speakers) >= len(paths)
