import json
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
from media import at_rate, decoded
from serving import load_of, running
from websockets import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

import whowhen
from benchmarks.services import wait_for
from whowhen.live import Stream


@pytest.fixture(scope="module")
def client():
    with running() as client:
        yield client


def opened(client, query="", **how):
    return connect(f"ws://127.0.0.1:{client.base_url.port}/live{query}", proxy=None, **how)


def pcm(clip, rate=16000):
    return (at_rate(decoded(clip)[0][0], rate).clip(-1, 1) * 32767).astype("<i2").tobytes()


def heard(connection, audio, size):
    for start in range(0, len(audio), size):
        connection.send(audio[start : start + size])
    connection.send("end")
    return [json.loads(message) for message in connection]


def expected(audio, size, **options):
    stream = Stream(whowhen.Diarizer("fast"), **options)
    samples = np.frombuffer(audio, "<i2")
    pieces = np.split(samples, range(size // 2, len(samples), size // 2))
    turns = [*(turn for piece in pieces for turn in stream.feed(piece)), *stream.close()]
    assert turns
    return [{"start": turn.start, "end": turn.end, "speaker": turn.speaker} for turn in turns]


def refusal(connection):
    error = json.loads(connection.recv())["error"]
    with suppress(ConnectionClosedError):
        connection.recv()
    return connection.close_code, error


def test_turns_are_the_librarys_wherever_messages_are_cut(client, clips):
    audio = pcm(clips[0], 8000)
    with opened(client, "?rate=8000&delay=1") as connection:
        assert heard(connection, audio, 3333) == expected(audio, 3200, rate=8000, delay=1)
    assert connection.close_code == 1000


def test_turns_come_before_the_audio_ends(client, clips):
    with opened(client) as connection:
        connection.send(pcm(clips[0]))
        assert json.loads(connection.recv(timeout=60))["speaker"] == "SPEAKER_00"


def test_sixteen_streams_have_their_own_clocks_and_speakers(client, clips):
    sounds = [pcm(clip)[:160_000] for clip in clips[:4]]

    def visit(number):
        with opened(client) as connection:
            if number % 4 < 3:
                return heard(connection, sounds[number % 4], 32_000)
            connection.send(sounds[3])
            return connection.socket.shutdown(socket.SHUT_RDWR)

    with ThreadPoolExecutor(16) as pool:
        results = list(pool.map(visit, range(16)))
    assert results == 4 * [*(expected(sound, 32_000) for sound in sounds[:3]), None]
    wait_for(lambda: load_of(client) == 0)


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("?rate=fast", "rate must be a number"),
        ("?rate=0", "the stream"),
        ("?delay=nan", "delay must be from"),
        ("?engine=uvigo", "needs the neural or fast engine"),
        ("?voices=own", "no parameter is called 'voices'"),
    ],
)
def test_a_wrong_parameter_is_named(client, query, cause):
    with opened(client, query) as connection:
        code, error = refusal(connection)
    assert code == 1008
    assert cause in error


def test_streams_are_limited_in_number_and_idleness():
    with running(streams=1) as client, opened(client) as first:
        wait_for(lambda: load_of(client))
        with opened(client) as second:
            assert refusal(second) == (1013, "all 1 streams are in use: try again shortly")
        first.send("hello")
        assert "binary messages" in refusal(first)[1]
    with running(idle_seconds=0.1) as client, opened(client) as idle:
        assert refusal(idle) == (1008, "no audio came for 0.1 s")


def test_the_socket_is_guarded_like_the_rest():
    with running(token="sesame") as client:
        for query, origin, code in [("", None, 401), ("?token=sesame", "http://o.example", 403)]:
            with pytest.raises(InvalidStatus, match=str(code)):
                opened(client, query, origin=origin)
        header = {"Authorization": "Bearer sesame"}
        for query, headers in [("?token=sesame", {}), ("", header)]:
            with opened(client, query, additional_headers=headers) as connection:
                assert heard(connection, b"", 1) == []
