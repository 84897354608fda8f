"""One recording's output against its reference."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from whowhen.errors import InputError, OptionError
from whowhen.formats.fields import MAX_SECONDS
from whowhen.scoring.intervals import (
    TICKS_PER_SECOND,
    Grid,
    Integers,
    Speech,
    intervals_of,
    meetings,
    to_ticks,
)
from whowhen.scoring.totals import Score
from whowhen.timeline import Diarization, Span

MAX_SPEAKER_PAIRS = 25_000_000  # 5,000 speakers on each side: the mapping's time is cubic


def score(
    reference: Diarization,
    output: Diarization,
    *,
    collar: float = 0.0,
    uem: Sequence[Span] | None = None,
    skip_overlap: bool = False,
) -> Score:
    """Score one recording as md-eval does.

    `collar` seconds on each side of every reference boundary are left out, and with
    `skip_overlap` so is the time in which reference turns overlap. Only the regions of `uem`
    count; without it, everything on either side does.
    """
    return Comparison(reference, output, collar=collar, uem=uem, skip_overlap=skip_overlap).score


class Comparison:
    """What lies behind a `score`: the mapping of speakers, and where the errors are."""

    def __init__(
        self,
        reference: Diarization,
        output: Diarization,
        *,
        collar: float = 0.0,
        uem: Sequence[Span] | None = None,
        skip_overlap: bool = False,
    ) -> None:
        if not 0 <= collar <= MAX_SECONDS:
            raise OptionError(f"the collar must be 0 seconds or more, not {collar}")
        self._reference = truth = Speech.of(reference.turns)
        self._output = found = Speech.of(output.turns)
        if len(truth.names) * len(found.names) > MAX_SPEAKER_PAIRS:
            raise InputError(f"scoring is limited to {MAX_SPEAKER_PAIRS:,} pairs of speakers")

        regions = to_ticks(uem or [])
        ignored = intervals_of([zone for zone in reference.unscored if zone.kind == "NOSCORE"])
        forgiven = intervals_of(reference.unscored)
        if collar:
            collars = truth.written.reshape(-1, 1) + to_ticks([(-collar, collar)])
            forgiven = np.concatenate([forgiven, collars])
        self._grid = grid = Grid(truth.written, found.merged, regions, forgiven)
        # md-eval maps speakers over the evaluated time, before collars and overlap are removed.
        self._evaluated = (grid.depth(ignored) == 0) & ((uem is None) | (grid.depth(regions) > 0))
        self._scored = self._evaluated & (grid.depth(forgiven) == 0)
        if skip_overlap:
            self._scored &= grid.depth(truth.written) < 2

        i, j, self._meetings = meetings(truth.merged, found.merged)
        self._pairs = truth.speaker[i], found.speaker[j]
        self._shared = np.zeros((len(truth.names), len(found.names)))
        np.add.at(self._shared, self._pairs, grid.lengths(self._meetings, self._evaluated))

    @cached_property
    def score(self) -> Score:
        """The totals."""
        widths = self._grid.widths * self._scored
        seconds = {k: int(widths @ n) / TICKS_PER_SECOND for k, n in self._speaker_counts.items()}
        truth, found = self._talk_times(self._reference), self._talk_times(self._output)
        jaccard = self._shared / np.maximum(truth[:, None] + found - self._shared, 1)
        speakers = int(np.count_nonzero(truth)), int(np.count_nonzero(found))
        return Score(
            **seconds,
            jaccard_error=speakers[0] - float(jaccard[_best_pairs(jaccard)].sum()),
            reference_speakers=speakers[0],
            output_speakers=speakers[1],
            recordings=1,
            exact_counts=int(speakers[0] == speakers[1]),
        )

    @property
    def mapping(self) -> dict[str, str]:
        """The reference speaker of each output speaker that has one."""
        pairs = zip(*self._mapped, strict=True)
        return {self._output.names[j]: self._reference.names[i] for i, j in pairs}

    @property
    def errors(self) -> dict[str, list[Span]]:
        """Where time is `missed`, a `false_alarm` or a `confusion`."""
        return {
            kind: self._grid.spans((counts > 0) & self._scored)
            for kind, counts in self._speaker_counts.items()
            if kind != "scored"
        }

    @cached_property
    def _mapped(self) -> tuple[Integers, Integers]:
        return _best_pairs(self._shared)

    @cached_property
    def _speaker_counts(self) -> dict[str, Integers]:
        """How many speakers each cell adds to each total."""
        is_mapped = np.zeros(self._shared.shape, bool)
        is_mapped[self._mapped] = True
        correct = self._grid.depth(self._meetings[is_mapped[self._pairs]])
        truth = self._grid.depth(self._reference.merged)
        found = self._grid.depth(self._output.merged)
        both = np.minimum(truth, found)
        return {
            "scored": truth,
            "missed": truth - both,
            "false_alarm": found - both,
            "confusion": both - correct,
        }

    def _talk_times(self, speech: Speech) -> NDArray[np.float64]:
        lengths = self._grid.lengths(speech.merged, self._evaluated)
        return np.bincount(speech.speaker, lengths, len(speech.names)).astype(np.float64)


def _best_pairs(gains: NDArray[np.float64]) -> tuple[Integers, Integers]:
    """The one-to-one pairs of rows and columns with the largest sum, less those that add 0."""
    from scipy.optimize import linear_sum_assignment

    rows, columns = linear_sum_assignment(gains, maximize=True)
    useful = gains[rows, columns] > 0
    return rows[useful], columns[useful]
