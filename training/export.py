"""Turn a checkpoint into the ONNX file that is shipped.

python -m training.export speech CHECKPOINT OUT.onnx
python -m training.export voiceprints CHECKPOINT OUT.onnx PREPARED...
python -m training.export excerpts CHECKPOINT OUT.onnx PREPARED...
"""

import argparse
import tempfile
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from torch import nn

from training.corpus import load_clips
from training.networks import (
    BANDS,
    Dense,
    ExcerptNetwork,
    Filters,
    SpeechNetwork,
    VoiceprintNetwork,
)
from training.projection import discriminate, keep_main_directions
from training.speakers import Speakers
from whowhen.models.rows import colourless

NETWORKS = {"voiceprints": VoiceprintNetwork, "excerpts": ExcerptNetwork, "speech": SpeechNetwork}
RANGE_CROPS = 48  # on which the ranges of the 8-bit values are measured


def trained(kind: str, checkpoint: Path) -> nn.Module:
    network = NETWORKS[kind]()
    state = torch.load(checkpoint)[1][0]
    prefix = "network."
    network.load_state_dict({k.removeprefix(prefix): v for k, v in state.items() if prefix in k})
    for name, layer in list(network.eval().named_modules()):
        if isinstance(layer, Dense):
            layer.linear = nn.utils.fuse_linear_bn_eval(layer.linear, layer.norm)
            layer.norm = nn.Identity()
        elif isinstance(layer, Filters):
            network.set_submodule(name, layer.fused())
    return network.requires_grad_(False)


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
    speakers, rng = Speakers.for_fitting(load_clips(args.prepared)), np.random.default_rng(1)
    crops = speakers.sample(rng)
    if isinstance(network, ExcerptNetwork):
        discriminate(network, speakers, rng)
        crops = colourless(crops)
    else:
        keep_main_directions(network, crops)
    export(network, args.out, crops[:RANGE_CROPS])


if __name__ == "__main__":
    main()
