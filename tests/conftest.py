import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest

from whowhen.cli.main import main

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def shared():
    folder = Path(os.environ.get("WHOWHEN_DATA", ROOT.parent / "shared"))
    if not (folder / "audio").is_dir():
        pytest.skip("the evaluation data is absent: point WHOWHEN_DATA at it")
    return folder


@pytest.fixture(scope="session")
def example():
    return ROOT / "examples" / "meeting.opus"


@pytest.fixture
def cli(capfd):
    """Runs the command line in this process; gives `code`, `out` and `err`."""

    def run(*arguments):
        capfd.readouterr()
        code = main([str(argument) for argument in arguments])
        out, err = capfd.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def clips(example):
    """Eight different excerpts of the example, 6 to 13 s long, as the bytes of WAV files."""
    from media import RATE, decoded, wav

    samples = decoded(example)[0][0]
    return [wav(samples[(5 + 9 * n) * RATE : (11 + 10 * n) * RATE]) for n in range(8)]


@pytest.fixture
def archive(tmp_path, clips):
    """A folder of three recordings: `a.wav`, `b.WAV` and `day two/c.wav`."""
    folder = tmp_path / "archive"
    (folder / "day two").mkdir(parents=True)
    for name, clip in zip(["a.wav", "b.WAV", "day two/c.wav"], clips, strict=False):
        (folder / name).write_bytes(clip)
    return folder


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, driven by Playwright."""
    from playwright.sync_api import sync_playwright

    names = ("chromium", "chromium-browser", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def segmentation():
    """The downloaded model's file."""
    from whowhen import ModelUnavailable
    from whowhen.models.hub import SEGMENTATION

    try:
        return SEGMENTATION.find(None)
    except ModelUnavailable as error:
        pytest.skip(str(error))
