"""The commands take any value by name, every type, sequences and shapes that depend on data."""

import ml_dtypes
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper
from onnx.helper import make_node

X = np.array([[1, -2, 0], [0, 0, 1]], np.float32)
FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, [2, 3])
SEQUENCE = helper.make_sequence_type_proto(FLOATS)
OTHER_COMMANDS = [["inspect"], ["check"], ["bench", "-n", 1, "--warmup", 0]]
OTHER_COMMANDS += [["profile", "-n", 2, "--warmup", 0, "--no-trace"]]


def test_a_value_inside_the_model_can_be_an_output(cli, models):
    np.save("x.npy", np.random.default_rng(0).standard_normal((1, 3, 5, 5), np.float32))
    cli("run", models.convolution(), "--value", "t", "x.npy", "--value", "features", "-o", "y.npz")
    saved = np.load("y.npz")
    assert saved["t"].min() < 0
    assert_array_equal(saved["features"], saved["t"].clip(0))
    assert [p["name"] for p in cli.json("inspect", "m.onnx", "--value", "t")["outputs"]] == ["t"]
    assert "nothing" in cli.fails("inspect", "m.onnx", "--value", "nothing")
    assert "--value" in cli.fails("run", "m.onnx", "x.npy", "--select", "t")


@pytest.mark.parametrize(
    "words",
    [
        np.array([["naïve", ""], ["猫🐈", "a\n"]]),
        np.array([["naïve", ""], ["猫🐈", "a\n"]], ">U9", order="F"),
        np.array([b"\xff\xfe", b"abc"]),
        np.zeros((0, 2), "U1"),
    ],
)
def test_strings_come_back(cli, models, words):
    np.save("x.npy", words)
    cli("run", models.identity(None, object), "x.npy", "-o", "y.npy")
    assert np.load("y.npy").tolist() == words.tolist()


def test_strings_are_shown_safely_and_are_no_picture(cli, models):
    np.save("x.npy", np.array([["cat", "\x1b[2J"]] * 2))
    assert '"cat", "\\x1b[2J"' in cli("run", models.identity([2, 2], object), "x.npy").stdout
    assert "not a picture" in cli.fails("run", "m.onnx", "x.npy", "-o", "y.png")


@pytest.mark.parametrize(
    ("dtype", "stored"),
    [(ml_dtypes.bfloat16, "float32"), (ml_dtypes.float8_e5m2, "float32"), (ml_dtypes.int4, "int8")],
)
def test_a_narrow_type_travels_as_one_of_numpys(cli, models, dtype, stored):
    np.save("x.npy", X.astype(stored))
    report = cli.json("run", models.identity([2, 3], dtype), "x.npy", "-o", "y.npy")
    assert (report["outputs"][0]["dtype"], report["outputs"][0]["min"]) == (dtype.__name__, -2)
    assert_array_equal(np.load("y.npy"), X.astype(stored), strict=True)


def test_a_sequence_is_numbered_arrays(cli, models):
    nodes = [make_node("SequenceInsert", ["items", "x"], ["more"])]
    inputs = [("items", SEQUENCE, None), ("x", np.float32, [2, 3])]
    model = models.build(nodes, inputs, [("more", SEQUENCE, None)])
    np.savez("in.npz", **{"items.1": 2 * X, "x": 3 * X, "items.0": X})
    cli("run", model, "in.npz", "-o", "out.npz")
    assert_array_equal([np.load("out.npz")[f"more.{i}"] for i in range(3)], [X, 2 * X, 3 * X])
    assert (
        cli.json("check", model, "in.npz", "--expect", "out.npz")["expected"][0]["elements"] == 18
    )
    assert "sequence of float32" in cli("inspect", model).stdout


def test_an_optional_input_may_be_left_out(cli, models):
    optional = helper.make_optional_type_proto(FLOATS)
    nodes = [make_node("OptionalHasElement", ["x"], ["y"])]
    model = models.build(nodes, [("x", optional, None)], [("y", bool, [])])
    np.save("x.npy", X)
    assert [cli.json("run", model, *f)["outputs"][0]["max"] for f in ([], ["x.npy"])] == [0, 1]


@pytest.mark.parametrize("command", OTHER_COMMANDS, ids=lambda command: command[0])
def test_every_command_copes_with_every_kind_of_value(cli, models, command):
    nodes = [
        make_node("RandomNormal", [], ["noise"], shape=[50]),
        make_node("Relu", ["noise"], ["some"]),
        make_node("NonZero", ["some"], ["places"]),
        make_node("SequenceErase", ["items"], ["fewer"]),
        make_node("Identity", ["text"], ["same"]),
    ]
    inputs = [("items", SEQUENCE, None), ("text", object, ["n"])]
    outputs = [("places", np.int64, [1, "k"]), ("fewer", SEQUENCE, None), ("same", object, ["n"])]
    report = cli.json(command[0], models.build(nodes, inputs, outputs), *command[1:])
    assert [port["name"] for port in report.get("plan", report)["inputs"]] == ["items.0", "text"]


def test_a_size_that_no_input_can_take_is_not_passed_over(cli, models):
    warning = cli("inspect", models.identity(["batch", "tokens"]), "--size", 128).stderr
    assert "--size has no effect" in warning
    assert "--shape" in warning
    assert cli("inspect", models.convolution(), "--size", 8).stderr == ""
