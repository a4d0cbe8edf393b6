"""Models that cannot be run are refused at load, with the cause."""

import pytest
from onnx import helper
from onnx_models import make_model, normal

import rushlight

X = {"x": normal(1, 2, 4, 4)}


def refusal(model, kind):
    with pytest.raises(kind) as caught:
        rushlight.load(model.SerializeToString())
    return str(caught.value)


def test_everything_unsupported_is_listed_at_once():
    nodes = [
        helper.make_node("Frobnicate", ["x"], ["a"], name="first", domain="acme"),
        helper.make_node("Frobnicate", ["a"], ["b"], domain="acme"),
        helper.make_node("Pad", ["b", "pads"], ["c"], mode="spiral"),
        helper.make_node("Relu", ["c"], ["d"], sharpness=3),
        helper.make_node("AveragePool", ["d"], ["unused", "y"], kernel_shape=[2, 2]),
    ]
    message = refusal(make_model(nodes, X, {"pads": [0] * 8}), rushlight.UnsupportedError)
    assert 'acme::Frobnicate: 2 times, first at node "first"' in message
    assert 'Pad with mode "spiral"' in message
    assert 'Relu with attribute "sharpness"' in message
    assert "AveragePool with output number 2" in message


def test_a_file_laid_out_for_one_processor_gets_its_own_advice():
    node = helper.make_node("ReorderInput", ["x"], ["y"], domain="com.microsoft.nchwc")
    message = refusal(make_model([node], X), rushlight.UnsupportedError)
    assert "Use the original file, or save it at ORT_ENABLE_EXTENDED." in message


def test_types_past_an_unsupported_node_are_not_taken_for_damage():
    nodes = [
        helper.make_node("Frobnicate", ["x"], ["unknown"]),
        helper.make_node("CastLike", ["x", "unknown"], ["cast"]),
        helper.make_node("Add", ["whole", "cast"], ["y"]),
    ]
    assert "Frobnicate" in refusal(make_model(nodes, X, {"whole": 1}), rushlight.UnsupportedError)


def test_a_reflection_of_what_is_cropped_is_refused():
    pads = {"pads": [0, 0, 0, 3, 0, 0, 0, -2]}
    model = make_model([helper.make_node("Pad", ["x", "pads"], ["y"], mode="reflect")], X, pads)
    with pytest.raises(rushlight.UnsupportedError, match="Pad and crop in two steps"):
        rushlight.load(model.SerializeToString()).run(X)


def test_a_message_names_the_users_line_of_python():
    node = helper.make_node("Frobnicate", ["x"], ["y"])
    trace = 'File "/src/net.py", line 12, in forward\n  File "/lib/torch/nn/conv.py", line 5, in f'
    node.metadata_props.add(key="pkg.torch.onnx.stack_trace", value=trace)
    assert "(net.py, line 12)" in refusal(make_model([node], X), rushlight.UnsupportedError)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        (
            helper.make_node("Relu", ["nothing"], ["y"]),
            '"nothing" is used before anything makes it',
        ),
        (helper.make_node("Relu", ["x"], ["x"]), '"x" is defined twice'),
        (helper.make_node("Add", ["x"], ["y"]), "input number 2 is missing"),
        (helper.make_node("Add", ["x", "whole"], ["y"]), "float32 and int64"),
        (helper.make_node("Concat", ["x"], ["y"], axis="one"), '"axis" has the wrong type'),
        (helper.make_node("Conv", ["x", "w"], ["y"], group=0), "with 0 groups"),
        (helper.make_node("Reshape", ["w", "whole"], ["y"]), "cannot be reshaped to [5]"),
    ],
)
def test_an_invalid_model_is_damaged_rather_than_unsupported(node, cause):
    model = make_model([node], X, {"whole": [5], "w": normal(1, 2, 1, 1)})
    assert cause in refusal(model, rushlight.DamagedError)
