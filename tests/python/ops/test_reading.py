"""Every way in which a file can spell its tensors, types and versions."""

import struct

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_models import make_model, normal
from text_models import load, parse

import rushlight

COMPLEX = (TensorProto.COMPLEX64, TensorProto.COMPLEX128)
NUMBER_TYPES = [
    name
    for name, number in TensorProto.DataType.items()
    if number not in (TensorProto.UNDEFINED, TensorProto.STRING, *COMPLEX)
]


def holding(tensor):
    """A model whose output is the given initialiser, dense or sparse."""
    model = make_model([], {}, opset=25)
    sparse = isinstance(tensor, onnx.SparseTensorProto)
    (model.graph.sparse_initializer if sparse else model.graph.initializer).append(tensor)
    return model


def sparse(values, indices, shape):
    parts = numpy_helper.from_array(values, "y"), numpy_helper.from_array(np.int64(indices))
    return helper.make_sparse_tensor(*parts, shape)


@pytest.mark.parametrize("name", NUMBER_TYPES)
def test_every_type_is_read_in_every_encoding(name, tmp_path):
    number = TensorProto.DataType.Value(name)
    for count in (0, 1, 2, 3, 5, 14):
        values = np.random.default_rng(count).uniform(-6, 6, count).astype(np.float32)
        values = np.abs(values) if "E8M0" in name else values
        values = values.astype(np.int8) if "INT" in name or name == "BOOL" else values
        array = values.astype(helper.tensor_dtype_to_np_dtype(number))
        raw = numpy_helper.from_array(array, "y")
        listed = helper.make_tensor("y", number, array.shape, array)
        path = tmp_path / f"{count}.onnx"
        onnx.save(holding(raw), path, save_as_external_data=True, size_threshold=0)
        for model in (load(holding(raw)), load(holding(listed)), rushlight.load(path)):
            (result,) = model.run({})
            assert (result.dtype, result.tobytes()) == (array.dtype, array.tobytes())


def test_floats_may_come_in_several_pieces():
    def field(tag, payload):
        return bytes([tag, len(payload)]) + payload

    floats = field(0x22, struct.pack("<2f", 1, 2)) + b"\x25" + struct.pack("<f", 3)
    tensor = TensorProto(name="y", dims=[3], data_type=TensorProto.FLOAT).SerializeToString()
    model = make_model([], {})
    graph = model.graph.SerializeToString() + field(0x2A, tensor + floats)
    model.ClearField("graph")
    assert rushlight.load(model.SerializeToString() + field(0x3A, graph))().tolist() == [1, 2, 3]


@pytest.mark.parametrize("indices", [[1, 5], [[0, 1], [1, 2]]])
def test_sparse_weights_take_offsets_or_coordinates(indices):
    numbers = load(holding(sparse(np.int16([7, 8]), indices, [2, 3])))()
    assert numbers.tolist() == [[0, 7, 0], [0, 0, 8]]
    words = load(holding(sparse(np.array(["a", "é"], object), indices, [2, 3])))()
    assert words.tolist() == [["", "a", ""], ["", "", "é"]]


@pytest.mark.parametrize(
    ("tensor", "cause"),
    [
        (sparse(np.float32([1]), [6], [2, 3]), "index 6 is outside"),
        (sparse(np.float32([1]), [[0, 3]], [2, 3]), "index 3 is outside"),
        (sparse(np.float32([1]), [-1], [2, 3]), "index -1 is outside"),
        (sparse(np.float32([1, 2]), [0], [2, 3]), r"indices of shape \[1\]"),
        (TensorProto(name="y", dims=[5], data_type=TensorProto.INT4, raw_data=b"ab"), "needs 3"),
        (TensorProto(name="y", dims=[5], data_type=TensorProto.INT2, int32_data=[1]), "needs 2"),
        (TensorProto(name="y", dims=[2], data_type=TensorProto.STRING), "0 strings"),
    ],
)
def test_a_tensor_that_contradicts_its_shape_is_damaged(tensor, cause):
    with pytest.raises(rushlight.DamagedError, match=f'tensor "y".*{cause}'):
        load(holding(tensor))


@pytest.mark.parametrize(
    ("attribute", "value", "expected"),
    [
        ("value_int", 3, 3),
        ("value_ints", [3, 4], [3, 4]),
        ("value_float", 0.5, 0.5),
        ("value_floats", [0.5, 2.0], [0.5, 2]),
        ("value_string", "é\0b", "é\0b"),
        ("value_strings", ["a", ""], ["a", ""]),
        ("sparse_value", sparse(np.float32([4]), [1], [3]), [0, 4, 0]),
        ("sparse_value", sparse(np.float32([]), [], [2]), [0, 0]),
    ],
)
def test_a_constant_takes_every_form(attribute, value, expected):
    node = helper.make_node("Constant", [], ["y"], **{attribute: value})
    assert load(make_model([node], {})).run({})[0].tolist() == expected


def test_the_first_ir_version_has_neither_opsets_nor_types_of_attributes():
    x = {"x": normal(2, 3)}
    node = helper.make_node("Reshape", ["x"], ["y"], shape=[3, 2], consumed_inputs=[0])
    for attribute in node.attribute:
        attribute.ClearField("type")
    model = make_model([node], x)
    model.ir_version = 1
    model.ClearField("opset_import")
    np.testing.assert_array_equal(load(model)(x["x"]), x["x"].reshape(3, 2))


@pytest.mark.parametrize(
    ("declared", "cause"),
    [
        ("map(int64, float[2])", "an input that is a map"),
        ("seq(seq(float[2]))", "an input that is a sequence of sequences"),
        ("sparse_tensor(float[2])", "an input that is a sparse tensor"),
        ("complex64[2]", "an input of type complex"),
    ],
)
def test_other_kinds_of_input_are_unsupported(declared, cause):
    with pytest.raises(rushlight.UnsupportedError, match=cause):
        load(parse(f"g ({declared} x) => (y) {{ y = Identity(x) }}"))


def test_nodes_may_be_out_of_order_but_not_in_a_cycle():
    text = """g (float[2] x, bool c) => (y) {
        y = If(c) <then_branch = t () => (r) { r = Neg(s)  s = Add(b, a) },
                   else_branch = e () => (r) { r = Identity(x) }>
        b = Add(a, x)
        a = Neg(SOURCE)
    }"""
    model = load(parse(text.replace("SOURCE", "x")))
    assert model(np.float32([1, 2]), np.array(True)).tolist() == [1, 2]
    with pytest.raises(rushlight.DamagedError, match="depends on itself"):
        load(parse(text.replace("SOURCE", "y")))
