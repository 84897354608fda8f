"""The server's front page in a real browser."""

import base64

import pytest
from playwright.sync_api import expect
from serving import hold_jobs, load_of, running

from benchmarks.services import wait_for

DROP = """([name, content]) => {
    const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([bytes], name));
    const drop = new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true });
    document.getElementById("drop").dispatchEvent(drop);
}"""
expect.set_options(timeout=60_000)


@pytest.fixture
def page(browser):
    """A page that must end with no script error and no request to another machine."""
    page, faults = browser.new_page(), []
    page.on("pageerror", faults.append)
    own = ("http://127.0.0.1:", "blob:", "data:")
    page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
    yield page
    page.close()
    assert faults == []


def visit(page, client):
    page.goto(str(client.base_url))
    expect(page.locator("#engine")).to_contain_text("fast")


def drop(page, name, content):
    page.evaluate(DROP, [name, base64.b64encode(content).decode()])


def test_a_dropped_file_shows_progress_and_opens_its_review(page, clips, monkeypatch):
    released = hold_jobs(monkeypatch)
    with running() as client:
        visit(page, client)
        drop(page, "<b>talk.wav", clips[0])
        expect(page.locator("#stage")).to_have_text("listening, 30%")
        expect(page.locator("#name")).to_have_text("<b>talk.wav")
        released.set()
        page.wait_for_url("**/review/*")
        expect(page.get_by_text("SPEAKER_00").first).to_be_attached()
        review = page.url

        page.go_back()
        with page.expect_download() as download:
            page.get_by_role("button", name="Download").click()
        assert download.value.path().read_text().startswith("SPEAKER _b_talk 1")
        page.get_by_role("button", name="Delete").click()
        expect(page.locator("#done")).to_be_hidden()
        assert client.get(review).status_code == 404


def test_a_token_is_asked_for_failures_are_shown_and_a_job_can_be_cancelled(
    page, clips, monkeypatch
):
    with running(token="sesame", upload_megabytes=0.5) as client:
        visit(page, client)
        drop(page, "talk.wav", clips[0])
        expect(page.get_by_role("alert")).to_have_text("The token is missing or wrong.")
        page.get_by_label("Token").fill("sesame")
        drop(page, "long.wav", clips[7])
        expect(page.get_by_role("alert")).to_have_text("Uploads are limited to 0.5 MB.")
        drop(page, "notes.mp3", b"not audio")
        expect(page.get_by_role("alert")).to_contain_text("notes.mp3: ")

        hold_jobs(monkeypatch)
        chosen = {"name": "talk.wav", "mimeType": "audio/wav", "buffer": clips[0]}
        page.locator("#file").set_input_files(chosen)
        expect(page.locator("#stage")).to_contain_text("listening")
        page.get_by_role("button", name="Cancel").click()
        wait_for(lambda: load_of(client) == 0)
        expect(page.locator("#drop")).to_be_visible()
