"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest

ROOT = Path(__file__).parent.parent
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("training/*.md")])
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.DOTALL | re.MULTILINE)


def text_of(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCE.sub("", text_of(page))


def blocks(page, language):
    return [code for named, code in FENCE.findall(text_of(page)) if named == language]


def scripts(page):
    """Its Python, except what needs a running server."""
    return [code for code in blocks(page, "python") if "://127.0.0.1" not in code]


def commands(page):
    """The arguments of each line that runs `whowhen` on the examples."""
    lines = "".join(blocks(page, "sh")).replace("\\\n", " ").splitlines()
    calls = (shlex.split(line, comments=True) for line in lines if line.startswith("whowhen "))
    return [call[1:] for call in calls if any(word.startswith("examples") for word in call)]


def pages_with(find):
    return [pytest.param(page, id=str(page.relative_to(ROOT))) for page in PAGES if find(page)]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", pages_with(scripts))
def test_the_python_runs(page, checkout):
    namespace = {"__name__": "__main__"}
    for number, code in enumerate(scripts(page), 1):
        exec(compile(code, f"{page.name}, block {number}", "exec"), namespace)


@pytest.mark.parametrize("page", pages_with(commands))
def test_the_commands_run(page, checkout, cli):
    for arguments in commands(page):
        ran = cli(*arguments)
        assert ran.code == 0, f"{shlex.join(arguments)}: {ran.err}"
        if "-o" in arguments:
            assert Path(arguments[arguments.index("-o") + 1]).exists()


def links(page):
    targets = re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page)))
    return [unquote(target) for target in targets if ":" not in target]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", pages_with(links))
def test_the_links_lead_somewhere(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert [link for link in links(page) if not resolves(link)] == []
