"""Turn a checkpoint into the ONNX file that is shipped.

python -m training.export speech CHECKPOINT OUT.onnx
python -m training.export voiceprints CHECKPOINT OUT.onnx PREPARED...
"""

import argparse
import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from training.corpus import load_clips
from training.networks import BANDS, VOICEPRINT_SIZE, Dense, SpeechNetwork, VoiceprintNetwork
from training.voiceprints import Classifier

REPEATS, BATCHES = 4, 20
SHRINKAGE = 0.25
NETWORKS = {"voiceprints": VoiceprintNetwork, "speech": SpeechNetwork}


def trained(kind: str, checkpoint: Path) -> nn.Module:
    network = NETWORKS[kind]()
    state = torch.load(checkpoint)[1][0]
    prefix = "network."
    network.load_state_dict({k.removeprefix(prefix): v for k, v in state.items() if prefix in k})
    network.eval()
    for layer in network.modules():
        if isinstance(layer, Dense):
            layer.linear = nn.utils.fuse_linear_bn_eval(layer.linear, layer.norm)
            layer.norm = nn.Identity()
    return network


def calibrate(network: VoiceprintNetwork, batches: Iterable[Tensor]) -> None:
    """Centre the voiceprints, and even out the directions in which one speaker's own vary.

    Every `REPEATS` crops in a row are one speaker.
    """
    with torch.no_grad():
        pooled = []
        for batch in batches:
            rows, weights = (
                part.reshape(len(batch), -1, part.shape[1]).sum(1) for part in network(batch)
            )
            pooled.append((rows / weights).reshape(-1, REPEATS, VOICEPRINT_SIZE))
        prints = torch.cat(pooled)
        within = (prints - prints.mean(1, keepdim=True)).flatten(0, 1).T.cov()
        values, vectors = torch.linalg.eigh(within)
        whiten = (vectors / (values + SHRINKAGE * values.mean()).sqrt()).T
        network.out.bias.copy_(whiten @ (network.out.bias - prints.mean((0, 1))))
        network.out.weight.copy_(whiten @ network.out.weight)


def export(network: nn.Module, out: Path) -> None:
    """Matrix weights get 7 bits, which cannot overflow on processors without VNNI."""
    from onnxruntime.quantization import quantize_dynamic  # after whowhen turned telemetry off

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
        quantize_dynamic(full, out, ["MatMul"], per_channel=True, reduce_range=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=NETWORKS)
    parser.add_argument("checkpoint", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("prepared", type=Path, nargs="*")
    args = parser.parse_args()
    network = trained(args.kind, args.checkpoint)
    if isinstance(network, VoiceprintNetwork):
        source, rng = Classifier(load_clips(args.prepared), seed=1), np.random.default_rng(1)
        calibrate(network, (source.batch(rng, REPEATS)[0] for _ in range(BATCHES)))
    export(network, args.out)


if __name__ == "__main__":
    main()
