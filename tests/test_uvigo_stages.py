"""The UVigo stages against brute force and known answers."""

import numpy as np
import pytest
from scipy.cluster import hierarchy
from scipy.stats import norm

from whowhen.clustering.broadcast import changes, evidence, refinement, stopping, tree
from whowhen.clustering.broadcast.false_alarms import Adaptive, LowBic, Poisson, Strategy
from whowhen.clustering.broadcast.segments import divided, segment
from whowhen.frames import windows_of
from whowhen.models.adaptation import adapted
from whowhen.models.gmm import Gmm, posteriors
from whowhen.options import SpeakerCount

SOUNDS = np.random.default_rng(0).normal(0, 2, (8, 12))
UBM = Gmm(np.full(8, 1 / 8), SOUNDS, np.ones((8, 12)))


def talk(speakers, frames=500, seed=0):
    """Static features at an even level: each speaker says the same sounds in a way of their own."""
    rng, turns = np.random.default_rng(seed), []
    for speaker in speakers:
        voice = SOUNDS + np.random.default_rng(speaker + 1).normal(0, 1, SOUNDS.shape)
        cepstra = voice[rng.integers(8, size=frames)] + rng.normal(size=(frames, 12))
        turns.append(np.column_stack([rng.normal(0, 0.1, frames), cepstra]))
    return np.concatenate(turns).astype(np.float32)


def gathered(features, length):
    pieces = windows_of(np.ones(len(features), bool), length)
    return pieces, *evidence.gather(features, pieces, UBM)


def same_grouping(first, second):
    return len(set(zip(first, second, strict=True))) == len(set(first)) == len(set(second))


def test_a_candidate_lies_near_each_change():
    found = changes.candidates(talk([0, 1, 2, 0]))
    assert all(np.abs(found - change).min() <= 50 for change in (500, 1000, 1500))


@pytest.mark.parametrize("frames", [0, 9, 100, 150])
def test_too_few_frames_have_no_candidates(frames):
    assert not len(changes.candidates(talk([0])[:frames]))


def test_delta_bic_is_the_papers_equation():
    features = talk([0, 1])
    place, value = changes.best_change(features, 470, 2.5)

    def spread(frames):
        return (
            len(frames) / 2 * np.linalg.slogdet(np.cov(frames.T, bias=True) + 1e-3 * np.eye(13))[1]
        )

    ratio = spread(features) - spread(features[:500]) - spread(features[500:])
    assert place == 500
    assert value == pytest.approx(ratio - 130 * np.log(1000))
    assert (
        changes.best_change(talk([0, 0]), 500, 1)[1] < 0 < changes.best_change(features, 500, 1)[1]
    )


def test_map_adaptation_weighs_sixteen_frames_against_the_prior():
    prior = Gmm(np.ones(1), np.zeros((1, 2)), np.ones((1, 2)))
    assert adapted(prior, np.full((48, 2), 4.0)).means == pytest.approx(3)
    assert adapted(prior, np.zeros((0, 2))).means == pytest.approx(0)


def test_scores_from_statistics_equal_scores_frame_by_frame():
    features = talk([0, 1], 200)
    _, seen, ubm = gathered(features, 200)
    first, second = features[:200, 1:], features[200:, 1:]

    def densities(gmm):
        return norm.logpdf(second[:, None], gmm.means, np.sqrt(gmm.variances)).sum(axis=2)

    expected = (posteriors(ubm, second) * (densities(adapted(ubm, first)) - densities(ubm))).sum()
    ratios = evidence.log_ratios(evidence.voices(seen), seen)
    assert ratios[0, 1] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("segments", [12, 150])  # fewer and more than a vector's length
def test_short_score_vectors_keep_the_cosines_of_the_full_ones(segments):
    _, seen, _ = gathered(talk(np.arange(segments) % 5, 100), 100)
    full = evidence.log_ratios(evidence.voices(seen), seen).T
    vectors = evidence.score_vectors(seen)
    assert vectors @ vectors.T == pytest.approx(np.corrcoef(full), abs=1e-3)


@pytest.mark.parametrize("linkage", ["single", "complete", "average"])
def test_a_given_count_cuts_the_tree_as_scipy_does(linkage):
    _, seen, _ = gathered(talk(np.arange(40) % 9, 30), 30)
    merges = hierarchy.linkage(evidence.score_vectors(seen), linkage, "cosine")
    found = tree.cluster(seen, linkage, SpeakerCount(6, 6), stopping.PENALTY)
    assert same_grouping(found, hierarchy.fcluster(merges, 6, "maxclust"))


@pytest.mark.parametrize("speakers", [1, 2, 7, 30])
def test_the_stopping_rule_finds_the_count(speakers):
    truth = np.arange(90) % speakers
    _, seen, ubm = gathered(talk(truth, 300), 300)
    assert same_grouping(tree.cluster(seen, "average", SpeakerCount(), stopping.PENALTY), truth)
    assert same_grouping(stopping.merged(seen, ubm, SpeakerCount(), stopping.PENALTY), truth)


def test_segments_beyond_the_trees_limit_join_their_voice(monkeypatch):
    monkeypatch.setattr(tree, "MOST_LEAVES", 20)
    truth = np.arange(60) % 4
    _, seen, _ = gathered(talk(truth, 300), 300)
    assert same_grouping(tree.cluster(seen, "average", SpeakerCount(), stopping.PENALTY), truth)


@pytest.mark.parametrize(("count", "expected"), [(SpeakerCount(1, 2), 2), (SpeakerCount(6), 6)])
def test_merging_keeps_within_the_bounds(count, expected):
    _, seen, ubm = gathered(talk(np.arange(12) % 4), 500)
    assert stopping.merged(seen, ubm, count, stopping.PENALTY).max() + 1 == expected


def test_clusters_held_apart_merge_only_when_the_count_forces_it():
    _, seen, ubm = gathered(talk([0, 0, 0]), 500)
    apart = np.array([[0, 1, 0], [1, 0, 0], [0, 0, 0]], bool)
    free = stopping.merged(seen, ubm, SpeakerCount(), stopping.PENALTY, apart=apart)
    assert free[0] != free[1]
    assert free.max() == 1
    assert not stopping.merged(seen, ubm, SpeakerCount(1, 1), stopping.PENALTY, apart=apart).any()


def shaded(speakers, shades, frames):
    """The evidence of turns in which each voice has one of several slightly different shades."""
    turns = []
    for number, (speaker, shade) in enumerate(zip(speakers, shades, strict=True)):
        turn = talk([speaker], frames, seed=number)
        sounds = ((turn[:, None, 1:] - SOUNDS) ** 2).sum(axis=2).argmin(axis=1)
        turn[:, 1:] += np.random.default_rng([speaker, shade]).normal(0, 0.18, SOUNDS.shape)[sounds]
        turns.append(turn)
    return gathered(np.concatenate(turns), 25)[1:]


def test_evidence_beyond_the_most_frames_changes_no_merge():
    seen, ubm = shaded([0, 0, 1, 1], [0, 1, 0, 1], 2000)
    clusters = evidence.pooled(seen, np.arange(len(seen)) // 80)

    def groups(times, **bound):
        found = stopping.merged(times * clusters, ubm, SpeakerCount(), stopping.PENALTY, **bound)
        return found.tolist()

    assert groups(100) == [0, 1, 2, 3]
    assert groups(100, most_frames=2000) == groups(1) == [0, 0, 1, 1]


@pytest.mark.parametrize(("count", "expected"), [(SpeakerCount(), 2), (SpeakerCount(4, 4), 4)])
def test_voices_that_talk_for_very_long_are_not_split_into_shades(monkeypatch, count, expected):
    speakers, shades = np.arange(160) % 2, np.arange(160) // 2 % 2
    seen, ubm = shaded(speakers, shades, 500)
    start = np.repeat(2 * speakers + shades, 20)
    assert refinement.refine(seen, start, ubm, count, stopping.PENALTY).max() > 1
    for name, value in {"_SECTION": 320, "_TALKATIVE": 100, "AMPLE_FRAMES": 2000}.items():
        monkeypatch.setattr(refinement, name, value)
    labels = refinement.refine(seen, start, ubm, count, stopping.PENALTY)
    assert labels.max() + 1 == expected
    assert expected > 2 or same_grouping(labels[10::20], speakers)


def segments_of(truth, strategy, *, penalty=1.0, seed=0):
    features = talk(truth)
    pieces, seen, _ = gathered(features, 25)
    rng = np.random.default_rng(seed)
    return segment(
        features, pieces, seen, penalty=penalty, clr_threshold=0.3, strategy=strategy, rng=rng
    )


def test_clr_undoes_the_changes_within_one_voice():
    truth = [0, 0, 0, 1, 1, 1, 2, 2, 2]
    found = segments_of(truth, Strategy(), penalty=0.01)
    assert same_grouping(found[10::20], truth)


def test_discarding_depends_on_the_seed_alone():
    def run(seed):
        return segments_of(np.arange(30) % 5, Poisson(8, 120), seed=seed).tolist()

    assert run(1) == run(1) != run(2)
    assert run(1)[-1] < segments_of(np.arange(30) % 5, Strategy())[-1]


def test_poisson_follows_the_distribution_function_and_forgets():
    strategy, seen = Poisson(15, 120), []
    for change in range(21):
        seen.append(strategy.discard_probability(100 * change, 1))
        strategy.accepted(100 * change)
    assert seen[5::5] == pytest.approx([0.003, 0.118, 0.568, 0.917], abs=1e-3)
    assert strategy.discard_probability(20_000, 1) < 1e-6


def test_adaptive_strategies_follow_the_clr_verdicts():
    every, low = Adaptive(), LowBic()
    for confirmed in (True, False, False, False, True):
        every.judged(confirmed=confirmed)
        low.judged(confirmed=confirmed)
    assert every.discard_probability(0, 1000) == pytest.approx(0.2)
    chances = [low.discard_probability(0, value) for value in (50, 60, 70, 80, 5, 90)]
    assert chances == pytest.approx([0, 0, 0, 0, 0.2, 0])


def test_segments_are_halved_only_while_they_are_long_enough():
    assert np.bincount(divided(np.repeat([0, 1], [4, 16]), 3)).tolist() == [4, 8, 8]
    assert np.bincount(divided(np.zeros(9, int), 50)).tolist() == [4, 5]
