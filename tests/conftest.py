import os
from pathlib import Path

import pytest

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
