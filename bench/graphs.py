"""Graphs of any size, each in a form that could make some pass or planner quadratic.

Every input is a float32 [rows, 4]. Sines keep the values bounded, and leave little to fuse.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

WIDTH = 4


class Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._constants: list[TensorProto] = []
        self._random = np.random.default_rng(0)

    def input(self) -> str:
        name = f"x{len(self._inputs)}"
        self._inputs.append(helper.make_tensor_value_info(name, TensorProto.FLOAT, ["rows", WIDTH]))
        return name

    def constant(self, value: Any) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weights(self, *shape: int) -> str:
        """Small enough that rounding errors die out along a chain."""
        return self.constant(self._random.uniform(-0.25, 0.25, shape).astype(np.float32))

    def add(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, inputs, [name], **attributes))
        return name

    def finish(self, outputs: Sequence[str]) -> onnx.ModelProto:
        ports = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs]
        graph = helper.make_graph(self.nodes, "graph", self._inputs, ports, self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)


def _layer(graph: Builder, x: str) -> str:
    product = graph.add("MatMul", x, graph.weights(WIDTH, WIDTH))
    return graph.add("Sin", graph.add("Add", product, graph.weights(WIDTH)))


def _chain(graph: Builder, nodes: int) -> list[str]:
    x = graph.input()
    while len(graph.nodes) < nodes:
        x = _layer(graph, x)
    return [x]


def _fan(graph: Builder, nodes: int) -> list[str]:
    """One value feeds every branch, and one node reads them all."""
    x = graph.input()
    return [graph.add("Concat", *(_layer(graph, x) for _ in range(nodes // 3)), axis=1)]


def _long_lives(graph: Builder, nodes: int) -> list[str]:
    """As in a U-Net, the first value to be made is the last to be read."""
    skipped = [graph.input()]
    for _ in range(nodes // 5):
        skipped.append(_layer(graph, skipped[-1]))
    x = skipped.pop()
    for skip in reversed(skipped):
        x = graph.add("Add", graph.add("Mul", x, skip), skip)
    return [x]


def _ports(graph: Builder, nodes: int) -> list[str]:
    inputs = [graph.input() for _ in range(nodes // 2 + 1)]
    return [graph.add("Sin", graph.add("Add", left, right)) for left, right in pairwise(inputs)]


def _shape_arithmetic(graph: Builder, nodes: int) -> list[str]:
    """Each reshape's target is computed from the shape of the value before it."""
    x = graph.input()
    while len(graph.nodes) < nodes:
        rows = graph.add("Gather", graph.add("Shape", x), graph.constant([0]))
        doubled = graph.add("Mul", rows, graph.constant([2]))
        halves = graph.add("Reshape", x, graph.add("Concat", doubled, graph.constant([-1]), axis=0))
        halves = graph.add("Sin", graph.add("Mul", halves, graph.weights(WIDTH // 2)))
        x = graph.add("Reshape", halves, graph.add("Concat", rows, graph.constant([-1]), axis=0))
        x = graph.add("Add", x, graph.weights(WIDTH))
    return [x]


def _cuts(graph: Builder, nodes: int) -> list[str]:
    """Each layer takes the rows that pass a test, so its shape is known only while running."""
    x = graph.input()
    while len(graph.nodes) < nodes:
        largest = graph.add("ReduceMax", x, graph.constant([1]), keepdims=0)
        passed = graph.add("Greater", largest, graph.constant(np.float32(-2)))
        rows = graph.add("Squeeze", graph.add("NonZero", passed), graph.constant([0]))
        x = _layer(graph, graph.add("Gather", x, rows))
    return [x]


FORMS: dict[str, Callable[[Builder, int], list[str]]] = {
    "chain": _chain,
    "fan": _fan,
    "long-lived": _long_lives,
    "ports": _ports,
    "shapes": _shape_arithmetic,
    "cuts": _cuts,
}


def make(form: str, nodes: int) -> onnx.ModelProto:
    """The graph has as many nodes as asked for, give or take one block."""
    graph = Builder()
    return graph.finish(FORMS[form](graph, nodes))
