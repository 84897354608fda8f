"""Scoring many recordings: pairing them by id, and saying which found no partner."""

import logging
from collections.abc import Collection, Mapping, Sequence

from whowhen.errors import InputError
from whowhen.formats.ids import listed, match_ids
from whowhen.scoring.comparison import score
from whowhen.scoring.totals import Score
from whowhen.timeline import Diarization, Span

log = logging.getLogger("whowhen")


def score_all(
    references: Mapping[str, Diarization],
    outputs: Mapping[str, Diarization],
    *,
    collar: float = 0.0,
    uem: Mapping[str, Sequence[Span]] | None = None,
    skip_overlap: bool = False,
) -> dict[str, Score]:
    """The `score` of every reference, by id. One that has no output is all missed."""
    partners = _partners(references, outputs)
    regions = _regions(references, uem) if uem is not None else {}
    return {
        recording: score(
            reference,
            outputs[partners[recording]] if recording in partners else Diarization(),
            collar=collar,
            uem=regions.get(recording),
            skip_overlap=skip_overlap,
        )
        for recording, reference in references.items()
    }


def _partners(
    references: Mapping[str, Diarization], outputs: Mapping[str, Diarization]
) -> dict[str, str]:
    partners = match_ids(references, outputs)
    # An empty file names no recording, so its id is only its file's name.
    spoken = {recording for recording, output in outputs.items() if output.turns}
    if spoken and not partners:
        sides = f"the reference has {listed(references)}; the output has {listed(outputs)}"
        if len(references) > 1 or len(outputs) > 1:
            raise InputError(f"no recording id is on both sides: {sides}")
        log.warning("the ids differ, and are taken to mean one recording: %s", sides)
        return dict(zip(references, outputs, strict=True))
    if absent := [name for name, each in references.items() if each.turns and name not in partners]:
        log.warning("no output, so scored as all missed: %s", listed(absent))
    if spare := spoken - set(partners.values()):
        log.warning("no reference, so not scored: %s", listed(sorted(spare)))
    return partners


def _regions(
    references: Collection[str], uem: Mapping[str, Sequence[Span]]
) -> dict[str, Sequence[Span]]:
    matches = match_ids(references, uem)
    if uem and not matches:
        raise InputError(f"the UEM has {listed(uem)}, but the reference has {listed(references)}")
    if absent := [recording for recording in references if recording not in matches]:
        log.warning("not in the UEM, so scored whole: %s", listed(absent))
    return {recording: uem[match] for recording, match in matches.items()}
