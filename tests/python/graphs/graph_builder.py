"""An ONNX graph under construction, whose values know their shapes for any size of input."""

import itertools
import math
import random
from contextlib import contextmanager
from dataclasses import dataclass, field

import numpy as np
from onnx import helper, numpy_helper

MOST_ELEMENTS = 20_000
MOST_AXES = 5


@dataclass(frozen=True)
class Size:
    """A dimension that differs from run to run."""

    name: str
    least: int
    most: int
    free: bool = False  # the caller chooses it, so an input may have it


BATCH = Size("batch", 0, 3, free=True)
LENGTH = Size("length", 1, 9, free=True)
HEIGHT = Size("height", 5, 13, free=True)
WIDTH = Size("width", 5, 11, free=True)


def least(dim):
    return dim.least if isinstance(dim, Size) else dim


def most(dim):
    return dim.most if isinstance(dim, Size) else dim


def is_fixed(*dims):
    return all(isinstance(dim, int) for dim in dims)


def can_be_fed(*dims):
    return all(isinstance(dim, int) or dim.free for dim in dims)


def broadcast(*shapes):
    """The shape of an element-wise result, or None where there is none."""
    columns = itertools.zip_longest(*(reversed(shape) for shape in shapes), fillvalue=1)
    sizes = [set(column) - {1} or {1} for column in columns]
    return None if any(len(s) > 1 for s in sizes) else tuple(s.pop() for s in reversed(sizes))


@dataclass(frozen=True)
class Value:
    name: str
    shape: tuple
    dtype: type = np.float32
    # Free of rounding, so that every engine compares it, or branches on it, in the same way.
    exact: bool = False
    # Near 1 in size, and so fit for any later step. A mask is not.
    tame: bool = True

    @property
    def rank(self):
        return len(self.shape)

    @property
    def usable(self):
        small = self.rank <= MOST_AXES and math.prod(map(most, self.shape)) <= MOST_ELEMENTS
        return self.tame and small and self.dtype is np.float32

    def declaration(self, with_shape=False):
        shape = [d.name if isinstance(d, Size) else d for d in self.shape] if with_shape else None
        code = helper.np_dtype_to_tensor_dtype(np.dtype(self.dtype))
        return helper.make_tensor_value_info(self.name, code, shape)


@dataclass
class Block:
    values: list  # all that are in sight
    nodes: list = field(default_factory=list)


class Builder(random.Random):
    """Is its own source of chance, so that a seed decides everything."""

    def __init__(self, seed):
        super().__init__(seed)
        self.numbers = np.random.default_rng(seed)
        self.opset = self.choice([17, 23])
        self.block = Block([])
        self.depth = 0
        self.inputs = {}  # to the function that draws each, given its shape
        self.initializers = []
        self._serial = itertools.count()

    def chance(self, share):
        return self.random() < share

    def name(self, stem):
        return f"{stem}_{next(self._serial)}"

    def size(self, smallest, largest):
        """A dimension that equals no other."""
        return Size(self.name("size"), smallest, largest)

    def eighths(self, shape):
        return (self.numbers.integers(-16, 17, shape) / 8).astype(np.float32)

    # ---- New values ----

    def input(self, shape, dtype=np.float32, draw=None, tame=True):
        value = Value(self.name("input"), tuple(shape), dtype, exact=True, tame=tame)
        self.inputs[value] = draw or self.eighths
        self.block.values.append(value)
        return value

    def constant(self, elements, dtype=np.float32, exact=False, tame=True):
        array = np.asarray(elements, dtype)
        value = Value(self.name("constant"), array.shape, dtype, exact, tame)
        tensor = numpy_helper.from_array(array, value.name)
        if self.chance(0.5):
            self.initializers.append(tensor)
        else:
            self.block.nodes.append(helper.make_node("Constant", [], [value.name], value=tensor))
        return value

    def ints(self, elements):
        return self.constant(elements, np.int64)

    def weights(self, shape, fan_in=1):
        return self.constant(self.numbers.standard_normal(shape) / math.sqrt(max(fan_in, 1)))

    def scalar(self, number, beside):
        """One number, now and then with axes of its own, even more than `beside` has."""
        rank = self.randint(1, beside.rank + 1) if self.chance(0.1) else 0
        return self.constant(np.full((1,) * rank, number))

    def emit(self, operator, inputs, outputs, **attributes):
        names = ["" if value is None else value.name for value in inputs]
        node = helper.make_node(operator, names, [value.name for value in outputs], **attributes)
        node.name = f"node_{outputs[0].name}"
        self.block.nodes.append(node)
        self.block.values.extend(outputs)
        return outputs

    def node(self, operator, *inputs, shape=None, dtype=np.float32, exact=False, tame=True, **rest):
        """A node of one output, by default element-wise. A number stands for a constant."""
        beside = next(item for item in inputs if isinstance(item, Value))
        inputs = [self.scalar(x, beside) if isinstance(x, float) else x for x in inputs]
        shape = broadcast(*(x.shape for x in inputs)) if shape is None else tuple(shape)
        result = Value(self.name(operator.lower()), shape, dtype, exact, tame)
        return self.emit(operator, inputs, [result], **rest)[0]

    def move(self, operator, x, *inputs, shape, **attributes):
        """A node whose elements are those of `x`."""
        traits = {"dtype": x.dtype, "exact": x.exact, "tame": x.tame}
        return self.node(operator, x, *inputs, shape=shape, **traits, **attributes)

    def transpose(self, x, order):
        return self.move("Transpose", x, shape=[x.shape[axis] for axis in order], perm=list(order))

    def reduce(self, operator, x, axes, keep=True):
        axes = [axis % x.rank for axis in axes]
        shape = [1 if i in axes else d for i, d in enumerate(x.shape) if keep or i not in axes]
        spelt = [self.axis(axis, x) for axis in axes]
        if self.opset >= 18 or operator == "ReduceSum":
            return self.node(operator, x, self.ints(spelt), shape=shape, keepdims=int(keep))
        return self.node(operator, x, shape=shape, axes=spelt, keepdims=int(keep))

    def axis(self, axis, x):
        """The axis counted from either end."""
        return axis % x.rank - self.choice([0, x.rank])

    # ---- Old values, where there are any ----

    def pick(self, suits=lambda _: True):
        """A usable value, more likely a recent one; None if none suits."""
        found = [value for value in self.block.values if value.usable and suits(value)]
        return found[-1 - min(int(self.expovariate(0.3)), len(found) - 1)] if found else None

    def shaped(self, shape):
        """A value of just this shape, which an input must be able to have."""
        old = self.pick(lambda value: value.shape == tuple(shape))
        return old if old and self.chance(0.7) else self.input(shape)

    def operand(self, x):
        """A value that broadcasts with `x`."""
        old = self.pick(lambda value: broadcast(value.shape, x.shape) is not None)
        if old and self.chance(0.5):
            return old
        shape = [d if self.chance(0.7) else 1 for d in x.shape[self.randint(0, x.rank) :]]
        if self.chance(0.5):
            return self.input([d if can_be_fed(d) else 1 for d in shape])
        return self.constant(self.eighths([d if is_fixed(d) else 1 for d in shape]), exact=True)

    # ---- Graphs ----

    @contextmanager
    def nested(self, *arguments):
        """Gathers the nodes of a branch or a body. Yields a function from results to a graph."""
        outer, inner = self.block, Block([*self.block.values, *arguments])

        def finish(*results):
            own = [self.move("Identity", x, shape=x.shape).declaration() for x in results]
            declared = [x.declaration(with_shape=x.rank == 0) for x in arguments]
            return helper.make_graph(inner.nodes, self.name("block"), declared, own)

        self.block, self.depth = inner, self.depth + 1
        yield finish
        self.block, self.depth = outer, self.depth - 1

    def model(self, outputs):
        graph = helper.make_graph(
            self.block.nodes,
            "random",
            [value.declaration(with_shape=True) for value in self.inputs],
            [value.declaration() for value in outputs],
            self.initializers,
        )
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=11)

    def feeds(self):
        """Inputs at newly drawn sizes, some of them lying in memory in another order."""
        sizes = {size: self.randint(size.least, size.most) for size in (LENGTH, HEIGHT, WIDTH)}
        sizes[BATCH] = self.choice([0, 1, 1, 2, 2, 3, 3])
        feeds = {}
        for value, draw in self.inputs.items():
            array = np.asarray(draw([sizes.get(dim, dim) for dim in value.shape]), value.dtype)
            if self.chance(0.2):
                order = self.sample(range(value.rank), value.rank)
                array = array.transpose(order).copy().transpose(np.argsort(order))
            feeds[value.name] = array
        return feeds
