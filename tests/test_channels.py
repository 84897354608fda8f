from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from media import RATE, babble, decoded, located, whole
from scipy import signal

import whowhen
from whowhen import Diarization, Turn
from whowhen.audio.decode import open_audio
from whowhen.audio.downmix import downmix
from whowhen.channels import front_end, survey
from whowhen.channels.mix import mono
from whowhen.channels.unrolled import Unrolled
from whowhen.channels.wiener import denoised
from whowhen.features.delays import track
from whowhen.finishing import finished
from whowhen.frames import mask_of, turns_of
from whowhen.job import Job
from whowhen.options import SpeakerCount

SECONDS = 20
PITCHES = {"a": 500, "b": 1200, "c": 2400}  # Hz: each voice is a band of noise around one


@cache
def voice(name):
    band = signal.butter(3, PITCHES[name] * np.array([0.8, 1.2]), "bandpass", fs=RATE, output="sos")
    sound = signal.sosfilt(band, babble(SECONDS, seed=ord(name) - 96))
    return 0.1 * sound / sound.std()


def said(*turns):
    """A channel from (start, end, voice)."""
    track = np.zeros(SECONDS * RATE)
    for start, end, name in turns:
        span = slice(round(start * RATE), round(end * RATE))
        track[span] += voice(name)[span]
    return track


def hiss(channels, level=1e-4):
    return level * np.random.default_rng(0).standard_normal((channels, SECONDS * RATE))


def leaky(*channels):
    sides = np.array(channels)
    return sides + 0.08 * np.roll(sides.sum(axis=0) - sides, 90, axis=1) + hiss(len(sides))


class BandEngine:
    """Names each tenth of a second after its loudest band, and hears crosstalk too."""

    def __init__(self, labels=(0, 1, 2)):
        self.labels = np.array(labels)

    def __call__(self, job):
        self.job = job
        (samples,) = whole(job.audio)
        frames = samples[: len(samples) // 1600 * 1600].reshape(-1, 1600)
        power = np.abs(np.fft.rfft(frames)) ** 2
        bands = np.array([power[:, p * 8 // 100 : p * 12 // 100].sum(1) for p in PITCHES.values()])
        heard = bands.max(axis=0) > 1e-4 * bands.max()
        labels = np.where(heard, self.labels[bands.argmax(axis=0)], -1).repeat(10)
        if job.speech is not None:
            labels = np.where(mask_of(job.speech, len(labels)), 0, -1)
        return Diarization(turns_of(labels), duration=len(samples) / RATE)


def run(samples, mode="auto", engine=None, **job):
    job = Job(open_audio(samples, rate=RATE), **job)
    result = front_end.run(engine or BandEngine(), job, mode, front_end.Settings())
    return finished(result, job.uem, exclusive=False)


def error(result, *turns):
    return whowhen.score(Diarization(tuple(Turn(*turn) for turn in turns)), result).der


def kind(samples):
    return front_end.kind_of(survey.survey(open_audio(samples, rate=RATE)))


A = [(1, 6, "a"), (12, 15, "a")]
B = [(5, 9, "b"), (13, 14, "b")]
C = [(9.5, 11.5, "c"), (16, 19, "c")]
TALK = said(*A, *C)
MUSIC = hiss(4, 0.03)[::-1] * (1.2 + 0.2 * np.sin(np.arange(SECONDS * RATE) / 1500))
DRUMS = 0.4 * babble(SECONDS, 9)
HUM = 0.3 * np.sin(2 * np.pi * 50 * np.arange(SECONDS * RATE) / RATE) + hiss(1, 0.1)[0]

ONE_SOUND = {
    "the same twice": lambda: [TALK, TALK],
    "one side quieter": lambda: [0.03 * TALK, TALK],
    "left silent": lambda: [0 * TALK, TALK],
    "left unplugged and humming": lambda: [HUM, TALK],
    "opposite phase": lambda: [TALK, -TALK],
    "opposite phase in hiss": lambda: hiss(2, 0.005) + np.array([TALK, -TALK]),
    "one voice in opposite phase": lambda: [TALK, said(*A) - said(*C)],
    "5.1": lambda: [MUSIC[0], MUSIC[1], TALK, 0 * TALK, MUSIC[2], MUSIC[3]],
    "5.1 with drums": lambda: [DRUMS, DRUMS, TALK, 0 * TALK, -DRUMS, DRUMS],
    "5.1 from stereo": lambda: [TALK, TALK, *np.zeros((4, len(TALK)))],
}


@pytest.mark.parametrize("name", ONE_SOUND)
def test_mixing_loses_no_speech(name):
    channels = np.array(ONE_SOUND[name]())
    (mix,) = whole(mono(open_audio(channels, rate=RATE)))
    assert kind(channels) == "mix"
    for start, end, _ in A + C:
        span = slice(round(start * RATE), round(end * RATE))
        assert mix[span].std() > 0.3 * TALK[span].std()
        assert abs(np.corrcoef(mix[span], TALK[span])[0, 1]) > 0.97


@pytest.mark.parametrize("length", [0, 1, 3999, 4001])
def test_downmix_of_any_length(length):
    samples = babble(1)[:length]
    np.testing.assert_allclose(downmix(np.stack([samples, -samples])), samples)


def test_a_channel_that_wakes_late_is_not_given_up(monkeypatch):
    monkeypatch.setattr(survey, "_CHUNKS", 1)
    assert error(run([said(*A), said(C[1])], "mix"), *A, C[1]) < 0.05


def test_a_guest_who_speaks_late_is_waited_for(monkeypatch):
    monkeypatch.setattr(survey, "_CHUNKS", 1)
    assert kind(leaky(said(*A), said(C[1]))) == "separate"


def test_voices_panned_a_little_or_over_stereo_music_are_mixed():
    assert kind([0.8 * said(*A) + 0.5 * said(*C), 0.5 * said(*A) + 0.8 * said(*C)]) == "mix"
    assert kind(TALK + MUSIC[:2]) == "mix"


@pytest.mark.parametrize("gain", [1, 0.1, 10])
def test_separate_channels_give_everyone_overlap_and_no_crosstalk(gain):
    channels = leaky(said(*A), said(*B, *C)) * [[1], [gain]] * 0.1
    result = run(channels)
    assert (len(result.speakers), result.duration) == (3, SECONDS)
    assert error(result, *A, *B, *C) < 0.06 + 0.04 * (gain != 1)
    assert error(run(channels, "mix"), *A, *B, *C) > 0.1


def test_three_parties_and_a_dead_channel():
    channels = np.vstack([leaky(said(*A), said(*B), said(*C)), HUM])
    assert error(run(channels), *A, *B, *C) < 0.06


def test_the_pause_at_a_handover_is_not_speech():
    def bridging(job):
        return Diarization((Turn(0, whole(job.audio).shape[1] / RATE, "one"),))

    result = run(leaky(said((0, 8, "a")), said((10, SECONDS, "c"))), engine=bridging)
    assert (result.turns[0].end, result.turns[1].start) == pytest.approx((8, 10), abs=0.15)


def test_a_late_echo_is_nobody():
    sides = np.array([said(*A), said(*C)])
    result = run(sides + 0.1 * np.roll(sides[::-1], 4000, axis=1) + hiss(2))
    assert error(result, *A, *C) < 0.06


def test_a_faint_guest_is_heard_in_the_right_channel():
    faint = (16, 19, "c")
    result = run(leaky(said(*A), said(B[0]) + 0.03 * said(faint)))
    assert error(result, *A, B[0], faint) < 0.1


def test_a_channel_with_nothing_but_crosstalk_is_nobody():
    result = run(leaky(said(*A), said()), "separate")
    assert len(result.speakers) == 1
    assert error(result, *A) < 0.05


@pytest.mark.parametrize(
    "sides",
    [
        lambda: (said(A[0], C[0]), said(A[1], C[1])),  # they change places
        lambda: (said(*A, *C), said(*C, (7, 9, "a"))),  # one is in the middle
    ],
)
def test_one_voice_in_two_channels_is_one_speaker(sides):
    assert len(run(leaky(*sides()), "separate").speakers) == 2


def test_voices_that_the_engine_confuses_are_parted_by_their_overlap():
    channels, deaf = leaky(said(*A), said(*B)), BandEngine(labels=(0, 0, 0))
    assert error(run(channels, engine=deaf), *A, *B) < 0.07
    assert len(run(channels, engine=deaf, speakers=SpeakerCount(1, 1)).speakers) == 1


def test_two_parties_get_a_channel_each_though_the_engine_split_the_wrong_one():
    channels, wrong = leaky(said(*A, C[0]), said(*B)), BandEngine(labels=(0, 0, 1))
    result = run(channels, engine=wrong, speakers=SpeakerCount(2, 2))
    assert error(result, *A, (*C[0][:2], "a"), *B) < 0.07


def test_the_count_and_the_regions_reach_the_engine_for_the_whole_recording():
    engine, count = BandEngine(), SpeakerCount(2, 2)
    channels = leaky(said(*A), said(*C))
    result = run(
        channels, engine=engine, speakers=count, speech=[(2, 4), (16.5, 18)], uem=[(3, 17)]
    )
    assert engine.job.speakers == count
    assert [(turn.start, turn.end) for turn in result.turns] == [(3, 4), (16.5, 17)]


@pytest.mark.parametrize("seed", range(5))
def test_unrolled_audio_maps_back_to_its_own_samples(seed):
    rng = np.random.default_rng(seed)
    own = (rng.random((3, 101)) < 0.3).repeat(33, axis=1)  # over a minute
    samples = rng.uniform(-1, 1, (3, own.shape[1] * 320)).astype(np.float32)
    unrolled = Unrolled(own)
    (laid,) = whole(unrolled.audio(open_audio(samples, rate=RATE)))
    covered, pieces = np.zeros_like(own), []
    for channel, start, end in unrolled.back(0, len(laid) / RATE):
        pieces.append(samples[channel, round(start * RATE) : round(end * RATE)])
        covered[channel, round(start * 50) : round(end * 50)] = True
    np.testing.assert_array_equal(np.concatenate(pieces), laid)
    assert covered[own].all()
    assert covered.any(axis=0).all()


def test_a_channel_by_number():
    channels = np.array([said(*A), said(*C)])
    assert error(run(channels, 2), *C) < 0.05
    with pytest.raises(whowhen.InputError, match="has no channel 3, only 2"):
        run(channels, 3)


@pytest.mark.parametrize("mode", ["auto", "mix", "array", "separate"])
@pytest.mark.parametrize("length", [0, 3, 500, 5000, 80_000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_every_mode_takes_short_and_silent_audio(mode, length, level):
    def listener(job):
        samples = whole(job.audio)
        assert len(samples) == 1
        assert np.isfinite(samples).all()
        return Diarization(duration=samples.shape[1] / RATE)

    result = run(hiss(2, level)[:, :length], mode, listener)
    assert result.duration == pytest.approx(length / RATE, abs=0.001)


SEATS = np.array([[0, 3.3, -7.6, 12.2], [0, -4.5, 2.0, -200.7]])  # samples late at each microphone


@cache
def array():
    """Two people who take turns of five seconds, at four noisy microphones; and their dry sum."""
    first = np.arange(SECONDS * RATE) // (5 * RATE) % 2 == 0
    dry = [babble(SECONDS, 1) * first, babble(SECONDS, 2) * ~first]
    turning = -2j * np.pi * np.fft.rfftfreq(SECONDS * RATE)
    heard = sum(
        np.fft.irfft(np.fft.rfft(sound) * np.exp(turning * seat[:, None]))
        for sound, seat in zip(dry, SEATS, strict=True)
    )
    return heard + hiss(4, 0.02), heard


@pytest.mark.parametrize("gains", [[1, 1, 1, 1], [1e-4, -1e-4, 3e-3, 1e-4]])
def test_delays_are_within_a_sample_of_the_true_ones(gains):
    engine = BandEngine()
    run(array()[0] * np.array(gains)[:, None], engine=engine)
    delays = engine.job.delays
    assert delays.shape == (100 * SECONDS, 3)
    frames = np.arange(len(delays))
    inside = abs(frames % 500 - 250) < 200
    true = SEATS[frames // 500 % 2]
    worst = [
        abs(np.delete(true - true[:, [r]], r, axis=1) - delays)[inside].max() for r in range(4)
    ]
    assert min(worst) < 1


@pytest.mark.parametrize("fifth", [None, "silent", "humming", "elsewhere"])
def test_four_microphones_cut_the_noise_fourfold_whatever_a_fifth_holds(fifth):
    noisy, clean = array()
    extra = {None: [], "silent": [0 * HUM], "humming": [HUM], "elsewhere": [babble(SECONDS, 5)]}
    engine = BandEngine()
    run(np.vstack([*extra[fifth], noisy]), "array" if fifth == "elsewhere" else "auto", engine)
    (beam,) = whole(engine.job.audio)

    def noise_share(samples):
        steady = slice(16 * RATE, 19 * RATE)
        return 1 - max(np.corrcoef(samples[steady], one[steady])[0, 1] for one in clean) ** 2

    assert len(beam) == SECONDS * RATE
    assert noise_share(beam) < 0.36 * noise_share(noisy[0])


def test_a_delay_that_only_one_window_has_is_not_believed():
    peaks = np.tile(np.float32([5, -90, 200, 33]), (40, 1, 1))
    peaks[20] = [300, 310, 320, 330]
    tracked = track(peaks, np.tile(np.float32([0.4, 0.1, 0.1, 0.1]), (40, 1, 1)))
    np.testing.assert_array_equal(tracked, np.full((40, 1), 5))


def test_a_voice_that_the_array_did_not_hear_is_not_beamformed_away():
    assert kind(np.vstack([array()[0], babble(SECONDS, 5)])) == "mix"


def test_the_array_does_not_depend_on_threads_and_its_delays_can_be_withheld():
    engines, job = [BandEngine() for _ in range(3)], Job(open_audio(array()[0], rate=RATE))
    front_end.run(engines[0], job, "array", front_end.Settings())
    front_end.run(engines[1], replace(job, threads=3), "array", front_end.Settings())
    front_end.run(engines[2], job, "array", front_end.Settings(delays=False))
    np.testing.assert_array_equal(engines[0].job.delays, engines[1].job.delays)
    assert engines[2].job.delays is None


@pytest.mark.parametrize("late", [2.5, -2.5])
def test_recorders_that_started_at_different_times_are_lined_up(late):
    noisy = array()[0] * (0.1 + np.random.default_rng(0).random(200).repeat(1600) ** 2)
    first, second = noisy[0, 3 * RATE :], noisy[1, round((3 + late) * RATE) :]
    samples, warnings = decoded([first, second], rate=RATE)
    assert located(samples[1], first, 8, 9)[0] == pytest.approx(0, abs=0.01)
    assert f"began 2.50 s {'after' if late > 0 else 'before'} the first" in warnings[0]


def test_files_that_share_no_sound_are_left_where_they_are():
    samples, warnings = decoded([said(*A), said(*B)], rate=RATE)
    np.testing.assert_allclose(samples, [said(*A), said(*B)], atol=1e-6)
    assert warnings == []


@pytest.mark.parametrize("gain", [1, 1e-4])
def test_the_wiener_filter_raises_the_signal_to_noise_ratio(gain):
    noisy = np.tile(TALK + hiss(1, 0.02)[0], 2)[:-1234]
    clean = np.tile(TALK, 2)[:-1234]
    (filtered,) = whole(denoised(open_audio(gain * noisy, rate=RATE))) / gain
    assert np.square(filtered - clean).sum() < 0.4 * np.square(noisy - clean).sum()


def test_the_wiener_filter_leaves_clean_sound_alone():
    (filtered,) = whole(denoised(open_audio(TALK, rate=RATE)))
    assert np.square(filtered - TALK).sum() < 0.01 * np.square(TALK).sum()


def test_people_whom_the_channels_parted_do_not_share_a_voiceprint():
    def engine(labels):
        prints = {str(label): (float(label),) for label in labels}
        return lambda job: replace(BandEngine(labels)(job), voiceprints=prints)

    channels = leaky(said(*A), said(*B))
    assert sorted(run(channels, engine=engine((0, 1, 2))).voiceprints.values()) == [(0.0,), (1.0,)]
    parted = run(channels, engine=engine((0, 0, 0)))
    assert (len(parted.speakers), parted.voiceprints) == (2, {})
