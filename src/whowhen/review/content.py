"""The data that the page shows. All scoring is done here, never in the browser."""

from collections.abc import Sequence
from itertools import count, pairwise
from typing import Any

from whowhen.formats.json import to_document
from whowhen.formats.palette import COLOURS
from whowhen.formats.prose import is_spaced
from whowhen.scoring import Comparison
from whowhen.timeline import Diarization, Span


def content(
    result: Diarization, reference: Diarization | None, collar: float, uem: Sequence[Span] | None
) -> dict[str, Any]:
    """The result, the reference, and each iteration of the clustering, with their errors."""

    def compared(output: Diarization) -> dict[str, Any] | None:
        if reference is None:
            return None
        comparison = Comparison(reference, output, collar=collar, uem=uem)
        totals, errors = comparison.score, comparison.errors
        shares = {kind: totals.share(getattr(totals, kind)) for kind in errors}
        rates = {"der": totals.der, "jer": totals.jer, **shares}
        return {"rates": rates, "errors": errors, "mapping": list(comparison.mapping.items())}

    iterations = [Diarization(turns) for turns in result.history]
    return {
        "result": to_document(result),
        "spaces": "0" + "".join("01"[is_spaced(*pair)] for pair in pairwise(result.words)),
        "comparison": compared(result),
        "reference": reference and _lanes(reference),
        "collar": collar,
        "iterations": [
            {"lanes": _lanes(each), "colours": colours, "comparison": compared(each)}
            for each, colours in zip(iterations, _lasting_colours(iterations, result), strict=True)
        ],
        "palette": COLOURS,
    }


def _lanes(result: Diarization) -> list[tuple[str, list[Span]]]:
    lanes: dict[str, list[Span]] = {name: [] for name in result.speakers}
    for turn in result.turns:
        lanes[turn.speaker].append((turn.start, turn.end))
    return list(lanes.items())


def _lasting_colours(iterations: Sequence[Diarization], result: Diarization) -> list[list[int]]:
    """A colour for each cluster of each iteration: that of the cluster which it goes on to be."""
    unused = count()
    later, colours = result, {name: next(unused) for name in result.speakers}
    rows = []
    for iteration in reversed(iterations):
        heirs = Comparison(later, iteration).mapping
        colours = {
            name: colours[heirs[name]] if name in heirs else next(unused)
            for name in iteration.speakers
        }
        rows.append(list(colours.values()))
        later = iteration
    return rows[::-1]
