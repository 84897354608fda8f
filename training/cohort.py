"""Write the voiceprints of training speakers by which likeness is judged, and the telephone's.

python -m training.cohort PREPARED...

They come from the shipped networks, so run this after exporting either.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.linalg import block_diag

from training.corpus import crop, load_clips
from training.speakers import Speakers
from whowhen.clustering.voices import unit
from whowhen.frames import RATE, Floats
from whowhen.models.cohort import COHORT_FILE, TELEPHONE_FILE
from whowhen.models.excerpts import ExcerptNetwork
from whowhen.models.rows import VoiceprintNetwork, colourless, row_filterbank
from whowhen.voices.renditions import on_the_telephone

LINES = (300, 3400), (200, 3600), (50, 3900)  # hertz
DIRECTIONS = 2  # for each network


def voiceprints(crops: Sequence[Floats] | Floats) -> tuple[Floats, Floats]:
    by_rows, by_excerpts = VoiceprintNetwork(), ExcerptNetwork()
    rows = [by_rows(features[None]).sum(axis=0, dtype=np.float32) for features in crops]
    excerpts = [by_excerpts(colourless(features)) for features in crops]
    return unit(np.stack(rows)), unit(np.stack(excerpts))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prepared", type=Path, nargs="+")
    speakers = Speakers.for_fitting(load_clips(parser.parse_args().prepared))
    rng = np.random.default_rng(2)
    rows, excerpts = voiceprints(speakers.sample(rng))
    np.savez(COHORT_FILE, rows=rows.astype(np.float16), excerpts=excerpts.astype(np.float16))

    speech = [crop(clips, 4 * RATE, rng) for clips in speakers.talkative()[::3]]
    means = []
    for band in LINES:
        called = voiceprints([row_filterbank(on_the_telephone(one, *band))[0] for one in speech])
        means.append([prints.mean(axis=0) for prints in called])
    directions = (np.linalg.svd(network)[2][:DIRECTIONS] for network in zip(*means, strict=True))
    np.save(TELEPHONE_FILE, block_diag(*directions))


if __name__ == "__main__":
    main()
