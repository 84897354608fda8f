"""The review page, in real Chromium, used as a person uses it."""

import base64
import io
import re
import wave
from dataclasses import replace

import av
import numpy as np
import pytest
from playwright.sync_api import expect

import whowhen
from whowhen import Diarization, Turn, Word
from whowhen.review import page as page_module
from whowhen.review import review_page

SECONDS = 20
TURNS = (Turn(1, 5, "A", 0.9), Turn(6, 9, "B", 0.4), Turn(10, 14, "C", 0.7), Turn(15, 19, "A", 0.8))
SAID = {1: "One", 3: "two", 4.4: "three.", 6.5: "Four.", 11: "Five", 13: "six.", 16: "Seven."}
TALK = whowhen.with_words(
    Diarization(TURNS, "talk"), [Word(text, start, start + 0.4) for start, text in SAID.items()]
)
HEARD_B = r"0:0(6\.[2-9]|[7-9])"  # the clock, once some of B's turn has been played
TRUTH = Diarization((Turn(1, 5, "Ana"), Turn(6, 14, "Bo"), Turn(15, 19, "Ana")))


@pytest.fixture(scope="module")
def audio(tmp_path_factory):
    """A quiet tone that starts after one second."""
    path = tmp_path_factory.mktemp("audio") / "my talk #1.wav"
    time = np.arange(SECONDS * 8000) / 8000
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes((30 * np.sin(2000 * time) * (time >= 1)).astype(np.int16).tobytes())
    return path


class Review:
    """The page, with its places named by time and lane."""

    def __init__(self, page, folder):
        self.page, self.folder = page, folder

    def name(self, label):
        return self.page.get_by_label(f"Name of {label}", exact=True)

    def at(self, time, lane=None):
        plot = self.page.locator("#plot").bounding_box()
        row = self.name(lane) if lane else self.page.locator(".row.waveform")
        box = row.bounding_box()
        return plot["x"] + plot["width"] * time / SECONDS, box["y"] + box["height"] / 2

    def click(self, time, lane=None):
        self.page.mouse.click(*self.at(time, lane))

    def drag(self, start, end):
        self.page.mouse.move(*self.at(*start))
        self.page.mouse.down()
        self.page.mouse.move(*self.at(*end), steps=3)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def expect_clock(self, pattern):
        expect(self.page.locator("#now")).to_have_text(re.compile(pattern), timeout=8000)

    def rename(self, label, name):
        self.name(label).fill(name)
        self.press("Enter")

    def save(self, format="JSON"):
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name=f"Save {format}").click()
        path = self.folder / download.value.suggested_filename
        download.value.save_as(path)
        return path

    def saved(self):
        """The turns, to a tenth of a second, and each word's speaker."""
        result = whowhen.load(self.save())
        turns = [(round(t.start, 1), round(t.end, 1), t.speaker) for t in result.turns]
        return turns, "".join(word.speaker for word in result.words)


@pytest.fixture
def show(browser, audio, tmp_path):
    """Opens a page; afterwards there must have been no error and no request."""
    context, faults = browser.new_context(viewport={"width": 1280, "height": 900}), []
    path = tmp_path / "page.html"

    def open_page(result=TALK, **options):
        path.write_text(review_page(result, audio, **options), "utf-8")
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        local = (path.as_uri(), audio.as_uri(), "blob:", "data:")
        page.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        page.goto(path.as_uri())
        return Review(page, tmp_path)

    yield open_page
    context.close()
    assert faults == []


def test_play_rename_merge_drag_undo_save_and_convert(show, cli):
    review = show()
    page = review.page
    review.click(7, "B")
    review.expect_clock(HEARD_B)
    review.rename("A", "Ana Lee")
    review.click(12, "C")
    page.get_by_label("Merge this speaker into").select_option(label="B")
    review.drag((5, "Ana Lee"), (4, "Ana Lee"))
    review.drag((6, "B"), (4.1, "B"))
    review.click(17, "Ana Lee")
    review.press("Delete", "Control+z")
    page.get_by_text("Five").dblclick()
    page.keyboard.type("Fünf 5\n")
    page.reload()

    assert cli("convert", review.save(), "--format", "txt").out.split("\n\n") == [
        "[00:00:01] Ana Lee: One two",
        "[00:00:04] B: three. Four.",
        "[00:00:11] B: Fünf 5 six.",
        "[00:00:16] Ana Lee: Seven.\n",
    ]
    rttm, json = (whowhen.load(review.save(format)) for format in ("RTTM", "JSON"))
    assert list(rttm.speakers) == ["Ana_Lee", "B"]
    assert whowhen.score(rttm, json).der == 0
    page.get_by_role("button", name="Discard edits").click()
    page.reload()
    assert whowhen.load(review.save()).turns == TURNS


def test_turns_are_split_reassigned_added_and_deleted_and_the_words_follow(show):
    review = show()
    review.click(2, "A")
    review.expect_clock(r"0:0[1-4]")
    review.press("Space")
    review.click(2.5)
    review.press("s", "3")
    review.drag((7, "B"), (7, "A"))
    review.page.keyboard.down("Shift")
    review.drag((12.5, "B"), (14.5, "B"))
    review.page.keyboard.up("Shift")
    review.click(17, "A")
    review.press("Delete", "Control+z", "Control+Shift+z")
    turns = [(1, 2.5, "A"), (2.5, 5, "C"), (6, 9, "A"), (10, 14, "C"), (12.5, 14.5, "B")]
    assert review.saved() == (turns, "ACCACBB")


def test_splitting_a_turn_cuts_its_cue(show):
    review = show(replace(TALK, words=(Word("one two six ten", 1, 5, "A"),)))
    review.press("ArrowDown", "Space")
    review.click(3)
    review.press("s")
    review.page.locator("#reassign").select_option(label="New speaker")
    words = whowhen.load(review.save()).words
    assert [(w.text, w.speaker) for w in words] == [("one two", "A"), ("six ten", "SPEAKER_03")]


def test_the_keys_visit_doubtful_turns_and_play_one_speaker(show):
    review = show()
    page = review.page
    for start in ("6", "10", "15"):
        review.press("n")
        expect(page.locator("#start")).to_have_value(start)
    review.press("h")
    expect(page.locator(".passage")).to_have_count(2)
    review.press("h", "o")
    expect(page.locator(".row.speaker")).to_have_count(1)
    review.click(4.9)
    review.expect_clock(r"0:1[5-9]")  # sooner than by playing through the others' ten seconds
    review.press("Escape", "r")
    page.keyboard.type("Ana\n")
    expect(page.locator(".passage .name")).to_have_text(["Ana", "B", "C", "Ana"])


def test_the_comparison_its_mapping_and_the_iterations(show):
    start = tuple(Turn(n, n + 5, f"cluster {n}") for n in range(0, 20, 5))
    review = show(replace(TALK, history=(start, TURNS)), reference=TRUTH)
    page, figures = review.page, review.page.locator("#figures dd")
    expect(figures).to_have_text(["25.0%", "6.3%", "0.0%", "18.8%", "25.0%"])
    expect(page.locator(".row.reference .name")).to_have_text(["Ana", "Bo"])

    choice = page.locator("#mapping select").nth(2)
    choice.focus()
    choice.select_option(label="Ana")
    expect(page.locator(".row.reference .name")).to_have_text(["Bo", "Ana"])
    expect(page.locator("#scope")).to_have_text("of the original, before edits")
    expect(figures.first).to_have_text("25.0%")

    page.get_by_role("tab", name="Clustering").click()
    page.get_by_role("button", name=re.compile("Start.*4 clusters")).click()
    expect(figures.first).to_have_text(f"{whowhen.score(TRUTH, Diarization(start)).der:.1%}")
    expect(page.locator(".row.speaker")).to_have_count(4)
    page.get_by_role("button", name="Use as the result").click()
    assert whowhen.load(review.save()).turns == start


def test_names_and_words_stay_text(show):
    nasty = "</script><b>x</b><!-- $data __proto__"
    result = Diarization(
        (Turn(1, 2, nasty), Turn(3, 4, "__proto__")),
        nasty,
        warnings=(nasty,),
        words=(Word(nasty, 1, 2, nasty),),
    )
    review = show(result, reference=result)
    review.rename("__proto__", "<i>y")
    for place in ("h1", ".word", ".passage .name", "#warnings li", ".row.reference .name"):
        expect(review.page.locator(place).first).to_have_text(nasty)
    assert review.page.get_by_text(re.compile("^[xy]$")).count() == 0
    assert list(whowhen.load(review.save()).speakers) == [nasty, "<i>y"]


def test_an_empty_result_can_be_labelled_from_nothing(show):
    review = show(Diarization())
    review.press("n", "ArrowDown", "e", "m", "r", "o", "a")
    assert review.saved() == ([(0, 1, "SPEAKER_00")], "")


def test_a_long_transcript_scrolls_to_its_end_and_follows_the_playhead(show):
    words = tuple(Word(f"w{n}", n / 20, (n + 1) / 20, "AB"[n % 2]) for n in range(400))
    review = show(replace(TALK, words=words))
    review.click(15.02)
    expect(review.page.locator(".word.current")).to_have_text("w300")
    expect(review.page.locator(".word.current")).to_be_in_viewport()
    assert review.page.locator(".word").count() < 100
    review.page.locator("#transcript").hover()
    for _ in range(50):
        if review.page.get_by_text("w399").count():
            break
        review.page.mouse.wheel(0, 1500)
        review.page.wait_for_timeout(60)
    review.page.mouse.wheel(0, 5000)
    expect(review.page.get_by_text("w399")).to_be_in_viewport()


def test_long_audio_is_linked_and_plays(show, tmp_path, monkeypatch):
    monkeypatch.setattr(page_module, "LONGEST_EMBEDDED", 10)
    review = show(folder=tmp_path)
    assert review.page.locator("#sound").text_content() == ""
    review.click(7, "B")
    review.expect_clock(HEARD_B)


def test_the_embedded_audio_is_small_audible_and_on_time(audio):
    page = review_page(TALK, audio)
    encoded = re.search(r'id="sound"[^>]*>([^<]*)', page)[1]
    assert len(encoded) / SECONDS * 500 < 4e6
    with av.open(io.BytesIO(base64.b64decode(encoded))) as file:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in file.decode(audio=0)])
    assert len(samples) / 48000 == pytest.approx(SECONDS, abs=0.02)
    assert np.argmax(np.abs(samples) > 0.3) / 48000 == pytest.approx(1, abs=0.01)


def test_the_command_diarizes_when_it_has_no_result(cli, example, tmp_path):
    page = tmp_path / "page.html"
    options = ["--engine", "uvigo", "--reference", example.with_suffix(".rttm")]
    assert cli("review", example, *options, "-o", page).code == 0
    assert all(text in page.read_text("utf-8") for text in ('"SPEAKER_01"', '"cori"', '"der"'))


def test_the_command_warns_of_the_wrong_audio_and_spares_its_inputs(cli, example, audio, tmp_path):
    rttm = example.with_suffix(".rttm")
    assert (
        "is this the right recording?" in cli("review", audio, rttm, "-o", tmp_path / "a.html").err
    )
    assert cli("review", audio, rttm, "-o", audio).code == 2


def test_the_command_refuses_scoring_options_without_a_reference(cli, example, tmp_path):
    ran = cli("review", example, "--collar", "0.25", "-o", tmp_path / "a.html")
    assert (ran.code, "--reference" in ran.err) == (2, True)
