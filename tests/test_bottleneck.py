"""The information bottleneck against its definition."""

from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy.stats import entropy
from sklearn.metrics import adjusted_rand_score, mutual_info_score

import whowhen
from whowhen.audio.decode import open_audio
from whowhen.clustering import bottleneck
from whowhen.clustering.relevance import (
    cepstral_relevance,
    delay_relevance,
    joint_distribution,
    realigned,
)
from whowhen.engines.registry import load_engine
from whowhen.job import Job
from whowhen.options import Options

BETA = 10


def counts_of(truth, seed=0):
    """A histogram for each piece, drawn from its speaker's distribution."""
    rng = np.random.default_rng(seed)
    speakers = rng.dirichlet(np.full(30, 0.3), max(truth) + 1)
    return np.array([rng.multinomial(rng.integers(100, 250), speakers[one]) for one in truth])


def joint_of(truth, seed=0):
    counts = counts_of(truth, seed)
    return counts / counts.sum()


def objective(joint, labels):
    clusters = bottleneck.summed(joint, labels)
    return bottleneck.information(clusters) - entropy(clusters.sum(axis=1)) / BETA


def test_information_agrees_with_scikit_learn():
    counts = counts_of([0, 1, 2, 1])
    expected = mutual_info_score(None, None, contingency=counts)
    assert bottleneck.information(counts / counts.sum()) == pytest.approx(expected)


def test_a_merge_costs_the_weighted_jensen_shannon_divergence():
    pair = joint_of([0, 1, 2])[:2]
    mass = pair.sum(axis=1)
    divergence = entropy(pair.sum(axis=0)) - mass @ entropy(pair, axis=1) / mass.sum()
    expected = mass.sum() * (divergence - entropy(mass) / BETA)
    assert bottleneck.merge_costs(pair[0], pair[1:], BETA) == pytest.approx([expected])


@pytest.mark.parametrize("seed", range(3))
def test_each_merge_is_the_best_of_all(seed):
    joint = joint_of(np.arange(10) % 3, seed)
    for before, after in pairwise(bottleneck.partitions(joint, BETA)):
        merges = (np.where(before == b, a, before) for a, b in combinations(set(before), 2))
        best = max(objective(joint, labels) for labels in merges)
        assert objective(joint, after) == pytest.approx(best, abs=1e-6)


def test_many_pieces_are_merged_in_stretches_first():
    truth = np.arange(900) // 7 % 4
    *_, four, _, _, one = bottleneck.partitions(joint_of(truth), BETA)
    assert adjusted_rand_score(truth, four) == 1
    assert not one.any()


@pytest.mark.parametrize(("nmi", "fewest", "size"), [(0.85, 1, 4), (0.01, 1, 2), (0.01, 5, 5)])
def test_the_fewest_clusters_that_keep_enough_information_are_chosen(nmi, fewest, size):
    joint = joint_of(np.arange(40) % 4)
    kept = bottleneck.selected(joint, bottleneck.partitions(joint, BETA), nmi, fewest, 10)
    assert [labels.max() + 1 for labels in kept] == list(range(10, size - 1, -1))


def test_the_sequential_pass_repairs_misplaced_pieces():
    truth = np.arange(30) % 3
    joint, start = joint_of(truth), np.r_[(truth[:7] + 1) % 3, truth[7:]]
    assert bottleneck.sequential(joint, start, BETA).tolist() == truth.tolist()


@pytest.mark.parametrize("relevance_of", [cepstral_relevance, delay_relevance])
def test_realignment_moves_a_change_off_the_grid_of_pieces(relevance_of):
    truth = np.repeat([0, 1], [1070, 930])
    frames = np.random.default_rng(0).normal(0, 0.3, (2000, 3)) + 5 * truth[:, None]
    relevance = relevance_of(frames.astype(np.float32), np.full(10, 200))
    start = np.repeat([0, 1], 1000)
    assert joint_distribution(relevance, start).sum(axis=1) == pytest.approx(0.5, abs=1e-4)
    assert realigned(relevance, start, 250).tolist() == truth.tolist()


def test_delays_tell_apart_two_seats_of_one_voice(example):
    john = [t for t in whowhen.load(example.with_suffix(".rttm")).turns if t.speaker == "john"]
    seconds = np.arange(8400) / 100
    delays = np.where(seconds[:, None] < john[len(john) // 2].start, 4.0, -3.0)
    job = Job(open_audio(example), speech=[(turn.start, turn.end) for turn in john])
    engine = load_engine("ib", Options())
    assert len(engine(job).speakers) == 1
    assert len(engine(replace(job, delays=delays)).speakers) == 2


def test_the_history_runs_from_ten_clusters_to_the_result(example):
    diarizer = whowhen.Diarizer(engine="ib")
    result = diarizer.diarize(example, keep_history=True)
    sizes = [len({turn.speaker for turn in row}) for row in result.history]
    assert sizes[0] == 10
    assert sizes == sorted(sizes, reverse=True)
    assert result.history[-1] == result.turns
    assert diarizer.diarize(example).history == ()
