"""Equal error rates of the shipped voice networks on the held-out speakers.

python -m training.evaluate PREPARED...

A trial is two different clips, of one speaker or of two who share a corpus and a language (and
a gender, in those rows). Most speakers recorded in one sitting, which makes this an easy test.
"""

import argparse
from pathlib import Path

import numpy as np
from scipy import signal

from training.corpus import Clip, by_speaker, load_clips
from whowhen.clustering.voices import unit
from whowhen.frames import RATE, Floats, Mask
from whowhen.models.excerpts import ExcerptNetwork
from whowhen.models.rows import VoiceprintNetwork, colourless, row_filterbank

CLIPS_PER_SPEAKER = 6
LEAST_SECONDS = 2
TELEPHONE = signal.butter(6, [300, 3400], "bandpass", fs=RATE, output="sos")


def voiceprints(clips: list[Clip], *, telephone: bool) -> tuple[Floats, Floats]:
    """Of the row network and of the excerpt network."""
    by_rows, by_excerpts, rows, excerpts = VoiceprintNetwork(), ExcerptNetwork(), [], []
    for clip in clips:
        samples = signal.sosfilt(TELEPHONE, clip.samples).round() if telephone else clip.samples
        features = row_filterbank(samples.astype(np.float32))
        rows.append(by_rows(features).sum(axis=0, dtype=np.float32))
        excerpts.append(by_excerpts(colourless(features[0])))
    return unit(np.array(rows)), unit(np.array(excerpts))


def equal_error_rate(scores: Floats, same: Mask) -> float:
    ranked = same[np.argsort(scores)]
    missed, accepted = np.cumsum(ranked) / same.sum(), 1 - np.cumsum(~ranked) / (~same).sum()
    return float(np.maximum(missed, accepted).min())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prepared", type=Path, nargs="+")
    usable = [
        clip
        for clip in load_clips(parser.parse_args().prepared)
        if len(clip.samples) >= LEAST_SECONDS * RATE and clip.note != "model-labelled"
    ]
    clips = [clip for own in by_speaker(usable, held_out=True) for clip in own[:CLIPS_PER_SPEAKER]]
    speaker, corpus, language, gender = (
        np.array([getattr(clip, name) for clip in clips])
        for name in ("speaker", "corpus", "language", "gender")
    )
    same = speaker[:, None] == speaker
    trials = np.triu((corpus[:, None] == corpus) & (language[:, None] == language), 1)
    wide, narrow = (voiceprints(clips, telephone=telephone) for telephone in (False, True))
    everyone = np.ones(len(clips), bool)
    print("| Trials | Speakers | Same-speaker trials | Rows | Excerpts |\n|---|" + "--:|" * 4)
    for title, first, second, who in [
        ("All", wide, wide, everyone),
        ("English", wide, wide, language == "en"),
        ("Other languages", wide, wide, language != "en"),
        ("Female", wide, wide, gender == "f"),
        ("Male", wide, wide, gender == "m"),
        ("Both in the telephone band", narrow, narrow, everyone),
        ("One in the telephone band", wide, narrow, everyone),
    ]:
        chosen = trials & who & who[:, None]
        rates = " | ".join(
            f"{equal_error_rate((one @ other.T)[chosen], same[chosen]):.1%}"
            for one, other in zip(first, second, strict=True)
        )
        print(f"| {title} | {len(set(speaker[who]))} | {same[chosen].sum()} | {rates} |")


if __name__ == "__main__":
    main()
