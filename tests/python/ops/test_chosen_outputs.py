"""Only what the outputs need is loaded, and any value can be one."""

import numpy as np
import pytest
from onnx import TensorProto
from text_models import load, parse

import rushlight

MODEL = parse(
    """g (float[n] x, float[n] extra, bool c) => (y) <float[2] bias = {1, 2}, float[n] hidden> {
        [adder] hidden = Add(x, bias)
        odd = Frobnicate(hidden, extra, lost)
        fine, y = If(c) <then_branch = t () => (p, q) { p = Neg(hidden)  q = Neg(odd) },
                         else_branch = e () => (p, q) { p = Abs(hidden)  q = Twiddle(x) }>
    }"""
)
MODEL.graph.initializer.add(
    name="lost", data_type=TensorProto.FLOAT, data_location=TensorProto.EXTERNAL
).external_data.add(key="location", value="lost.data")
X = np.float32([10, 20])


def test_any_value_can_be_an_output():
    model = load(MODEL, outputs=["hidden", "bias", "x"])
    assert [port.name for port in model.inputs] == ["x"]
    assert [(port.name, port.shape) for port in model.outputs] == [
        ("hidden", ("n",)),
        ("bias", (2,)),
        ("x", ("n",)),
    ]
    assert [y.tolist() for y in model.run({"x": X})] == [[11, 22], [1, 2], [10, 20]]


def test_a_branchs_other_results_are_skipped():
    assert load(MODEL, outputs=["fine"])(X, np.array(True)).tolist() == [-11, -22]


def test_a_loops_other_products_are_skipped():
    text = """g (int64 n, float[2] x) => (y) {
        last, odd, y = Loop(n, "", x) <body = b (i, c, v) => (c, w, o, i) {
            w = Neg(v)  o = Frobnicate(v)
        }>
    }"""
    assert load(parse(text))(np.array(3), X).tolist() == [0, 1, 2]


def test_unused_nodes_do_not_matter_and_the_models_own_inputs_stay():
    model = load(
        parse("g (float[2] x, float[2] unused) => (y) { y = Neg(x)  z = Frobnicate(unused) }")
    )
    assert [port.name for port in model.inputs] == ["x", "unused"]


@pytest.mark.parametrize(
    ("name", "advice"),
    [
        ("hiden", 'nearest names are "hidden"'),
        ("ext", 'are "extra"'),
        ("adder", 'its output, "hidden"'),
        ("p", "no value named"),
    ],
)
def test_an_unknown_name_is_answered_with_near_ones(name, advice):
    with pytest.raises(rushlight.BadInputError, match=advice):
        load(MODEL, outputs=[name])
