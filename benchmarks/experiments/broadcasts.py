"""UVigo's linkage, cluster count and false-alarm strategies (Docio-Fernandez et al., 2010)."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.corpus import Recording
from benchmarks.experiments.lab import COLLAR, Lab, loaded
from benchmarks.experiments.page import Page
from whowhen.audio.decode import open_audio
from whowhen.features.broadcast import read_log_mel
from whowhen.frames import Floats
from whowhen.job import Job
from whowhen.options import SpeakerCount
from whowhen.scoring import Score, score
from whowhen.timeline import Diarization

PAPER_SPEAKERS = 88  # the mean of Table 2
# DER by the number of clusters: Tables 3 and 1.
PAPER = {
    "average": {70: 36.09, 80: 35.87, 90: 35.11, 95: 34.60, 100: 34.54, 105: 34.23, 110: 34.34},
    "complete": {90: 40.21},
}
SHARES = (0.5, 0.8, 1.0, 1.25, 2.0)  # of the true number of speakers
STRATEGIES = ("none", "adaptive", "low-bic", "poisson")
PENALTIES = (2.5, 1.0)  # the paper's, and one that leaves many false alarms
SEEDS = (0, 1, 2)


def linkage(lab: Lab, page: Page) -> None:
    [hour] = lab.recordings("hour")
    counts = [round(share * len(hour.reference.speakers)) for share in SHARES]
    errors = {
        name: [_der([hour], count, linkage=name, refine=False) for count in (*counts, None)]
        for name in ("average", "complete", "single")
    }
    errors["average, refined"] = [_der([hour], count) for count in (*counts, None)]
    rows = [[name, *values] for name, values in errors.items()]
    for name, points in PAPER.items():
        rows.append([f"*paper: {name}*", "", *(points.get(n, "") for n in (70, 90, 110)), "", ""])
    page.table("linkage", ["Linkage", *(f"{share:.0%}" for share in SHARES), "Count found"], rows)
    titles = ["Ours (simulated hour)", "Docio-Fernandez et al. (television)"]
    with page.plot("linkage", titles, "Clusters ÷ true speakers", "DER, %") as panels:
        for name, values in errors.items():
            panels[0].plot(SHARES, values[:-1], "o-", label=name)
        for name, points in PAPER.items():
            shares = np.array(list(points)) / PAPER_SPEAKERS
            panels[1].plot(shares, list(points.values()), "o-", label=name)
        panels[1].sharex(panels[0])


def strategies(lab: Lab, page: Page) -> None:
    recordings, rows = lab.recordings("broadcast", "hour"), []
    for strategy in STRATEGIES:
        row: list[object] = [f"`{strategy}`"]
        for penalty in PENALTIES:
            settings = {"strategy": strategy, "penalty": penalty, "refine": False}
            results = [
                (each, _diarize(each, len(each.reference.speakers), seed=seed, **settings))
                for each in recordings
                for seed in (SEEDS[:1] if strategy == "none" else SEEDS)
            ]
            row.append(_pooled_der(results))
        rows.append(row)
    page.table("strategies", ["Strategy", *(f"DER, λ = {each:g}" for each in PENALTIES)], rows)


def _der(recordings: Sequence[Recording], count: int | None, **settings: object) -> float:
    return _pooled_der([(each, _diarize(each, count, **settings)) for each in recordings])


def _pooled_der(results: Sequence[tuple[Recording, Diarization]]) -> float:
    scores = (score(each.reference, out, collar=COLLAR, uem=each.uem) for each, out in results)
    return 100 * sum(scores, Score()).der


def _diarize(recording: Recording, count: int | None, **settings: object) -> Diarization:
    job = Job(open_audio(recording.audio), SpeakerCount.of(count))
    result: Diarization = loaded("uvigo", tuple(settings.items())).diarize(
        *_mel(recording.audio), job
    )
    return result


@cache
def _mel(path: Path) -> tuple[Floats, float]:
    return read_log_mel(open_audio(path))
