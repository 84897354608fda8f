import csv
import json
import random
import re
import shutil
import subprocess
from itertools import permutations

import pytest

import whowhen
from whowhen import Diarization, InputError, OptionError, Turn
from whowhen.formats import load_uem
from whowhen.scoring import Comparison, Score, score

PARTS = ("scored", "missed", "false_alarm", "confusion")


def turns(*triples, recording="r"):
    return Diarization(tuple(Turn(*triple) for triple in triples), recording)


def random_turns(rng, prefix, *, step=0.001, self_overlap=True):
    found = []
    for speaker in range(rng.randint(1, 4)):
        time = 0.0
        for _ in range(rng.randint(1, 8)):
            start = max(time + rng.uniform(-1 if self_overlap else 0.1, 6), 0)
            time = start + rng.uniform(0.2, 5)
            found.append((*(round(t / step) * step for t in (start, time)), f"{prefix}{speaker}"))
    return turns(*found)


def md_eval(*arguments):
    """Each recording's seconds of the four parts."""
    if not shutil.which("sctk"):
        pytest.skip("NIST's md-eval (Debian's sctk) is not installed")
    command = ["sctk", "md-eval", "-af", *map(str, arguments)]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    titles = ("SCORED SPEAKER TIME", "MISSED SPEAKER TIME", "FALARM SPEAKER TIME", "ERROR TIME")
    return {
        name.removeprefix("f="): (
            [float(re.search(rf"{title} = *([\d.]+)", block)[1]) for title in titles],
            float(re.search(r"DIARIZATION ERROR = *([\d.]+)", block)[1]),
        )
        for name, block in re.findall(r"Diarization for (\S+) \*\*\*(.*?)`\(", report, re.S)
    }


@pytest.mark.parametrize("collar", [0, 0.25])
@pytest.mark.parametrize("skip_overlap", [False, True])
def test_agrees_with_md_eval_on_random_recordings(cli, tmp_path, collar, skip_overlap):
    rng = random.Random(1)
    reference, output, uem = (tmp_path / name for name in ("r.rttm", "o.rttm", "a.uem"))
    with reference.open("w") as truth, output.open("w") as found, uem.open("w") as regions:
        for number in range(40):
            for file, prefix in ((truth, "true"), (found, "found")):
                for t in (Turn(70, 75, f"{prefix}0"), *random_turns(rng, prefix).turns):
                    times = f"{t.start:.3f} {t.end - t.start:.3f}"
                    file.write(f"SPEAKER r{number} 1 {times} <NA> <NA> {t.speaker} <NA> <NA>\n")
            for kind, subtype in (("NOSCORE", "<NA>"), ("NON-LEX", "laugh"))[: number % 3]:
                start = rng.uniform(0, 30)
                truth.write(f"{kind} r{number} 1 {start:.4f} 0.7 <NA> {subtype} true0 <NA>\n")
            cuts = sorted(rng.uniform(0, 60) for _ in range(3))
            regions.write(
                f"r{number} 1 {cuts[0]:.4f} {cuts[1]:.4f}\nr{number} 1 {cuts[2]:.4f} 80\n"
            )

    theirs = md_eval("-r", reference, "-s", output, "-u", uem, "-c", collar, *["-1"] * skip_overlap)
    options = ["--uem", uem, "--collar", collar, "--json", *["--skip-overlap"] * skip_overlap]
    report = json.loads(cli("score", reference, output, *options).out)
    ours = report["recordings"] | {"ALL": report["overall"]}
    assert ours.keys() == theirs.keys()
    for name, (seconds, der) in theirs.items():
        assert [ours[name][part] for part in PARTS] == pytest.approx(seconds, abs=0.0051), name
        assert 100 * ours[name]["der"] == pytest.approx(der, abs=0.01), name


def test_gives_the_published_figures_of_md_eval_and_dscore(shared):
    folder = shared / "formats" / "scorers"
    for case in csv.DictReader((folder / "EXPECTED.tsv").read_text().splitlines(), delimiter="\t"):
        if case["set"] == "dscore":
            sides = (whowhen.load(folder / "dscore" / f"{side}.rttm") for side in ("ref", "sys"))
            totals = score(*sides, uem=[(0, 43)])
        else:
            sides = (whowhen.load(folder / f"{case['set']}.{side}.rttm") for side in ("ref", "sys"))
            (uem,) = load_uem(folder / f"{case['set']}.uem").values()
            totals = score(*sides, uem=uem, skip_overlap=True)
        # dscore counts JER in frames of 10 ms.
        ours, tolerance = (totals.jer, 0.05) if "JER" in case["metric"] else (totals.der, 0.005)
        assert 100 * ours == pytest.approx(float(case["expected"]), abs=tolerance), case


@pytest.mark.parametrize("seed", range(30))
def test_agrees_with_counting_frames_under_every_mapping(seed):
    rng = random.Random(seed)
    reference, output = (random_turns(rng, prefix, step=0.25) for prefix in "ab")
    truth, found = (
        [
            {
                n
                for t in side.turns
                if t.speaker == who
                for n in range(int(4 * t.start), int(4 * t.end))
            }
            for who in side.speakers
        ]
        for side in (reference, output)
    )
    pairings = [
        list(zip(truth, order, strict=True))
        for order in permutations([*found, *[set()] * 4][:4], len(truth))
    ]
    right = max(sum(len(a & b) for a, b in pairs) for pairs in pairings)
    jer = min(sum(1 - len(a & b) / len(a | b) for a, b in pairs) for pairs in pairings) / len(truth)
    most = sum(max(sum(n in own for own in side) for side in (truth, found)) for n in range(400))

    totals = score(reference, output)
    assert totals.der == pytest.approx((most - right) / sum(map(len, truth)))
    assert totals.jer == pytest.approx(jer)
    assert score(reference, reference, collar=0.25).der == 0


def test_agrees_with_pyannote_metrics():
    from pyannote.core import Segment, Timeline
    from pyannote.metrics.diarization import DiarizationErrorRate

    rng = random.Random(2)
    for _ in range(10):
        sides = [random_turns(rng, prefix, self_overlap=False) for prefix in "ab"]
        uem = Timeline([Segment(0, 100)])
        theirs = DiarizationErrorRate()(*map(whowhen.to_pyannote, sides), uem=uem)
        assert score(*sides).der == pytest.approx(theirs)


def test_speakers_are_mapped_before_collars_are_removed():
    spoken = [(0, 1, "A"), (2, 3, "A"), (4, 5, "A"), (6, 7, "A"), (10, 13, "B")]
    output = turns(*((start, end, "x") for start, end, _ in spoken))
    assert score(turns(*spoken), output, collar=0.25).der == pytest.approx(5 / 9)


def test_without_a_uem_the_extent_of_both_sides_counts():
    assert score(turns((5, 20, "A")), turns((0, 20, "x"))).der == pytest.approx(1 / 3)


def test_a_speakers_own_overlap_counts_once():
    totals = score(turns((0, 6, "A"), (4, 10, "A")), turns((0, 10, "x"), (2, 3, "x")))
    assert (totals.scored, totals.der) == (10, 0)


def test_nothing_to_score_is_defined():
    short = turns((0, 0.4, "A"))
    assert score(short, short, collar=0.25).der == 0
    assert score(short, turns((5, 6, "x")), collar=0.25).der == 1
    assert score(turns(), turns()).as_dict()["jer"] == 0
    assert score(short, turns(), uem=[]).scored == 0


def test_scores_pool_seconds_rather_than_rates():
    long, short = turns((0, 90, "A")), turns((0, 10, "A"))
    pooled = sum([score(long, long), score(short, turns())])
    assert pooled == Score(100, 10, 0, 0, 1, 2, 1, recordings=2, exact_counts=1)
    assert (pooled.der, pooled.jer) == (0.1, 0.5)


def test_a_comparison_tells_where_the_errors_are():
    reference = turns((0, 4, "A"), (4, 9, "B"))
    comparison = Comparison(reference, turns((1, 5, "x"), (5, 10, "y"), (20, 21, "z")))
    assert comparison.mapping == {"x": "A", "y": "B"}
    expected = {"missed": [(0, 1)], "false_alarm": [(9, 10), (20, 21)], "confusion": [(4, 5)]}
    assert comparison.errors == expected


def test_impossible_input_is_refused():
    with pytest.raises(OptionError, match="collar"):
        score(turns(), turns(), collar=float("nan"))
    with pytest.raises(InputError, match="ends before it starts"):
        score(turns((2, 1, "A")), turns())
    crowd = turns(*((n, n + 1, str(n)) for n in range(5001)))
    with pytest.raises(InputError, match="pairs of speakers"):
        score(crowd, crowd)


@pytest.fixture
def save(tmp_path):
    def write(path, recording, spoken=((0, 10, "A"),)):
        whowhen.save(turns(*spoken, recording=recording), tmp_path / path)
        return tmp_path / path

    return write


def test_the_table_has_a_row_for_each_recording(cli, save):
    run = cli("score", save("r.rttm", "talk"), save("o.rttm", "talk", [(0, 5, "x"), (5, 8, "y")]))
    rows = [line.split() for line in run.out.splitlines()]
    figures = ["10.00", "20.00%", "0.00%", "30.00%", "50.00%", "50.00%", "2", "of", "1"]
    assert (rows[2], rows[-1], run.err) == (["talk", *figures], ["Overall", *figures], "")


def test_folders_pair_across_formats_subfolders_and_awkward_names(cli, save, tmp_path):
    for name, length in (("a/x", 4), ("b/x", 8), ("my talk.v2 é [1]", 2)):
        save(f"truth/{name}.rttm", name.rpartition("/")[2], [(0, length, "A")])
        save(f"found/{name}.json", name, [(0, length, "B")])
    save("truth/flat.rttm", "flat")
    save("found/deep/flat.json", "deep/flat")
    run = cli("score", tmp_path / "truth", tmp_path / "found", "--json")
    report = json.loads(run.out)
    assert (len(report["recordings"]), report["overall"]["der"], run.err) == (4, 0, "")


def test_recordings_without_a_partner_are_named(cli, save, tmp_path):
    for path in ("truth/both", "truth/forgotten", "found/both", "found/stray"):
        save(f"{path}.rttm", path.partition("/")[2])
    run = cli("score", tmp_path / "truth", tmp_path / "found", "--json")
    assert json.loads(run.out)["recordings"]["forgotten"]["missed"] == 10
    assert re.search("all missed: forgotten.*not scored: stray", run.err, re.S)

    run = cli("score", tmp_path / "truth", save("other.rttm", "other"))
    assert (run.code, run.out) == (1, "")
    assert re.search("both, forgotten.*other", run.err)


def test_two_single_recordings_pair_with_a_warning(cli, save):
    run = cli("score", save("r.rttm", "one"), save("o.rttm", "two"), "--json")
    assert json.loads(run.out)["overall"]["der"] == 0
    assert re.search("ids differ.*one.*two", run.err)


def test_an_empty_output_is_all_missed(cli, save):
    run = cli("score", save("r.rttm", "talk"), save("o.rttm", "talk", []), "--json")
    assert (run.code, json.loads(run.out)["overall"]["der"]) == (0, 1)


def test_a_uem_for_other_recordings_is_refused(cli, save, tmp_path):
    (tmp_path / "a.uem").write_text("elsewhere 1 0 5\n")
    run = cli("score", *[save("r.rttm", "talk")] * 2, "--uem", tmp_path / "a.uem")
    assert run.code == 1
    assert re.search("elsewhere.*talk", run.err)
