"""Turn a checkpoint into the ONNX file that is shipped.

python -m training.export speech CHECKPOINT OUT.onnx
python -m training.export voiceprints CHECKPOINT OUT.onnx PREPARED...
python -m training.export excerpts CHECKPOINT OUT.onnx PREPARED...

The last also writes `cohort.npy` beside its output.
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch import Tensor, nn

from training.corpus import Clip, load_clips
from training.networks import (
    BANDS,
    Dense,
    ExcerptNetwork,
    Filters,
    SpeechNetwork,
    VoiceprintNetwork,
)
from training.speakers import NATURAL, SPEEDS, Speakers
from whowhen.clustering.voices import unit
from whowhen.frames import RATE
from whowhen.models.rows import colourless

NETWORKS = {"voiceprints": VoiceprintNetwork, "excerpts": ExcerptNetwork, "speech": SpeechNetwork}
SAMPLE_SECONDS, LEAST_SECONDS = 5, 9  # of a crop, and of the speakers who give one
SIZES = {"voiceprints": 96, "excerpts": 128}  # further directions hold next to nothing
# Evening out the directions helps long excerpts, and harms the noisier sums of a few rows.
SHRINKAGES = {"voiceprints": 100.0, "excerpts": 2.0}
RANGE_CROPS = 48  # on which the ranges of the 8-bit values are measured


def trained(kind: str, checkpoint: Path) -> nn.Module:
    network = NETWORKS[kind]()
    state = torch.load(checkpoint)[1][0]
    prefix = "network."
    network.load_state_dict({k.removeprefix(prefix): v for k, v in state.items() if prefix in k})
    network.eval().requires_grad_(False)
    for layer in network.modules():
        if isinstance(layer, Dense | Filters):
            layer.linear = nn.utils.fuse_linear_bn_eval(layer.linear, layer.norm)
            layer.norm = nn.Identity()
    return network


def sample(clips: Sequence[Clip]) -> np.ndarray:
    """A filterbank of each speaker who said enough, at natural speed, in random surroundings."""
    rng = np.random.default_rng(1)
    speakers = Speakers(clips, SAMPLE_SECONDS * RATE, size=1, seed=1)
    chosen = rng.permutation(np.flatnonzero(speakers.seconds >= LEAST_SECONDS))
    return speakers.heard(chosen * len(SPEEDS) + NATURAL, rng)


def voiceprints_of(network: nn.Module, crops: Tensor) -> Tensor:
    if isinstance(network, ExcerptNetwork):
        return torch.cat([network(batch) for batch in crops.split(16)])
    sums = (network(crop[None]) for crop in crops)
    return torch.stack([rows.sum(0) / weights.sum() for rows, weights in sums])


def calibrate(last: nn.Linear, prints: Tensor, size: int, shrinkage: float) -> None:
    """Make the `last` layer centre such `prints`, and keep the directions in which they vary."""
    values, vectors = torch.linalg.eigh(prints.T.cov())
    project = (vectors / (values + shrinkage * values.mean()).sqrt()).T[-size:]
    project /= ((prints - prints.mean(0)) @ project.T).norm(dim=1).mean()
    last.bias = nn.Parameter(project @ (last.bias - prints.mean(0)), requires_grad=False)
    last.weight = nn.Parameter(project @ last.weight, requires_grad=False)


def export(network: nn.Module, out: Path, crops: Sequence[np.ndarray] = ()) -> None:
    """Weights get 7 bits, which cannot overflow on processors without VNNI.

    Convolutions are quantised only with `crops` from which to learn their ranges.
    """
    from onnxruntime import quantization  # after whowhen turned telemetry off

    with tempfile.TemporaryDirectory() as folder:
        full = Path(folder) / "full.onnx"
        example = (torch.zeros(1, 400, BANDS),)
        axes = {"filterbank": {1: "frames"}}
        torch.onnx.export(
            network,
            example,
            full,
            input_names=list(axes),
            dynamic_axes=axes,
            dynamo=False,
            opset_version=17,
        )
        narrow = {"per_channel": True, "reduce_range": True}
        if len(crops):
            inputs = ({"filterbank": crop[None]} for crop in crops)
            quantization.quantize_static(
                full,
                full,
                SimpleNamespace(get_next=lambda: next(inputs, None)),
                quantization.QuantFormat.QOperator,
                ["Conv", "Relu", "Add"]
                if isinstance(network, ExcerptNetwork)
                else ["Conv", "Relu"],
                activation_type=quantization.QuantType.QUInt8,
                **narrow,
            )
        quantization.quantize_dynamic(full, out, ["MatMul"], **narrow)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=NETWORKS)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("prepared", type=Path, nargs="*")
    args = parser.parse_args()
    network = trained(args.kind, args.checkpoint)
    if args.kind == "speech":
        export(network, args.out)
        return
    crops = sample(load_clips(args.prepared))
    crops = colourless(crops) if args.kind == "excerpts" else crops
    prints = voiceprints_of(network, torch.from_numpy(crops))
    calibrate(network.out, prints, SIZES[args.kind], SHRINKAGES[args.kind])
    export(network, args.out, crops[:RANGE_CROPS])
    if args.kind == "excerpts":
        cohort = unit(voiceprints_of(network, torch.from_numpy(crops)).numpy())
        np.save(args.out.with_name("cohort.npy"), cohort.astype(np.float16))


if __name__ == "__main__":
    main()
