import contextlib
import re
import socket
import struct
from itertools import islice

import numpy as np
import pytest
from media import RATE, at_rate, babble, decoded, encode, located, wav

from whowhen.audio import limits
from whowhen.audio.decode import open_audio
from whowhen.audio.live import live_blocks
from whowhen.errors import InputError
from whowhen.formats.fields import short_clock

SOUND = babble(20)
KINDS = {
    "wav": ("wav", "pcm_s16le", 16000, None),
    "flac": ("flac", "flac", 16000, None),
    "mp3": ("mp3", "libmp3lame", 16000, None),
    "aac": ("adts", "aac", 16000, None),
    "m4a": ("ipod", "aac", 16000, {"movflags": "frag_keyframe", "frag_duration": "30000000"}),
    "opus": ("ogg", "libopus", 16000, None),
    "mkv": ("matroska", "libmp3lame", 16000, {"cluster_time_limit": "1000"}),
    "ts": ("mpegts", "mp2", 16000, None),
}


@pytest.fixture(scope="module")
def files():
    return {
        kind: encode(SOUND, container, codec, rate, options=options)
        for kind, (container, codec, rate, options) in KINDS.items()
    }


def seconds_in(text):
    return [60 * int(m) + float(s) for m, s in re.findall(r"(\d+):(\d\d\.\d)", text)]


@pytest.mark.parametrize("kind", ["wav", "flac", "mp3", "m4a", "mkv"])
def test_a_file_cut_short_says_where_and_how_much(files, kind):
    (samples,), (warning,) = decoded(files[kind][: len(files[kind]) // 2])
    assert len(samples) / RATE == pytest.approx(10, abs=1)
    assert located(samples, SOUND, 7, 8)[0] == pytest.approx(0, abs=0.07)
    assert warning.startswith("cut short")
    assert seconds_in(warning) == pytest.approx([len(samples) / RATE, 20], abs=0.2)
    assert float(re.search(r"([\d.]+) s of", warning)[1]) == pytest.approx(10, abs=1)


@pytest.mark.parametrize("kind", ["opus", "aac"])
def test_a_cut_is_noticed_where_no_length_is_stated(files, kind):
    (samples,), (warning,) = decoded(files[kind][: len(files[kind]) // 2])
    assert seconds_in(warning) == pytest.approx([len(samples) / RATE], abs=0.1)


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "wav"])
@pytest.mark.parametrize("filling", ["zeros", "noise"])
def test_what_follows_damage_keeps_its_time(files, kind, filling):
    data = bytearray(files[kind])
    first, size = len(data) * 2 // 5, len(data) // 10  # two seconds, from 0:08
    data[first : first + size] = (bytes if filling == "zeros" else np.random.default_rng(0).bytes)(
        size
    )
    (samples,), (warning,) = decoded(bytes(data))
    before, after = (located(samples, SOUND, start, start + 1)[0] for start in (3, 17))
    assert after == pytest.approx(before, abs=0.15 if kind in ("mp3", "aac") else 0.002)
    assert 6.5 < seconds_in(warning)[0] < 9
    assert 1.5 < float(warning.split()[0]) < 4.2


def test_a_pause_in_the_timestamps_is_kept():
    data = encode(SOUND, "matroska", "flac", stamp=lambda time: time + 7 * (time > 5))
    (samples,), (warning,) = decoded(data)
    assert located(samples, SOUND, 10, 11)[0] == pytest.approx(7, abs=0.002)
    assert warning.startswith("7.00 s are damaged or missing at 0:05")


@pytest.mark.parametrize("pace", [0.98, 1.02])
def test_a_drifting_sound_card_follows_the_timestamps(pace):
    data = encode(SOUND, "matroska", "libmp3lame", stamp=lambda time: time * pace)
    assert decoded(data)[0].shape[1] / RATE == pytest.approx(20 * pace, abs=0.15)


def test_a_broadcast_that_resets_its_clock_gains_no_hours_of_silence():
    data = encode(SOUND, "mpegts", "mp2", stamp=lambda time: time + 7200 * (time > 5))
    assert decoded(data)[0].shape[1] / RATE == pytest.approx(20, abs=0.1)


@pytest.mark.parametrize("rate", [16000, 44100])
def test_samples_that_are_no_numbers_become_silence(rate):
    spoilt = at_rate(SOUND, rate)
    spoilt[[5, 5000, 90_000, 90_001]] = [np.nan, np.inf, -np.inf, 1e30]
    sources = [(spoilt, rate)] + [(wav(SOUND)[: -4 * len(SOUND)] + spoilt.tobytes(), None)] * (
        rate == RATE
    )
    for source, given in sources:
        (samples,), warnings = decoded(source, rate=given)
        assert np.abs(samples - SOUND).mean() < 1e-3
        assert warnings == ["4 samples are NaN or infinite; taken as silence"]


def test_warnings_are_not_repeated_by_a_second_reading(files):
    audio = open_audio(files["wav"][:100_000])
    assert len(list(audio.blocks())) == len(list(audio.blocks()))
    assert len(audio.warnings) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_random_damage_gives_audio_or_one_line(files, kind, capfd):
    rng = np.random.default_rng(1)
    for reach in (60, 300, 2000, 20_000) * 3:
        data = np.frombuffer(files[kind][:20_000], np.uint8).copy()
        data[rng.integers(reach, size=4)] = rng.integers(256, size=4)
        with contextlib.suppress(InputError):
            assert np.isfinite(decoded(data.tobytes())[0]).all()
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: b"", "is empty"),
        (lambda: b"Minutes of the meeting\n" * 50, "is not an audio or video file"),
        (lambda: b"%PDF-1.7\n" + bytes(5000), "is not an audio or video file"),
        (lambda: encode([], "mp4", "aac", picture=1), "has no audio track"),
        (lambda: encode(SOUND[:RATE], "ipod", "aac")[:3000], "its MP4 index is missing"),
        (
            lambda: wav(SOUND[:99]).replace(b"\x12\0\0\0\3\0", b"\x12\0\0\0\3\x77"),
            "its audio is in a codec",
        ),
    ],
)
@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".m4a", ".flac", ""])
def test_what_is_no_audio_is_refused_by_name_and_cause(tmp_path, content, cause, suffix):
    path = tmp_path / f"talk{suffix}"
    path.write_bytes(content())
    with pytest.raises(InputError, match=f"^{re.escape(str(path))}: {cause}[^\n]*$"):
        decoded(path)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match=r"absent\.wav: no such file"):
        open_audio(tmp_path / "absent.wav")
    with pytest.raises(InputError, match=re.escape(f"{tmp_path}: ")):
        open_audio(tmp_path)


@pytest.fixture
def listener():
    """The port of a server of our own, which nothing may connect to."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server.getsockname()[1]
        with pytest.raises(BlockingIOError):
            server.accept()


PLAYLISTS = {
    "list.ffconcat": "ffconcat version 1.0\nfile other.mp3\n",
    "disguised.wav": "ffconcat version 1.0\nfile other.mp3\n",
    "local.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\nother.mp3\n#EXT-X-ENDLIST\n",
    "remote.m3u8": "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:9,\n{url}\n#EXT-X-ENDLIST\n",
    "plain.m3u": "other.mp3\n",
    "radio.pls": "[playlist]\nFile1={url}\n",
    "dash.mpd": '<MPD profiles="urn:mpeg:dash:profile:full:2011"><BaseURL>{url}</BaseURL></MPD>',
    "call.sdp": "v=0\nc=IN IP4 127.0.0.1\nm=audio {port} RTP/AVP 0\n",
}


@pytest.mark.parametrize("name", PLAYLISTS)
@pytest.mark.parametrize("read", [decoded, lambda path: list(live_blocks(path))])
def test_playlists_are_not_followed(tmp_path, monkeypatch, files, listener, name, read):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(files["mp3"])
    url = f"http://127.0.0.1:{listener}/other.mp3"
    (tmp_path / name).write_text(PLAYLISTS[name].format(url=url, port=listener))
    with pytest.raises(InputError, match=f"{name}: is a playlist"):
        read(name)


@pytest.mark.parametrize("scheme", ["http", "rtsp", "tcp"])
def test_urls_are_not_contacted(listener, scheme):
    with pytest.raises(InputError, match="is a URL, and only local files are read"):
        open_audio(f"{scheme}://127.0.0.1:{listener}/talk.mp3")


def test_too_long_a_file_is_refused_before_it_is_decoded(tmp_path):
    size = 26 * 3600 * 1000
    header = bytearray(encode(SOUND[:160], "wav", "pcm_u8", 1000)[:-10])
    struct.pack_into("<I", header, header.find(b"data") + 4, size)
    with (tmp_path / "long.wav").open("wb") as file:
        file.write(header)
        file.truncate(len(header) + size)
    with pytest.raises(InputError, match="longer than the limit of 25 hours"):
        open_audio(tmp_path / "long.wav")


@pytest.mark.parametrize(("container", "codec"), [("matroska", "flac"), ("ogg", "libopus")])
def test_a_pause_past_the_limit_is_refused_before_it_is_filled(container, codec):
    data = encode(SOUND[: 4 * RATE], container, codec, stamp=lambda t: t + 26 * 3600 * (t > 2))
    with pytest.raises(InputError, match="longer than the limit"):
        list(islice(open_audio(data).blocks(), 10))


def test_a_file_that_hides_its_length_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "MOST_HOURS", 1 / 3600)
    audio = open_audio(encode(SOUND[: 2 * RATE], "webm", "libopus", options={"live": "1"}))
    with pytest.raises(InputError, match="longer than the limit"):
        list(audio.blocks())


@pytest.mark.parametrize(
    ("source", "rate", "message"),
    [
        (np.zeros((65, 100)), RATE, "has 65 channels; the limit is 64"),
        ([np.zeros((33, 100))] * 2, RATE, "has 66 channels; the limit is 64"),
        (np.broadcast_to(0.0, 26 * 3600 * RATE), RATE, "longer than the limit"),
        (SOUND, 16, "a sample rate of 16 Hz is outside"),
        (np.zeros((2, 2, 100)), RATE, r"not float64 of shape \(2, 2, 100\)"),
        (None, None, "audio must be a path"),
    ],
)
def test_arrays_past_the_limits(source, rate, message):
    with pytest.raises(InputError, match=message):
        open_audio(source, rate=rate)


def test_short_clock():
    times = (0, 59.96, 62.34, 3725)
    assert [short_clock(t, tenths=True) for t in times] == [
        "0:00.0",
        "1:00.0",
        "1:02.3",
        "1:02:05.0",
    ]
    assert [short_clock(t) for t in times] == ["0:00", "1:00", "1:02", "1:02:05"]
