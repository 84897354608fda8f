"""The search over K and M, and the regressions fitted to it (Imseng, 2009, 5.1 to 5.3 and 6.3)."""

from itertools import product

import numpy as np
from scipy.stats import linregress

from benchmarks.experiments.lab import Lab, cut, thesis
from benchmarks.experiments.page import Page

CLUSTERS = (4, 7, 10, 13, 16)
GAUSSIANS = (2, 3, 4, 6)
FIXED_GAUSSIANS = 4  # as in section 5.2
LEADERS = 5  # configurations of each length behind the regression of K·M
# Table 5.1: the best K, M and error by length.
THESIS_BEST = {
    100: (13, 2, 11.3),
    150: (16, 2, 10.0),
    200: (13, 3, 9.1),
    250: (7, 4, 8.4),
    300: (14, 4, 7.6),
}
# The thesis's line and correlation. It plots the second line without giving its equation.
THESIS_LINES = {
    "Seconds per Gaussian, M = 4": ("0.011x + 2.6", "0.68"),
    "Clusters K, M = 4": ("not given", "0.78"),
    "Gaussians in all, K·M": ("0.1x + 19", "0.82"),
}


def search(lab: Lab, page: Page) -> None:
    sets = {seconds: cut(lab.meetings, seconds) for seconds in THESIS_BEST}
    speech = {n: np.array([each.speech_seconds for each in sets[n]]) for n in sets}
    errors = {
        seconds: {
            (k, m): thesis(excerpts, init="uniform", clusters=k, gaussians=m)
            for k, m in product(CLUSTERS, GAUSSIANS)
        }
        for seconds, excerpts in sets.items()
    }
    ranked = {n: sorted(errors[n], key=errors[n].__getitem__) for n in sets}
    rows = [
        [f"{n} s", *order[0], errors[n][order[0]], errors[n][order[-1]], *THESIS_BEST[n]]
        for n, order in ranked.items()
    ]
    header = ["Length", "Best K", "Best M", "Its error", "Worst error"]
    page.table("search", [*header, "*Thesis: K*", "*M*", "*error*"], rows)

    best = {n: next(k for k, m in ranked[n] if m == FIXED_GAUSSIANS) for n in sets}
    samples = (
        [(x, x / (best[n] * FIXED_GAUSSIANS)) for n in sets for x in speech[n]],
        [(x, best[n]) for n in sets for x in speech[n]],
        [(speech[n].mean(), k * m) for n in sets for k, m in ranked[n][:LEADERS]],
    )
    rows = []
    for (name, theirs), points in zip(THESIS_LINES.items(), samples, strict=True):
        line = linregress(*np.transpose(points))
        equation = (
            f"{line.slope:.3f}x {'-' if line.intercept < 0 else '+'} {abs(line.intercept):.1f}"
        )
        rows.append([name, equation, f"{line.rvalue:.2f}", *theirs])
    page.table("regressions", ["Quantity", "Our line", "r", "*Thesis's line*", "*r*"], rows)

    titles, x = ["Every K and M (simulated meetings)"], "Seconds of speech per Gaussian"
    with page.plot("search", titles, x, "Speaker error, %") as (panel,):
        for (seconds, grid), marker in zip(errors.items(), "os^vD", strict=True):
            shares = [speech[seconds].mean() / (k * m) for k, m in grid]
            panel.semilogx(shares, list(grid.values()), marker, markersize=4, label=f"{seconds} s")
        panel.set_xticks([1, 2, 5, 10, 20], ["1", "2", "5", "10", "20"])
