"""`rushlight check` passes sound models, and names the node at fault in others."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx.helper import make_node

RANDOM = np.random.default_rng(0)
X = np.array([[1, 4, 9], [16, -1, 25]], np.float32)


def node(operator, inputs, output, **attributes):
    return make_node(operator, inputs.split(), [output], name=f"{output} node", **attributes)


def build(models, nodes, x, outputs=("y",), **weights):
    np.save("x.npy", x)
    unknown = helper.TypeProto()
    ports = [(name, unknown, None) for name in outputs]
    return models.build(nodes, [("x", x.dtype, x.shape)], ports, weights), "x.npy"


def findings(cli, *arguments, code=0):
    report = cli.json("check", *arguments, code=code)
    assert report["passed"] == (code == 0)
    return {finding["kind"]: finding for finding in report["findings"]}


def test_a_sound_model_passes_and_shows_its_kernels(cli, source_dir):
    model = source_dir / "examples/demo/super_resolution.onnx"
    report = cli.json("check", model, "--size", 24)
    assert report["passed"]
    assert any(kernel.startswith("winograd") for kernel in report["kernels"])
    assert report["compared_values"] > 2
    assert [finding["kind"] for finding in report["findings"]] == ["agreement"]
    assert cli("check", model, "--size", 24).stdout.endswith("\npassed\n")


def test_all_that_is_unsupported_is_listed(cli, models):
    nodes = [node("Mystery", "x", "t"), node("Riddle", "t", "y")]
    report = cli.json("check", *build(models, nodes, X), code=1)
    assert [line.split()[0].rstrip(":") for line in report["unsupported"]] == ["Mystery", "Riddle"]
    assert "does not run" in cli("check", "m.onnx", code=1).stdout


# Winograd's method rounds in its own way, which gives the two paths something to differ by.
IMAGE = RANDOM.standard_normal((1, 32, 24, 24), np.float32)
FILTERS = RANDOM.standard_normal((32, 32, 3, 3), np.float32) / 17
CONVOLUTION = node("Conv", "x w", "c", pads=[1] * 4)


def test_the_first_node_to_differ_is_named(cli, models):
    nodes = [
        CONVOLUTION,
        node("Transpose", "c", "t"),
        node("Mul", "t large", "scaled"),
        node("Sin", "scaled", "wave"),
        node("Neg", "wave", "y"),
    ]
    arguments = build(models, nodes, IMAGE, w=FILTERS, large=np.float32(1e6))
    found = findings(cli, *arguments, code=1)["difference"]
    assert (found["node"], found["operation"], found["value"]) == ("wave node", "Sin", "wave")
    assert found["error"] == pytest.approx(abs(found["actual"] - found["expected"]))
    assert 'first to differ is node "wave node" (Sin)' in cli("check", *arguments, code=1).stdout
    assert findings(cli, *arguments, "--tolerance", 1e-9, code=1)["difference"]["value"] == "c"


@pytest.mark.parametrize("decision", [node("ArgMax", "c", "d", axis=3), node("Floor", "c", "d")])
def test_a_decision_that_rounding_flips_is_no_fault(cli, models, decision):
    nodes = [node("Conv", "x w", "c"), decision, node("Cast", "d", "y", to=TensorProto.DOUBLE)]
    whole_numbers = RANDOM.integers(-3, 4, FILTERS.shape).astype(np.float32)
    report = cli.json("check", *build(models, nodes, np.ones_like(IMAGE), w=whole_numbers))
    assert report["passed"]
    assert [f["value"] for f in report["findings"] if f["kind"] == "flip"] == ["d"]
    assert report["flipped_values"] == 2


def test_sampling_at_places_that_rounding_moves_is_no_fault(cli, models):
    nodes = [
        CONVOLUTION,
        node("Reshape", "c pairs", "grid"),
        node("GridSample", "stripes grid", "y", padding_mode="border"),
    ]
    stripes = np.resize(np.float32([1, -1]), (1, 1, 1, 100_000))
    arguments = build(
        models, nodes, IMAGE, w=FILTERS, pairs=np.array([1, 1, -1, 2]), stripes=stripes
    )
    assert findings(cli, *arguments)["flip"]["operation"] == "GridSample"


@pytest.mark.parametrize("hidden", [-np.inf, np.finfo(np.float32).min])
def test_a_mask_is_no_fault_and_hides_none(cli, models, hidden):
    mask = np.triu(np.full((24, 24), hidden, np.float32), 1)
    nodes = [CONVOLUTION, node("Add", "c mask", "scores"), node("Softmax", "scores", "y")]
    arguments = build(models, nodes, IMAGE, ["y", "scores"], w=FILTERS, mask=mask)
    assert findings(cli, *arguments).keys() == {"agreement"}
    cli("run", *arguments, "--select", "scores", "-o", "scores.npz")
    scores = np.load("scores.npz")["scores"]
    scores[0, 3, 5, 2] += 0.1
    np.savez("scores.npz", scores=scores)
    (found,) = cli.json("check", *arguments, "--expect", "scores.npz", code=1)["expected"]
    assert (found["index"], found["wrong"]) == ([0, 3, 5, 2], 1)


def test_random_numbers_are_the_same_on_both_paths(cli, models):
    nodes = [node("RandomNormalLike", "x", "noise"), node("Add", "x noise", "y")]
    report = cli.json("check", *build(models, nodes, X))
    assert (report["findings"], report["compared_values"]) == ([], 2)


DISCARDED_NAN = [
    node("Log", "x", "logarithm"),
    node("IsNaN", "logarithm", "bad"),
    node("Where", "bad x logarithm", "mended"),
]


def test_nan_is_traced_to_where_it_begins(cli, models):
    nodes = [*DISCARDED_NAN, node("Sqrt", "mended", "root"), node("Add", "root x", "y")]
    found = findings(cli, *build(models, nodes, X), code=1)["nan"]
    assert (found["node"], found["index"], found["wrong"]) == ("root node", [1, 1], 1)
    np.save("x.npy", np.where(X < 0, np.nan, X))
    assert (
        'NaN reaches the outputs from input "x"' in cli("check", "m.onnx", "x.npy", code=1).stdout
    )


def test_nan_that_reaches_no_output_is_no_fault(cli, models):
    found = findings(cli, *build(models, DISCARDED_NAN, X, ["mended"]))
    assert found["inner_nan"]["node"] == "logarithm node"


def test_nan_in_a_loop_is_found_on_its_turn(cli, models):
    def ports(*pairs):
        return [helper.make_tensor_value_info(name, code, None) for name, code in pairs]

    flag, floats = ("go", TensorProto.BOOL), TensorProto.FLOAT
    body = helper.make_graph(
        [node("Log", "before", "after")],
        "body",
        ports(("turn", TensorProto.INT64), flag, ("before", floats)),
        ports(flag, ("after", floats)),
    )
    trips = node("Constant", "", "trips", value=numpy_helper.from_array(np.array(9)))
    loop = make_node("Loop", ["trips", "", "x"], ["y"], body=body)
    found = findings(cli, *build(models, [trips, loop], np.float32([1e6, 10])), code=1)["nan"]
    assert (found["node"], found["repetition"], found["index"]) == ("after node", 3, [1])


@pytest.fixture
def two_outputs(models):
    nodes = [node("Neg", "x", "y"), node("ArgMax", "x", "best", axis=1, keepdims=0)]
    return build(models, nodes, X, ["y", "best"])


def test_expected_outputs_go_by_name_or_in_order_in_any_type(cli, two_outputs):
    np.save("first.npy", -X.astype(np.float64) * 1.0001)
    np.savez("named.npz", best=np.int32([2, 2]), y=-X)
    np.savez("unnamed.npz", -X, [2, 2])
    for file, names in [("first.npy", ["y"]), ("named.npz", ["best", "y"])]:
        report = cli.json("check", *two_outputs, "--expect", file)
        assert [found["value"] for found in report["expected"]] == names
    assert (
        '"best" agrees: identical' in cli("check", *two_outputs, "--expect", "unnamed.npz").stdout
    )
    cli("check", *two_outputs, "--expect", "first.npy", "--tolerance", 1e-5, code=1)


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        (
            {"y": np.where(X == 9, -7, -X)},
            "1 of 6 elements off; largest error 2 at [0,2]: -9 against",
        ),
        ({"y": np.where(X == 4, np.nan, -X)}, "at [0,1]: -4 against nan"),
        ({"y": -X.T}, "float32 [2,3] against float32 [3,2]"),
        ({"best": [2, 1]}, "at [1]: 2 against 1"),
    ],
)
def test_an_unexpected_output_is_located(cli, two_outputs, arrays, words):
    np.savez("y.npz", **arrays)
    assert words in cli("check", *two_outputs, "--expect", "y.npz", code=1).stdout


def test_what_cannot_be_compared_is_refused(cli, two_outputs):
    np.savez("y.npz", y=-X, logits=X)
    assert '"logits"' in cli.fails("check", *two_outputs, "--expect", "y.npz")
    np.save("y.npy", -X)
    assert "nothing was given" in cli.fails("check", "m.onnx", "--expect", "y.npy")
    assert "--plain" in cli.fails("check", "m.onnx", "--plain", code=2)
    assert "--tolerance" in cli.fails("check", "m.onnx", "--tolerance", 0, code=2)
