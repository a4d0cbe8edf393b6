"""Some of the outputs, values inside a model, weights handed over, and state between runs."""

import gc
import weakref

import numpy as np
import onnx
import pytest
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper, numpy_helper
from tiny_models import conv_model, pair, serialize, tensor

import rushlight

A, B = pair()


def test_a_run_gives_the_outputs_asked_for_in_that_order(model):
    feeds = {"a": A, "b": B}
    assert_array_equal(model.run(feeds, outputs=["product"]), [A * B])
    assert_array_equal(model.run(feeds, outputs=("product", "sum")), [A * B, A + B])
    assert model.run(feeds, outputs=[]) == []
    assert_array_equal(model(A, B), [A + B, A * B])
    assert_array_equal(model.run(feeds), [A + B, A * B])


def test_work_and_inputs_that_only_other_outputs_need_are_skipped():
    nodes = [helper.make_node("Neg", ["a"], ["y"]), helper.make_node("Exp", ["b"], ["z"])]
    a, b, y, z = (tensor(name, None) for name in "abyz")
    session = rushlight.load(serialize(nodes, [a, b], [y, z])).session()
    assert [step.operation for step in session.profile({"a": A}, outputs=["y"])] == ["Neg"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"outputs": "sum"}, "list of names"),
        ({"outputs": [0]}, "must be a str"),
        ({"outputs": ["total"]}, r"(?s)total.*rushlight.load"),
        ({"outputs": ["sum"], "out": {"product": np.zeros_like(A)}}, "not asked for"),
    ],
)
def test_a_wrong_choice_of_outputs_is_named(model, options, words):
    with pytest.raises(rushlight.BadInputError, match=words):
        model.run({"a": A, "b": B}, **options)
    assert_array_equal(model.run({"a": A, "b": B}), [A + B, A * B])


def test_a_value_that_fusion_would_remove_can_be_an_output():
    x = np.random.default_rng(0).standard_normal((1, 4, 6, 6), np.float32)
    model = rushlight.load(conv_model(), outputs=["c", "y"])
    assert [port.name for port in model.outputs] == ["c", "y"]
    before, after = model(x)
    assert before.min() < 0
    assert_array_equal(after, before.clip(0))


def model_with_weight_file():
    weight = numpy_helper.from_array(A, "w")
    onnx.external_data_helper.set_external_data(weight, "weights.bin", offset=5, length=A.nbytes)
    weight.ClearField("raw_data")
    node = helper.make_node("Add", ["x", "w"], ["y"])
    return serialize([node], [tensor("x", None)], [tensor("y", None)], [weight])


FILE = b"12345" + A.tobytes()


@pytest.mark.parametrize(
    "weights",
    [
        {"weights.bin": FILE},
        {"weights.bin": np.frombuffer(FILE, np.uint8)},
        lambda name, offset, size: {"weights.bin": FILE}[name][offset : offset + size],
    ],
)
def test_weights_come_from_a_mapping_or_a_function(weights):
    assert_array_equal(rushlight.load(model_with_weight_file(), weights=weights)(B), A + B)


@pytest.mark.parametrize(
    ("weights", "error", "words"),
    [
        ({}, rushlight.NotFoundError, "weights.bin"),
        ({"weights.bin": FILE[:-1]}, rushlight.DamagedError, "24 bytes .* offset 5"),
        ({"weights.bin": "text"}, rushlight.BadInputError, "gave a str"),
        (lambda *_: FILE, rushlight.DamagedError, "gave 29"),
        (lambda *_: 1 / 0, ZeroDivisionError, "zero"),
        (FILE, rushlight.BadInputError, "Pass a dict"),
    ],
)
def test_unfit_weights_are_explained(weights, error, words):
    with pytest.raises(error, match=words):
        rushlight.load(model_with_weight_file(), weights=weights)


def test_a_seed_repeats_random_numbers():
    node = helper.make_node("RandomUniform", [], ["y"], shape=[8])
    content = serialize([node], [], [tensor("y", None)])
    draws = [rushlight.load(content, seed=seed)().tobytes() for seed in (1, 1, 2, None, None)]
    assert draws[0] == draws[1]
    assert len(set(draws)) == 4
    with pytest.raises(rushlight.BadInputError, match="seed"):
        rushlight.load(content, seed=0)


@pytest.fixture
def history():
    """Appends `x` to `past`, and gives the sum of all so far."""
    nodes = [
        helper.make_node("Concat", ["past", "x"], ["present"], axis=1),
        helper.make_node("ReduceSum", ["present", "axes"], ["total"], keepdims=0),
    ]
    inputs = [tensor("x", [2, 1]), tensor("past", [2, "n"])]
    outputs = [tensor("total", [2]), tensor("present", [2, "m"])]
    axes = helper.make_tensor("axes", TensorProto.INT64, [1], [1])
    return rushlight.load(serialize(nodes, inputs, outputs, [axes]))


def stream(model):
    session = model.session()
    session.feed_back("present", "past")
    return session


ONE, START = np.ones((2, 1), np.float32), np.zeros((2, 0), np.float32)


def test_an_output_that_is_fed_back_stays_in_the_engine(history):
    session, other = stream(history), stream(history)
    assert_array_equal(session.run({"x": ONE, "past": START}), [[1, 1]])
    assert_array_equal(other.run({"x": 7 * ONE, "past": START}), [[7, 7]])
    for count in range(2, 70):
        assert_array_equal(session.run({"x": ONE}), [[count, count]])
    assert_array_equal(session.run({"x": ONE, "past": 5 * ONE}), [[6, 6]], "it starts afresh")


def test_the_state_can_be_seen_but_not_changed_from_outside(history):
    session, first = stream(history), 3 * ONE
    session.run({"x": ONE, "past": first})
    alive = weakref.ref(first)
    del first
    gc.collect()
    assert alive() is None
    (present,) = session.run({"x": 2 * ONE}, outputs=["present"])
    assert_array_equal(present, [[3, 1, 2]] * 2)
    present[:] = 100
    assert_array_equal(session.run({"x": ONE}), [[7, 7]])


def test_a_failed_run_leaves_the_state_as_it_was(history):
    session = stream(history)
    session.run({"x": ONE, "past": START})
    with pytest.raises(rushlight.BadInputError, match='"x"'):
        session.run({})
    assert_array_equal(session.run({"x": ONE}), [[2, 2]])


def test_feeding_back_can_end(history):
    session = stream(history)
    session.run({"x": ONE, "past": START})
    session.feed_back("present", None)
    with pytest.raises(rushlight.BadInputError, match='"past" is missing'):
        session.run({"x": ONE})
    assert len(session.run({"x": ONE, "past": START})) == 2
    with pytest.raises(rushlight.BadInputError, match="future"):
        session.feed_back("present", "future")
