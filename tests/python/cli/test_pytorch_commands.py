"""The commands on PyTorch's own files."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

FILES = Path(__file__).parents[1] / "pytorch_files/files"
ACCUMULATOR = FILES / "accumulator.scripted.pt"
TRACED = FILES / "classifier.traced.pt"
SCRIPTED = FILES / "classifier.scripted.pt"
ONES = np.ones(3, np.float32)


@pytest.fixture
def cat(source_dir):
    return source_dir / "examples/demo/cat_small.png"


@pytest.mark.parametrize("name", ["traced.pt", "scripted.pt", "lite.ptl", "exported.pt2"])
def test_every_command_takes_every_format(cli, name):
    model = FILES / f"classifier.{name}"
    answers = np.load(FILES / "classifier.npz")
    np.save("x.npy", answers["input_1"])
    np.save("y.npy", answers["output_1_0"])
    np.save("wrong.npy", answers["output_1_0"] + 1)
    cli("run", model, "x.npy", "-o", "out.npy")
    assert_allclose(np.load("out.npy"), answers["output_1_0"], atol=1e-5)
    assert cli.json("inspect", model, "x.npy")["plan"]["outputs"][0]["shape"] == [3, 5]
    assert cli.json("check", model, "x.npy", "--expect", "y.npy")["compared_values"] > 1
    assert not cli.json("check", model, "x.npy", "--expect", "wrong.npy", code=1)["passed"]
    assert cli.json("bench", model, "--size", "8x6", "-n", 1)["inputs"][0]["shape"][2:] == [6, 8]
    assert cli.json("profile", model, "x.npy", "-n", 1, "--no-trace")["flops"] > 0


def test_check_traces_nan_through_a_branch(cli):
    np.save("x.npy", np.full((2, 3), np.nan, np.float32))
    report = cli.json("check", FILES / "gate.exported.pt2", "x.npy", code=1)
    assert [finding["kind"] for finding in report["findings"]] == ["nan"]


def test_inspect_shows_methods_and_extra_files(cli):
    report = cli.json("inspect", ACCUMULATOR)
    assert report["methods"].keys() == {"forward", "reset", "summarise"}
    assert report["extra_files"] == {"labels.txt": 8, "folder/bytes": 2}
    assert (report["inputs"][1]["type"], report["inputs"][1]["has_default"]) == ("float", True)
    assert "summarise(groups: Dict[str, List[Tensor]])" in cli("inspect", ACCUMULATOR).stdout
    assert cli("inspect", ACCUMULATOR, "--extra-file", "labels.txt").stdout == "cat\ndog\n"
    assert '"labels.txt"' in cli.fails("inspect", ACCUMULATOR, "--extra-file", "names.txt")


def test_training_mode_is_a_warning(cli):
    model = FILES / "training.scripted.pt"
    assert "training" in cli.json("inspect", model)["warnings"][0]
    assert "training mode" in cli("bench", model, "--shape", "2,3", "-n", 1).stderr


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [([], 1), (["-2"], -2), (["scale=0.5"], 0.5), (["three.npy"], 3)],
)
def test_a_number_is_a_literal_an_array_or_its_default(cli, arguments, expected):
    np.save("x.npy", ONES)
    np.save("three.npy", 3)
    cli("run", ACCUMULATOR, "x.npy", *arguments, "-o", "y.npy")
    assert_array_equal(np.load("y.npy"), expected * ONES)


@pytest.mark.parametrize("groups", ['{"a": ["x.npy", "x.npy"], "b": "x.npy"}', "groups.npz"])
def test_a_method_takes_and_gives_nested_values(cli, groups):
    np.save("x.npy", ONES)
    np.savez("groups.npz", **dict.fromkeys(["groups.a.0", "groups.a.1", "groups.b.0"], ONES))
    cli("run", ACCUMULATOR, "--method", "summarise", groups, "-o", "y.npz")
    assert {name: array.tolist() for name, array in np.load("y.npz").items()} == {
        "output.0.a": [2, 2, 2],
        "output.0.b": [1, 1, 1],
        "output.1.total": [0, 0, 0],
        "output.1.calls": 0,
    }


def test_an_arrays_name_may_ask_for_a_narrow_type(cli):
    np.savez("x.npz", **{"x:bfloat16": ONES})
    assert cli.json("run", ACCUMULATOR, "x.npz")["inputs"][0]["dtype"] == "bfloat16"


def test_lists_of_numbers_and_strings_come_out(cli):
    outputs = cli.json("run", FILES / "attributes.pt", "--method", "plain")["outputs"]
    by_name = {output["name"]: output for output in outputs}
    assert (by_name["output.0.0"]["dtype"], by_name["output.0.0"]["shape"]) == ("int64", [8])
    assert by_name["output.0.3.né.0"]["text"] == "a"
    assert by_name["output.0.4.3"]["max"] == 0.5


def test_a_picture_takes_the_traced_size_or_its_own_unless_told(cli, cat):
    def shape(*arguments):
        return cli.json("run", *arguments, "--top", 1)["inputs"][0]["shape"]

    assert shape(TRACED, cat) == [2, 3, 6, 6]
    assert shape(TRACED, cat, "--size", "9x7") == [2, 3, 7, 9]
    assert shape(SCRIPTED, cat, "--size", "9x7") == [1, 3, 7, 9]
    width, height = np.frombuffer(cat.read_bytes()[16:24], ">u4")
    assert shape(SCRIPTED, cat) == [1, 3, height, width]


def test_made_up_inputs_follow_the_trace_or_the_flags(cli):
    assert "[2,3,6,6], as traced" in cli("bench", TRACED, "-n", 1).stderr
    report = cli.json("bench", ACCUMULATOR, "--shape", "x=3:int64", "-n", 1)
    assert report["inputs"] == [{"name": "x", "dtype": "int64", "shape": [3]}]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["bench"], "--shape x=1,3,224,224"),
        (["run", "--method", "sum"], '"summarise"'),
        (["bench", "--method", "summarise"], '"groups" (Dict[str, List[Tensor]])'),
        (["run", "--method", "summarise", "{a: [x.npy]}"], "neither a file nor JSON"),
        (["run", "--method", "summarise", '{"a": ["y.npy"]}'], "y.npy"),
        (["run", "--method", "summarise", "[1,2]"], "a list of length 2"),
        (["run", "--method", "summarise", "[" * 99], "nests more than 32"),
        (["run", "--method", "summarise", "gap.npz"], 'lack "groups.a.0"'),
        (["run", "--value", "total"], "only an ONNX model's"),
        (["run", "x.npy", '"two"'], "two"),
    ],
)
def test_a_mistake_is_explained(cli, arguments, message):
    np.save("x.npy", ONES)
    np.savez("gap.npz", **{"groups.a.1": ONES})
    assert message in cli.fails(arguments[0], ACCUMULATOR, *arguments[1:])
