"""Write the voiceprints of training speakers by which likeness is judged.

python -m training.cohort PREPARED...

They come from the shipped networks, so run this after exporting either.
"""

import argparse
from pathlib import Path

import numpy as np

from training.corpus import load_clips
from training.speakers import Speakers
from whowhen.clustering.voices import unit
from whowhen.models.cohort import COHORT_FILE
from whowhen.models.excerpts import ExcerptNetwork
from whowhen.models.rows import VoiceprintNetwork, colourless


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prepared", type=Path, nargs="+")
    clips = load_clips(parser.parse_args().prepared)
    crops = Speakers.for_fitting(clips).sample(np.random.default_rng(2))
    by_rows, by_excerpts = VoiceprintNetwork(), ExcerptNetwork()
    rows = unit(np.stack([by_rows(crop[None]).sum(axis=0, dtype=np.float32) for crop in crops]))
    excerpts = unit(np.stack([by_excerpts(colourless(crop)) for crop in crops]))
    np.savez(COHORT_FILE, rows=rows.astype(np.float16), excerpts=excerpts.astype(np.float16))


if __name__ == "__main__":
    main()
