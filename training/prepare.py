"""Decode the listed corpora once, into arrays that the recipes load whole.

python -m training.prepare CORPORA OUT
"""

import argparse
import csv
import io
import json
import zlib
from pathlib import Path

import av
import numpy as np
from scipy import ndimage

from benchmarks.compression import stored
from whowhen.frames import HOP, RATE, Floats, Mask

CODED_SHARE = 0.15  # of speech clips, which are stored after a low-rate codec


def read(source: Path | io.BytesIO) -> Floats:
    resampler = av.AudioResampler("flt", "mono", RATE)
    with av.open(source if isinstance(source, io.BytesIO) else str(source), "r") as container:
        frames = [*container.decode(audio=0), None]
        return np.concatenate(
            [f.to_ndarray()[0] for raw in frames for f in resampler.resample(raw)]
        )


def speaking(samples: Floats) -> Mask:
    """Frames of a fairly clean clip that hold speech, or a pause of under 0.3 s within it."""
    frames = np.diff(samples, prepend=0)[: len(samples) // HOP * HOP].reshape(-1, HOP)
    level = 10 * np.log10(ndimage.uniform_filter1d(frames.var(axis=1), 3).clip(1e-12))
    floor, peak = np.percentile(level, [8, 95])
    loud = level > np.clip(floor + 0.35 * (peak - floor), peak - 30, peak - 8)
    loud = ndimage.binary_dilation(ndimage.binary_opening(loud, np.ones(5)), np.ones(7))
    mask: Mask = ndimage.binary_closing(np.pad(loud, 30), np.ones(25))[30:-30]
    return mask


def clip_of(path: Path, kind: str) -> Floats:
    if kind == "rir":
        from scipy.io import loadmat
        from scipy.signal import resample_poly

        response: Floats = resample_poly(loadmat(path)["h_air"].ravel(), 1, 3)  # from 48 kHz
        return response
    samples = read(path)
    if kind == "speech":
        rng = np.random.default_rng(zlib.crc32(path.name.encode()))
        mask = np.repeat(speaking(samples), HOP)
        samples = samples[: len(mask)][mask]
        if len(samples) > RATE and samples.any() and rng.random() < CODED_SHARE:
            bits = int(rng.integers(8e3, 2e4))
            samples = read(io.BytesIO(stored(samples[None], "ogg", "libopus", RATE, bits)))
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, help="a folder with corpora.tsv and its files")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    args.out.mkdir(parents=True, exist_ok=True)
    index = []
    with (
        (args.corpora / "corpora.tsv").open(encoding="utf-8", newline="") as listing,
        (args.out / "samples.int16").open("wb") as store,
    ):
        for row in csv.DictReader(listing, delimiter="\t"):
            kind, corpus, *_ = row["path"].split("/")
            try:
                samples = clip_of(args.corpora / row["path"], kind)
            except (av.FFmpegError, ValueError) as error:
                print(f"skipped {row['path']}: {error}")
                continue
            if len(samples) > RATE // 10 and samples.any():
                place = {"start": store.tell() // 2, "length": len(samples)}
                index.append({**row, **place, "kind": kind, "corpus": corpus})
                store.write((samples / np.abs(samples).max() * 32767).astype(np.int16).tobytes())
    (args.out / "index.json").write_text(json.dumps(index))


if __name__ == "__main__":
    main()
