import itertools

import kaldi_native_fbank as kaldi
import numpy as np
import pytest
from media import RATE, babble, decoded
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.metrics import adjusted_rand_score

import whowhen
from whowhen.audio.decode import open_audio
from whowhen.audio.stream import chunks
from whowhen.clustering.greedy import agglomerate
from whowhen.clustering.likeness import people_among
from whowhen.clustering.ties import Ties, ties_of
from whowhen.clustering.voices import Voices, noise_from, summed, unit
from whowhen.features.filterbank import HAMMING, POVEY, filterbank
from whowhen.features.packing import packed, unpacked
from whowhen.models.chain import smoothed
from whowhen.models.cohort import Cohort
from whowhen.models.excerpts import ExcerptNetwork
from whowhen.models.rows import ROW, colourless
from whowhen.speech.evidence import Listener
from whowhen.speech.excerpts import excerpts_of
from whowhen.speech.local import Windows


@pytest.mark.parametrize(("name", "window"), [("povey", POVEY), ("hamming", HAMMING)])
def test_the_filterbank_is_kaldis(name, window):
    samples = babble(3) + np.random.default_rng(0).normal(0.02, 0.01, 3 * RATE).astype(np.float32)
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.frame_opts.window_type = 0, name
    options.mel_opts.num_bins = 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(RATE, samples.tolist())
    expected = np.array([bank.get_frame(i) for i in range(bank.num_frames_ready)])
    ours = filterbank(samples, window=window, floor=np.finfo(np.float32).eps)
    np.testing.assert_allclose(ours, expected, atol=5e-3)


@pytest.mark.parametrize("level", [-20, 0, 40])
def test_packing_loses_under_a_fifth_of_a_decibel(level):
    energies = np.random.default_rng(0).uniform(level - 18, level, (50, 80)).astype(np.float32)
    np.testing.assert_allclose(unpacked(packed(energies)), energies, atol=0.041)


def test_a_microphones_colour_leaves_no_trace():
    rng = np.random.default_rng(0)
    features = rng.normal(0, 1, (100, 80))
    coloured = features + rng.normal(0, 1, 80)
    np.testing.assert_allclose(colourless(coloured), colourless(features), atol=1e-9)


@pytest.mark.parametrize("seed", range(4))
def test_smoothing_equals_a_sum_over_all_paths(seed):
    rng = np.random.default_rng(seed)
    scores, switch, prior = rng.normal(0, 2, (6, 3)), rng.random(6), rng.dirichlet(np.ones(3))
    expected = np.zeros((6, 3))
    for path in itertools.product(range(3), repeat=6):
        chance = prior[path[0]] * np.exp(scores[range(6), path].sum())
        for t in range(1, 6):
            chance *= switch[t] * prior[path[t]] + (1 - switch[t]) * (path[t] == path[t - 1])
        expected[range(6), path] += chance
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(smoothed(scores, switch, prior), expected, atol=1e-5)


def test_smoothing_in_lanes_equals_smoothing_in_one(monkeypatch):
    rng = np.random.default_rng(0)
    truth = np.repeat(rng.integers(4, size=40), 37)
    scores = np.eye(4)[truth] * 1.5 + rng.normal(0, 1.5, (len(truth), 4))
    arguments = scores, np.full(len(truth), 0.01), np.full(4, 0.25)
    in_lanes = smoothed(*arguments)
    monkeypatch.setattr("whowhen.models.chain._STRETCH", 10_000)
    np.testing.assert_allclose(in_lanes, smoothed(*arguments), atol=1e-3)


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("method", ["average", "centroid"])  # the latter's scores can rise
def test_greedy_merging_agrees_with_scipy(seed, method):
    points = np.random.default_rng(seed).normal(size=(40, 3))
    members = [[i] for i in range(40)]

    def scores(i):
        if method == "centroid":
            centres = np.array([points[m].mean(axis=0) for m in members])
            return -np.linalg.norm(centres - centres[i], axis=1)
        distances = np.linalg.norm(points[members[i], None] - points, axis=2).mean(axis=0)
        return -np.array([distances[m].mean() for m in members])

    labels = agglomerate(
        40, scores, lambda i, j: members[i].extend(members[j]), above=-np.inf, fewest=5
    )
    tree = linkage(points, method)
    tree[:, 2] = np.arange(len(tree))  # cut by order of merging
    assert adjusted_rand_score(labels, fcluster(tree, 5, "maxclust")) == 1


@pytest.mark.parametrize("spread", [1.0, 4.0])
def test_likeness_is_one_for_one_voice_whatever_the_noise_and_length(spread):
    rng = np.random.default_rng(0)
    voice = rng.normal(size=4000)

    def heard(length, count=1):
        return length * voice + rng.normal(0, spread * length**0.5, (count, 4000))

    noise = noise_from(heard(10, 20), heard(10, 20), 10)
    voices = Voices(
        np.vstack([heard(4), heard(300), rng.normal(size=(1, 4000))]),
        np.array([4.0, 300, 50]),
        noise,
    )
    assert noise == pytest.approx(spread**2, rel=0.1)
    assert voices.likeness(0)[1:] == pytest.approx([1, 0], abs=0.1)


def test_sums_by_label_cross_blocks():
    rng = np.random.default_rng(0)
    prints, rows = rng.normal(size=(40_000, 3)).astype(np.float16), np.arange(0, 40_000, 2)
    labels = np.repeat(rng.integers(5, size=2000), 10)
    expected = [prints[rows[labels == k]].sum(axis=0, dtype=float) for k in range(5)]
    np.testing.assert_allclose(summed(prints, rows, labels), expected, atol=1e-2)


def test_windows_agree_although_their_local_speakers_are_swapped():
    truth = np.repeat([1, 4, 2, 0, 1], 75)  # A, both, B, nobody, A
    swapped = np.array([0, 2, 1, 3, 4, 6, 5])[truth]
    windows = Windows(np.array([0, 125]), np.eye(7)[[truth[:250], swapped[125:]]])
    anyone, two = windows.presence(375)
    np.testing.assert_allclose([anyone, two], [truth > 0, truth == 4], atol=1e-6)
    alone = np.flatnonzero(np.isin(truth, [1, 2]))
    assert alone[windows.changes(alone) > 0.5].tolist() == [0, 150, 300]
    known = np.eye(7, dtype=np.float32)[truth][:, 1:3]
    assert windows.votes(np.arange(375), known)[75:150].min() > 0.9


@pytest.mark.parametrize("step", [50, 250])
def test_clusters_are_told_apart_as_much_however_many_windows_there_are(step):
    starts = np.arange(0, 5000 - 249, step)
    local = np.tile(np.repeat([1, 1, 2, 0, 0], 10), 100)  # clusters 0 and 1 are one local speaker
    rows = np.flatnonzero(local)
    windows = Windows(starts, np.eye(7)[local[starts[:, None] + np.arange(250)]])
    apart = windows.told_apart(rows, rows // 10 % 5, 3)
    np.testing.assert_allclose(apart, [[0, 0, 1000], [0, 0, 1000], [1000, 1000, 0]], atol=1)


def test_two_common_voices_count_as_less_alike_than_two_rare_ones():
    rng = np.random.default_rng(0)
    axes = np.eye(60)
    crowd = Cohort(unit(axes[0] + np.pad(rng.normal(0, 0.15, (200, 50)), ((0, 0), (10, 0)))))
    sums = np.array([axes[0] + axes[1], axes[0] + axes[2], axes[3] + axes[4], axes[3] + axes[5]])
    plain, fair = (Voices(sums, np.full(4, 100.0), 0, others) for others in (None, crowd))
    assert plain.likeness(0)[1] == pytest.approx(plain.likeness(2)[3])
    assert fair.likeness(0)[1] < fair.likeness(2)[3] - 0.2


def test_excerpts_find_their_own_speaker_through_another_microphone(example):
    samples = decoded(example)[0][0]
    turns = [t for t in whowhen.load(example.with_suffix(".rttm")).turns if t.end - t.start > 4]
    network, prints = ExcerptNetwork(), []
    for number, turn in enumerate(turns):
        spoken = samples[round(turn.start * RATE) : round(turn.end * RATE)]
        heard = np.convolve(spoken, np.float32([1, 0, 0.8 * (-1) ** number])) * 10 ** (number % 3)
        prints.append(unit(network(colourless(filterbank(heard)))))
    nearest = (np.inner(prints, prints) - np.eye(len(turns))).argmax(axis=1)
    assert [turns[index].speaker for index in nearest] == [turn.speaker for turn in turns]


def test_changes_in_mid_speech_are_seams_and_those_at_pauses_are_turns():
    rows = np.r_[0:60, 70:90]
    labels = np.repeat([0, 1, 0, 2], 20)
    ties = ties_of(rows, labels, 3, None)
    assert ties.seams.tolist() == [[0, 2, 0], [2, 0, 0], [0, 0, 0]]
    assert np.argwhere(ties.apart).tolist() == [[0, 2], [2, 0]]


@pytest.mark.parametrize(
    ("likeness", "pairs", "people"),
    [
        (0.8, [], [0, 0, 1]),
        (0.8, [(0, 1)], [0, 1, 2]),  # similar voices that answer each other
        (0.6, [], [0, 1, 2]),
        (0.6, [(0, 2), (1, 2)], [0, 0, 1]),  # both answer a third, and never each other
    ],
)
def test_who_takes_turns_with_whom_settles_doubtful_merges(likeness, pairs, people):
    sums = np.array([[1, 0, 0], [likeness, np.sqrt(1 - likeness**2), 0], [0, 0, 1]])
    ties = Ties(np.zeros((3, 3)), np.zeros((3, 3)))
    for first, second in pairs:
        ties.apart[first, second] = ties.apart[second, first] = 20
    assert people_among([Voices(sums, np.full(3, 1500.0), 0)], ties).tolist() == people


def test_rows_do_not_depend_on_where_chunks_end():
    samples, listener = babble(45), Listener()
    whole, _, bands = listener.rows(samples)
    evidence = listener(open_audio(samples, rate=RATE))
    np.testing.assert_allclose(unpacked(evidence.bands), unpacked(bands), atol=0.1)
    ours, expected = (rows[990:1010].sum(axis=0, dtype=float) for rows in (evidence.prints, whole))
    assert np.corrcoef(ours, expected)[0, 1] > 0.99


def test_excerpts_are_cut_across_chunks():
    samples = babble(90)
    wanted = [np.array([2, 999, 1000, 2249]), np.array([5])]
    found = dict(excerpts_of(open_audio(samples, rate=RATE), wanted))
    for index, rows in enumerate(wanted):
        np.testing.assert_array_equal(found[index], samples.reshape(-1, ROW)[rows].ravel())


def test_a_few_seconds_of_one_reader_are_seldom_split(shared):
    diarizer, counts = whowhen.Diarizer("fast"), []
    for path in sorted((shared / "audio/kit/voices").iterdir())[::2]:
        opening = next(chunks(open_audio(path), 8 * RATE)).samples[0]
        counts.append(len(diarizer.diarize(opening, RATE).speakers))
    assert np.mean(np.equal(counts, 1)) > 0.95
