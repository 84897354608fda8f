"""Give speakers to prepared clips that have none, by clustering a checkpoint's voiceprints.

python -m training.pseudo_label CHECKPOINT PREPARED...

These clips are then model-labelled. A cluster that also holds labelled clips takes their speaker,
so a held-out person stays held out; other clusters are kept if they have several clips.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

import numpy as np
import torch
from scipy.cluster.hierarchy import fcluster, linkage

from training.corpus import Clip, load_clips
from training.export import trained
from whowhen.frames import Floats
from whowhen.models.rows import row_filterbank

ONE_PERSON = 0.62  # mean cosine; about 97% of the labelled pairs that it joins are one person
FEWEST_CLIPS = 3


def voiceprints(checkpoint: Path, clips: list[Clip]) -> Floats:
    network = trained("voiceprints", checkpoint)
    sums = []
    with torch.no_grad(), torch.autocast("cpu", torch.bfloat16):
        for first in range(0, len(clips), 50):
            features = [
                row_filterbank(c.samples.astype(np.float32)) for c in clips[first : first + 50]
            ]
            joined = np.concatenate(features, axis=1)
            joined = np.pad(joined, ((0, 0), (0, -joined.shape[1] % 2000), (0, 0)), "wrap")
            rows = network(torch.from_numpy(joined))[0].float().numpy()
            edges = np.cumsum([0, *(part.shape[1] // 4 for part in features)])
            sums.append(np.add.reduceat(rows[: edges[-1]], edges[:-1]))
    return np.concatenate(sums)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("prepared", type=Path, nargs="+", help="the last has the unlabelled clips")
    args = parser.parse_args()
    *labelled, folder = args.prepared
    unknown = load_clips([folder])
    known = [c for c in load_clips(labelled) if c.corpus == "commonvoice" and c.language == "en"]
    tree = linkage(voiceprints(args.checkpoint, unknown + known), "average", "cosine")
    clusters = fcluster(tree, 1 - ONE_PERSON, "distance").tolist()
    sizes = Counter(clusters)
    pairs = Counter(zip(clusters[len(unknown) :], (c.speaker for c in known), strict=True))
    speakers = {cluster: speaker for (cluster, speaker), _ in reversed(pairs.most_common())}
    index = json.loads((folder / "index.json").read_text())
    for row, cluster in zip(index, clusters, strict=False):
        row["corpus"], row["speaker"] = speakers.get(cluster, f"clustered/{cluster}").split("/")
        row["kind"] = "speech" if sizes[cluster] >= FEWEST_CLIPS else "unused"
        row["note"] = "model-labelled"
    (folder / "index.json").write_text(json.dumps(index))


if __name__ == "__main__":
    main()
