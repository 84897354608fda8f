"""How fast Chromium opens, pans and edits the review page of a long, crowded recording.

Four hours of noise, with 100 speakers, 10,000 turns, a transcript and a reference.
"""

import argparse
import random
import shutil
import tempfile
import time
import wave
from pathlib import Path

from playwright.sync_api import sync_playwright

import whowhen
from benchmarks.measure import WHOWHEN, print_table, run
from benchmarks.words import true_words
from whowhen import Diarization, Turn

SECONDS, SPEAKERS, TURNS = 4 * 3600, 100, 10_000
RATE = 8000
PAINTED = "new Promise((done) => requestAnimationFrame(() => setTimeout(done)))"
PAN = """async () => {
    const [plot, gaps] = [document.getElementById("plot"), []];
    for (let frame = 0, last = performance.now(); frame < 120; frame++) {
        plot.dispatchEvent(new WheelEvent("wheel", { deltaX: frame < 60 ? 6 : -6 }));
        await new Promise(requestAnimationFrame);
        gaps.push(-last + (last = performance.now()));
    }
    gaps.sort((a, b) => a - b);
    return [gaps[60], gaps[114]];
}"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make or reuse the page there")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        file = (arguments.keep or Path(scratch)).resolve() / "page.html"
        rows = [] if file.exists() else [("Writing the page", f"{_write(file):.1f} s")]
        rows.append(("Size", f"{file.stat().st_size / 1e6:.1f} MB"))
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1440, "height": 900})
        page.goto(file.as_uri())
        opened = page.evaluate(f"{PAINTED}.then(() => performance.now())")
        rows.append(("Opening, until it is painted", f"{opened / 1000:.2f} s"))
        for title, zooms in (("2 hours", 1), ("2 minutes", 6)):
            for _ in range(zooms):
                page.keyboard.press("+")
            median, slow = page.evaluate(PAN)
            rows.append((f"A frame of panning over {title}", f"{median:.0f} ms, 95% in {slow:.0f}"))
        page.keyboard.press("ArrowDown")
        start = time.perf_counter()
        page.keyboard.press("Delete")
        page.evaluate(PAINTED)
        rows.append(("Deleting a turn", f"{1000 * (time.perf_counter() - start):.0f} ms"))
        browser.close()
    print_table(("Step", "Takes"), rows)


def _write(page: Path) -> float:
    rng, step = random.Random(0), SECONDS / TURNS
    audio, reference, result = (page.with_name(name) for name in ("a.wav", "a.rttm", "a.json"))

    def turns(error: float) -> tuple[Turn, ...]:
        ends = [min((n + rng.uniform(0.5, 1.2)) * step, SECONDS) for n in range(TURNS)]
        owners = [n + (rng.random() < error) for n in range(TURNS)]
        return tuple(
            Turn(
                n * step, end, f"SPEAKER_{(owner % 4 + owner // 100) % SPEAKERS:02d}", rng.random()
            )
            for n, (end, owner) in enumerate(zip(ends, owners, strict=True))
        )

    found = turns(error=0.1)
    whowhen.save(Diarization(turns(error=0)), reference)
    whowhen.save(Diarization(found, words=tuple(true_words(found, rng))), result)
    with wave.open(str(audio), "wb") as file:
        file.setparams((1, 1, RATE, 0, "NONE", ""))
        seconds = [bytes(128 + rng.randrange(-n, n) for _ in range(RATE)) for n in (2, 9, 30, 90)]
        for _ in range(SECONDS):
            file.writeframesraw(rng.choice(seconds))
    return run(WHOWHEN, "review", audio, result, "--reference", reference, "-o", page).wall


if __name__ == "__main__":
    main()
