"""Live error rates beside the offline ones, streams per core, and the cost of long streams."""

import argparse
import resource
import time

import whowhen
from benchmarks.corpus import REAL_KINDS, add_simulation_arguments, data, recordings_in, simulated
from benchmarks.measure import print_table
from whowhen.audio.live import live_blocks
from whowhen.frames import RATE
from whowhen.scoring import Score

KINDS = ("meeting", "broadcast", "call")
PART_SECONDS = 1200


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_simulation_arguments(parser)
    parser.add_argument("--engine")
    parser.add_argument("--delay", type=float, default=2.0)
    parser.add_argument("--hours", type=int, help="instead, follow `hour` this many times over")
    arguments = parser.parse_args()
    diarizer = whowhen.Diarizer(arguments.engine)
    (_endurance if arguments.hours else _accuracy)(diarizer, arguments)


def _accuracy(diarizer: whowhen.Diarizer, arguments: argparse.Namespace) -> None:
    recordings = simulated(arguments, KINDS) + recordings_in(data("audio/real"))
    rows = []
    for kind in KINDS + REAL_KINDS:
        live, offline, heard, spent = Score(), Score(), 0.0, 0.0
        for recording in (each for each in recordings if each.kind == kind):
            stream, start = whowhen.Stream(diarizer, delay=arguments.delay), time.process_time()
            turns = [turn for block in live_blocks(recording.audio) for turn in stream.feed(block)]
            result = whowhen.Diarization((*turns, *stream.close()))
            spent += time.process_time() - start
            whole = diarizer.diarize(recording.audio)
            heard += whole.duration
            live += whowhen.score(recording.reference, result, uem=recording.uem)
            offline += whowhen.score(recording.reference, whole, uem=recording.uem)
        rows.append(
            (kind, f"{100 * live.der:.1f}", f"{100 * offline.der:.1f}", f"{heard / spent:.0f}")
        )
    print_table(("Kind", "Live DER", "Offline DER", "Streams per core"), rows)


def _endurance(diarizer: whowhen.Diarizer, arguments: argparse.Namespace) -> None:
    [hour] = simulated(arguments, ["hour"])
    stream = whowhen.Stream(diarizer, delay=arguments.delay)
    rows, heard, start = [], 0.0, time.process_time()
    for block in (block for _ in range(arguments.hours) for block in live_blocks(hour.audio)):
        stream.feed(block)
        heard += len(block) / RATE
        if heard > PART_SECONDS * (len(rows) + 1) - 1:
            cost, start = (time.process_time() - start) / PART_SECONDS, time.process_time()
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            rows.append((f"{heard / 60:.0f}", f"{1000 * cost:.1f}", f"{peak:.0f}"))
    print_table(("Minutes", "CPU ms per second", "Peak MB"), rows)


if __name__ == "__main__":
    main()
