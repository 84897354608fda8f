"""Redo the papers' experiments, and refresh the tables and plots of docs/experiments.md.

Each table is saved as soon as it is done, so name the remaining experiments to resume.
"""

import argparse
import time
from pathlib import Path

from benchmarks.corpus import add_simulation_arguments
from benchmarks.experiments import broadcasts, rivals, search, starts
from benchmarks.experiments.lab import Lab
from benchmarks.experiments.page import Page
from whowhen.workers import one_blas_thread

EXPERIMENTS = {
    "length": starts.length,
    "sensitivity": starts.sensitivity,
    "search": search.search,
    "start": starts.start,
    "truth": starts.truth,
    "microphones": rivals.microphones,
    "bottleneck": rivals.bottleneck,
    "many": rivals.many,
    "linkage": broadcasts.linkage,
    "strategies": broadcasts.strategies,
}
PAGE = Path(__file__).parents[2] / "docs" / "experiments.md"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help=f"default: all of {', '.join(EXPERIMENTS)}")
    parser.add_argument("--page", type=Path, default=PAGE, help="plots go in a folder beside it")
    add_simulation_arguments(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(EXPERIMENTS):
        parser.error(f"no experiment is called {unknown.pop()}")
    lab, page = Lab(arguments), Page(arguments.page)
    with one_blas_thread():
        for name in arguments.names or EXPERIMENTS:
            before = time.process_time()
            EXPERIMENTS[name](lab, page)
            print(f"{name}: {time.process_time() - before:.0f} s of CPU\n", flush=True)


if __name__ == "__main__":
    main()
