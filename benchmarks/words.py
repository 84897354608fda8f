"""How many words get the right speaker on simulated recordings, and how fast they get one.

The simulation has no transcript, so each true turn is cut into stretches as long as words. They
have no punctuation that could help. Words during which two people speak are left out.
"""

import argparse
import random
import time
from collections.abc import Sequence

import whowhen
from benchmarks.corpus import SIMULATED_KINDS, add_simulation_arguments, simulated
from benchmarks.measure import print_table
from whowhen import Diarization, Turn, Word
from whowhen.scoring import Comparison

WORD_SECONDS = (0.15, 0.55)
MANY_WORDS = 100_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_simulation_arguments(parser)
    parser.add_argument("--engine")
    parser.add_argument("--kinds", nargs="+", choices=SIMULATED_KINDS, default=["broadcast"])
    arguments = parser.parse_args()
    diarizer, rng = whowhen.Diarizer(arguments.engine), random.Random(0)
    counts = {}
    for recording in simulated(arguments, arguments.kinds):
        truth, result = recording.reference, diarizer.diarize(recording.audio)
        words, mapping = true_words(truth.turns, rng), Comparison(truth, result).mapping
        right = [
            mapping.get(found.speaker or "") == word.speaker
            for word, found in zip(words, whowhen.with_words(result, words).words, strict=True)
            if sum(t.start < word.end and word.start < t.end for t in truth.turns) == 1
        ]
        counts[recording.name] = sum(right), len(right)
    counts["**Together**"] = sum(c[0] for c in counts.values()), sum(c[1] for c in counts.values())
    rows = [(name, total, f"{right / total:.1%}") for name, (right, total) in counts.items()]
    print_table((f"{diarizer.engine_name}, simulated", "Words", "Right speaker"), rows)

    turns = tuple(Turn(3.5 * n, 3.5 * n + 3.7, str(n % 30)) for n in range(MANY_WORDS // 8))
    words = [
        Word("word." if rng.random() < 0.1 else "word", word.start, word.end)
        for word in true_words(turns, rng)[:MANY_WORDS]
    ]
    wall, cpu = time.perf_counter(), time.process_time()
    whowhen.with_words(Diarization(turns), words)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    print(f"\n{len(words):,} words are assigned in {wall:.2f} s ({cpu:.2f} s of CPU).")


def true_words(turns: Sequence[Turn], rng: random.Random) -> list[Word]:
    """Words that fill the turns, in order of start."""
    words = []
    for turn in turns:
        start = turn.start
        while start < turn.end - 0.05:
            end = min(start + rng.uniform(*WORD_SECONDS), turn.end)
            words.append(Word("word", start, end, turn.speaker))
            start = end
    return sorted(words, key=lambda word: word.start)


if __name__ == "__main__":
    main()
