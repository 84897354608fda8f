import signal
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import unquote

import httpx
import pytest
from serving import hold_jobs, load_of, running

import whowhen
from benchmarks import services
from benchmarks.services import wait_for
from whowhen.formats import FORMATS, render
from whowhen.options import Options
from whowhen.server.diarizers import Choice, Diarizers


@pytest.fixture(scope="module")
def client():
    with running() as client:
        yield client


@pytest.fixture(autouse=True)
def storage(tmp_path, monkeypatch):
    """Where the server keeps its files."""
    (folder := tmp_path / "storage").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


@pytest.fixture
def talk(clips):
    return {"file": ("talk.wav", clips[0])}


def expected(clip, format="rttm", **options):
    return render(whowhen.diarize(clip, engine="fast", recording="talk", **options), format)


def reaching(client, job, state):
    def status():
        found = client.get(f"/jobs/{job['id']}").json()
        return found["state"] == state and (state != "running" or found["stage"]) and found

    return wait_for(status)


def begun_upload(client, length):
    """A connection that has sent the start of an upload."""
    connection = socket.create_connection((client.base_url.host, client.base_url.port))
    connection.sendall(
        b"POST /jobs HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\n"
        b"Content-Type: multipart/form-data; boundary=b\r\n\r\n--b\r\n" % length
    )
    return connection


def test_an_upload_gives_the_librarys_result_and_is_deleted(client, talk, clips, storage):
    options = {"format": "JSON", "min-speakers": 2, "max_speakers": 3, "exclusive": True}
    answer = client.post("/diarize", files=talk, data=options)
    assert answer.content == expected(clips[0], "json", speakers=(2, 3), exclusive=True)
    assert answer.headers["content-type"] == "application/json"
    assert client.post("/diarize", files=talk).content == expected(clips[0])
    assert list(storage.iterdir()) == []


def test_regions_and_a_transcript_are_uploads_too(client, talk):
    uem, cue = b"other 1 1 4\n", b"1\n00:00:01,000 --> 00:00:02,000\nhello\n"
    files = {**talk, "uem": ("x.uem", uem), "transcript": ("x.srt", cue)}
    result = client.post("/diarize", files=files, data={"format": "json"}).json()
    assert result["turns"][0]["start"] >= 1
    assert result["turns"][-1]["end"] <= 4
    assert [(word["text"], word["speaker"]) for word in result["words"]] == [
        ("hello", "SPEAKER_00")
    ]


def test_several_files_must_be_microphones(client, talk):
    files = [("file", talk["file"])] * 2
    assert client.post("/diarize", files=files).status_code == 400
    assert client.post("/diarize", files=files, data={"microphones": True}).text.startswith("SPEAK")


def test_a_slow_upload_becomes_a_job_with_progress(client, talk, clips, storage, monkeypatch):
    released = hold_jobs(monkeypatch)
    answer = client.post("/diarize", files=talk, data={"wait": 0.01})
    job = answer.json()
    assert (answer.status_code, answer.headers["location"]) == (202, f"/jobs/{job['id']}")
    assert reaching(client, job, "running")["progress"] == 0.5
    assert client.get(f"/jobs/{job['id']}/result").status_code == 409
    released.set()
    address = reaching(client, job, "done")["result"]
    assert not any(path.is_file() for path in storage.rglob("*"))
    assert client.get(address).content == expected(clips[0])
    for format, kind in FORMATS.items():
        assert client.get(address, params={"format": format}).headers["content-type"] == kind
    assert client.delete(f"/jobs/{job['id']}").status_code == 204
    assert (client.get(address).status_code, list(storage.iterdir())) == (404, [])


def test_the_queue_has_a_limit_and_cancelling_frees_it(talk, storage, monkeypatch):
    hold_jobs(monkeypatch)
    with running(jobs=1, queue=2) as client:
        first, second, third = (client.post("/jobs", files=talk) for _ in range(3))
        assert (third.status_code, third.headers["retry-after"]) == (503, "5")
        assert "queue is full" in third.json()["detail"]
        reaching(client, first.json(), "running")
        reaching(client, second.json(), "queued")
        for answer in (second, first):
            client.delete(answer.headers["location"])
        wait_for(lambda: load_of(client) == 0)
        assert list(storage.iterdir()) == []
        assert client.post("/jobs", files=talk).status_code == 202
    assert list(storage.iterdir()) == []  # stopping the server cancels and deletes too


def test_a_client_that_leaves_cancels_its_work(client, talk, storage, monkeypatch):
    hold_jobs(monkeypatch)
    with pytest.raises(httpx.ReadTimeout):
        client.post("/diarize", files=talk, timeout=httpx.Timeout(60, read=0.3))
    with begun_upload(client, 10**6):
        wait_for(lambda: load_of(client))
    wait_for(lambda: load_of(client) == 0)
    assert list(storage.iterdir()) == []


def test_uploads_are_limited_in_size_and_in_idleness(talk, storage):
    with running(upload_megabytes=0.1, idle_seconds=0.3) as client:
        request = client.build_request("POST", "/diarize", files=talk)
        kind = {"content-type": request.headers["content-type"]}
        for body in (request.read(), iter([request.read()])):  # with a length, and without
            answer = client.post("/diarize", content=body, headers=kind)
            assert answer.status_code == 413
            assert answer.json() == {"detail": "uploads are limited to 0.1 MB"}
        with begun_upload(client, 1000) as connection:
            assert connection.recv(99).startswith(b"HTTP/1.1 408")
    assert list(storage.iterdir()) == []


def test_finished_jobs_expire(talk, storage):
    with running(keep_seconds=0.1) as client:
        address = client.post("/jobs", files=talk).headers["location"]
        wait_for(lambda: client.get(address).status_code == 404 and not any(storage.iterdir()))
    with running(keep_jobs=1) as client:
        jobs = [reaching(client, client.post("/jobs", files=talk).json(), "done") for _ in "12"]
        assert [client.get(job["result"]).status_code for job in jobs] == [404, 200]


@pytest.mark.parametrize(
    ("fields", "code", "cause"),
    [
        ({"speakers": "two"}, 422, "speakers: "),
        ({"speakers": 0}, 400, "at least 1"),
        ({"format": "pdf"}, 400, "no format is called"),
        ({"engine": "registry"}, 400, "no engine is called"),
        ({"set": "colour=red"}, 400, "no setting"),
        ({"transcribe": True}, 400, "does not transcribe"),
        ({"engine": "uvigo", "set": " GMMS=own.npz"}, 400, "names a file"),
        *(({name: "own"}, 422, f"{name}: is not an option") for name in ("voices", "voice_model")),
        *(({name: "own"}, 422, f"{name}: is not an option") for name in ("models", "output")),
        *(({name: "own.rttm"}, 422, "must be an uploaded file") for name in ("speech", "uem")),
    ],
)
def test_a_wrong_option_or_a_path_is_refused_in_one_line(client, talk, fields, code, cause):
    answer = client.post("/diarize", files=talk, data=fields)
    assert answer.status_code == code
    assert cause in answer.json()["detail"]
    assert load_of(client) == 0


def test_neither_a_field_nor_a_playlist_can_name_a_file(client, example):
    assert client.post("/diarize", data={"file": str(example)}).status_code == 422
    playlist = f"#EXTM3U\n#EXT-X-TARGETDURATION:90\n#EXTINF:90,\n{example}\n#EXT-X-ENDLIST\n"
    answer = client.post("/diarize", files={"file": ("list.m3u8", playlist.encode())})
    assert answer.status_code == 422
    assert answer.json()["detail"].startswith("list.m3u8: ")


@pytest.mark.parametrize(
    ("name", "recording"),
    [("../up.wav", "up"), ("..", "upload"), ("é;x.wav", "é;x"), ("x" * 300 + ".wav", "x" * 196)],
)
def test_a_files_name_only_names_the_recording(client, clips, name, recording):
    answer = client.post("/diarize", files={"file": (name, clips[0])})
    assert answer.text.split()[1] == recording
    assert unquote(answer.headers["content-disposition"]).endswith(f"''{recording}.rttm")


def test_warnings_reach_the_client_in_any_format(client, clips):
    answer = client.post("/diarize", files={"file": ("cut.wav", clips[0][:200_000])})
    warnings = whowhen.diarize(clips[0][:200_000], engine="fast").warnings
    assert unquote(answer.headers["whowhen-warnings"]) == "; ".join(warnings) != ""


def test_other_sites_are_refused(client, talk):
    own = str(client.base_url).rstrip("/")
    for headers, code in [
        ({"Origin": own}, 200),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "[::1]:1"}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, 403),
        ({"Host": "127.0.0.1.other.example"}, 403),
    ]:
        assert client.get("/health", headers=headers).status_code == code, headers
    assert client.post("/jobs", files=talk, headers={"Origin": "null"}).status_code == 403


def test_a_token_guards_all_that_holds_or_takes_audio(talk):
    with running(token="sesame") as client:
        right = {"Authorization": "Bearer sesame", "Host": "lab.example"}
        job = client.post("/jobs", files=talk, headers=right).headers["location"]
        assert client.get(job, headers=right).status_code == 200
        for headers in ({}, {"Authorization": "Bearer sesam"}):
            calls = [("POST", "/jobs"), ("POST", "/diarize"), ("DELETE", job), ("GET", job)]
            for method, path in [*calls, ("GET", f"{job}/result?token=sesame")]:
                assert client.request(method, path, headers=headers).status_code == 401
        assert {client.get(path).status_code for path in ("/", "/health", "/docs")} == {200}


def test_the_api_is_described(client):
    described = client.get("/openapi.json").json()
    assert "multipart/form-data" in described["paths"]["/diarize"]["post"]["requestBody"]["content"]
    assert "min_speakers" in described["components"]["schemas"]["Upload"]["properties"]


def test_sixteen_clients_get_their_own_result_or_a_refusal(clips, storage):
    def visit(number):
        if number % 4 == 3:
            return begun_upload(client, 10**6).close()
        return client.post("/diarize", files={"file": ("talk.wav", clips[number % 8])})

    with running(queue=8) as client, ThreadPoolExecutor(16) as pool:
        answers = {n: answer for n, answer in enumerate(pool.map(visit, range(16))) if answer}
        wait_for(lambda: load_of(client) == 0)
        assert list(storage.iterdir()) == []
    served = {n: answer.content for n, answer in answers.items() if answer.status_code != 503}
    assert len(served) >= 4
    assert served == {n: expected(clips[n % 8]) for n in served}


def test_the_command_will_not_listen_to_others_without_a_token(cli, monkeypatch):
    monkeypatch.setenv("WHOWHEN_TOKEN", " ")
    monkeypatch.delattr(socket, "create_server")
    run = cli("serve", "--host", "0.0.0.0")
    assert (run.code, run.err.count("\n")) == (2, 1)
    assert "WHOWHEN_TOKEN" in run.err


def test_the_command_serves_on_loopback_and_cleans_up_when_stopped(cli, talk, storage):
    with services.server("--engine", "fast", temporary=storage) as server:
        assert server.address.startswith("http://127.0.0.1:")
        assert httpx.post(f"{server.address}/jobs", files=talk, trust_env=False).status_code == 202
        taken = cli("serve", "--engine", "fast", "--port", server.address.rpartition(":")[2])
        assert (taken.code, "cannot listen" in taken.err) == (1, True)
        server.processes[0].send_signal(signal.SIGTERM)
        server.processes[0].wait()
    assert list(storage.glob("whowhen-*")) == []


def test_the_review_page_holds_the_sound_of_every_microphone(client, clips):
    files = [("file", ("short.wav", clips[0])), ("file", ("long.wav", clips[4]))]
    job = client.post("/jobs", files=files, data={"microphones": True, "review": True}).json()
    page = client.get(reaching(client, job, "done")["review"]).text
    client.delete(f"/jobs/{job['id']}")
    assert '"seconds":10.0,"peaks"' in page


def test_a_request_changes_only_the_options_that_it_gives():
    own = {"engine": "fast", "exclusive": True, "channels": 2, "settings": {"wiener": "true"}}
    diarizers = Diarizers(own)
    assert diarizers.get(Choice("fast")).options == Options(**own)
    chosen = diarizers.get(Choice(exclusive=False, channels="mix")).options
    assert (chosen.exclusive, chosen.channels) == (False, "mix")
