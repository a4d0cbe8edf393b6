"""What the passes fuse, in its several spellings, and near misses that they must leave alone.

These are steps as in graph_steps. The values inside a pattern stay in sight, so that a later step
or an output may be their second reader.
"""

import math

import numpy as np
from graph_builder import BATCH, HEIGHT, LENGTH, WIDTH, can_be_fed, is_fixed, least, most
from graph_steps import activation, reshape_to, swap_last_axes


def flaw(g, *kinds):
    """How this instance misses its pattern, or None."""
    return g.choice(kinds) if g.chance(0.35) else None


def commuted(g, operator, a, b, **traits):
    return g.node(operator, *g.sample([a, b], 2), **traits)


def twin(g, x):
    """Another value of the same shape."""
    return g.pick(lambda value: value.shape == x.shape and value != x) or g.node("Neg", x)


def epsilon(g):
    """Large enough to show if it is lost, and to keep a flat row from magnifying rounding."""
    return g.choice([0.003, 0.05])


# ---- Norms ----


def rows(g, x):
    """`x`, or else an input, whose last axis has a fixed size and that is never empty."""
    suits = x.rank > 1 and is_fixed(x.shape[-1]) and min(map(least, x.shape)) > 0
    return x if suits else g.shaped([2, LENGTH, g.choice([4, 16, 21])])


def over_root_mean_square(g, x, numerator, axes, miss):
    if miss == "power":
        squares = g.node("Pow", x, 4.0)
    else:
        squares = g.node("Pow", x, 2.0) if g.chance(0.7) else g.node("Mul", x, x)
    reduction = "ReduceMax" if miss == "reduction" else "ReduceMean"
    mean = g.reduce(reduction, squares, [-2] if miss == "axis" else axes)
    if miss == "late epsilon":
        root = g.node("Add", g.node("Sqrt", mean), 0.1)
    elif miss == "many epsilons":
        root = g.node("Sqrt", g.node("Add", mean, g.constant(np.linspace(0.1, 1, x.shape[-1]))))
    else:
        root = g.node("Sqrt", commuted(g, "Add", mean, epsilon(g)))
    if g.chance(0.6):
        return g.node("Div", numerator, root)
    inverse = g.node("Reciprocal", root) if g.chance(0.5) else g.node("Div", 1.0, root)
    return commuted(g, "Mul", numerator, inverse)


def affine(g, y, miss):
    for operator in ["Mul", "Add"]:
        if g.chance(0.7):
            other = g.operand(y) if miss == "affine" else g.weights(y.shape[-1:])
            y = commuted(g, operator, y, other)
    return y


NORM_FLAWS = ["power", "reduction", "axis", "late epsilon", "many epsilons", "affine", "numerator"]


def layer_norm(g, x):
    x, miss = rows(g, x), flaw(g, *NORM_FLAWS, "sign", "other mean")
    axes = [-1] if g.chance(0.8) else [-2, -1]
    mean = g.reduce("ReduceMean", twin(g, x) if miss == "other mean" else x, axes)
    centred = g.node("Sub", mean, x) if miss == "sign" else g.node("Sub", x, mean)
    numerator = x if miss == "numerator" else centred
    return affine(g, over_root_mean_square(g, centred, numerator, axes, miss), miss)


def rms_norm(g, x):
    x, miss = rows(g, x), flaw(g, *NORM_FLAWS)
    numerator = twin(g, x) if miss == "numerator" else x
    return affine(g, over_root_mean_square(g, x, numerator, [-1], miss), miss)


def whole_norm(g, x):
    x = rows(g, x)
    inputs = [x, g.weights(x.shape[-1:])]
    if g.opset >= 23 and g.chance(0.5):
        return g.node("RMSNormalization", *inputs, epsilon=epsilon(g))
    inputs += [g.weights(x.shape[-1:])] * g.randrange(2)
    return g.node("LayerNormalization", *inputs, epsilon=epsilon(g))


# ---- Activations ----


def gelu(g, x):
    miss = flaw(g, "inner factor", "one", "half", "other factor")
    skew = 1.1 if miss == "inner factor" else 1.0
    if g.chance(0.6):
        root = math.sqrt(2) * skew
        inner = g.node("Div", x, root) if g.chance(0.6) else commuted(g, "Mul", x, 1 / root)
        curve = g.node("Erf", inner)
    else:
        cube = g.node("Pow", x, 3.0) if g.chance(0.5) else g.node("Mul", x, g.node("Mul", x, x))
        inner = commuted(g, "Add", x, commuted(g, "Mul", cube, 0.044715))
        curve = g.node("Tanh", commuted(g, "Mul", inner, math.sqrt(2 / math.pi) * skew))
    gate = commuted(g, "Add", curve, 1.25 if miss == "one" else 1.0)
    factor = twin(g, x) if miss == "other factor" else x
    first, second, last = g.sample([gate, factor, 0.55 if miss == "half" else 0.5], 3)
    return commuted(g, "Mul", g.node("Mul", first, second), last)


def silu(g, x):
    miss = flaw(g, "other factor", "sum")
    inner = commuted(g, "Mul", x, 1.702) if g.chance(0.2) else x
    if g.chance(0.7):
        gate = g.node("Sigmoid", inner)
    else:
        gate = g.node("HardSigmoid", inner, alpha=g.choice([1 / 6, 0.2]))
    factor = twin(g, x) if miss == "other factor" else x
    return commuted(g, "Add" if miss == "sum" else "Mul", factor, gate)


# ---- Attention ----


def heads_of(g, x, heads, depth):
    """Projects [batch, length, width] to [batch, heads, length, depth]."""
    weights = g.weights([x.shape[2], heads * depth], x.shape[2])
    y = g.node("MatMul", x, weights, shape=[*x.shape[:2], heads * depth])
    return g.transpose(reshape_to(g, y, [*x.shape[:2], heads, depth]), [0, 2, 1, 3])


def queries_keys_values(g, x):
    heads, depth = g.choice([1, 2, 3]), g.choice([4, 8, 20])
    if x.rank == 3 and can_be_fed(*x.shape) and is_fixed(x.shape[2]) and least(x.shape[1]) > 0:
        return [heads_of(g, x, heads, depth) for _ in range(3)]
    batch = g.choice([[BATCH, heads], [1, heads], [heads], []])
    shared = [1 if g.chance(0.2) else dim for dim in batch]
    length, keys = g.choice([1, LENGTH]), g.choice([LENGTH, HEIGHT, 1, 70])
    shapes = [
        [*batch, length, depth],
        [*shared, keys, depth],
        [*shared, keys, g.choice([depth, 5])],
    ]
    return [g.shaped(shape) for shape in shapes]


def masked(g, scores, hides_whole_rows):
    """Hides some keys, with -inf or with the lowest number, which a whole row may safely have."""
    hidden = g.choice([-np.inf, float(np.finfo(np.float32).min)])
    shape = [dim if g.chance(0.6) else 1 for dim in scores.shape[:-1]]
    shape = [*shape[g.randint(0, len(shape)) :], scores.shape[-1]]

    def visible(sizes):
        flags = g.numbers.random(sizes) < 0.6
        flags[..., 0] |= math.isinf(hidden) and not hides_whole_rows
        return flags

    def additive(sizes):
        return np.where(visible(sizes), g.eighths(sizes), hidden)

    if g.chance(0.4):
        flags = g.input(shape, np.bool_, visible)
        fill = g.constant(hidden, tame=False)
        if g.chance(0.5):
            return g.node("Where", flags, scores, fill, tame=False)
        return g.node("Where", g.node("Not", flags, dtype=np.bool_), fill, scores, tame=False)
    if is_fixed(*shape):
        mask = g.constant(additive(shape), tame=False)
    else:
        mask = g.input(shape, draw=additive, tame=False)
    return commuted(g, "Add", scores, mask, tame=False)


def scaled_scores(g, q, k, miss):
    scale, place = 1 / math.sqrt(q.shape[-1]), g.choice(["after", "divided", "query", "both"])
    k = swap_last_axes(g, k)
    if place in ("query", "both"):
        factor = g.constant(scale if place == "query" else math.sqrt(scale))
        q, k = g.node("Mul", q, factor), g.node("Mul", k, factor) if place == "both" else k
    scores = g.node("MatMul", q, k, shape=[*q.shape[:-1], k.shape[-1]])
    if miss == "many scales":
        return g.node("Mul", scores, g.node("Sigmoid", g.input(scores.shape[-1:])))
    if place == "divided":
        return g.node("Div", scores, 1 / scale)
    return commuted(g, "Mul", scores, scale) if place == "after" else scores


def attention(g, x):
    miss = flaw(g, "many scales", "axis", "late scale", "wider bias", "weights changed")
    q, k, v = queries_keys_values(g, x)
    scores = scaled_scores(g, q, k, miss)
    guarded = g.chance(0.3)
    if miss in ("late scale", "wider bias"):
        extra = [2, *[1] * (scores.rank - 1)] if miss == "wider bias" else []
        scores = g.node("Add", scores, g.input([*extra, scores.shape[-1]]))
        scores = g.node("Mul", scores, 0.5) if miss == "late scale" else scores
    elif miss != "axis" and g.chance(0.7):
        scores = masked(g, scores, hides_whole_rows=guarded)
    axis = g.axis(-2 if miss == "axis" else -1, scores)
    weights = g.node("Softmax", scores, axis=axis, tame=not guarded)
    if guarded:
        weights = g.node("Where", g.node("IsNaN", weights, dtype=np.bool_), 0.0, weights)
    if miss == "weights changed":
        weights = g.node("Mul", weights, weights)
    return g.node("MatMul", weights, v, shape=[*weights.shape[:-1], v.shape[-1]])


# ---- Convolutions ----


def images(g, x):
    """`x`, or else an input, with fixed channels and room for a window."""
    roomy = x.rank >= 3 and min(map(least, x.shape[2:])) >= 3 and min(map(least, x.shape)) > 0
    if roomy and is_fixed(x.shape[1]):
        return x
    space = g.choice([[HEIGHT, WIDTH], [HEIGHT, WIDTH], [12, 12], [WIDTH], [3, 4, WIDTH]])
    return g.shaped([g.choice([1, 2]), g.choice([1, 3, 4, 16, 24, 32]), *space])


def resized(g, dim, change):
    if is_fixed(dim):
        return change(dim)
    ends = change(least(dim)), change(most(dim))
    return dim if ends == (dim.least, dim.most) else g.size(*ends)


def padded(g, x):
    mode = g.choice(["constant", "constant", "reflect", "edge"])
    margins = [0, g.choice([0, 0, 0, 1]) if mode == "constant" else 0, *[1] * (x.rank - 2)]
    fill = g.constant(g.choice([0, 0, 0.5])) if mode == "constant" else None
    shape = [resized(g, d, lambda n, m=m: n + 2 * m) for d, m in zip(x.shape, margins, strict=True)]
    return g.node("Pad", x, g.ints(margins * 2), fill, shape=shape, mode=mode)


def convolved(g, x):
    channels, axes = x.shape[1], x.rank - 2
    groups = g.choice([1, 1, 1, channels, math.gcd(channels, 2)])
    filters = groups * (g.choice([1, 4, 16, channels]) if groups == 1 else g.choice([1, 2]))
    side, stride, dilation = g.choice([1, 3, 3]), g.choice([1, 1, 1, 2]), g.choice([1, 1, 1, 2])
    if channels >= 16 and g.chance(0.6):  # what Winograd's method is chosen for
        groups, filters, side, stride = 1, g.choice([16, channels]), 3, 1
    reach = dilation * (side - 1)
    margin = 0 if dilation == 1 and g.chance(0.3) else reach // 2
    shape = [filters, channels // groups, *[side] * axes]
    space = [
        resized(g, d, lambda n: (n + 2 * margin - reach - 1) // stride + 1) for d in x.shape[2:]
    ]
    return g.node(
        "Conv",
        x,
        g.weights(shape, math.prod(shape[1:])),
        *[g.weights([filters])] * g.randrange(2),
        shape=[x.shape[0], filters, *space],
        group=groups,
        strides=[stride] * axes,
        dilations=[dilation] * axes,
        pads=[margin] * 2 * axes,
    )


def per_channel(g, y):
    channels = y.shape[1]
    match g.randrange(4):
        case 0:
            scale, bias, mean = (g.weights([channels]) for _ in range(3))
            variance = g.constant(g.numbers.uniform(0.5, 2, channels))
            return g.node("BatchNormalization", y, scale, bias, mean, variance, shape=y.shape)
        case 1:
            scale, bias = g.weights([channels]), g.weights([channels])
            attributes = {"shape": y.shape, "epsilon": epsilon(g)}
            return g.node("InstanceNormalization", y, scale, bias, **attributes)
    shape = [channels, *[1] * (y.rank - 2)]
    if flaw(g, "last axis") and is_fixed(y.shape[-1]):
        shape = y.shape[-1:]
    return commuted(g, g.choice(["Add", "Mul", "Sub"]), y, g.weights(shape))


def convolution(g, x):
    x = images(g, x)
    y = convolved(g, padded(g, x) if g.chance(0.25) else x)
    for _ in range(g.randint(0, 3)):
        match g.randrange(3):
            case 0 if y.rank == x.rank:
                y = per_channel(g, y)
            case 1:
                y = commuted(g, "Add", y, x if x.shape == y.shape else g.operand(y))
            case _:
                y = g.choice([activation, activation, silu])(g, y)
    return y


PATTERNS = [layer_norm, rms_norm, whole_norm, gelu, silu, attention, attention]
PATTERNS += [convolution] * 3
