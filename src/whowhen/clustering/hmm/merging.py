"""The loop of training, segmenting and merging (Imseng, 2009, section 3.3)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np

from whowhen.clustering.hmm.fast_match import divergences
from whowhen.clustering.hmm.streams import Stream
from whowhen.frames import Floats, Ints
from whowhen.kernels.tiles import tiled
from whowhen.models.decoder import decode
from whowhen.models.gmm import Gmm, fit, log_likelihoods, refined
from whowhen.models.merge_test import Fitted, merge_score
from whowhen.options import SpeakerCount

_ROUNDS = 3  # of segmenting and training, at the start and after each merge
_EM_STEPS = 5
_SHORTLIST = 3  # pairs that the fast match passes on
_LONG_LIST = 200  # pairs tested before giving up: all those of 20 clusters
_WEIGHINGS = 2  # merges before which automatic weights are estimated; few pairs are left later
_MOST_WEIGHT = 1.0  # a stream that hardly varies must not outweigh the first
_FINAL_SHARE = 0.6  # of the minimum duration, in the last pass: 1.5 s for 2.5 s


@dataclass(frozen=True, eq=False)
class _Cluster:
    """Never changed, so whatever was computed from it holds for as long as it is in use."""

    rows: Ints
    models: Sequence[Fitted]
    streams: Sequence[Stream]

    @cached_property
    def scores(self) -> Floats:
        """(streams, frames)"""
        pairs = zip(self.models, self.streams, strict=True)
        return np.array([log_likelihoods(model.gmm, stream.tiles) for model, stream in pairs])


_Pair = tuple[_Cluster, _Cluster]


def segmentations(
    streams: Sequence[Stream], start: Ints, shortest: int, count: SpeakerCount
) -> Iterator[Ints]:
    """The label of each frame: at the start, after each merge, and last of all the result.

    No turn is under `shortest` frames until the last pass, which allows shorter ones.
    """
    yield start
    loop = _Loop(streams, start, count.fewest)
    loop.settle(shortest)
    for merges in range(len(loop.clusters)):
        if len(loop.clusters) <= count.fewest:
            break
        yield loop.labels()
        if merges < _WEIGHINGS:
            loop.weigh()
        if not loop.merge(forced=count.most is not None and len(loop.clusters) > count.most):
            break
        loop.settle(shortest)
    loop.settle(round(shortest * _FINAL_SHARE), rounds=1)
    yield loop.labels()


class _Loop:
    def __init__(self, streams: Sequence[Stream], start: Ints, fewest: int) -> None:
        self.streams, self.fewest = streams, fewest
        self.weights = np.array([stream.weight for stream in streams], np.float32)
        self.tested: dict[_Pair, tuple[Floats, list[Gmm]]] = {}
        self.clusters = [self._trained(np.flatnonzero(start == one)) for one in np.unique(start)]

    def labels(self) -> Ints:
        labels = np.empty(len(self.streams[0].frames), np.int32)
        for label, cluster in enumerate(self.clusters):
            labels[cluster.rows] = label
        return labels

    def settle(self, shortest: int, rounds: int = _ROUNDS) -> None:
        """Segment and train in turn. A cluster that keeps its frames keeps its model and scores."""
        for _ in range(rounds):
            scores = np.array([self.weights @ cluster.scores for cluster in self.clusters])
            labels = decode(scores, shortest)
            members = [np.flatnonzero(labels == label) for label in range(len(scores))]
            kept = [pair for pair in zip(self.clusters, members, strict=True) if len(pair[1])]
            if len(kept) < min(self.fewest, len(self.clusters)):
                return
            before = self.clusters
            self.clusters = [
                old if np.array_equal(old.rows, rows) else self._trained(rows, old)
                for old, rows in kept
            ]
            if self.clusters == before:
                return

    def merge(self, *, forced: bool) -> bool:
        """Merge the best pair, if it passes the test or if there are too many clusters."""
        alive = set(self.clusters)
        self.tested = {pair: test for pair, test in self.tested.items() if alive.issuperset(pair)}
        pairs = self._closest()
        best = max(pairs[:_SHORTLIST], key=self._score)
        if self._score(best) <= 0:
            best = max(pairs[:_LONG_LIST], key=self._score)
            if self._score(best) <= 0 and not forced:
                return False
        rows = np.union1d(best[0].rows, best[1].rows)
        models = [
            Fitted.of(gmm, tiled(stream.frames, rows))
            for gmm, stream in zip(self.tested[best][1], self.streams, strict=True)
        ]
        self.clusters = [cluster for cluster in self.clusters if cluster not in best]
        self.clusters.append(_Cluster(rows, models, self.streams))
        return True

    def weigh(self) -> None:
        """Anguera's (2006) weights: each stream's merge scores get the spread of the first's."""
        automatic = np.array([stream.automatic for stream in self.streams])
        if automatic.any() and len(self.clusters) > 2:
            spreads = np.std([self._test(pair) for pair in self._closest()[:_LONG_LIST]], axis=0)
            estimates = np.minimum(spreads[0] / np.maximum(spreads, 1), _MOST_WEIGHT)
            self.weights[automatic] = estimates[automatic]

    def _closest(self) -> list[_Pair]:
        by_stream = zip(*(cluster.models for cluster in self.clusters), strict=True)
        tables = [divergences([model.gmm for model in models]) for models in by_stream]
        table = np.tensordot(self.weights, tables, 1)
        pairs = list(combinations(self.clusters, 2))
        order = np.argsort(table[np.triu_indices(len(table), 1)], kind="stable")
        return [pairs[index] for index in order]

    def _test(self, pair: _Pair) -> Floats:
        """The pair's merge score in each stream."""
        if pair not in self.tested:
            parts = zip(pair[0].models, pair[1].models, self.streams, strict=True)
            tests = [merge_score(first, second, stream.floor) for first, second, stream in parts]
            self.tested[pair] = np.array([test[0] for test in tests]), [test[1] for test in tests]
        return self.tested[pair][0]

    def _score(self, pair: _Pair) -> float:
        return float(self.weights @ self._test(pair))

    def _trained(self, rows: Ints, old: _Cluster | None = None) -> _Cluster:
        models = []
        for index, stream in enumerate(self.streams):
            frames = tiled(stream.frames, rows)
            if old is None:
                gmm = fit(frames, stream.gaussians, stream.floor, _EM_STEPS)
            else:
                gmm = refined(old.models[index].gmm, frames, stream.floor, _EM_STEPS)
            models.append(Fitted.of(gmm, frames))
        return _Cluster(rows, models, self.streams)
