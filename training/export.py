"""Turn a checkpoint into the ONNX file that is shipped.

python -m training.export voiceprints|speech CHECKPOINT OUT.onnx
"""

import argparse
import tempfile
from pathlib import Path

import torch
from torch import nn

from training.networks import BANDS, Dense, SpeechNetwork, VoiceprintNetwork
from whowhen.models import runtime  # noqa: F401  (turns telemetry off before ONNX Runtime loads)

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


def export(network: nn.Module, out: Path) -> None:
    """Matrix weights get 7 bits, which cannot overflow on processors without VNNI."""
    from onnxruntime.quantization import quantize_dynamic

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
    args = parser.parse_args()
    export(trained(args.kind, args.checkpoint), args.out)


if __name__ == "__main__":
    main()
