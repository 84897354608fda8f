"""What is particular to the `uvigo` and `ib` engines."""

import numpy as np
import pytest
from media import RATE, decoded

import whowhen
from whowhen.engines import ib
from whowhen.errors import OptionError

HISS = np.random.default_rng(0).normal(0, 0.02, 20 * RATE)


@pytest.fixture(scope="module")
def samples(example):
    return decoded(example)[0][0]


@pytest.fixture(scope="module")
def reference(example):
    return whowhen.load(example.with_suffix(".rttm"))


def test_uvigo_reports_genders_and_sounds(samples):
    result = whowhen.diarize(np.r_[samples, HISS], RATE, engine="uvigo")
    assert list(result.genders.values()) == ["female", "male", "female"]
    assert result.sounds[-1].kind == "noise"
    spoken = sum(sound.end - sound.start for sound in result.sounds if sound.kind == "speech")
    assert spoken == pytest.approx(sum(result.speakers.values()))


def test_ib_keeps_clusters_to_spare_in_a_long_recording(samples, monkeypatch):
    def found():
        return len(whowhen.diarize(samples, RATE, engine="ib", settings={"nmi": 0.01}).speakers)

    assert found() == 2
    monkeypatch.setattr(ib, "_LONG_SECONDS", 30)
    monkeypatch.setattr(ib, "_LONGEST_MEAN_SECONDS", 10)
    assert found() == 3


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
