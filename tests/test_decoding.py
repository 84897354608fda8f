import io
import os
import struct
import subprocess
import sys
import threading
from itertools import zip_longest

import numpy as np
import pytest
from media import RATE, at_rate, babble, decoded, encode, located, wav, whole

from whowhen.audio.decode import open_audio
from whowhen.audio.folders import is_media
from whowhen.audio.stream import chunks
from whowhen.errors import InputError, OptionError

SOUND = babble(3)
LEADING_SILENCE = 0.07  # seconds of encoder delay that a container without an edit list keeps


def assert_same_sound(source, *, late=0.001, **options):
    (samples,), warnings = decoded(source, **options)
    lag, likeness = located(samples, SOUND, 2, 2.7)
    assert abs(lag) <= late
    assert likeness > 0.93
    assert len(samples) / RATE == pytest.approx(3, abs=0.15)
    assert samples.dtype == np.float32
    assert samples.std() == pytest.approx(SOUND.std(), rel=0.15)
    assert warnings == []


@pytest.mark.parametrize("rate", [8000, 11025, 16000, 22050, 44100, 48000, 96000, 44101])
def test_any_rate(rate):
    assert_same_sound(encode(SOUND, "wav", "pcm_s16le", rate), late=0)


@pytest.mark.parametrize(
    "kind", ["u8", "s16le", "s24le", "s32le", "s64le", "f32le", "f64le", "mulaw", "alaw"]
)
def test_any_sample_type(kind):
    assert_same_sound(encode(SOUND, "wav", f"pcm_{kind}"), late=0)


@pytest.mark.parametrize(
    ("container", "codec", "rate", "settings"),
    [
        ("wav", "pcm_s16le", 16000, {"options": {"rf64": "always"}}),
        ("wav", "adpcm_ima_wav", 16000, {}),
        ("wav", "adpcm_ms", 8000, {}),
        ("wav", "pcm_s24le", 48000, {"options": {"write_bext": "1"}}),
        ("caf", "alac", 44100, {}),
        ("3gp", "aac", 8000, {}),
        ("w64", "pcm_s24le", 48000, {}),
        ("aiff", "pcm_s16be", 44100, {}),
        ("au", "pcm_mulaw", 8000, {}),
        ("caf", "pcm_s16be", 44100, {}),
        ("flac", "flac", 44100, {}),
        ("wv", "wavpack", 44100, {}),
        ("mp3", "libmp3lame", 44100, {}),
        ("mp3", "libmp3lame", 32000, {"codec_options": {"abr": "1", "b": "48k"}}),
        ("ipod", "aac", 44100, {}),
        ("ipod", "alac", 44100, {}),
        ("ogg", "libopus", 48000, {}),
        ("ogg", "flac", 16000, {}),
        ("webm", "libopus", 48000, {"options": {"live": "1"}}),  # a browser's: no duration
        ("webm", "libopus", 48000, {"picture": 3}),
        ("mp4", "aac", 48000, {"picture": 3}),
        ("mp4", "aac", 48000, {"picture": 6}),
        ("mov", "pcm_s16be", 48000, {"picture": 3}),
        ("matroska", "flac", 48000, {"picture": 6}),
    ],
)
def test_any_container_keeps_exact_times(container, codec, rate, settings):
    assert_same_sound(encode(SOUND, container, codec, rate, **settings))


@pytest.mark.parametrize(
    ("container", "codec", "settings"),
    [
        ("asf", "wmav2", {}),
        ("adts", "aac", {}),
        ("ac3", "ac3", {}),
        ("mpegts", "aac", {}),
        ("mpegts", "ac3", {"options": {"mpegts_m2ts_mode": "1"}}),  # a camcorder's MTS
        ("flv", "aac", {}),
        ("avi", "libmp3lame", {"picture": 3}),
        ("mp4", "aac", {"options": {"movflags": "frag_keyframe+empty_moov"}}),
        ("mp3", "libmp3lame", {"options": {"write_xing": "0"}}),
    ],
)
def test_containers_that_do_not_record_the_encoder_delay(container, codec, settings):
    assert_same_sound(encode(SOUND, container, codec, 44100, **settings), late=LEADING_SILENCE)


def test_nist_sphere():
    fields = f"sample_count -i {len(SOUND)}\nsample_rate -i {RATE}\nchannel_count -i 1\n"
    fields += "sample_n_bytes -i 2\nsample_byte_format -s2 01\nsample_coding -s3 pcm\nend_head\n"
    header = f"NIST_1A\n   1024\n{fields}".encode().ljust(1024)
    assert_same_sound(header + (SOUND * 32768).astype("<i2").tobytes(), late=0)


@pytest.mark.parametrize(
    ("magic", "speech", "size", "noise"),
    [(b"#!AMR\n", b"\x3c", 31, b"\x44"), (b"#!AMR-WB\n", b"\x44", 60, b"\x4c")],
)
def test_amr_keeps_the_pauses_in_which_a_phone_sends_nothing(magic, speech, size, noise):
    rng = np.random.default_rng(0)
    talk = b"".join(speech + rng.bytes(size) for _ in range(100))  # frames of 20 ms
    pause = (noise + bytes(5) + b"\x7c" * 9) * 10  # comfort noise, then frames with no data
    (samples,), warnings = decoded(magic + pause + talk + pause + talk + pause)
    assert (len(samples), warnings) == (10 * RATE, [])
    loudness = samples.reshape(5, -1).std(axis=1)
    assert loudness[1::2].min() > 3 * loudness[::2].max()


@pytest.mark.parametrize(
    ("name", "container", "codec", "rate"),
    [
        ("call.ul", "mulaw", "pcm_mulaw", 8000),
        ("call.ULAW", "mulaw", "pcm_mulaw", 8000),
        ("call.al", "alaw", "pcm_alaw", 8000),
        ("call.sln", "s16le", "pcm_s16le", 8000),
        ("call.sln16", "s16le", "pcm_s16le", 16000),
        ("call.g722", "g722", "g722", 16000),
        ("has a header.ulaw", "wav", "pcm_mulaw", 16000),
    ],
)
def test_a_telephone_system_s_file_with_no_header(tmp_path, name, container, codec, rate):
    (tmp_path / name).write_bytes(encode(SOUND, container, codec, rate))
    assert is_media(tmp_path / name)
    assert_same_sound(tmp_path / name, late=0.002)


@pytest.mark.parametrize("name", ["talk.sw", "talk.raw", "talk.pcm"])
def test_the_rate_of_bare_samples_is_not_guessed(tmp_path, name):
    (tmp_path / name).write_bytes(encode(SOUND, "s16le", "pcm_s16le"))
    with pytest.raises(InputError, match="has no header to tell its rate"):
        open_audio(tmp_path / name)


def test_mp3_with_cover_art_and_a_title_that_is_not_text():
    def frame(name, body):
        return name + struct.pack(">IH", len(body), 0) + body

    picture = b"\0image/jpeg\0\3\0\xff\xd8\xff" + np.random.default_rng(0).bytes(50_000)
    body = frame(b"TIT2", b"\3\xff\xfe") + frame(b"APIC", picture)
    size = bytes(len(body) >> shift & 127 for shift in (21, 14, 7, 0))
    sound = encode(SOUND, "mp3", "libmp3lame", 44100, options={"id3v2_version": "0"})
    assert_same_sound(b"ID3\3\0\0" + size + body + sound + b"TAG".ljust(128, b"\0"))


@pytest.mark.parametrize("frames", [20, 4_000_000_000])
def test_mp3_with_a_wrong_length_in_its_header_is_decoded_whole(frames):
    data = bytearray(encode(SOUND, "mp3", "libmp3lame", 44100))
    struct.pack_into(">I", data, max(data.find(b"Info"), data.find(b"Xing")) + 8, frames)
    (samples,), _ = decoded(bytes(data))
    assert located(samples, SOUND, 2, 2.9)[0] == pytest.approx(0, abs=0.03)


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_wav_whose_writer_could_not_fill_in_the_size(size):
    data = bytearray(encode(SOUND, "wav", "pcm_s16le"))
    struct.pack_into("<I", data, data.find(b"data") + 4, size)
    assert_same_sound(bytes(data))


@pytest.mark.parametrize("size", [0, 2 * RATE])
@pytest.mark.parametrize(("rf64", "form"), [("never", "<I"), ("always", "<Q")])
def test_wav_whose_recorder_lost_power_is_read_past_its_stated_end(size, rf64, form):
    data = bytearray(encode(SOUND, "wav", "pcm_s16le", options={"rf64": rf64}))
    header = data.find(b"data") + 8
    whole_at, data_at = (20, 28) if rf64 == "always" else (4, header - 4)
    struct.pack_into(form, data, whole_at, header - 8 + size)
    struct.pack_into(form, data, data_at, size)
    assert_same_sound(bytes(data))


def test_a_tag_after_a_wav_is_no_sound():
    tag = b"ID3" + np.random.default_rng(0).bytes(50_000)
    assert_same_sound(encode(SOUND, "wav", "pcm_s16le") + tag)


@pytest.mark.parametrize("codec", ["flac", "libopus"])
def test_a_later_part_of_a_split_recording_starts_at_zero(codec):
    data = encode(SOUND, "matroska", codec, stamp=lambda time: time + 30 * 3600)
    assert_same_sound(data, late=0.01)


@pytest.mark.parametrize("opening", [True, False])
def test_an_interrupt_while_reading_is_not_lost(opening, capfd):
    class Interrupted(io.BytesIO):
        armed = opening

        def read(self, count):
            if self.armed and count > 1000:
                self.armed = False
                raise KeyboardInterrupt
            return super().read(count)

    def read_all(file):
        blocks = open_audio(file).blocks()
        next(blocks)
        file.armed = True
        list(blocks)

    with pytest.raises(KeyboardInterrupt):
        read_all(Interrupted(wav(np.tile(SOUND, 20))))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("container", ["matroska", "mov"])
def test_sound_that_starts_after_the_picture_keeps_its_place(container):
    data = encode(SOUND, container, "pcm_s16le", picture=5, start=1.5)
    (samples,), warnings = decoded(data)
    assert located(samples, SOUND, 1, 2)[0] == pytest.approx(1.5, abs=0.002)
    assert warnings == []


@pytest.mark.parametrize(
    ("container", "codec", "rates"),
    [
        ("mp3", "libmp3lame", (44100, 22050)),
        ("adts", "aac", (16000, 48000)),
        ("mpegts", "mp2", (32000, 48000)),
        ("ogg", "libopus", (48000, 48000)),
    ],
)
@pytest.mark.parametrize("channels", [(1, 2), (2, 1)])
def test_rate_and_layout_may_change_midway(container, codec, rates, channels):
    second = babble(3, seed=1)
    parts = zip((SOUND, second), rates, channels, strict=True)
    data = b"".join(encode(np.tile(x, (n, 1)), container, codec, rate) for x, rate, n in parts)
    samples, warnings = decoded(data)
    lag, likeness = located(samples[0], second, 2, 2.8)
    assert lag == pytest.approx(3.1, abs=0.12)  # each part brings its encoder's padding
    assert likeness > 0.9
    assert warnings == []


def test_tracks_are_counted_from_one():
    other = babble(3, seed=1)
    data = encode([other, SOUND], "matroska", "flac", picture=3)
    assert_same_sound(data, track=2)
    (samples,), warnings = decoded(data)
    assert located(samples, other, 1, 2)[1] > 0.99
    assert "only audio track 1 of 2" in warnings[0]
    with pytest.raises(InputError, match="has no audio track 3, only 2"):
        open_audio(data, track=3)


@pytest.mark.parametrize("channels", [2, 8, 9, 64])
@pytest.mark.parametrize("rate", [16000, 24000])
def test_channels_stay_apart_and_in_order(channels, rate):
    gains = np.linspace(0.1, 1, channels)[:, None]
    data = encode(gains * SOUND[:8000], "wav", "pcm_f32le", rate, layout=f"{channels} channels")
    samples, _ = decoded(data)
    np.testing.assert_allclose(samples, gains * SOUND[:8000], atol=0.01)


@pytest.mark.parametrize(
    "name",
    ["a b.c.d.wav", "été 会议.wav", "-x.wav", "x[1].wav", "a%03d.wav", "x.mp3", "x", "x.jpg"],
)
def test_file_names_mean_nothing(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(wav(SOUND))
    assert_same_sound(name)


@pytest.mark.skipif(os.name == "nt", reason="Windows allows neither name")
@pytest.mark.parametrize("name", ["10:30.wav", "pipe:0", "concat:a|b"])
def test_a_name_that_looks_like_a_protocol_is_a_file(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_bytes(wav(SOUND))
    assert_same_sound(name)


def test_a_pipe_can_be_read_again_even_with_its_index_at_the_end():
    data = encode(SOUND, "ipod", "aac", 44100)
    reader, writer = os.pipe()

    def send():
        with os.fdopen(writer, "wb") as pipe:
            pipe.write(data)

    threading.Thread(target=send).start()
    with os.fdopen(reader, "rb") as pipe:
        audio = open_audio(pipe)
    expected = decoded(data)[0]
    for first, second in zip_longest(chunks(audio, 5000), chunks(audio, 5000)):
        np.testing.assert_array_equal(first.samples, second.samples)
    np.testing.assert_array_equal(whole(audio), expected)


def test_a_stream_is_read_from_where_it_stands_and_left_open():
    stream = io.BytesIO(b"something else" + wav(SOUND))
    stream.seek(14)
    assert_same_sound(stream)
    assert not stream.closed


@pytest.mark.parametrize(
    "array",
    [
        SOUND,
        SOUND.astype(float)[:, None],
        SOUND.astype(np.float16)[None],
        (SOUND * 2**15).astype(np.int16),
        (SOUND * 2**31).astype(">i4"),
        (SOUND * 128 + 128).round().astype(np.uint8),
        SOUND.tolist(),
    ],
    ids=lambda array: str(getattr(array, "dtype", "list")),
)
def test_arrays_of_any_type(array):
    assert_same_sound(array, rate=RATE, late=0)


def test_arrays_either_way_round_and_left_untouched():
    stereo = at_rate(np.stack([SOUND, -SOUND]), 44100) + 0.3
    kept = stereo.copy()
    np.testing.assert_array_equal(
        decoded(stereo, rate=44100)[0], decoded(stereo.T, rate=44100.0)[0]
    )
    np.testing.assert_array_equal(stereo, kept)


def test_sound_audio_is_passed_on_bit_for_bit():
    np.testing.assert_array_equal(decoded(wav(SOUND))[0][0], SOUND)


@pytest.mark.parametrize("rate", [16000, 48000])
def test_an_offset_is_removed(rate):
    (samples,), _ = decoded(at_rate(SOUND, rate) + 0.4, rate=rate)
    np.testing.assert_allclose(samples, SOUND, atol=0.01)


@pytest.mark.parametrize("length", [0, 1, 100])
def test_next_to_no_samples(length):
    for source, rate in [(wav(SOUND[:length]), None), (SOUND[:length], RATE)]:
        samples, warnings = decoded(source, rate=rate)
        assert (samples.shape, warnings) == ((1, length), [])


def test_microphones_may_differ_in_rate_length_and_channels():
    short = encode(np.stack([SOUND[:RATE]] * 2), "flac", "flac", 48000)
    samples, warnings = decoded([wav(SOUND), short, wav(SOUND)[:-64_000]])
    assert samples.shape == (4, 3 * RATE)
    np.testing.assert_allclose(samples[2, :RATE], SOUND[:RATE], atol=0.01)
    assert not samples[1:3, RATE:].any()
    assert len(warnings) == 1
    assert warnings[0].startswith("audio: cut short at 0:02.0")


@pytest.mark.parametrize(
    ("source", "rate", "message"),
    [
        (SOUND, None, "an array needs its sample rate"),
        ("x.wav", RATE, "a rate is for arrays"),
        ([], None, "list of microphones is empty"),
        (io.StringIO(), None, "open it with 'rb'"),
    ],
)
def test_wrong_calls(source, rate, message):
    with pytest.raises(OptionError, match=message):
        open_audio(source, rate=rate)


def test_opening_audio_imports_nothing_slow(example):
    code = (
        "import sys, whowhen; assert 'numpy' not in sys.modules; whowhen.Diarizer;"
        "from whowhen.channels.mix import mono; from whowhen.audio.decode import open_audio;"
        "list(mono(open_audio([sys.argv[1]] * 2)).blocks());"
        "assert not {'numba', 'scipy.signal'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, example], check=True)
