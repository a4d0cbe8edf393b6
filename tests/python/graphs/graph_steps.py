"""Steps that grow a random graph. Each takes the builder and a value, and returns its result, or
None where the value does not suit it."""

import math

import numpy as np
from graph_builder import Value, broadcast, can_be_fed, is_fixed, least, most

# ---- Arithmetic ----

EXACT_UNARY = ["Relu", "Neg", "Abs", "Identity"]
SMOOTH_UNARY = ["Sigmoid", "Tanh", "Erf", "HardSigmoid", "HardSwish", "Elu", "Sin"]


def activation(g, x):
    match g.randrange(5):
        case 0 | 1:
            return g.node(g.choice(EXACT_UNARY), x, exact=x.exact)
        case 2:
            low, high = g.constant(g.choice([0, -1])), g.choice([None, g.constant(0.75)])
            return g.move("Clip", x, low, high, shape=x.shape)
        case 3:
            return g.node("LeakyRelu", x, alpha=g.choice([0.1, 1.5]))
    return g.node(g.choice(SMOOTH_UNARY), x)


def arithmetic(g, x):
    operator = g.choice(["Add", "Add", "Sub", "Mul", "Mul", "Div", "Max", "Min", "Sum"])
    other = g.operand(x)
    if operator == "Div":
        return g.node("Div", x, g.node("Add", g.node("Abs", other), 1.0))
    pair = g.sample([x, other], 2)
    return g.node(operator, *pair, exact=x.exact and other.exact and operator != "Mul")


def neutral(g, x):
    """Arithmetic that changes no element, but may change the shape."""
    operator, number = g.choice([("Add", 0), ("Sub", 0), ("Mul", 1), ("Div", 1)])
    shape = [g.choice([1, 2]) if d == 1 else 1 for d in (1, *x.shape)[g.randint(0, x.rank + 1) :]]
    return g.node(operator, x, g.constant(np.full(shape, number)), exact=x.exact)


def positive(g, x):
    """Where an exact value is above a threshold."""
    return g.node("Greater", x, g.constant(g.choice([0, 0, 1, 50])), dtype=np.bool_)


def choose(g, x):
    sign = g.pick(lambda value: value.exact and broadcast(value.shape, x.shape) is not None)
    if sign is None:
        return None
    other = g.choice([sign, g.constant(-1, exact=True)])
    return g.node("Where", positive(g, sign), *g.sample([x, other], 2), exact=x.exact)


def reduction(g, x):
    if x.rank == 0:
        return None
    axes = g.sample(range(x.rank), g.randint(1, min(x.rank, 2)))
    if any(least(x.shape[axis]) == 0 for axis in axes):
        return g.node("Tanh", g.reduce("ReduceSum", x, axes, keep=g.chance(0.5)))
    operator = g.choice(["ReduceMean", "ReduceMax", "ReduceMin"])
    return g.reduce(operator, x, axes, keep=g.chance(0.5))


def softmax(g, x):
    if x.rank == 0:
        return None
    return g.node("Softmax", x, axis=g.axis(g.randrange(x.rank), x))


def product(g, x):
    if x.rank == 0 or not can_be_fed(x.shape[-1]):
        return None
    depth, width = x.shape[-1], g.choice([1, 3, 8, 17, 32])
    if is_fixed(depth) and g.chance(0.7):
        y = g.node("MatMul", x, g.weights([depth, width], depth), shape=[*x.shape[:-1], width])
        return g.node("Add", *g.sample([y, g.weights([width])], 2)) if g.chance(0.6) else y
    batch = [d if can_be_fed(d) and g.chance(0.7) else 1 for d in x.shape[:-2]]
    if g.chance(0.5):
        other = g.shaped([*batch, depth, width])
    else:
        other = swap_last_axes(g, g.shaped([*batch, width, depth]))
    y = g.node("MatMul", x, other, shape=[*x.shape[:-1], width])
    return g.node("Mul", y, 1 / math.sqrt(most(depth) + 1))


def gemm(g, x):
    flip_x, flip_weights = g.randrange(2), g.randrange(2)
    if x.rank != 2 or not is_fixed(x.shape[1 - flip_x]) or x.shape[1 - flip_x] == 0:
        return None
    depth, width = x.shape[1 - flip_x], g.choice([1, 5, 16])
    weights = g.weights([width, depth] if flip_weights else [depth, width], depth)
    bias = g.weights(g.choice([[], [width], [1, width]])) if g.chance(0.7) else None
    factors = {"alpha": g.choice([1.0, 0.5]), "beta": g.choice([1.0, -2.0])}
    flips = {"transA": flip_x, "transB": flip_weights}
    return g.node("Gemm", x, weights, bias, shape=[x.shape[flip_x], width], **factors, **flips)


# ---- Views and moves ----


def with_dim(x, axis, *dims):
    return [*x.shape[:axis], *dims, *x.shape[axis + 1 :]]


def swap_last_axes(g, x):
    return g.transpose(x, [*range(x.rank - 2), x.rank - 1, x.rank - 2])


def transpose(g, x):
    return g.transpose(x, g.sample(range(x.rank), x.rank)) if x.rank > 1 else None


def reshape_to(g, x, shape):
    """Takes the sizes that vary from the shape of `x`, as exporters do."""
    if is_fixed(*shape):
        return g.move("Reshape", x, g.ints(shape), shape=shape, allowzero=1)
    sizes = g.node("Shape", x, shape=[x.rank], dtype=np.int64)
    parts = [
        g.ints([d])
        if is_fixed(d)
        else g.move("Gather", sizes, g.ints([x.shape.index(d)]), shape=[1])
        for d in shape
    ]
    target = g.move("Concat", *parts, shape=[len(shape)], axis=0)
    return g.move("Reshape", x, target, shape=shape, allowzero=1)


def flatten(g, x):
    size = g.size(math.prod(map(least, x.shape)), math.prod(map(most, x.shape)))
    return g.move("Reshape", x, g.ints([-1]), shape=[size.most if is_fixed(*x.shape) else size])


def reshape(g, x):
    if x.rank == 0 or g.chance(0.15):
        return flatten(g, x)
    axis = g.randrange(x.rank)
    pair = x.shape[axis : axis + 2]
    if is_fixed(pair[0]) and pair[0] % 2 == 0:
        return reshape_to(g, x, with_dim(x, axis, *g.sample([2, pair[0] // 2], 2)))
    if is_fixed(*pair):
        return reshape_to(g, x, [*x.shape[:axis], math.prod(pair), *x.shape[axis + 2 :]])
    return reshape_to(g, x, g.sample(x.shape, x.rank))


def squeeze(g, x):
    if 1 in x.shape and g.chance(0.6):
        axis = x.shape.index(1)
        return g.move("Squeeze", x, g.ints([g.axis(axis, x)]), shape=with_dim(x, axis))
    axis = g.randint(0, x.rank)
    return g.move("Unsqueeze", x, g.ints([axis]), shape=[*x.shape[:axis], 1, *x.shape[axis:]])


def expand(g, x):
    target = [g.choice([1, 2, 3]) if d == 1 else 1 for d in (1, *x.shape)]
    return g.move("Expand", x, g.ints(target), shape=broadcast(x.shape, target))


def slice_axis(g, x):
    if x.rank == 0:
        return None
    axis = g.randrange(x.rank)
    bounds = g.choice([(1, 99, 1), (0, -1, 1), (0, 99, 2), (-1, -99, -1), (99, 0, -2), (0, 5, -1)])
    dim = x.shape[axis]
    counts = [len(range(n)[slice(*bounds)]) for n in range(least(dim), most(dim) + 1)]
    size = counts[0] if len(set(counts)) == 1 else g.size(min(counts), max(counts))
    start, end, step = (g.ints([bound]) for bound in bounds)
    axes = g.ints([g.axis(axis, x)])
    return g.move("Slice", x, start, end, axes, step, shape=with_dim(x, axis, size))


def joined(g, dims):
    return sum(dims) if is_fixed(*dims) else g.size(sum(map(least, dims)), sum(map(most, dims)))


def concatenate(g, x):
    if x.rank == 0:
        return None
    axis = g.randrange(x.rank)

    def fits(value):
        return value.rank == x.rank and with_dim(value, axis) == with_dim(x, axis)

    parts = [x, *(g.pick(fits) for _ in range(g.randint(1, 2)))]
    g.shuffle(parts)
    shape = with_dim(x, axis, joined(g, [part.shape[axis] for part in parts]))
    exact = all(part.exact for part in parts)
    return g.node("Concat", *parts, shape=shape, exact=exact, axis=g.axis(axis, x))


def split(g, x):
    axes = [axis for axis, dim in enumerate(x.shape) if is_fixed(dim)]
    if not axes:
        return None
    axis = g.choice(axes)
    first = g.randint(0, x.shape[axis])
    sizes = [first, x.shape[axis] - first]
    parts = [Value(g.name("split"), tuple(with_dim(x, axis, n)), exact=x.exact) for n in sizes]
    return g.choice(g.emit("Split", [x, g.ints(sizes)], parts, axis=axis))


def gather(g, x):
    if x.rank == 0 or min(map(least, x.shape)) == 0:
        return None
    axis = g.randrange(x.rank)
    reach = least(x.shape[axis])
    indices = g.ints(g.numbers.integers(-reach, reach, g.choice([[], [1], [4], [2, 2]])))
    return g.move("Gather", x, indices, shape=with_dim(x, axis, *indices.shape), axis=axis)


# ---- Shapes that depend on data ----


def filter_rows(g, x):
    """Keeps the slices at which an exact vector is positive."""
    axes = [axis for axis, dim in enumerate(x.shape) if can_be_fed(dim)]
    if not axes or min(map(least, x.shape)) == 0:
        return None
    axis = g.choice(axes)
    keep = positive(g, g.input([x.shape[axis]]))
    size = g.size(0, most(x.shape[axis]))
    if g.chance(0.5):
        return g.move("Compress", x, keep, shape=with_dim(x, axis, size), axis=axis)
    found = g.node("NonZero", keep, shape=[1, size], dtype=np.int64)
    indices = g.move("Squeeze", found, g.ints([0]), shape=[size])
    return g.move("Gather", x, indices, shape=with_dim(x, axis, size), axis=axis)


def count_positive(g):
    """An int64 scalar from 0 to 3 that only a run can tell."""
    flags = g.node("Cast", positive(g, g.input([3])), dtype=np.int64, to=7)
    return g.node("ReduceSum", flags, shape=[], dtype=np.int64, keepdims=0)


def cut_by_data(g, x):
    if x.rank == 0:
        return None
    axis = g.randrange(x.rank)
    end = g.move("Unsqueeze", count_positive(g), g.ints([0]), shape=[1])
    shape = with_dim(x, axis, g.size(0, 3))
    return g.move("Slice", x, g.ints([0]), end, g.ints([axis]), shape=shape)


ARITHMETIC = [activation, activation, arithmetic, arithmetic, arithmetic, neutral, choose]
ARITHMETIC += [reduction, softmax, product, product, gemm]
MOVES = [transpose, transpose, reshape, squeeze, expand, slice_axis, concatenate, split, gather]
DATA_DEPENDENT = [filter_rows, cut_by_data]
