"""Random attributes, older opsets and branches, against ONNX Runtime and NumPy."""

import numpy as np
import onnxruntime
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from onnx import helper
from onnx_models import make_model, normal

import rushlight


def run(model, inputs):
    return rushlight.load(model.SerializeToString(), threads=2).run(inputs)[0]


def check(op_type, inputs, constants=None, opset=19, names=None, **attributes):
    node = helper.make_node(op_type, names or [*inputs, *(constants or {})], ["y"], **attributes)
    model = make_model([node], inputs, constants, opset=opset)
    expected = onnxruntime.InferenceSession(model.SerializeToString()).run(None, inputs)[0]
    np.testing.assert_allclose(run(model, inputs), expected, rtol=1e-4, atol=1e-4, strict=True)


def pairs(low, high):
    return st.lists(st.integers(low, high), min_size=2, max_size=2)


paddings = st.one_of(
    st.sampled_from(["SAME_UPPER", "SAME_LOWER", "VALID"]).map(lambda mode: {"auto_pad": mode}),
    st.lists(st.integers(0, 1), min_size=4, max_size=4).map(lambda pads: {"pads": pads}),
)


@given(pairs(5, 12), pairs(2, 4), pairs(1, 2), paddings, st.integers(1, 3), st.integers(1, 9))
def test_convolutions(size, kernel, strides, padding, groups, channels):
    inputs = {"x": normal(2, groups * 2, *size)}
    bias = normal(groups * channels)
    common = {"strides": strides, "group": groups, **padding}
    check("Conv", inputs, {"w": normal(groups * channels, 2, *kernel), "b": bias}, **common)
    check(
        "ConvTranspose", inputs, {"w": normal(groups * 2, channels, *kernel), "b": bias}, **common
    )


@given(pairs(5, 12), pairs(2, 4), pairs(1, 2), paddings, st.booleans())
def test_pools(size, kernel, strides, padding, count_padding):
    inputs = {"x": normal(2, 5, *size)}
    common = {"kernel_shape": kernel, "strides": strides, **padding}
    check("MaxPool", inputs, **common)
    check("AveragePool", inputs, count_include_pad=int(count_padding), **common)


@given(
    pairs(2, 12),
    pairs(2, 20),
    st.sampled_from(["linear", "cubic"]),
    st.sampled_from(["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]),
)
def test_resizing(size, new_size, mode, coordinates):
    check(
        "Resize",
        {"x": normal(1, 3, *size)},
        {"sizes": [1, 3, *new_size]},
        names=["x", "", "", "sizes"],
        mode=mode,
        coordinate_transformation_mode=coordinates,
    )


bounds = st.one_of(st.integers(-12, 12), st.sampled_from([-(2**63), 2**63 - 1]))


@given(bounds, bounds, st.sampled_from([-(2**63), -3, -1, 1, 2, 2**63 - 1]))
def test_slices_follow_numpy(start, end, step):
    # NumPy makes this slice empty, where ONNX clamps its start to the first element.
    assume(step > 0 or start >= -10)
    inputs = {"x": np.arange(10)}
    constants = {"start": [start], "end": [end], "axis": [0], "step": [step]}
    model = make_model([helper.make_node("Slice", ["x", *constants], ["y"])], inputs, constants)
    np.testing.assert_array_equal(run(model, inputs), inputs["x"][start:end:step], strict=True)


@pytest.mark.parametrize(
    ("op_type", "opset", "attributes"),
    [
        ("Clip", 9, {"min": -0.5}),
        ("Pad", 10, {"pads": [0, 0, 1, 2, 0, 1, 0, 1], "value": 2.0}),
        ("ReduceMean", 17, {"axes": [1, -1], "keepdims": 0}),
        ("ReduceSum", 12, {"axes": [2]}),
        ("Slice", 9, {"starts": [1], "ends": [-1], "axes": [3]}),
        ("Softmax", 12, {"axis": 2}),
        ("Squeeze", 12, {"axes": [0]}),
        ("Unsqueeze", 12, {"axes": [5, 1]}),
        ("Upsample", 7, {"scales": [1.0, 1.0, 2.0, 3.0], "mode": "linear"}),
    ],
)
def test_older_spellings(op_type, opset, attributes):
    check(op_type, {"x": normal(1, 3, 4, 5)}, opset=opset, **attributes)


@pytest.mark.parametrize(("a", "b"), [((4,), (4,)), ((4,), (2, 4, 7)), ((2, 3, 4), (4,))])
def test_products_with_vectors(a, b):
    check("MatMul", {"a": normal(*a), "b": normal(*b)})


def test_opset_10_rounds_up_when_it_shrinks():
    check("Resize", {"x": normal(1, 1, 10, 10)}, {"s": np.float32([1, 1, 0.6, 2])}, opset=10)


@pytest.mark.parametrize("shape", [(4,), (1, 1, 4), (1, 1)])
def test_a_layer_norms_scale_may_have_leading_ones(shape):
    check("LayerNormalization", {"x": normal(2, 3, 4)}, {"scale": normal(*shape)})


def branch(op_type):
    result = helper.make_empty_tensor_value_info(op_type)
    return helper.make_graph([helper.make_node(op_type, ["x"], [op_type])], op_type, [], [result])


def test_a_branch_follows_the_data_in_every_run():
    nodes = [
        helper.make_node("ReduceSum", ["x"], ["sum"], keepdims=0),
        helper.make_node("Greater", ["sum", "zero"], ["positive"]),
        helper.make_node(
            "If", ["positive"], ["y"], then_branch=branch("Relu"), else_branch=branch("Neg")
        ),
    ]
    x = np.array([3, -1], np.float32)
    model = rushlight.load(make_model(nodes, {"x": x}, {"zero": np.float32(0)}).SerializeToString())
    assert [model(sign * x).tolist() for sign in (1, -1, 1)] == [[3, 0], [3, -1], [3, 0]]
