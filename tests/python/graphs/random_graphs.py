"""Whole random graphs, with their branches and loops. A seed decides everything."""

from dataclasses import dataclass

import graph_steps as steps
import numpy as np
import onnx
from graph_builder import BATCH, HEIGHT, LENGTH, Builder, Value, least, most
from graph_patterns import PATTERNS

DEEPEST_BLOCK = 2


def grow(g, x, keeps=lambda _: True):
    """One more step from `x`, whose result `keeps` accepts. Failed tries stay as dead nodes."""
    for _ in range(8):
        families = [steps.ARITHMETIC, steps.MOVES, PATTERNS, steps.DATA_DEPENDENT, [branch, loop]]
        (family,) = g.choices(families, [8, 6, 6, 1, 1.5 * (g.depth < DEEPEST_BLOCK)])
        y = g.choice(family)(g, x)
        if y is not None and y.usable and keeps(y):
            return y
    return steps.activation(g, x)


def condition(g, x):
    """A bool that is known at load, known from shapes, given, or computed from data."""
    match g.randrange(4):
        case 0:
            return g.constant(g.chance(0.5), np.bool_)
        case 1:
            return g.input([], np.bool_, lambda _: g.chance(0.5))
        case 2:
            count = g.node("Size", x, shape=[], dtype=np.int64)
            return g.node("Greater", count, g.ints(g.choice([0, 20, 100])), dtype=np.bool_)
    return g.node("Greater", steps.count_positive(g), g.ints(1), dtype=np.bool_)


def branch(g, x):
    flag, blocks, results = condition(g, x), {}, []
    for name in ["then_branch", "else_branch"]:
        with g.nested() as finish:
            results.append(x if g.chance(0.15) else grow(g, x, lambda y: y.rank == x.rank))
            blocks[name] = finish(results[-1])
    shape = [
        a if a == b else g.size(min(least(a), least(b)), max(most(a), most(b)))
        for a, b in zip(results[0].shape, results[1].shape, strict=True)
    ]
    return g.node("If", flag, shape=shape, **blocks)


def loop(g, x):
    """Carries two values that change places each time, and may gather one of them."""
    gathers = g.chance(0.4)
    trips = g.ints(g.randint(1, 3)) if gathers or g.chance(0.5) else steps.count_positive(g)
    turn, going = Value(g.name("turn"), (), np.int64), Value(g.name("going"), (), np.bool_)
    first, second = (Value(g.name("carried"), x.shape) for _ in range(2))
    with g.nested(turn, going, first, second) as finish:
        y = grow(g, first, lambda y: y.shape == x.shape)
        y = g.node("Tanh", g.node("Add", y, g.node("Cast", turn, to=onnx.TensorProto.FLOAT)))
        again = g.node("Less", turn, g.ints(1), dtype=np.bool_) if g.chance(0.3) else going
        body = finish(again, second, y, *[y] * gathers)
    results = [Value(g.name("loop"), x.shape) for _ in range(2)]
    # onnx.reference joins what is gathered along an old axis, so only its elements are compared.
    stack = Value(g.name("stack"), (g.size(1, 3), *x.shape))
    inputs = [trips, g.constant(True, np.bool_), x, g.pick(lambda value: value.shape == x.shape)]
    g.emit("Loop", inputs, results + [stack] * gathers, body=body)
    if gathers:
        g.block.values.remove(stack)
        return steps.flatten(g, stack)
    return g.choice(results)


@dataclass(frozen=True)
class Case:
    model: onnx.ModelProto
    # The inputs of each run, and the outputs that it asks for; None for all.
    runs: list


def random_case(seed):
    g = Builder(seed)
    dims = [BATCH, LENGTH, HEIGHT, 1, 2, 3, 4, 8, 16]
    for _ in range(g.randint(1, 2)):
        g.input(g.choices(dims, k=g.randint(0, 3)) + [0] * g.chance(0.05))
    ends = []
    for _ in range(g.randint(2, 7)):
        x = ends.pop() if ends and g.chance(0.65) else g.pick()
        ends.append(grow(g, x))
    made = [value for value in g.block.values if value not in g.inputs]
    extras = g.sample(made, min(len(made), g.choice([0, 0, 1, 3])))
    outputs = list(dict.fromkeys([*ends, *extras]))
    g.shuffle(outputs)
    names = [value.name for value in outputs]
    first, second = g.feeds(), g.feeds()
    subset = g.sample(names, g.randint(1, len(names)))
    return Case(g.model(outputs), [(first, None), (second, None), (first, subset), (first, None)])
