"""Who holds the floor during given stretches of time."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from whowhen.scoring.intervals import Grid, Integers, Speech, meetings, to_ticks
from whowhen.timeline import Turn

_NEAR_TIE = 0.7  # of the time that the best speaker covers; our choice


class Floor:
    """The turns of a result, sorted and in ticks, for looking up many intervals at once."""

    def __init__(self, turns: Sequence[Turn]) -> None:
        speech = Speech.of(turns)
        self.names, self.turns, self.speaker = speech.names, speech.merged, speech.speaker
        self._reached = np.maximum.accumulate(self.turns[:, 1])
        self.nested = self.turns[:, 1] < self._reached
        """Whether each turn lies inside another speaker's."""

    def meetings(self, intervals: Integers) -> tuple[Integers, Integers, Integers]:
        """Each interval and turn that share time, as two indexes, with the time that they share."""
        intervals = np.maximum(intervals, intervals[:, :1] + np.array([0, 1]))  # none empty
        order = np.argsort(intervals[:, 0], kind="stable")
        interval, turn, shared = meetings(intervals[order], self.turns)
        return order[interval], turn, shared

    def speech_in(self, intervals: Integers) -> Integers:
        """The ticks of each interval in which anybody speaks."""
        grid = Grid(self.turns, intervals)
        return grid.lengths(intervals, grid.depth(self.turns) > 0)

    def holders(self, intervals: Integers) -> Integers:
        """For each interval, who speaks most of it, or else nearest to it.

        Of speakers who cover it about equally, one whose turn is nested has it.
        """
        holders = self._nearest(intervals)
        interval, turn, shared = self.meetings(intervals)
        speaker = self.speaker[turn]
        _, pair = np.unique(interval * len(self.names) + speaker, return_inverse=True)
        covered = np.bincount(pair, shared[:, 1] - shared[:, 0])[pair]
        most = np.zeros(len(intervals))
        np.maximum.at(most, interval, covered)
        outdone = covered < _NEAR_TIE * most[interval]
        length = np.diff(self.turns[turn])[:, 0]
        order = np.lexsort((length, -covered, ~self.nested[turn], outdone, interval))
        firsts = order[np.diff(interval[order], prepend=-1) > 0]
        holders[interval[firsts]] = speaker[firsts]
        return holders

    def speaks_near(self, speaker: int, start: float, end: float) -> bool:
        """Whether a speaker talks at any time between two times in seconds."""
        turns, (first, last) = self._own_turns[speaker], to_ticks([(start, end)])[0]
        following = int(turns[1].searchsorted(first))
        return following < turns.shape[1] and bool(turns[0, following] <= last)

    @cached_property
    def _own_turns(self) -> list[Integers]:
        """Each speaker's starts and ends, as two rows."""
        order = np.argsort(self.speaker, kind="stable")
        cuts = np.searchsorted(self.speaker[order], np.arange(1, len(self.names)))
        return [np.ascontiguousarray(turns.T) for turns in np.split(self.turns[order], cuts)]

    def _nearest(self, intervals: Integers) -> Integers:
        numbers = np.arange(len(self.turns))
        last_to_end = np.maximum.accumulate(np.where(self.nested, 0, numbers))
        following = np.searchsorted(self.turns[:, 0], intervals[:, 0])
        before = last_to_end[np.maximum(following - 1, 0)]
        after = np.minimum(following, len(self.turns) - 1)
        gap_before = np.abs(intervals[:, 0] - self.turns[before, 1])
        gap_after = np.abs(self.turns[after, 0] - intervals[:, 1])
        takes_after = (following == 0) | ((following == after) & (gap_after < gap_before))
        return self.speaker[np.where(takes_after, after, before)]
