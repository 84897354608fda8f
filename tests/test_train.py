"""`whowhen train`, its list and its file."""

import pickle
import wave

import numpy as np
import pytest

import whowhen
from whowhen.errors import InputError, ModelError
from whowhen.formats.training_list import read_training_list
from whowhen.models import gmm_training
from whowhen.models.gmm_set import SHIPPED, load_gmms, save_gmms

SEXES = {"ljspeech": "female", "john": "male", "cori": "female"}


@pytest.fixture
def listing(tmp_path, example):
    """The example's turns with their genders, and some hiss."""
    with wave.open(str(tmp_path / "hiss.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).normal(0, 900, 160_000).astype("<i2").tobytes())
    turns = whowhen.load(example.with_suffix(".rttm")).turns
    rows = [f"{example}\t{SEXES[t.speaker]}\t{t.start}\t{t.end}" for t in turns]
    path = tmp_path / "list.tsv"
    path.write_text("\n".join(["path\tlabel\tstart\tend", *rows, "hiss.wav\tnoise"]))
    return path


def test_trained_models_are_used_and_named_in_the_result(cli, listing, example):
    output = listing.with_name("own.npz")
    run = cli("train", listing, "-o", output, "--components", 16)
    assert (run.code, run.out) == (0, "")
    assert "kept the shipped music:" in run.err
    gmms, digest = load_gmms(output)
    assert (len(gmms["speech"]), len(gmms["music"])) == (16, 64)
    result = whowhen.diarize(example, engine="uvigo", settings={"gmms": output}, speakers=3)
    assert result.made_with["models"] == {"gmms": digest}
    assert whowhen.score(whowhen.load(example.with_suffix(".rttm")), result, collar=0.25).der < 0.2
    assert sorted(result.genders.values()) == sorted(SEXES.values())


def test_an_input_is_never_overwritten(cli, listing):
    before = listing.read_bytes()
    assert cli("train", listing, "-o", listing).code == 2
    assert cli("train", listing, "-o", listing.with_name("hiss.wav")).code == 2
    assert listing.read_bytes() == before


def test_too_little_audio_writes_nothing(cli, listing):
    listing.write_text("path,label,end\nhiss.wav,noise,1\n")
    run = cli("train", listing, "-o", listing.with_name("own.npz"))
    assert run.code == 1
    assert "too little audio" in run.err
    assert not listing.with_name("own.npz").exists()


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("path\tlabel\nspeech/a b.wav\tfemale\n", "utf-8"),
        ('My clips\r\n\r\nLabel;Path\r\n;\r\nFEMALE;"speech/a b.wav"\r\n', "utf-16"),
        ("file, class, sex\nspeech/a b.wav, Speech, F\n", "utf-8-sig"),
        ("path\tspeaker\tgender\nspeech/a b.wav\t7\tf\n", "utf-8"),
    ],
)
def test_a_list_is_read_however_it_was_saved(tmp_path, text, encoding):
    (tmp_path / "speech").mkdir()
    (tmp_path / "speech" / "a b.wav").touch()
    (tmp_path / "list").write_bytes(text.encode(encoding))
    [example] = read_training_list(tmp_path / "list")
    assert (example.path, example.label) == (tmp_path / "speech" / "a b.wav", "female")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("hiss.wav\tnoise", "no header with a `path`"),
        ("path\nhiss.wav", "no row has a label"),
        ("path\tlabel\n\nhiss.wav\tbirds", "line 3: the label must be"),
        ("path\tlabel\ngone.wav\tmusic", "line 2: there is no file"),
        ("path\tlabel\tstart\tend\nhiss.wav\tnoise\t5\t2", "line 2: the end, 2, is before"),
    ],
)
def test_a_bad_list_names_the_cause(listing, text, message):
    listing.write_text(text)
    with pytest.raises(InputError, match=message):
        read_training_list(listing)


def test_long_training_data_is_thinned_evenly(monkeypatch):
    monkeypatch.setattr(gmm_training, "_MOST_FRAMES", 100)
    sample = gmm_training._Sample()
    for part in np.array_split(np.arange(1000), 37):
        sample.add(part)
    assert np.concatenate(sample.parts).tolist() == list(range(0, 1000, 16))


def test_saving_what_was_loaded_keeps_every_value(tmp_path):
    save_gmms(load_gmms()[0], tmp_path / "copy")
    with np.load(SHIPPED) as original, np.load(tmp_path / "copy") as copy:
        assert all(np.array_equal(original[name], copy[name]) for name in original)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 2}, "need a newer whowhen"),
        ({"ubm_means": np.zeros((64, 19))}, "must have 12 features"),
        ({"male_variances": np.zeros((64, 39))}, "impossible values"),
        ({"ubm_means": np.array([print], object)}, "allow_pickle"),
    ],
)
def test_a_damaged_file_is_refused(tmp_path, change, message):
    with np.load(SHIPPED) as original:
        np.savez(tmp_path / "bad.npz", **{**original, **change})
    with pytest.raises(ModelError, match=message):
        load_gmms(tmp_path / "bad.npz")


@pytest.mark.parametrize("content", [b"", pickle.dumps({}), SHIPPED.read_bytes()[:5000]], ids=len)
def test_another_kind_of_file_is_refused(tmp_path, content):
    (tmp_path / "other").write_bytes(content)
    with pytest.raises(ModelError, match="not a file from `whowhen train`"):
        load_gmms(tmp_path / "other")
