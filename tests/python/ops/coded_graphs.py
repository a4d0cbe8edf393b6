"""Random graphs of quantised layers whose arithmetic is exact, as every scale is a power of 2."""

import numpy as np
from onnx import helper
from onnx_models import make_model


class CodedGraph:
    """Any value may be read by several layers, from within a branch, and as an output.

    A value is the name of a real tensor of four axes; `shapes` has them all.
    """

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.nodes, self.constants, self.feeds, self.shapes = [], {}, {}, {}
        self.count = 0
        self.exact, self.codes = [], []
        shape = [self.pick(1, 2), self.pick(1, 3, 4, 8, 20, 36), self.pick(1, 2, 4, 5), 4]
        first = self.feed(self.random.standard_normal(shape, dtype=np.float32))
        self.shapes[first] = shape
        self.rounded(first)
        for _ in range(self.random.integers(2, 9)):
            layer = self.pick(*self.LAYERS)
            y = layer(self, self.pick(*self.exact[-3:]))
            if self.one_in(3):
                y = self.pick(CodedGraph.clamp, CodedGraph.shift, CodedGraph.add_real)(self, y)
            self.rounded(y)
        made = [name for name in [*self.shapes, *self.codes] if name not in self.feeds]
        last = self.pick(self.exact[-1], self.codes[-1], y)
        self.outputs = list(dict.fromkeys([last, *(name for name in made if self.one_in(8))]))
        self.model = make_model(self.nodes, self.feeds, self.constants, self.outputs)

    def pick(self, *choices):
        return choices[self.random.integers(len(choices))]

    def one_in(self, count):
        return self.random.integers(count) == 0

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def feed(self, array):
        self.feeds[name := self.name()] = np.asarray(array)
        return name

    def constant(self, array):
        self.constants[name := self.name()] = np.asarray(array)
        return name

    def parameter(self, array):
        """Mostly a constant, but now and then only a run tells."""
        return self.feed(array) if self.one_in(20) else self.constant(array)

    def node(self, op_type, *inputs, shape=None, **attributes):
        self.nodes.append(helper.make_node(op_type, inputs, [name := self.name()], **attributes))
        if shape is not None:
            self.shapes[name] = list(shape)
        return name

    def bytes_of(self, dtype, shape=()):
        info = np.iinfo(dtype)
        return self.random.integers(info.min, info.max, shape, dtype, endpoint=True)

    def rounded(self, x):
        dtype, shape = self.pick(np.uint8, np.int8), self.pick((), (), (1,))
        scale = np.full(shape, self.pick(1 / 16, 1 / 32) * self.pick(-1, *[1] * 9), np.float32)
        zero = np.full(shape, np.iinfo(dtype).min + self.pick(0, 100, 128, 128, 150), dtype)
        encoding = self.parameter(scale), self.parameter(zero)
        self.codes.append(self.node("QuantizeLinear", x, *encoding))
        real = self.node("DequantizeLinear", self.codes[-1], *encoding, shape=self.shapes[x])
        self.exact.append(real)
        return real

    def weights(self, shape, axis):
        dtype, each = self.pick(np.int8, np.int8, np.uint8), self.pick((), (shape[axis],))
        scale = np.float32(2.0 ** self.random.integers(-10, -7, each))
        centre = np.full(each, np.iinfo(dtype).min + 128, dtype)
        zero = self.bytes_of(dtype, each) if self.one_in(3) else centre
        parts = [self.parameter(part) for part in (self.bytes_of(dtype, shape), scale, zero)]
        return self.node("DequantizeLinear", *parts, axis=axis)

    def bias(self, *shape):
        codes = self.random.integers(-9000, 9000, shape, np.int32)
        scale = np.float32(2.0 ** self.random.integers(-15, -12))
        if self.one_in(3):
            return self.parameter(codes.astype(np.float32) * scale)
        return self.node("DequantizeLinear", self.constant(codes), self.constant(scale))

    def convolve(self, x):
        n, c, h, w = self.shapes[x]
        groups = self.pick(1, 1, c, 2 - c % 2)
        outputs = groups * (self.pick(1, 1, 2) if groups > 2 else self.pick(1, 4, 18, 33))
        k = self.pick(1, 3) if c // groups <= 20 else 1
        stride, dilation = self.pick(1, 1, 2), self.pick(1, 1, 2)
        window = {"group": groups, "pads": [k // 2 * dilation] * 4, "dilations": [dilation] * 2}
        bias = [self.bias(outputs)] if self.one_in(2) else []
        if self.one_in(4) and h * w < 100:
            weights = self.weights([c, outputs // groups, k, k], 1)
            op, sizes = "ConvTranspose", [(size - 1) * stride + 1 for size in (h, w)]
        else:
            weights = self.weights([outputs, c // groups, k, k], 0)
            op, sizes = "Conv", [(size - 1) // stride + 1 for size in (h, w)]
        shape = [n, outputs, *sizes]
        return self.node(op, x, weights, *bias, shape=shape, strides=[stride] * 2, **window)

    def multiply(self, x):
        *batch, rows, depth = self.shapes[x]
        if self.one_in(3):
            keys = self.node("Transpose", self.rounded(x), perm=[0, 1, 3, 2])
            return self.node("MatMul", x, keys, shape=[*batch, rows, rows])
        columns = self.pick(1, 4, 17)
        weights = self.weights([depth, columns], 1)
        if self.one_in(3):
            weights = self.node("Transpose", self.weights([columns, depth], 0))
        return self.node("MatMul", x, weights, shape=[*batch, rows, columns])

    def partner(self, x, fits):
        return self.pick(*(y for y in self.exact if fits(self.shapes[x], self.shapes[y])))

    def arithmetic(self, x):
        y = self.partner(x, lambda a, b: all(j in (1, i) for i, j in zip(a, b, strict=True)))
        if self.one_in(3):
            y = self.weights([self.pick(size, 1) for size in self.shapes[x]], 1)
        operands = self.pick((x, y), (y, x))
        return self.node(self.pick("Add", "Sub", "Mul"), *operands, shape=self.shapes[x])

    def concatenate(self, x):
        axis = self.pick(0, 1, 1, 2, 3)
        if self.shapes[x][axis] > 40:
            return x
        parts = [
            self.partner(x, lambda a, b: np.array_equal(np.delete(a, axis), np.delete(b, axis)))
            for _ in range(self.pick(2, 3))
        ]
        shape = self.shapes[x].copy()
        shape[axis] = sum(self.shapes[part][axis] for part in parts)
        return self.node("Concat", *parts, shape=shape, axis=axis)

    def pool(self, x):
        n, c, h, w = self.shapes[x]
        op, options = self.pick(("MaxPool", {}), ("AveragePool", {"count_include_pad": 1}))
        return self.node(
            op, x, shape=[n, c, h, w], kernel_shape=[2, 2], pads=[1, 0, 0, 1], **options
        )

    def mean(self, x):
        shape = self.shapes[x]
        axes = [i for i in range(4) if shape[i].bit_count() == 1 and not self.one_in(3)]
        if not axes:
            return x
        kept = [1 if i in axes else size for i, size in enumerate(shape)]
        return self.node("ReduceMean", x, self.constant(axes), shape=kept)

    def move(self, x):
        n, c, h, w = shape = self.shapes[x]
        kind = self.random.integers(8 if h * w < 100 else 4)
        if kind == 0:
            order = self.random.permutation(4).tolist()
            return self.node("Transpose", x, shape=[shape[i] for i in order], perm=order)
        if kind == 1:
            return self.node("Reshape", x, self.constant([n, h, c, w]), shape=[n, h, c, w])
        if kind == 2:
            bounds = [self.constant([i]) for i in (-1, -c - 1, 1, -2)]
            return self.node("Slice", x, *bounds, shape=[n, (c + 1) // 2, h, w])
        if kind == 3 and c > 1:
            parts = [self.name(), self.name()]
            self.nodes.append(helper.make_node("Split", [x], parts, axis=1, num_outputs=2))
            self.shapes |= {parts[0]: [n, (c + 1) // 2, h, w], parts[1]: [n, c // 2, h, w]}
            self.rounded(parts[0])
            return parts[1]
        if kind == 4:
            pads, mode = self.constant([0, 1, 1, 0, 0, 0, 0, 2]), self.pick("constant", "edge")
            return self.node("Pad", x, pads, shape=[n, c + 1, h + 1, w + 2], mode=mode)
        if kind == 5:
            factors = self.constant(np.float32([1, 1, 2, 2]))
            return self.node("Resize", x, "", factors, shape=[n, c, 2 * h, 2 * w], mode="nearest")
        if kind == 6:
            wider = [3 if size == 1 else size for size in shape]
            return self.node("Expand", x, self.constant(wider), shape=wider)
        return self.node("Gather", x, self.constant([0, -1, 0]), shape=[n, 3, h, w], axis=1)

    def function(self, x):
        if self.one_in(2):
            return self.node("LeakyRelu", x, shape=self.shapes[x], alpha=0.25)
        gate = self.rounded(self.node("Abs", x, shape=self.shapes[x]))
        return self.node("Mul", x, gate, shape=self.shapes[x])

    def branch(self, x):
        """Each branch reads real values or codes from outside. One has its weights there too."""
        shape, outer, branches = self.shapes[x], self.nodes, {}
        weights = self.weights([shape[1], shape[1], 1, 1], 0)
        known = dict(self.shapes), list(self.exact), list(self.codes)
        source = next(node for node in outer if node.output[0] == x)
        for name in "then_branch", "else_branch":
            self.nodes = []
            if branches:
                weights = self.weights([shape[1], shape[1], 1, 1], 0)
            inner = self.pick(x, self.node("DequantizeLinear", *source.input))
            y = self.rounded(self.node("Conv", inner, weights, shape=shape))
            result = helper.make_empty_tensor_value_info(y)
            branches[name] = helper.make_graph(self.nodes, name, [], [result])
        self.nodes, (self.shapes, self.exact, self.codes) = outer, known
        return self.node("If", self.feed(self.one_in(2)), shape=shape, **branches)

    def clamp(self, x):
        bounds = [self.constant(np.float32(bound)) for bound in self.pick((0, 6), (-0.7, 0.9))]
        return self.node("Clip", x, *bounds, shape=self.shapes[x])

    def shift(self, x):
        _, c, _, w = self.shapes[x]
        bias = self.bias(*self.pick((), (1,), (w,), (c, 1, 1), (1, c, 1, 1)))
        return self.node("Add", *self.pick((x, bias), (bias, x)), shape=self.shapes[x])

    def add_real(self, x):
        real = self.random.integers(-99, 99, [self.pick(size, size, 1) for size in self.shapes[x]])
        return self.node("Add", x, self.feed(np.float32(real / 64)), shape=self.shapes[x])

    LAYERS = (
        *(convolve, convolve, convolve, multiply, arithmetic, arithmetic, concatenate),
        *(concatenate, pool, mean, move, move, move, function, branch),
    )
