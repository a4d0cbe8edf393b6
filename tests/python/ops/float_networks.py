"""Small float networks of the usual kinds, for quantisers to work on."""

import numpy as np
import onnx
from onnx import helper
from onnx_models import make_model


class Layers:
    def __init__(self, *shape):
        self.random = np.random.default_rng(shape)
        self.shape, self.nodes, self.constants = shape, [], {}

    def __call__(self, op_type, *inputs, outputs=1, **attributes):
        """Inputs that are not names become constants."""
        name = f"{op_type}{len(self.nodes)}"
        names = [x if isinstance(x, str) else f"{name}.{i}" for i, x in enumerate(inputs)]
        self.constants |= {n: x for n, x in zip(names, inputs, strict=True) if n is not x}
        results = [f"{name}:{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op_type, names, results, name, **attributes))
        return results if outputs > 1 else results[0]

    def normal(self, *shape, depth=1):
        return self.random.standard_normal(shape, dtype=np.float32) / np.float32(depth**0.5)

    def conv(self, x, inputs, outputs, side=1, groups=1):
        depth = inputs // groups * side * side
        weights = self.normal(outputs, inputs // groups, side, side, depth=depth)
        bias = self.normal(outputs, depth=9)
        return self("Conv", x, weights, bias, group=groups, pads=[side // 2] * 4)

    def linear(self, x, inputs, outputs):
        product = self("MatMul", x, self.normal(inputs, outputs, depth=inputs))
        return self("Add", product, self.normal(outputs, depth=9))

    def finish(self, y):
        """The model, and inputs for it."""
        samples = [{"x": self.normal(*self.shape)} for _ in range(4)]
        model = make_model(self.nodes, samples[0], self.constants, [y])
        return onnx.shape_inference.infer_shapes(model), samples


def mobile():
    """An inverted residual block with squeeze and excitation, and a classifier."""
    n = Layers(2, 3, 12, 12)
    x = n("MaxPool", n("Relu", n.conv("x", 3, 16, 3)), kernel_shape=[2, 2], strides=[2, 2])
    y = n.conv(x, 16, 40)
    y = n("Mul", y, n("Sigmoid", y))
    y = n("HardSwish", n.conv(y, 40, 40, 3, groups=40))
    gate = n("Relu", n.conv(n("GlobalAveragePool", y), 40, 8))
    y = n("Mul", y, n("HardSigmoid", n.conv(gate, 8, 40)))
    y = n("Clip", n("Add", x, n.conv(y, 40, 16)), np.float32(0), np.float32(6))
    y = n("Flatten", n("AveragePool", y, kernel_shape=[3, 3], strides=[3, 3]))
    return n.finish(n("Gemm", y, n.normal(10, 64, depth=64), n.normal(10), transB=1))


def unet():
    n = Layers(1, 3, 8, 8)
    top = n("LeakyRelu", n.conv("x", 3, 8, 3))
    low = n.conv(n("MaxPool", top, kernel_shape=[2, 2], strides=[2, 2]), 8, 24, 3)
    left, right = n("Split", n("Relu", low), outputs=2, axis=1, num_outputs=2)
    left = n("Resize", left, "", np.float32([1, 1, 2, 2]), mode="nearest")
    right = n("ConvTranspose", right, n.normal(12, 6, 2, 2, depth=12), n.normal(6), strides=[2, 2])
    return n.finish(n("Sigmoid", n.conv(n("Concat", top, left, right, axis=1), 26, 2, 3)))


def transformer():
    n = Layers(2, 6, 32)

    def heads(order):
        return n("Transpose", n("Reshape", n.linear("x", 32, 32), [2, 6, 4, 8]), perm=order)

    def norm(x):
        return n("LayerNormalization", x, 1 + n.normal(32, depth=99), n.normal(32, depth=99))

    scores = n("Mul", n("MatMul", heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), np.float32(0.35))
    y = n("MatMul", n("Softmax", scores), heads([0, 2, 1, 3]))
    y = n("Reshape", n("Transpose", y, perm=[0, 2, 1, 3]), [2, 6, 32])
    x = norm(n("Add", "x", n.linear(y, 32, 32)))
    y = n.linear(x, 32, 64)
    y = n("Mul", y, n("Add", n("Erf", n("Div", y, np.float32(2**0.5))), np.float32(1)))
    return n.finish(norm(n("Add", x, n.linear(n("Mul", y, np.float32(0.5)), 64, 32))))
