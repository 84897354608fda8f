import os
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
