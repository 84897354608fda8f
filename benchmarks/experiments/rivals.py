"""More microphones, another method and more speakers (Imseng, 2009, 6.5 and chapter 8)."""

from dataclasses import replace

from benchmarks.experiments.lab import Excerpt, Lab, condensed, cut, run, speaker_error, thesis
from benchmarks.experiments.page import Page

# The mean of RT-06 and RT-07 with one microphone (Tables 6.8, 6.10) and several (6.7, 6.9).
THESIS_BY_MICROPHONES = {
    ("uniform", 100): ((44.00 + 37.76) / 2, (40.23 + 34.59) / 2),
    ("uniform", None): ((12.13 + 15.53) / 2, (16.68 + 9.89) / 2),
    ("prosodic", 100): ((19.91 + 16.26) / 2, (23.60 + 17.41) / 2),
    ("prosodic", None): ((14.88 + 10.30) / 2, (11.64 + 8.25) / 2),
}
# Table 8.1: the engine, its settings, and the thesis's error without and with delays.
RIVALS = {
    "`icsi`, uniform start": ("icsi", {"init": "uniform"}, (16.1, "")),
    "`icsi`, prosodic start": ("icsi", {"refine": False}, (11.8, "")),
    "`icsi`, default": ("icsi", {}, ("", "")),
    "`ib`, NMI alone": ("ib", {"confirm": False}, (16.6, 13.9)),
    "`ib`, default": ("ib", {}, ("", "")),
}


def microphones(lab: Lab, page: Page) -> None:
    """Tables 6.7 to 6.10, and the same with delays."""
    conditions = lab.whole("array"), _without_delays(lab.arrays), lab.arrays
    rows = []
    for (init, seconds), theirs in THESIS_BY_MICROPHONES.items():
        ours = (thesis(cut(each, seconds), init=init) for each in conditions)
        rows.append([f"`{init}`, {f'{seconds} s' if seconds else 'whole'}", *ours, *theirs])
    header = ["Start, length", "One", "Four, beamformed", "Four, with delays"]
    page.table("microphones", [*header, "*Thesis: one*", "*Thesis: beamformed*"], rows)


def bottleneck(lab: Lab, page: Page) -> None:
    """Table 8.1."""
    conditions = lab.whole("meeting"), _without_delays(lab.arrays), lab.arrays
    rows = [
        [name, *(speaker_error(run(engine, each, **settings)) for each in conditions), *theirs]
        for name, (engine, settings, theirs) in RIVALS.items()
    ]
    header = ["System", "`meeting`", "`array`, beamformed", "`array`, with delays"]
    page.table("bottleneck", [*header, "*Thesis: beamformed*", "*Thesis: with delays*"], rows)


def many(lab: Lab, page: Page) -> None:
    """Chapter 8's open question: a meeting of 20, spliced from the hour."""
    meeting, rows = [condensed(lab.whole("hour")[0], speakers=20, seconds=28)], []
    regression = {"`icsi`, regression start": ("icsi", {"init": "regression"}, None)}
    for name, (engine, settings, _) in (regression | RIVALS).items():
        totals = run(engine, meeting, **settings)
        rows.append([name, speaker_error(totals), totals.output_speakers])
    page.table("many", ["System", "Speaker error", "Speakers found, of 20"], rows)


def _without_delays(excerpts: list[Excerpt]) -> list[Excerpt]:
    return [replace(each, job=replace(each.job, delays=None)) for each in excerpts]
