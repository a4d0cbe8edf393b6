"""Cases that inference engines have been known to get wrong, each followed by its whole kind.

The expected values come from definitions written out here, and from no other engine.
"""

import itertools
import math
from fractions import Fraction

import numpy as np
import pytest
from onnx import helper
from onnx.reference import ReferenceEvaluator
from onnx_models import make_model, normal
from sweeps import Case, assert_all_match, pick, scrambled, seeds, sizes, values

import rushlight


def transposed_convolution(x, weights, strides, dilations, pads, output_padding, group=1):
    """Each input pixel adds a copy of the kernel to a canvas, which the pads then crop."""
    size, kernel = np.array(x.shape[2:]), np.array(weights.shape[2:])
    full = (size - 1) * strides + (kernel - 1) * dilations + 1 + output_padding
    canvas = np.zeros([len(x), group, weights.shape[1], *full])
    x = x.reshape(len(x), group, -1, *size)
    weights = weights.reshape(group, -1, *weights.shape[1:])
    for tap in np.ndindex(*kernel):
        starts = np.multiply(tap, dilations)
        places = map(slice, starts, starts + (size - 1) * strides + 1, strides)
        canvas[(..., *places)] += np.einsum("ngi...,gio->ngo...", x, weights[(..., *tap)])
    cropped = canvas[(..., *map(slice, pads[: len(size)], full - pads[len(size) :]))]
    return cropped.reshape(len(x), -1, *cropped.shape[3:]).astype(np.float32)


def test_a_transposed_convolution_honours_padding_and_output_padding():
    x, weights = normal(1, 3, 28, 28), normal(3, 6, 3, 3)
    geometry = {"strides": [2, 2], "dilations": [1, 1], "pads": [1] * 4, "output_padding": [1, 1]}
    expected = transposed_convolution(x, weights, **geometry)
    assert expected.shape == (1, 6, 56, 56)
    Case("ConvTranspose", x, list(weights), **geometry).gives(expected, tolerance=1e-5)


def test_every_geometry_of_a_transposed_convolution():
    for rng in seeds(120):
        rank, group = int(rng.integers(1, 4)), int(rng.integers(1, 3))
        x = values(rng, [2, 2 * group, *sizes(rng, rank, 3, 5)])
        weights = values(rng, [2 * group, pick(rng, [1, 5]), *sizes(rng, rank, 1, 4)])
        strides = sizes(rng, rank, 1, 3)
        geometry = {
            "strides": strides,
            "dilations": sizes(rng, rank, 1, 2),
            "output_padding": rng.integers(strides).tolist(),
            "group": group,
        }
        full = transposed_convolution(x, weights, pads=[0] * 2 * rank, **geometry).shape[2:]
        padding = {"pads": sizes(rng, 2 * rank, 0, 1)}
        pads = padding["pads"]
        mode = pick(rng, ["pads", "pads", "NOTSET", "SAME_UPPER", "SAME_LOWER"])
        if mode != "pads":
            padding = {"auto_pad": mode}
            total = np.subtract(full, np.multiply(x.shape[2:], strides))
            if mode == "NOTSET" or total.min() < 0:
                total = np.array(sizes(rng, rank, 0, 2))
                padding["output_shape"] = (full - total).tolist()
            first = total // 2 if mode == "SAME_UPPER" else total - total // 2
            pads = [*first, *(total - first)]
        node = Case("ConvTranspose", x, pick(rng, [weights, list(weights)]), **geometry, **padding)
        node.gives(transposed_convolution(x, weights, pads=pads, **geometry), tolerance=1e-4)


def test_an_average_counts_padding_but_not_the_overhang_of_ceil_mode():
    x = np.arange(1, 17, dtype=np.float32).reshape(1, 1, 4, 4)
    window = {"kernel_shape": [3, 3], "strides": [2, 2], "pads": [1] * 4, "ceil_mode": 1}
    expected = np.float32([[[[1.5556, 3.3333, 2], [6.3333, 11, 6], [4.5, 7.5, 4]]]])
    Case("AveragePool", x, count_include_pad=1, **window).gives(expected, tolerance=1e-4)


def test_a_max_pool_in_ceil_mode_keeps_the_partial_window():
    node = Case("MaxPool", normal(1, 1, 23, 23), kernel_shape=[2, 2], strides=[2, 2], ceil_mode=1)
    assert node.results()[0].shape == (1, 1, 12, 12)


def window_places(size, kernel, stride, dilation, before, after, ceil_mode):
    """The places that each window covers along one axis, within the stated padding."""
    steps = Fraction(size + before + after - (kernel - 1) * dilation - 1, stride)
    count = (math.ceil(steps) if ceil_mode else math.floor(steps)) + 1
    starts = [i * stride - before for i in range(count) if i * stride - before < size]
    return [range(s, min(s + kernel * dilation, size + after), dilation) for s in starts]


def pooled(x, windows, reduce):
    """Pools are separable, so `reduce(elements, places)` can take one axis at a time."""
    for axis, all_places in enumerate(windows, 2):
        lines = np.moveaxis(x, axis, 0)
        inside = [[p for p in places if 0 <= p < len(lines)] for places in all_places]
        x = np.stack([reduce(lines[i], p) for i, p in zip(inside, all_places, strict=True)], axis)
    return x


def test_every_size_and_divisor_of_a_pool():
    for rng in seeds(120):
        rank = int(rng.integers(1, 4))
        kernel, strides = np.array(sizes(rng, rank, 1, 4)), np.array(sizes(rng, rank, 1, 4))
        dilations, ceil_mode = sizes(rng, rank, 1, 2), int(rng.integers(2))
        extent = (kernel - 1) * dilations + 1
        size = extent + sizes(rng, rank, 0, 6)
        window = {"kernel_shape": kernel, "strides": strides, "dilations": dilations}
        window["ceil_mode"] = ceil_mode
        mode = pick(rng, ["pads", "pads", "pads", "VALID", "SAME_UPPER", "SAME_LOWER"])
        if mode == "pads":
            before, after = rng.integers(kernel), rng.integers(kernel)
            window["pads"] = [*before, *after]
        else:
            total = np.maximum((size - 1) // strides * strides + extent - size, 0)
            total *= mode != "VALID"
            before = total // 2 if mode == "SAME_UPPER" else total - total // 2
            after, ceil_mode, window["auto_pad"] = total - before, 0, mode
        axes = np.array([size, kernel, strides, dilations, before, after]).T.tolist()
        windows = [window_places(*axis, ceil_mode) for axis in axes]
        dtype, tolerance = pick(rng, [(np.float32, 1e-5), (np.float32, 1e-5), (np.float64, 1e-12)])
        x = values(rng, [2, pick(rng, [1, 9]), *size], dtype)
        Case("MaxPool", x, **window).gives(pooled(x, windows, lambda part, _: part.max(0)))
        Case("AveragePool", x, **window).gives(
            pooled(x, windows, lambda part, _: part.mean(0)), tolerance=tolerance
        )
        Case("AveragePool", x, count_include_pad=1, **window).gives(
            pooled(x, windows, lambda part, places: part.sum(0) / len(places)), tolerance=tolerance
        )


def test_a_nearest_resize_rounds_a_whole_coordinate_to_itself():
    options = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    assert (
        Case("Resize", np.arange(26, dtype="f"), None, None, [64], **options).results()[0][32] == 13
    )


# Where output x of m lies among n inputs, as a numerator and a denominator.
COORDINATES = {
    "half_pixel": lambda x, n, m: ((2 * x + 1) * n - m, 2 * m),
    "half_pixel_symmetric": lambda x, n, m: ((2 * x + 1) * n - m, 2 * m),
    "pytorch_half_pixel": lambda x, n, m: (((2 * x + 1) * n - m) * (m > 1), 2 * m),
    "align_corners": lambda x, n, m: (x * (n - 1), max(m - 1, 1)),
    "asymmetric": lambda x, n, m: (x * n, m),
}
ROUNDINGS = {
    "floor": lambda a, b: a // b,
    "ceil": lambda a, b: -(-a // b),
    "round_prefer_floor": lambda a, b: -((b - 2 * a) // (2 * b)),
    "round_prefer_ceil": lambda a, b: (2 * a + b) // (2 * b),
}


def load_with_open_shapes(model):
    for port in model.graph.input:
        port.type.tensor_type.ClearField("shape")
    return rushlight.load(model.SerializeToString(), threads=1)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("coordinates", COORDINATES)
def test_every_nearest_resize_rounds_as_exact_fractions_do(coordinates, rounding):
    options = {"coordinate_transformation_mode": coordinates, "nearest_mode": rounding}
    node = Case("Resize", normal(1), None, None, np.array([1]), **options)
    model = load_with_open_shapes(node.model)
    for n, m in itertools.product([*range(1, 11), 14, 26, 49], [*range(1, 11), 21, 64, 98]):
        (y,) = model.run({"x0": np.arange(n, dtype=np.float32), "x3": np.array([m])})
        exact = ROUNDINGS[rounding](*COORDINATES[coordinates](np.arange(m), n, m))
        assert y.tolist() == exact.clip(0, n - 1).tolist(), (n, m)


def test_a_backward_slice_to_a_later_end_is_empty():
    Case("Slice", np.arange(10), [0], [5], [0], [-1]).gives(np.arange(0))


@pytest.mark.parametrize("size", [0, 1, 4])
def test_every_bound_and_step_of_a_slice(size):
    x = np.arange(2 * size).reshape(2, size)
    one = np.array([1])
    model = load_with_open_shapes(Case("Slice", x, one, one, [-1], one).model)
    bounds = [-(2**63), *range(-size - 2, size + 3), 2**63 - 1]
    for start, end, step in itertools.product(bounds, bounds, [-(2**63), -3, -1, 1, 2, 2**63 - 1]):
        feeds = {"x1": np.array([start]), "x2": np.array([end]), "x4": np.array([step])}
        # ONNX clamps a start to the first element, where NumPy would start before it.
        expected = x[:, max(start, -size) : end : step]
        assert model.run({"x0": x, **feeds})[0].tolist() == expected.tolist(), (start, end, step)


def test_slices_of_several_axes():
    for rng in seeds(40):
        x = values(rng, sizes(rng, 4, 1, 6))
        axes = rng.permutation(4)[: rng.integers(1, 5)]
        starts, ends = sizes(rng, len(axes), -1, 6), sizes(rng, len(axes), -7, 7)
        steps = rng.choice([-2, -1, 1, 3], len(axes))
        chosen = dict(zip(axes, map(slice, starts, ends, steps), strict=True))
        bounds = [np.int32(numbers) for numbers in (starts, ends, axes - pick(rng, [0, 4]), steps)]
        Case("Slice", x, *bounds).gives(x[tuple(chosen.get(i, slice(None)) for i in range(4))])


def test_a_row_is_broadcast_over_a_matrix():
    a, b = normal(2, 3), normal(1, 3)
    Case("Add", a, b).gives(a + b)


def shapes_that_broadcast_to(shape):
    choices = itertools.product(*[{1, size} for size in shape])
    return sorted({choice[first:] for choice in choices for first in range(len(shape) + 1)})


@pytest.mark.parametrize(
    ("op_type", "dtype", "function"),
    [
        ("Sub", np.float32, np.subtract),
        ("Div", np.float32, np.divide),
        ("Max", np.float32, np.maximum),
        ("Less", np.float32, np.less),
        ("Sub", np.int64, np.subtract),
        ("Mul", np.float64, np.multiply),
    ],
)
def test_every_pattern_of_broadcasting(op_type, dtype, function):
    rng = np.random.default_rng(0)
    model = load_with_open_shapes(Case(op_type, np.ones(1, dtype), np.ones(1, dtype)).model)
    # Rows of whole and partial vectors; and equal sizes, where a wrong axis would still fit.
    for shape in [(2, 3, 19), (3, 3, 3)]:
        for shapes in itertools.product(shapes_that_broadcast_to(shape), repeat=2):
            a, b = (values(rng, one, dtype) for one in shapes)
            (y,) = model.run({"x0": a, "x1": pick(rng, [b, scrambled(b)])})
            assert y.shape == np.broadcast_shapes(*shapes), shapes
            assert (y == function(a, b)).all(), shapes


def assert_matches_reference(nodes, feeds, constants, outputs=("y",)):
    model = make_model(nodes, feeds, constants, outputs)
    results = rushlight.load(model.SerializeToString()).run(feeds)
    assert_all_match(results, ReferenceEvaluator(model).run(None, feeds), 1e-4)


def statistics(channels):
    rows = normal(4, channels)
    return {"scale": rows[0], "shift": rows[1], "mean": rows[2] + 2, "variance": rows[3] ** 2 + 1}


# Each takes "x" to "p", both of shape [2,3,3,3], and is fused with what follows it.
PRODUCERS = {
    "Conv": (["w"], {"pads": [1] * 4}),
    "ConvTranspose": (["w"], {"pads": [1] * 4}),
    "MatMul": (["matrix"], {}),
    "InstanceNormalization": (["scale", "shift"], {}),
    "LayerNormalization": (["scale"], {}),
}
WEIGHTS = {"w": normal(3, 3, 3, 3), "matrix": normal(3, 3), "bias": normal(3), **statistics(3)}


def producer(op_type, *more):
    inputs, attributes = PRODUCERS[op_type]
    return helper.make_node(op_type, ["x", *inputs, *more], ["p"], **attributes)


@pytest.mark.parametrize("op_type", ["Add", "Mul"])
@pytest.mark.parametrize("first", PRODUCERS)
def test_every_pattern_of_broadcasting_into_a_fused_operator(first, op_type):
    x = normal(2, 3, 3, 3)
    for rng, shape in zip(
        seeds(99), [*shapes_that_broadcast_to(x.shape), (2, 1, 1, 1, 1)], strict=False
    ):
        operands = pick(rng, [["p", "other"], ["other", "p"]])
        nodes = [producer(first), helper.make_node(op_type, operands, ["y"])]
        other = values(rng, shape)
        (p,) = Case(
            first, x, *(WEIGHTS[k] for k in PRODUCERS[first][0]), **PRODUCERS[first][1]
        ).results()
        for feeds, constants in [({"other": other}, {}), ({}, {"other": other})]:
            model = make_model(nodes, {"x": x, **feeds}, WEIGHTS | constants)
            results = rushlight.load(model.SerializeToString()).run({"x": x, **feeds})
            assert_all_match(results, [p + other if op_type == "Add" else p * other], 1e-4)


@pytest.mark.parametrize("bias", [[], [""], ["bias"]])
@pytest.mark.parametrize("first", ["Conv", "ConvTranspose", "LayerNormalization"])
def test_a_batch_norm_keeps_its_mean_whether_or_not_there_is_a_bias(first, bias):
    norm = helper.make_node("BatchNormalization", ["p", *statistics(3)], ["y"])
    assert_matches_reference([producer(first, *bias), norm], {"x": normal(2, 3, 3, 3)}, WEIGHTS)


def test_a_product_with_a_second_consumer_is_not_clamped():
    nodes = [
        helper.make_node("MatMul", ["x", "x"], ["p"]),
        helper.make_node("Relu", ["p"], ["q"]),
        helper.make_node("Add", ["p", "q"], ["y"]),
    ]
    assert_matches_reference(nodes, {"x": normal(8, 8)}, {})


@pytest.mark.parametrize(
    "follower",
    [["Relu"], ["Sigmoid"], ["Add", "x"], ["Mul", "bias"], ["BatchNormalization", *statistics(3)]],
    ids=lambda follower: follower[0],
)
@pytest.mark.parametrize("first", PRODUCERS)
def test_no_fusion_changes_what_a_second_consumer_sees(first, follower):
    feeds = {"x": normal(2, 3, 3, 3)}
    nodes = [producer(first), helper.make_node(follower[0], ["p", *follower[1:]], ["q"])]
    assert_matches_reference(nodes, feeds, WEIGHTS, outputs=["p", "q"])
    assert_matches_reference([*nodes, helper.make_node("Add", ["p", "q"], ["y"])], feeds, WEIGHTS)


def empty(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def test_reducing_an_empty_tensor_gives_an_empty_tensor():
    Case("ReduceMax", empty(0, 4), [1], keepdims=0).gives(empty(0))


@pytest.mark.parametrize(
    ("op_type", "identity"),
    [
        ("ReduceSum", 0),
        ("ReduceSumSquare", 0),
        ("ReduceL1", 0),
        ("ReduceL2", 0),
        ("ReduceProd", 1),
        ("ReduceMax", -np.inf),
        ("ReduceMin", np.inf),
        ("ReduceLogSum", -np.inf),
        ("ReduceLogSumExp", -np.inf),
    ],
)
def test_every_reduction_of_nothing_gives_its_identity(op_type, identity):
    for shape, axes, keep in itertools.product([(0, 4), (2, 0, 3)], [[0], [1], [0, 1]], [0, 1]):
        reduced = empty(*shape).sum(tuple(axes), keepdims=bool(keep))
        Case(op_type, empty(*shape), axes, keepdims=keep).gives(np.full_like(reduced, identity))


NO_IMAGES = empty(0, 3, 4, 4)
NO_INDICES = empty(0, dtype=np.int64)
THREE = normal(3)

# A node with something empty, and the shape of its first result, which holds zeros if anything.
EMPTY_CASES = [
    (Case("Relu", empty(2, 0)), [2, 0]),
    (Case("Add", empty(0, 1), THREE), [0, 3]),
    (Case("Where", empty(0, 1, dtype=bool), THREE, THREE), [0, 3]),
    (Case("Cast", empty(0), to=7), [0]),
    (Case("CumSum", empty(2, 0), 1), [2, 0]),
    (Case("ArgMax", empty(0, 3), axis=1), [0, 1]),
    (Case("Softmax", empty(2, 0)), [2, 0]),
    (Case("Hardmax", empty(2, 0)), [2, 0]),
    (Case("MatMul", empty(2, 0), empty(0, 3)), [2, 3]),
    (Case("MatMul", empty(0, 2, 3), list(normal(3, 5))), [0, 2, 5]),
    (Case("Gemm", empty(2, 0), empty(3, 0), transB=1), [2, 3]),
    (Case("Einsum", empty(2, 0), empty(0, 3), equation="ij,jk->ik"), [2, 3]),
    (Case("Conv", NO_IMAGES, list(normal(5, 3, 3, 3))), [0, 5, 2, 2]),
    (Case("Conv", empty(1, 0, 4, 4), empty(5, 0, 3, 3)), [1, 5, 2, 2]),
    (Case("ConvTranspose", NO_IMAGES, list(normal(3, 5, 3, 3))), [0, 5, 6, 6]),
    (Case("DeformConv", NO_IMAGES, normal(5, 3, 3, 3), empty(0, 18, 2, 2)), [0, 5, 2, 2]),
    (Case("MaxPool", NO_IMAGES, kernel_shape=[2, 2], outputs=2), [0, 3, 3, 3]),
    (Case("AveragePool", empty(1, 0, 4), kernel_shape=[2]), [1, 0, 3]),
    (Case("GlobalAveragePool", NO_IMAGES), [0, 3, 1, 1]),
    (Case("LRN", NO_IMAGES, size=3), [0, 3, 4, 4]),
    (Case("BatchNormalization", NO_IMAGES, THREE, THREE, THREE, THREE), [0, 3, 4, 4]),
    (Case("InstanceNormalization", NO_IMAGES, THREE, THREE), [0, 3, 4, 4]),
    (Case("LayerNormalization", empty(0, 3), THREE), [0, 3]),
    (Case("Resize", NO_IMAGES, None, np.float32([1, 1, 2, 2])), [0, 3, 8, 8]),
    (Case("GridSample", normal(1, 3, 4, 4), empty(1, 0, 5, 2)), [1, 3, 0, 5]),
    (Case("RoiAlign", normal(1, 3, 4, 4), empty(0, 4), NO_INDICES), [0, 3, 1, 1]),
    (Case("NonMaxSuppression", empty(1, 0, 4), empty(1, 2, 0), [5]), [0, 3]),
    (Case("Reshape", NO_IMAGES, [-1, 48]), [0, 48]),
    (Case("Reshape", NO_IMAGES, [5, 0], allowzero=1), [5, 0]),
    (Case("Flatten", NO_IMAGES), [0, 48]),
    (Case("Transpose", NO_IMAGES), [4, 4, 3, 0]),
    (Case("Expand", normal(1, 3), [0, 1]), [0, 3]),
    (Case("Tile", THREE, [0]), [0]),
    (Case("Concat", empty(2, 0), empty(2, 3), empty(2, 0), axis=1), [2, 3]),
    (Case("Split", THREE, [0, 3], outputs=2), [0]),
    (Case("Pad", empty(0, 2), [1, 0, 2, 1]), [3, 3]),
    (Case("DepthToSpace", empty(0, 4, 1, 1), blocksize=2), [0, 1, 2, 2]),
    (Case("Range", np.array(3), np.array(1), np.array(1)), [0]),
    (Case("Gather", empty(0, 3), NO_INDICES), [0, 3]),
    (Case("GatherND", normal(2, 3), NO_INDICES.reshape(0, 1)), [0, 3]),
    (Case("ScatterElements", empty(3), NO_INDICES, empty(0)), [3]),
    (Case("ScatterND", empty(2, 3), NO_INDICES.reshape(0, 1), empty(0, 3)), [2, 3]),
    (Case("TopK", empty(2, 0), [0], outputs=2), [2, 0]),
    (Case("NonZero", empty(2, 0)), [2, 0]),
    (Case("Unique", empty(0, 3), axis=0), [0, 3]),
    (Case("Unique", empty(3, 0), axis=0), [1, 0]),
    (Case("Compress", THREE, empty(3, dtype=bool)), [0]),
    (Case("OneHot", NO_INDICES, 4, normal(2)), [0, 4]),
    (Case("Trilu", empty(0, 3)), [0, 3]),
    (Case("Det", empty(0, 2, 2)), [0]),
]


@pytest.mark.parametrize(
    ("node", "shape"),
    EMPTY_CASES,
    ids=[node.model.graph.node[0].op_type for node, _ in EMPTY_CASES],
)
def test_empty_tensors_go_through_every_family(node, shape):
    result = node.results()[0]
    assert list(result.shape) == shape
    assert not result.any()
