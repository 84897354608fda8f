import json
import subprocess
import sys

import numpy as np
import pytest
from media import RATE, at_rate, decoded

import whowhen
from whowhen import Diarization


@pytest.fixture(scope="module")
def samples(example):
    return decoded(example)[0][0]


@pytest.fixture(scope="module", params=["neural", "fast"])
def diarizer(request):
    if request.param == "neural":
        request.getfixturevalue("segmentation")
    return whowhen.Diarizer(request.param)


def streamed(diarizer, samples, block=RATE, **options):
    stream = whowhen.Stream(diarizer, **options)
    turns = [
        t for at in range(0, len(samples), block) for t in stream.feed(samples[at : at + block])
    ]
    return [*turns, *stream.close()]


def test_the_example_is_followed(diarizer, samples, example):
    result = Diarization(tuple(streamed(diarizer, samples)))
    assert whowhen.score(whowhen.load(example.with_suffix(".rttm")), result).der < 0.2


@pytest.mark.parametrize(("delay", "rate"), [(2.0, RATE), (1.0, 44_100)])
def test_no_turn_depends_on_audio_beyond_the_delay(diarizer, samples, delay, rate):
    cut = 11.3  # seconds
    same = at_rate(samples[: 16 * RATE], rate)
    other = np.concatenate(
        [same[: round(cut * rate)], at_rate(samples[50 * RATE : 55 * RATE], rate)]
    )

    def settled(turns):
        return [turn for turn in turns if turn.start <= cut - delay]

    expected = settled(streamed(diarizer, same, block=len(same), delay=delay, rate=rate))
    on_time = whowhen.Stream(diarizer, delay=delay, rate=rate).feed(same[: round(cut * rate)])
    assert len({turn.speaker for turn in expected}) > 0
    assert settled(on_time) == expected
    assert settled(streamed(diarizer, other, block=777, delay=delay, rate=rate)) == expected


@pytest.mark.parametrize("seconds", [0, 0.01, 3])
def test_silence_gives_nothing(diarizer, seconds):
    assert streamed(diarizer, np.zeros(round(seconds * RATE), np.int16)) == []


def test_a_short_stream_ends_inside_its_audio(diarizer, samples):
    turns = streamed(diarizer, samples[RATE : round(2.31 * RATE)])
    assert {turn.speaker for turn in turns} == {"SPEAKER_00"}
    assert 1 < turns[-1].end <= 1.31


def test_the_memory_of_voices_is_bounded(samples, monkeypatch):
    monkeypatch.setattr("whowhen.live.memory._MOST_GROUPS", 4)
    stream = whowhen.Stream(whowhen.Diarizer("fast"))
    turns = stream.feed(samples[: 40 * RATE])
    assert len(stream._tracker._memory) == 4
    assert len({turn.speaker for turn in turns}) >= 3


def test_a_pipe_of_raw_samples(samples):
    pcm = (at_rate(samples[: 12 * RATE], 8000) * 20_000).astype("<i2")
    command = [sys.executable, "-m", "whowhen", "live", "--rate", "8000", "--engine", "fast"]
    lines = subprocess.check_output(command, input=pcm.tobytes()).splitlines()
    expected = streamed(whowhen.Diarizer("fast"), pcm, rate=8000)
    assert [whowhen.Turn(**json.loads(line)) for line in lines] == expected != []


@pytest.mark.parametrize("options", [{"delay": 0}, {"delay": np.nan}, {"rate": 0}, {"rate": 1e4}])
def test_impossible_options_are_refused(options):
    with pytest.raises(whowhen.OptionError, match=next(iter(options))):
        whowhen.Stream(whowhen.Diarizer("fast"), **options)


def test_a_classic_engine_cannot_run_live():
    with pytest.raises(whowhen.OptionError, match="neural or fast"):
        whowhen.Stream(whowhen.Diarizer("uvigo"))
