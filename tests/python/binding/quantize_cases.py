"""Small float models to quantise, and ways to judge the results."""

from collections import Counter

import numpy as np
import onnx
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

import rushlight

MODES = ["int8", "dynamic-int8", "int4", "float16"]
# Of a result's root mean square: a few times what each form's rounding makes in these models.
TOLERANCE = {"int8": 0.04, "dynamic-int8": 0.02, "int4": 0.2, "float16": 0.001}


class Network:
    """Each call adds a node, and returns its output's name. An array becomes a weight."""

    def __init__(self, opset=17):
        self.opset = opset
        self.nodes, self.weights = [], []
        self.random = np.random.default_rng(0)

    def __call__(self, op_type, *inputs, name=None, **attributes):
        name = name or f"{op_type.lower()}{len(self.nodes)}"
        inputs = [item if isinstance(item, str) else self.weight(item) for item in inputs]
        self.nodes.append(helper.make_node(op_type, inputs, [f"{name}:0"], name, **attributes))
        return f"{name}:0"

    def weight(self, array):
        self.weights.append(numpy_helper.from_array(np.asarray(array), f"w{len(self.weights)}"))
        return self.weights[-1].name

    def normal(self, *shape, depth=1):
        return self.random.standard_normal(shape, np.float32) / np.float32(np.sqrt(depth))

    def conv(self, x, inputs, outputs, side=3, group=1, **options):
        weight = self.normal(outputs, inputs // group, side, side, depth=inputs // group * side**2)
        return self("Conv", x, weight, pads=[side // 2] * 4, group=group, **options)

    def batch_norm(self, x, channels):
        scale, variance = self.random.uniform(0.5, 2, (2, channels)).astype(np.float32)
        shift, mean = self.normal(2, channels, depth=9)
        return self("BatchNormalization", x, scale, shift, mean, variance)

    def linear(self, x, inputs, outputs, **options):
        product = self("MatMul", x, self.normal(inputs, outputs, depth=inputs), **options)
        return self("Add", product, self.normal(outputs, depth=9))

    def model(self, inputs, outputs):
        """Both map names to shapes. An input called "ids" is int64."""

        def ports(shapes):
            types = {"ids": TensorProto.INT64, "flag": TensorProto.BOOL}
            return [
                helper.make_tensor_value_info(name, types.get(name, TensorProto.FLOAT), shape)
                for name, shape in shapes.items()
            ]

        graph = helper.make_graph(self.nodes, "net", ports(inputs), ports(outputs), self.weights)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def classifier():
    """Has a residual, a concatenation, pools, and three kinds of activation."""
    n = Network()
    stem = n("Relu", n.batch_norm(n.conv("x", 3, 16, name="stem"), 16))
    pooled = n("MaxPool", stem, kernel_shape=[2, 2], strides=[2, 2])
    depthwise = n.conv(pooled, 16, 16, group=16, name="block.depthwise")
    bounded = n("Clip", depthwise, np.float32(0), np.float32(6))
    residual = n("Relu", n("Add", n.conv(bounded, 16, 16, 1, name="block.pointwise"), pooled))
    side = n("Sigmoid", n.conv(residual, 16, 24, name="side"))
    features = n("Flatten", n("GlobalAveragePool", n("Concat", residual, side, axis=1)))
    logits = n("Gemm", features, n.normal(10, 40, depth=40), n.normal(10), transB=1, name="head")
    return n.model({"x": ["batch", 3, "height", "width"]}, {logits: ["batch", 10]})


def pictures(count, seed=1, shape=(2, 3, 12, 12)):
    return list(np.random.default_rng(seed).standard_normal((count, *shape), np.float32))


def language_model():
    """Its last product is tied to its table, and one depth is no multiple of a block."""
    n = Network()
    table = n.weight(n.normal(48, 64))
    x = n("Gather", table, "ids", name="embedding")
    hidden = n.linear(n("Relu", n.linear(x, 64, 75, name="up")), 75, 64, name="down")
    normal = n("LayerNormalization", n("Add", hidden, x), np.ones(64, np.float32))
    logits = n("MatMul", normal, n("Transpose", table), name="head")
    return n.model({"ids": ["batch", "tokens"]}, {logits: ["batch", "tokens", 48]})


def sentences(count, seed=1):
    return list(np.random.default_rng(seed).integers(0, 48, (count, 2, 9)))


def open_in_onnx_runtime(path, optimised=None):
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    if optimised:
        options.optimized_model_filepath = str(optimised)
    else:
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(path, options)


def error(actual, expected):
    assert actual.shape == expected.shape
    return np.linalg.norm(actual - expected) / np.linalg.norm(expected)


def assert_close(path, feeds, expected, tolerance):
    """The file is valid, and gives about these outputs both here and in ONNX Runtime."""
    onnx.checker.check_model(path, full_check=True)
    for outputs in (rushlight.load(path).run(feeds), open_in_onnx_runtime(path).run(None, feeds)):
        for output, answer in zip(outputs, expected, strict=True):
            assert error(output, answer) <= tolerance


def operators(path):
    return Counter(node.op_type for node in onnx.load(path).graph.node)
