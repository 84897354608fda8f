import json
import shutil

import numpy as np
import pytest
from media import RATE, decoded, wav
from scipy import signal

import whowhen
from whowhen import Diarization, Turn
from whowhen.models.cohort import cohort
from whowhen.voices import Links
from whowhen.voices.matching import matches
from whowhen.voices.renditions import across_a_room

HALF = 42  # seconds: people are enrolled from before this, and recognised after it
VOICES = np.eye(8, cohort("rows").prints.shape[1] + cohort("excerpts").prints.shape[1])


@pytest.fixture(scope="module")
def samples(example):
    return decoded(example)[0][0]


@pytest.fixture(scope="module")
def reference(example):
    return whowhen.load(example.with_suffix(".rttm"))


@pytest.fixture(scope="module")
def enrolled(samples, reference, tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    for name in ("john", "cori"):
        whowhen.enroll(
            name, samples[: HALF * RATE], RATE, voices=folder, result=reference, speaker=name
        )
    return folder


@pytest.fixture
def library(enrolled, tmp_path):
    return shutil.copytree(enrolled, tmp_path / "voices")


def who_is_who(reference, result, offset=0):
    """For each label, the true speaker with whom it shares most time."""
    shared = {}
    for ours in result.turns:
        for true in reference.turns:
            both = min(ours.end + offset, true.end) - max(ours.start + offset, true.start)
            times = shared.setdefault(ours.speaker, {})
            times[true.speaker] = times.get(true.speaker, 0) + max(both, 0)
    return {label: max(times, key=times.get) for label, times in shared.items()}


@pytest.mark.parametrize("engine", ["fast", "uvigo"])
def test_the_enrolled_are_named_and_strangers_are_not(engine, samples, reference, library):
    result = whowhen.diarize(
        samples[HALF * RATE :], RATE, engine=engine, voices=library, speakers=3
    )
    people = who_is_who(reference, result, HALF)
    assert (people.pop("john"), people.pop("cori")) == ("john", "cori")
    assert [label[:8] for label in people] == ["SPEAKER_"]


def test_a_live_stream_names_people(samples, reference, library):
    stream = whowhen.Stream(whowhen.Diarizer("fast", voices=library))
    result = Diarization((*stream.feed(samples[HALF * RATE :]), *stream.close()))
    people = who_is_who(reference, result, HALF)
    assert (people["john"], people["cori"]) == ("john", "cori")


def test_a_folder_filled_by_hand_is_read_and_then_cached(library, monkeypatch):
    (library / "john" / "001.wav").rename(library / "Zoë Q. Public.WAV")
    shutil.copy(library / "cori" / "001.wav", library / "Cori.wav")
    (library / "notes.txt").write_text("not a voice")
    (library / ".voiceprints.npz").write_bytes(b"damaged")
    assert whowhen.Diarizer("fast", voices=library).library.names == ["Cori", "Zoë Q. Public"]
    monkeypatch.setattr("whowhen.voices.library.Library._hear", None)
    assert len(whowhen.Diarizer("fast", voices=library).library.names) == 2


def test_a_changed_clip_is_heard_again(library):
    whowhen.Diarizer("fast", voices=library)
    (library / "john" / "001.wav").write_bytes(wav(np.zeros(RATE, np.float32)))
    with pytest.raises(whowhen.InputError, match=r"001\.wav: a voice needs a second"):
        whowhen.Diarizer("fast", voices=library)


def test_a_stranger_never_shares_an_enrolled_name(samples, library):
    (library / "john").rename(library / "SPEAKER_00")
    result = whowhen.diarize(samples[: 8 * RATE], RATE, engine="fast", voices=library)
    assert list(result.speakers) == ["SPEAKER_01"]


def test_enrolling_again_overwrites_nothing(cli, example, library):
    before = (library / "john" / "001.wav").read_bytes()
    options = ["--voices", library, "--result", example.with_suffix(".rttm"), "--speaker", "john"]
    assert cli("enroll", "JOHN", example, *options).out.strip() == str(library / "john" / "002.wav")
    assert (library / "john" / "001.wav").read_bytes() == before


@pytest.mark.parametrize("name", ["", "../up", "a/b", ".hidden", "a\nb", "x" * 300])
def test_a_name_cannot_lead_out_of_the_library(name, example, tmp_path):
    with pytest.raises(whowhen.OptionError, match="folder's name"):
        whowhen.enroll(name, example, voices=tmp_path / "voices")
    assert not any(tmp_path.iterdir())


def test_enrolment_says_what_is_wrong(example, reference, tmp_path):
    with pytest.raises(whowhen.OptionError, match=r"no speaker is called 'x'.*john"):
        whowhen.enroll("A", example, voices=tmp_path, result=reference, speaker="x")
    with pytest.raises(whowhen.InputError, match="under a second"):
        whowhen.enroll("A", np.zeros(5 * RATE), RATE, voices=tmp_path)
    with pytest.raises(whowhen.InputError, match="holds no audio"):
        whowhen.Diarizer("fast", voices=tmp_path)


def test_matching_is_one_to_one_and_declines_when_in_doubt():
    shares = [
        [0.9, 0, 0, 0, 0.44],
        [0.95, 0, 0, 0, 0.31],
        [0, 0.7, 0.7, 0, 0],
        [0, 0, 0, 0.3, 0.95],
    ]
    assert matches(shares @ VOICES[:5], VOICES[:4, None]) == {1: 0}


def recording(name, *people, network="a"):
    turns = tuple(Turn(10 * i, 10 * i + 9, f"SPEAKER_{i:02d}") for i in range(len(people)))
    prints = {turn.speaker: tuple(VOICES[who]) for turn, who in zip(turns, people, strict=True)}
    return Diarization(
        turns, name, made_with={"models": {"voiceprints": network}}, voiceprints=prints
    )


def numbers(result):
    return [int(label[8:]) for label in result.speakers]


def test_labels_last_through_restarts_repeats_and_a_crash(tmp_path):
    store = tmp_path / "links.jsonl"
    assert numbers(Links(store).label(recording("a", 0, 1))) == [0, 1]
    with store.open("a") as file:
        file.write('\n{"version": 1, "netw')
    assert numbers(Links(store).label(recording("b", 5, 1, 0))) == [2, 1, 0]
    assert numbers(Links(store).label(recording("b", 1, 5))) == [1, 2]
    assert numbers(Links(store).label(recording("c", 0, network="new"))) == [3]


def test_linking_an_archive_that_grows(cli, samples, reference, tmp_path):
    (tmp_path / "in").mkdir()
    people = []
    for name, part, offset in [
        ("b", samples[HALF * RATE :], HALF),
        ("a", samples[: HALF * RATE], 0),
    ]:
        (tmp_path / "in" / f"{name}.wav").write_bytes(wav(part))
        options = ["--engine", "fast", "--link", "--speakers", 3, "--format", "json", "--jobs", 1]
        assert cli("diarize", tmp_path / "in", "-o", tmp_path / "out", *options).code == 0
        people.append(
            who_is_who(reference, whowhen.load(tmp_path / "out" / f"{name}.json"), offset)
        )
    assert people[0] == people[1]
    assert "voiceprint" not in json.dumps(
        json.loads((tmp_path / "out/a.json").read_text())["speakers"]
    )


def called(samples):
    band = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")
    return wav(signal.sosfilt(band, samples) / np.abs(samples).max() / 2, rate=RATE // 2)


def test_people_enrolled_at_a_desk_are_named_on_the_telephone(samples, reference, library):
    result = whowhen.diarize(called(samples[HALF * RATE :]), engine="fast", voices=library)
    people = who_is_who(reference, result, HALF)
    assert {label: person for label, person in people.items() if "_" not in label} == {
        "john": "john",
        "cori": "cori",
    }


def test_different_callers_are_not_linked_by_the_line_they_share(shared):
    diarizer, links, labels = whowhen.Diarizer("fast"), Links(), []
    for path in sorted((shared / "audio/kit/voices").iterdir())[::5]:
        call = called(decoded(path)[0][0, : 20 * RATE])
        labels += links.label(diarizer.diarize(call, speakers=1)).speakers
    assert len(set(labels)) == len(labels) == 11


def test_the_made_up_room_echoes_for_half_a_second():
    click = np.eye(1, RATE, dtype=np.float32)[0]
    energy = (across_a_room(click) ** 2).reshape(20, -1).sum(axis=1)
    assert 10 * np.log10(energy[1] / energy[2]) == pytest.approx(6, abs=1.5)  # 60 dB in ten steps
