import os
import subprocess
import sys
from itertools import groupby, product

import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from whowhen.clustering.hmm.fast_match import divergences
from whowhen.kernels.tiles import joined, tiled
from whowhen.models.decoder import decode
from whowhen.models.gmm import (
    Gmm,
    fit,
    log_likelihoods,
    posteriors,
    refined,
    statistics,
    variance_floor,
)
from whowhen.models.merge_test import Fitted, merge_score


def random_gmm(rng, components, features):
    shape = (components, features)
    weights = rng.dirichlet(np.full(components, 5))
    return Gmm(weights, rng.normal(size=shape), rng.uniform(0.5, 2, shape))


def drawn(rng, gmm, frames):
    chosen = rng.choice(len(gmm), frames, p=gmm.weights)
    return rng.normal(gmm.means[chosen], np.sqrt(gmm.variances[chosen])).astype(np.float32)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("frames", "components", "features"), [(63, 1, 1), (1001, 5, 19)])
def test_em_and_scores_agree_with_scikit_learn(frames, components, features):
    rng = np.random.default_rng(frames)
    start = random_gmm(rng, components, features)
    data = drawn(rng, start, frames)
    theirs = GaussianMixture(
        components,
        covariance_type="diag",
        max_iter=4,
        tol=0,
        reg_covar=0,
        weights_init=start.weights,
        means_init=start.means,
        precisions_init=1 / start.variances,
    ).fit(data.astype(float))
    ours = refined(start, data, 0, steps=4)
    assert ours.weights == pytest.approx(theirs.weights_, abs=1e-4)
    assert ours.means == pytest.approx(theirs.means_, abs=1e-3)
    assert ours.variances == pytest.approx(theirs.covariances_, rel=1e-3)
    assert log_likelihoods(ours, data) == pytest.approx(theirs.score_samples(data), rel=1e-4)
    assert posteriors(ours, data) == pytest.approx(theirs.predict_proba(data), abs=1e-3)


def test_padding_counts_for_nothing():
    rng = np.random.default_rng(0)
    gmm = random_gmm(rng, 3, 4)
    data = drawn(rng, gmm, 100)
    whole, parts = statistics(gmm, data), statistics(gmm, joined(tiled(data[:7]), tiled(data[7:])))
    assert parts.counts.sum() == pytest.approx(100)
    assert parts.squares == pytest.approx(whole.squares, rel=1e-4)
    assert parts.log_likelihood == pytest.approx(log_likelihoods(gmm, data).sum(), rel=1e-5)


def test_splitting_finds_separate_modes():
    truth = Gmm(np.full(3, 1 / 3), np.array([[-9.0], [0], [12]]), np.ones((3, 1)))
    data = drawn(np.random.default_rng(0), truth, 3000)
    found = fit(data, 3, variance_floor(data), steps=60)
    assert np.sort(found.means[:, 0]) == pytest.approx([-9, 0, 12], abs=0.2)


@pytest.mark.parametrize("frames", [1, 3, 200])
def test_identical_frames_and_far_outliers_stay_finite(frames):
    data = np.full((frames, 2), 5, np.float32)
    gmm = fit(data, 4, variance_floor(data))
    assert np.isfinite(log_likelihoods(gmm, np.array([[5, 5], [1e6, -1e6]]))).all()


def test_the_merge_test_joins_one_source_and_not_two():
    rng = np.random.default_rng(1)
    sources = [random_gmm(rng, 8, 10) for _ in range(2)]
    samples = [drawn(rng, sources[index], 3000) for index in (0, 0, 1)]
    floor = variance_floor(np.concatenate(samples))
    first, same, other = (Fitted.of(fit(each, 4, floor), tiled(each)) for each in samples)
    assert merge_score(first, same, floor)[0] > 0 > merge_score(first, other, floor)[0]


def test_fast_match_is_exact_for_single_gaussians():
    rng = np.random.default_rng(2)
    f, g = random_gmm(rng, 1, 6), random_gmm(rng, 1, 6)
    gap = (f.means - g.means) ** 2
    exact = 0.5 * ((f.variances + gap) / g.variances + (g.variances + gap) / f.variances - 2).sum()
    assert divergences([f, g]) == pytest.approx(np.array([[0, exact], [exact, 0]]), rel=1e-4)


@pytest.mark.parametrize("seed", range(40))
def test_decoder_agrees_with_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    classes, frames = rng.integers(2, 4), rng.integers(4, 8)
    scores = rng.normal(size=(classes, frames)).astype(np.float32)
    shortest, cost = rng.integers(1, 5, classes).tolist(), rng.choice([0, 0.7])

    def worth(path):
        lengths = [(label, len(list(run))) for label, run in groupby(path)]
        if any(length < shortest[label] for label, length in lengths):
            return -np.inf
        return scores[path, range(frames)].sum() - cost * len(lengths)

    best = max(map(worth, product(range(classes), repeat=frames)))
    assert worth(decode(scores, shortest, switch_cost=cost)) == pytest.approx(best, abs=1e-5)


def test_decoder_gives_too_few_frames_to_the_best_class():
    assert decode(np.array([[3.0, 0, 0], [0, 2, 2]]), 250).tolist() == [1, 1, 1]
    assert len(decode(np.zeros((2, 0)), 250)) == 0


def test_compilation_is_announced_only_when_it_happens(tmp_path):
    program = (
        "import logging, numpy; logging.basicConfig(level='INFO');"
        "from whowhen.kernels.tiles import tiled; tiled(numpy.ones((2, 2)))"
    )
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    runs = [
        subprocess.run(
            [sys.executable, "-c", program], env=environment, capture_output=True, check=True
        )
        for _ in range(2)
    ]
    assert [run.stderr.count(b"Compiling") for run in runs] == [1, 0]
