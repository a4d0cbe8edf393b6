"""Programs written for ONNX Runtime or for onnx.backend run unchanged."""

import dataclasses

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from onnx import TensorProto, helper
from tiny_models import arithmetic_model, conv_model, pair, serialize, tensor, unary_model

import rushlight

A, B = pair()


def side_by_side(program):
    """What a program, given the module that it imports as ort, returns with each."""
    return program(rushlight), program(onnxruntime)


def assert_same(program):
    ours, theirs = side_by_side(program)
    assert repr(ours) == repr(theirs)


@pytest.mark.parametrize("form", [str, lambda path: path, lambda path: path.read_bytes()])
@pytest.mark.parametrize("names", [None, [], ["product"], ("product", "sum")])
def test_a_usual_program_gives_the_same_results(tmp_path, form, names):
    path = tmp_path / "model.onnx"
    path.write_bytes(arithmetic_model())

    def program(ort):
        options = ort.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.graph_optimization_level = ort.GraphOptimizationLevel.ORT_ENABLE_ALL
        options.execution_mode = ort.ExecutionMode.ORT_SEQUENTIAL
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        assert "CPUExecutionProvider" in ort.get_available_providers()
        session = ort.InferenceSession(
            form(path), sess_options=options, providers=[("CPUExecutionProvider", {})]
        )
        return (
            session.run(names, {"a": A, "b": B.tolist()}, ort.RunOptions()),
            session.run(output_names=names, input_feed={"a": A, "b": B}),
            session.get_providers(),
            session.get_provider_options(),
            session.get_session_options().intra_op_num_threads,
        )

    assert_same(program)


@pytest.mark.parametrize("name", ["SessionOptions", "RunOptions"])
def test_options_have_the_same_fields_and_defaults(name):
    def defaults(ort):
        options = getattr(ort, name)()
        values = {field: getattr(options, field) for field in dir(options) if field[0] != "_"}
        return {k: getattr(v, "value", v) for k, v in values.items() if not callable(v)}

    assert_same(defaults)


@pytest.mark.parametrize("name", ["GraphOptimizationLevel", "ExecutionMode", "ExecutionOrder"])
def test_enums_have_the_same_members(name):
    assert_same(lambda ort: {k: int(v) for k, v in getattr(ort, name).__members__.items()})


def test_options_choose_the_threads_and_the_plain_path(monkeypatch):
    loads = []
    monkeypatch.setattr(
        "rushlight._ort_session.load", lambda *a, **k: loads.append(k) or rushlight.load(*a, **k)
    )
    level = rushlight.GraphOptimizationLevel.ORT_DISABLE_ALL
    rushlight.InferenceSession(conv_model())
    rushlight.InferenceSession(conv_model(), rushlight.SessionOptions(3, level))
    assert loads == [{"threads": 0, "plain": False}, {"threads": 3, "plain": True}]


def identity_model(type_proto):
    ports = [[helper.make_value_info(name, type_proto)] for name in "xy"]
    graph = helper.make_graph([helper.make_node("Identity", ["x"], ["y"])], "test", *ports)
    opsets = [helper.make_opsetid("", 21)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString()


FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, [2, 3])
SEQUENCE = helper.make_sequence_type_proto(FLOATS)
TYPES = [
    helper.make_tensor_type_proto(code, ["n", None, 3]) for code in [*range(1, 14), 16, 17, 20]
]
TYPES += [helper.make_tensor_type_proto(TensorProto.FLOAT, shape) for shape in (None, [])]
TYPES += [SEQUENCE, *map(helper.make_optional_type_proto, [FLOATS, SEQUENCE])]


@pytest.mark.parametrize("type_proto", TYPES)
def test_ports_are_described_alike(type_proto):
    def describe(ort):
        session = ort.InferenceSession(identity_model(type_proto))
        return [(p.name, p.type, p.shape) for p in session.get_inputs() + session.get_outputs()]

    assert_same(describe)


@pytest.mark.parametrize(
    ("content", "feeds"),
    [
        (unary_model("Identity", dtype=object), {"x": np.array(["a", "猫"])}),
        (unary_model("Identity", dtype=object), {"x": [["a"], ["b"]]}),
        (unary_model("Identity", dtype=np.int64), {"x": [[1, 2]]}),
        (identity_model(SEQUENCE), {"x": [A, B]}),
        (identity_model(helper.make_optional_type_proto(FLOATS)), {"x": None}),
        (identity_model(helper.make_optional_type_proto(FLOATS)), {"x": A}),
    ],
    ids=["strings", "list of strings", "list of ints", "sequence", "none", "some"],
)
def test_values_go_in_and_come_out_alike(content, feeds):
    assert_same(lambda ort: ort.InferenceSession(content).run(None, feeds))


def test_metadata_is_the_same():
    model = onnx.load_from_string(arithmetic_model())
    model.producer_name, model.producer_version, model.domain = "maker", "2.0", "org.example"
    model.doc_string, model.graph.doc_string, model.model_version = "One\nTwo", "Adds", 7
    helper.set_model_props(model, {"names": "{0: '猫'}" * 100, "stride": "32"})

    def metadata(ort):
        found = ort.InferenceSession(model.SerializeToString()).get_modelmeta()
        return [getattr(found, f.name) for f in dataclasses.fields(rushlight.ModelMetadata)]

    ours, theirs = side_by_side(metadata)
    assert ours == theirs


def test_what_cannot_be_honoured_is_warned_of():
    with pytest.warns(UserWarning, match="CUDAExecutionProvider"):
        session = rushlight.InferenceSession(conv_model(), providers=["CUDAExecutionProvider"])
    assert session.get_providers() == ["CPUExecutionProvider"]
    with pytest.warns(UserWarning, match="enable_profiling"):
        rushlight.InferenceSession(conv_model(), rushlight.SessionOptions(enable_profiling=True))
    with pytest.raises(rushlight.CancelledError):
        session.run(None, {}, rushlight.RunOptions(terminate=True))


def test_a_value_inside_the_model_can_be_asked_for_by_name():
    nodes = [helper.make_node("Neg", ["a"], ["t"]), helper.make_node("Add", ["t", "b"], ["y"])]
    a, b, y = (tensor(name, None) for name in "aby")
    session, feeds = rushlight.InferenceSession(serialize(nodes, [a, b], [y])), {"a": A, "b": B}
    assert_array_equal(session.run(["t"], feeds), [-A])
    assert_array_equal(session.run(["y", "t"], feeds), [B - A, -A])
    assert_array_equal(session.run(None, feeds), [B - A])
    with pytest.raises(rushlight.BadInputError, match="nothing"):
        session.run(["nothing"], feeds)


def test_the_backend_takes_lists_and_dicts_and_names_its_results():
    model = onnx.load_from_string(arithmetic_model())
    prepared = rushlight.backend.prepare(model, "CPU", threads=1)
    for results in [prepared.run([A, B]), rushlight.backend.run_model(model, {"b": B, "a": A})]:
        assert_array_equal([results[0], results["product"]], [A + B, A * B])
    with pytest.raises(rushlight.BadInputError, match="one for each"):
        prepared.run(A)


def test_the_backend_says_what_it_can_run():
    backend = rushlight.backend
    foreign = onnx.load_from_string(unary_model("Mystery", domain="com.example"))
    assert backend.is_compatible(onnx.load_from_string(conv_model()))
    assert not backend.is_compatible(foreign)
    assert [backend.supports_device(name) for name in ("CPU", "CUDA", "CUDA:1")] == [1, 0, 0]
    with pytest.raises(rushlight.UnsupportedError, match="CUDA"):
        backend.prepare(conv_model(), "CUDA")


def test_the_backend_runs_one_node_in_any_opset():
    run_node = rushlight.backend.run_node
    (clipped,) = run_node(helper.make_node("Clip", ["x", "", "top"], ["y"]), [A, np.float32(2)])
    assert_array_equal(clipped, A.clip(max=2), strict=True)
    x, softmax = np.zeros((1, 2, 4), np.float32), helper.make_node("Softmax", ["x"], ["y"])
    assert_allclose(run_node(softmax, [x])["y"], 1 / 4)
    assert_allclose(run_node(softmax, [x], opset_version=11)["y"], 1 / 8)
