import hashlib
import json
import os
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from media import decoded

import whowhen
from whowhen.models.hub import SEGMENTATION
from whowhen.models.runtime import WEIGHTS, Network
from whowhen.models.segmentation import WINDOW, Segmenter


@pytest.fixture
def hub():
    """A stand-in for the hub on loopback; `content` None makes it stay silent."""

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            server.requests.append(self.headers)
            server.paths.add(self.path)
            if server.content is None:
                time.sleep(30)
                return
            self.send_response(200)
            self.send_header("ETag", f'"{hashlib.sha256(server.content).hexdigest()}"')
            self.send_header("X-Repo-Commit", SEGMENTATION.revision)
            self.send_header("Content-Length", str(len(server.content)))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(server.content or b"")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.paths, server.block_on_close = [], set(), False
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def first_run(hub, clips, tmp_path):
    """Runs the command line with an empty cache, against the stand-in."""
    (tmp_path / "clip.wav").write_bytes(clips[0])
    address = f"http://127.0.0.1:{hub.server_port}"
    changes = {"HF_ENDPOINT": address, "HF_HUB_CACHE": str(tmp_path / "cache"), "HF_TOKEN": "mine"}
    changes["HF_HOME"] = str(tmp_path / "home")
    environment = os.environ | changes | {"NO_PROXY": "127.0.0.1", "HF_HUB_OFFLINE": "0"}

    environment.pop("HF_HUB_DISABLE_TELEMETRY", None)

    def run(*options, **variables):
        command = [
            sys.executable,
            "-m",
            "whowhen",
            "diarize",
            "clip.wav",
            "--format",
            "json",
            *options,
        ]
        return subprocess.run(
            command, cwd=tmp_path, env=environment | variables, capture_output=True, text=True
        )

    return run


def test_the_model_is_announced_and_downloaded_once_with_no_token(hub, first_run, segmentation):
    hub.content = segmentation.read_bytes()
    first = first_run()
    asked = len(hub.requests)
    second = first_run()
    assert "Downloading the segmentation model" in first.stderr
    assert json.loads(first.stdout)["engine"] == "neural"
    assert (second.stdout, second.stderr, len(hub.requests)) == (first.stdout, "", asked)
    assert not any("Authorization" in headers for headers in hub.requests)
    assert [path.endswith(SEGMENTATION.file) for path in hub.paths] == [True]


def test_offline_mode_asks_nobody(hub, first_run):
    done = first_run("--engine", "neural", HF_HUB_OFFLINE="1")
    assert (done.returncode, hub.requests) == (1, [])
    assert done.stderr.endswith("(HF_HUB_OFFLINE is set)\n")


def test_a_cache_that_cannot_be_written_is_named(hub, first_run):
    hub.content = b"anything"
    done = first_run(HF_HUB_CACHE="clip.wav/cache")
    assert (done.returncode, json.loads(done.stdout)["engine"]) == (0, "fast")
    assert "HF_HOME can name another folder" in done.stderr


def test_a_wrong_download_is_refused(hub, first_run):
    hub.content = b"something else"
    named = first_run("--engine", "neural")
    assert (named.returncode, named.stdout) == (1, "")
    assert "wrong SHA-256" in named.stderr


def test_a_silent_hub_leads_to_the_fast_engine(hub, first_run):
    hub.content = None
    done = first_run()
    assert (done.returncode, json.loads(done.stdout)["engine"]) == (0, "fast")
    assert len(done.stderr.splitlines()) == 1
    assert "fast engine" in done.stderr


def test_a_models_folder_needs_no_network(hub, first_run, segmentation, tmp_path):
    (tmp_path / "model.onnx").write_bytes(segmentation.read_bytes())
    assert json.loads(first_run("--models", ".").stdout)["engine"] == "neural"
    assert hub.requests == []


def test_a_models_folder_is_checked(tmp_path):
    with pytest.raises(whowhen.ModelUnavailable, match=SEGMENTATION.repository):
        whowhen.Diarizer("neural", models=tmp_path)
    assert whowhen.Diarizer(models=tmp_path).engine_name == "fast"
    (tmp_path / "model.onnx").write_bytes(b"other")
    with pytest.raises(whowhen.ModelError, match="SHA-256"):
        whowhen.Diarizer(models=tmp_path)


def test_an_absent_device_is_named():
    with pytest.raises(whowhen.ModelError, match=r"no device 'abacus'; it offers .*cpu"):
        whowhen.Diarizer("fast", device="abacus")


def test_a_voice_model_must_be_one(example):
    for path, cause in [
        ("absent.onnx", "neither a file"),
        (example, "cannot load"),
        (WEIGHTS / "speech.onnx", "not one embedding"),
    ]:
        with pytest.raises(whowhen.ModelError, match=cause):
            whowhen.Diarizer("fast", voice_model=path)


def test_telemetry_is_off_before_onnx_runtime_loads():
    watch = """
import os, sys
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        print(os.environ.get("ORT_DISABLE_TELEMETRY"))
        os._exit(0)
sys.addaudithook(watch)
import whowhen.engines.fast
"""
    environment = {k: v for k, v in os.environ.items() if k != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-uc", watch], env=environment).strip() == b"1"


def test_our_graph_gives_what_the_published_one_does(segmentation, example):
    windows = decoded(example)[0][0, : 4 * WINDOW].reshape(4, 1, WINDOW)
    published = np.exp(Network(segmentation)(windows)[0])
    assert np.abs(Segmenter().network(windows)[0] - published).mean() < 0.003


def test_the_shipped_weights_are_under_ten_megabytes():
    assert sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 10e6
