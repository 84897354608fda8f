"""The error rates of an engine, by kind of recording.

With no folder: the simulated and real evaluation sets. With folders: every audio file in them
that has an RTTM, and perhaps a UEM, of its name.
"""

import argparse
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import whowhen
from benchmarks.corpus import (
    REAL_KINDS,
    SIMULATED_KINDS,
    Recording,
    add_simulation_arguments,
    data,
    recordings_in,
    simulated,
)
from benchmarks.measure import print_table
from whowhen.scoring import Score

PEER_KINDS = ("meeting", "broadcast", "call", "solo", "exact", "turns")  # 36 recordings


def main() -> None:
    arguments = _arguments()
    diarize = _diarizer(arguments)
    scores = []
    for recording in _recordings(arguments):
        result = diarize(recording)
        if arguments.save:
            whowhen.save(result, arguments.save / f"{recording.name}.rttm")
        totals = whowhen.score(
            recording.reference,
            result,
            collar=arguments.collar,
            uem=recording.uem,
            skip_overlap=arguments.skip_overlap,
        )
        scores.append((recording.kind, totals))
        print(
            f"{recording.name}: DER {totals.der:.1%}, "
            f"confusion {totals.share(totals.confusion):.1%}, "
            f"{totals.output_speakers} speakers of {totals.reference_speakers}",
            file=sys.stderr,
        )
    overlap = "left out" if arguments.skip_overlap else "scored"
    print(f"Percent of speaker time; collar {arguments.collar:g} s; overlap {overlap}.\n")
    header = ("Kind", "DER", "Missed", "False alarm", "Confusion", "JER", "Exact count")
    print_table(header, _rows(scores))


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="*")
    add_simulation_arguments(parser)
    kinds = SIMULATED_KINDS + REAL_KINDS
    parser.add_argument(
        "--kinds", nargs="+", choices=[*kinds, "peers"], help="`peers` is the peers' 36 recordings"
    )
    parser.add_argument("--engine")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--voice-model")
    parser.add_argument("--channels", default="auto", type=lambda c: int(c) if c.isdigit() else c)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--exclusive", action="store_true")
    parser.add_argument("--true-count", action="store_true", help="give the number of speakers")
    parser.add_argument("--true-speech", action="store_true", help="give the speech regions")
    parser.add_argument("--collar", type=float, default=0.0)
    parser.add_argument("--skip-overlap", action="store_true")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the results as RTTM")
    parser.add_argument(
        "--results", type=Path, metavar="FOLDER", help="score these RTTMs, such as another tool's"
    )
    return parser.parse_args()


def _recordings(arguments: argparse.Namespace) -> list[Recording]:
    kinds = set(arguments.kinds or SIMULATED_KINDS + REAL_KINDS)
    if "peers" in kinds:
        kinds.update(PEER_KINDS)
    if arguments.folders:
        found = [recording for folder in arguments.folders for recording in recordings_in(folder)]
        return [recording for recording in found if not arguments.kinds or recording.kind in kinds]
    found = []
    if wanted := kinds.intersection(SIMULATED_KINDS):
        found += simulated(arguments, wanted)
    if wanted := kinds.intersection(REAL_KINDS):
        found += [each for each in recordings_in(data("audio/real")) if each.kind in wanted]
    return found


def _diarizer(arguments: argparse.Namespace) -> Callable[[Recording], whowhen.Diarization]:
    if arguments.results:
        return lambda recording: whowhen.load(arguments.results / f"{recording.name}.rttm")
    diarizer = whowhen.Diarizer(
        engine=arguments.engine,
        settings=dict(setting.split("=", 1) for setting in arguments.set),
        voice_model=arguments.voice_model,
        channels=arguments.channels,
        threads=arguments.threads,
        exclusive=arguments.exclusive,
    )

    def diarize(recording: Recording) -> whowhen.Diarization:
        truth = recording.reference
        return diarizer.diarize(
            recording.audio,
            speakers=len(truth.speakers) if arguments.true_count else None,
            speech=[(t.start, t.end) for t in truth.turns] if arguments.true_speech else None,
        )

    return diarize


def _rows(scores: Sequence[tuple[str, Score]]) -> list[tuple[str, ...]]:
    def row(title: str, kinds: Sequence[str]) -> tuple[str, ...]:
        totals = sum((totals for kind, totals in scores if kind in kinds), Score())
        parts = map(totals.share, (totals.missed, totals.false_alarm, totals.confusion))
        rates = (f"{100 * rate:.1f}" for rate in (totals.der, *parts, totals.jer))
        return title, *rates, f"{totals.exact_counts} of {totals.recordings}"

    def rows(kinds: Sequence[str]) -> list[tuple[str, ...]]:
        return [row(f"{k} (simulated)" if k in SIMULATED_KINDS else k, [k]) for k in kinds]

    present = list(dict.fromkeys(kind for kind, _ in scores))
    if set(PEER_KINDS).issubset(present):
        others = [kind for kind in present if kind not in PEER_KINDS]
        return [*rows(PEER_KINDS), row("**These together**", PEER_KINDS), *rows(others)]
    return rows(present) + ([row("**Together**", present)] if len(present) > 1 else [])


if __name__ == "__main__":
    main()
