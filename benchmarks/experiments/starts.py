"""How the ICSI system depends on its start (Imseng, 2009, chapters 4, 6 and 7)."""

import numpy as np

from benchmarks.experiments.lab import Excerpt, Lab, cut, run, speaker_error, thesis
from benchmarks.experiments.page import Page
from whowhen.clustering.hmm.merging import segmentations
from whowhen.clustering.hmm.streams import cepstral_stream
from whowhen.frames import mask_of
from whowhen.options import SpeakerCount
from whowhen.scoring import Score

LENGTHS = (25, 50, 100, 200, 300, None)  # seconds; None is whole
# On AMI meetings: Tables 5.3 and 6.11.
THESIS_BY_LENGTH = {
    "uniform": {100: 36.22, 200: 29.14, 300: 19.04, 400: 16.53, 500: 12.98},
    "regression": {100: 16.17, 200: 14.62, 300: 13.71, 400: 10.76, 500: 11.54},
    "prosodic": {100: 13.46, 300: 12.35, 500: 9.72},
}
# Table 4.1, by (K, M).
THESIS_BY_SIZE = {(14, 5): 9.7, (15, 5): 7.6, (16, 5): 6.9, (17, 5): 6.0, (18, 5): 6.3}
THESIS_BY_SIZE |= {(16, 3): 8.9, (16, 4): 8.0, (16, 6): 9.8, (16, 7): 8.9}
# Table 6.12, all sets together.
THESIS_BY_START = {"uniform": 12.49, "prosodic-uniform": 11.46, "prosodic": 10.30}
# Table 7.1: of six meetings, those that keep their count, and the speakers left of 28.
THESIS_BY_GAUSSIANS = {80: (0, 19), 150: (2, 23), 200: (2, 22)}


def length(lab: Lab, page: Page) -> None:
    """Figures 4.4 and 6.2."""
    sets = [cut(lab.meetings, seconds) for seconds in LENGTHS]
    errors = {init: [thesis(each, init=init) for each in sets] for init in THESIS_BY_LENGTH}
    errors["one cluster"] = [speaker_error(sum(map(_as_one, each), Score())) for each in sets]
    errors["prosodic, refined"] = [speaker_error(run("icsi", each)) for each in sets]
    rows = [[name, *values] for name, values in errors.items()]
    for name, values in THESIS_BY_LENGTH.items():
        rows.append([f"*thesis: {name}*", *(values.get(n or 500, "") for n in LENGTHS)])
    page.table("length", ["Start", *(f"{n} s" if n else "Whole" for n in LENGTHS)], rows)
    seconds = [np.mean([excerpt.analysis.duration for excerpt in each]) for each in sets]
    titles = ["Ours (simulated meetings)", "Imseng (AMI meetings)"]
    with page.plot("length", titles, "Length of the excerpts, s", "Speaker error, %") as panels:
        for name, values in errors.items():
            panels[0].plot(seconds, values, "o-", label=name)
        for name, points in THESIS_BY_LENGTH.items():
            panels[1].plot(list(points), list(points.values()), "o-", label=name)
        panels[1].sharex(panels[0])


def sensitivity(lab: Lab, page: Page) -> None:
    """Table 4.1."""
    errors = [
        thesis(lab.meetings, init="uniform", clusters=k, gaussians=m) for k, m in THESIS_BY_SIZE
    ]
    rows = [["ours", *errors], ["*thesis*", *THESIS_BY_SIZE.values()]]
    page.table("sensitivity", ["K, M", *(f"{k}, {m}" for k, m in THESIS_BY_SIZE)], rows)


def start(lab: Lab, page: Page) -> None:
    """Table 6.12."""
    sets = cut(lab.meetings, 100), cut(lab.meetings, 200), lab.meetings
    rows = [
        [f"`{init}`", *(thesis(each, init=init) for each in sets), theirs]
        for init, theirs in THESIS_BY_START.items()
    ]
    page.table("start", ["Start", "100 s", "200 s", "Whole", "*Thesis, whole*"], rows)


def truth(lab: Lab, page: Page) -> None:
    """Table 7.1."""
    rows = []
    counts = [len(meeting.reference.speakers) for meeting in lab.meetings]
    for gaussians, (right, left) in THESIS_BY_GAUSSIANS.items():
        found = [_left_of_truth(meeting, gaussians) for meeting in lab.meetings]
        ours = f"{np.equal(found, counts).sum()} of {len(counts)}", f"{sum(found)} of {sum(counts)}"
        rows.append([gaussians, *ours, f"{right} of 6", f"{left} of 28"])
    header = ["Gaussians in all", "Right count", "Speakers left"]
    page.table("truth", [*header, "*Thesis: right count*", "*Thesis: speakers left*"], rows)


def _as_one(excerpt: Excerpt) -> Score:
    return excerpt.scored(excerpt.reference.renamed(dict.fromkeys(excerpt.reference.speakers, "A")))


def _left_of_truth(meeting: Excerpt, gaussians: int) -> int:
    """The clusters that survive when merging starts from the true labels, overlap left out."""
    turns, frames = meeting.reference.turns, len(meeting.analysis)
    talking = np.array([
        mask_of([(turn.start, turn.end) for turn in turns if turn.speaker == speaker], frames)
        for speaker in meeting.reference.speakers
    ])  # fmt: skip
    alone = talking.sum(axis=0) == 1
    stream = cepstral_stream(meeting.analysis.mel[alone], gaussians // len(talking))
    *_, labels = segmentations([stream], talking[:, alone].argmax(axis=0), 250, SpeakerCount())
    return len(np.unique(labels))
