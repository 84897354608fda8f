"""The page that shows the results: tables between `<!-- NAME -->` marks, and plots."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.measure import print_table


@dataclass(frozen=True)
class Page:
    path: Path

    def table(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Print a table and put it in the page, at the end if it has no place yet."""
        cells = [[f"{c:.1f}" if isinstance(c, float) else c for c in row] for row in rows]
        with redirect_stdout(io.StringIO()) as table:
            print_table(header, cells)
        print(table.getvalue())
        block = f"<!-- {name} -->\n{table.getvalue()}<!-- /{name} -->"
        old = self.path.read_text("utf-8") if self.path.exists() else ""
        place = re.compile(f"<!-- {name} -->.*?<!-- /{name} -->", re.DOTALL)
        new, found = place.subn(lambda _: block, old)
        self.path.write_text(new if found else f"{old}\n{block}\n", "utf-8")

    @contextmanager
    def plot(self, name: str, titles: Sequence[str], x: str, y: str) -> Iterator[Sequence[Any]]:
        """Axes side by side, one for each title, saved afterwards as plots/NAME.svg."""
        from matplotlib import style
        from matplotlib.figure import Figure

        # Text stays text, and ids are fixed, so the file is small and changes only with the data.
        with style.context(
            ["tableau-colorblind10", {"svg.fonttype": "none", "svg.hashsalt": name}]
        ):
            figure = Figure((4.2 * len(titles), 3.4), layout="constrained")
            panels = figure.subplots(1, len(titles), sharey=True, squeeze=False)[0]
            yield panels
            panels[0].set(ylabel=y, ylim=(0, None))
            for panel, title in zip(panels, titles, strict=True):
                panel.set(title=title, xlabel=x)
                panel.grid(alpha=0.25)
            series = panels[0].get_legend_handles_labels()  # the papers' lines share our colours
            panels[-1].legend(*series, frameon=False, fontsize="small", loc="upper right")
            path = self.path.parent / "plots" / f"{name}.svg"
            path.parent.mkdir(exist_ok=True)
            figure.savefig(path, metadata={"Date": None, "Creator": None})
