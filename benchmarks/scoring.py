"""The time to score many recordings, beside md-eval and pyannote.metrics, whole process each."""

import argparse
import json
import random
import re
import sys
import tempfile
from pathlib import Path

from benchmarks.measure import WHOWHEN, print_table, run
from whowhen.formats import render
from whowhen.timeline import Diarization, Turn

PYANNOTE = """
import sys
from pyannote.database.util import load_rttm, load_uem
from pyannote.metrics.diarization import DiarizationErrorRate
references, outputs, uems = load_rttm(sys.argv[1]), load_rttm(sys.argv[2]), load_uem(sys.argv[3])
metric = DiarizationErrorRate()
for name, reference in references.items():
    metric(reference, outputs[name], uem=uems[name])
print(100 * abs(metric))
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--recordings", type=int, default=1000)
    parser.add_argument("--turns", type=int, default=200, help="in each recording, 3 s apart")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        reference, output, uem = _write(Path(scratch), arguments.recordings, arguments.turns)
        ours = run(WHOWHEN, "score", reference, output, "--uem", uem, "--json")
        nist = run("sctk", "md-eval", "-r", reference, "-s", output, "-u", uem)
        pyannote = run(sys.executable, "-c", PYANNOTE, reference, output, uem)
    figures = [
        ("whowhen", ours, 100 * json.loads(ours.output)["overall"]["der"]),
        ("md-eval", nist, float(re.findall(r"DIARIZATION ERROR = ([\d.]+)", nist.output)[-1])),
        ("pyannote.metrics", pyannote, float(pyannote.output)),
    ]
    print(f"{arguments.recordings} recordings of {arguments.turns} random turns.\n")
    print_table(
        ("Scorer", "DER", "Wall s", "CPU s", "Times as long", "Peak MB"),
        [
            (name, f"{der:.2f}", f"{r.wall:.1f}", f"{r.cpu:.1f}", f"{r.wall / ours.wall:.1f}",
             f"{r.peak_megabytes:.0f}")
            for name, r, der in figures
        ],
    )  # fmt: skip


def _write(folder: Path, recordings: int, turns: int) -> tuple[Path, Path, Path]:
    """References in which neighbouring turns may overlap, and outputs that stray from them."""
    rng = random.Random(0)
    paths = folder / "reference.rttm", folder / "output.rttm", folder / "all.uem"
    with paths[0].open("wb") as reference, paths[1].open("wb") as output:
        for number in range(recordings):
            true, found, who = [], [], 0
            for start in range(1, 3 * turns, 3):
                who = (who + rng.randint(1, 3)) % 4
                end = start + rng.uniform(1, 3.5)
                true.append(Turn(start + rng.uniform(-0.5, 0.5), end, f"true{who}"))
                guess = who if rng.random() < 0.9 else rng.randrange(5)
                found.append(Turn(start, min(end + rng.uniform(-0.3, 0.3), start + 3), f"s{guess}"))
            reference.write(render(Diarization(tuple(true), f"r{number}"), "rttm"))
            output.write(render(Diarization(tuple(found), f"r{number}"), "rttm"))
    paths[2].write_text("".join(f"r{n} 1 0 {3 * turns + 2}\n" for n in range(recordings)))
    return paths


if __name__ == "__main__":
    main()
