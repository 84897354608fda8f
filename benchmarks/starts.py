"""Speaker error of the icsi engine's starts, on short excerpts and on whole meetings.

Speech regions are the true ones, without speakers or their boundaries; the collar is 0.25 s.
"""

import argparse
from pathlib import Path

from benchmarks.experiments.lab import Lab, cut, run, speaker_error
from benchmarks.measure import print_table

SETTINGS = {
    "`init=uniform`": {"init": "uniform"},
    "`init=regression`": {"init": "regression"},
    "`init=prosodic refine=false`": {"refine": False},
    "`init=prosodic` (default)": {},
    "default, `prosody_stream=true`": {"prosody_stream": True},
}
EXCERPT_SECONDS = 100


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument(
        "--rendered",
        default="build/sim-{seed}",
        help="where each seed's recordings are, or will be rendered (default: %(default)s)",
    )
    arguments = parser.parse_args()
    columns = {}
    for seed in arguments.seeds:
        folder = Path(arguments.rendered.format(seed=seed))
        meetings = Lab(argparse.Namespace(seed=seed, rendered=folder)).whole("meeting")
        for name, seconds in ((f"{EXCERPT_SECONDS} s", EXCERPT_SECONDS), ("Whole", None)):
            excerpts = cut(meetings, seconds)
            scores = (run("icsi", excerpts, **settings) for settings in SETTINGS.values())
            columns[f"{name}, seed {seed}"] = [f"{speaker_error(each):.1f}" for each in scores]
    header = sorted(columns)
    print_table(["Settings", *header], zip(SETTINGS, *map(columns.get, header), strict=True))


if __name__ == "__main__":
    main()
