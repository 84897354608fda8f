"""Write a faster graph for pyannote's segmentation model, holding none of its weights.

python -m training.segmentation_graph MODEL.onnx OUT.onnx

The weights stay in the downloaded file, whose hash is pinned; the graph points at their bytes, and
ONNX Runtime rearranges them as it loads. The first convolution reads 30 samples as 30 channels,
which makes it a dense matrix product, and the recurrent layers run in 8 bits.
"""

import argparse
from pathlib import Path

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

TAPS, STEP, POOL, FILTERS = 251, 10, 3, 80
FOLD = STEP * POOL
SPAN = 300  # samples: the three pooled positions of a filter, rounded up to whole folds
WINDOW = 160_000  # samples


class Graph:
    def __init__(self, source: Path) -> None:
        self.content = source.read_bytes()
        self.original = onnx.load(source).graph
        self.nodes: list[onnx.NodeProto] = []
        self.tensors: list[TensorProto] = []

    def add(self, operator: str, *inputs: object, outputs: int = 1, **attributes: object) -> str:
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        results = [f"n{len(self.nodes)}_{index}" for index in range(outputs)]
        self.nodes.append(helper.make_node(operator, names, results, **attributes))
        return results[0]

    def constant(self, value: object) -> str:
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        self.tensors.append(numpy_helper.from_array(array, f"c{len(self.tensors)}"))
        return self.tensors[-1].name

    def weight(self, name: str) -> str:
        found = next(tensor for tensor in self.original.initializer if tensor.name == name)
        tensor = TensorProto(name=name, dims=found.dims, data_type=found.data_type)
        tensor.data_location = TensorProto.EXTERNAL
        place = {"offset": self.content.index(found.raw_data), "length": len(found.raw_data)}
        for key, value in {"location": "model.onnx", **place}.items():
            tensor.external_data.add(key=key, value=str(value))
        self.tensors.append(tensor)
        return name

    def layer(self, operator: str, x: str, name: str) -> str:
        return self.add(operator, x, self.weight(f"{name}.weight"), self.weight(f"{name}.bias"))

    def quantised(self, name: str) -> tuple[str, str, str]:
        """7-bit weights, which cannot overflow on processors without VNNI, scales and zeros."""
        weights = self.add("Transpose", self.weight(name), perm=[0, 2, 1])
        scale = self.add("Div", self.add("ReduceMax", self.add("Abs", weights), axes=[1]), 64.0)
        whole = self.add(
            "Cast", self.add("Round", self.add("Div", weights, scale)), to=TensorProto.INT8
        )
        return whole, self.add("Squeeze", scale, [1]), self.constant(np.zeros((2, 512), np.int8))


def sinc_layer(g: Graph, x: str) -> str:
    """Filter, rectify and pool."""
    filters = g.weight("/sincnet/conv1d.0/Concat_2_output_0")
    shifts = range(0, FOLD, STEP)
    shifted = [g.add("Pad", filters, [0, 0, shift, 0, 0, SPAN - TAPS - shift]) for shift in shifts]
    kernel = g.add("Reshape", g.add("Concat", *shifted, axis=0), [POOL * FILTERS, -1, FOLD])
    folded = g.add("Reshape", g.add("Pad", x, [0, 0, 0, 0, 0, -WINDOW % FOLD]), [0, -1, FOLD])
    swapped = [g.add("Transpose", value, perm=[0, 2, 1]) for value in (folded, kernel)]
    y = g.add("Conv", *swapped)
    g.add("Split", g.add("Mul", y, y), axis=1, outputs=POOL)  # ONNX Runtime's Abs is slow
    return g.add("Sqrt", g.add("Max", *g.nodes[-1].output))


def build(source: Path) -> onnx.ModelProto:
    g = Graph(source)
    x = sinc_layer(g, g.layer("InstanceNormalization", "samples", "sincnet.wav_norm1d"))
    for index in range(3):
        if index:
            x = g.layer("Conv", x, f"sincnet.conv1d.{index}")
            x = g.add("MaxPool", x, kernel_shape=[POOL], strides=[POOL])
        x = g.add("LeakyRelu", g.layer("InstanceNormalization", x, f"sincnet.norm1d.{index}"))
    x = g.add("Transpose", x, perm=[2, 0, 1])
    shape = {"direction": "bidirectional", "hidden_size": 128}
    for node in (node for node in g.original.node if node.op_type == "LSTM"):
        (w, *w_scale), (r, *r_scale) = g.quantised(node.input[1]), g.quantised(node.input[2])
        inputs = [x, w, r, g.weight(node.input[3]), "", "", "", "", *w_scale, *r_scale]
        x = g.add("DynamicQuantizeLSTM", *inputs, domain="com.microsoft", **shape)
        x = g.add("Reshape", g.add("Transpose", x, perm=[0, 2, 1, 3]), [0, 0, -1])
    x = g.add("Transpose", x, perm=[1, 0, 2])
    products = [node.input[1] for node in g.original.node if node.op_type == "MatMul"]
    for matrix, name in zip(products, ["linear.0", "linear.1", "classifier"], strict=True):
        x = g.add("Add", g.add("MatMul", x, g.weight(matrix)), g.weight(f"{name}.bias"))
        x = g.add("Softmax" if name == "classifier" else "LeakyRelu", x)
    samples = helper.make_tensor_value_info("samples", TensorProto.FLOAT, ["windows", 1, WINDOW])
    classes = helper.make_tensor_value_info(x, TensorProto.FLOAT, ["windows", 589, 7])
    graph = helper.make_graph(g.nodes, "segmentation", [samples], [classes], g.tensors)
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=versions, ir_version=8)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    args.out.write_bytes(build(args.model).SerializeToString())


if __name__ == "__main__":
    main()
