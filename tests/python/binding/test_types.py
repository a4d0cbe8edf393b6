"""Every element type, sequences and optionals go in and come out."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from onnx import TensorProto, helper
from tiny_models import serialize, tensor, unary_model

import rushlight

NARROW = [
    helper.tensor_dtype_to_np_dtype(code)
    for code in TensorProto.DataType.values()
    if code >= TensorProto.BFLOAT16
]
WORDS = [["", "naïve", "a\0b"], ["猫", "🐈", "x" * 300]]
FLOATS = helper.make_tensor_type_proto(TensorProto.FLOAT, None)
SEQUENCE = helper.make_sequence_type_proto(FLOATS)


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_a_narrow_type_keeps_its_values(dtype):
    x = np.array([[1, 0, 2], [3, 1, 2]], f"u{dtype.itemsize}").view(dtype)[:, ::-1]
    model = rushlight.load(unary_model("Transpose", dtype=dtype))
    assert model.inputs[0].dtype == dtype
    y = model(x)
    assert (y.dtype, y.shape, y.tobytes()) == (dtype, (3, 2), x.T.tobytes())
    into = np.zeros((3, 2), dtype)
    model.run({"x": x}, out={"y": into})
    assert into.tobytes() == x.T.tobytes()


WITHOUT_EXTRAS = """
import sys
sys.modules["ml_dtypes"] = sys.modules["onnx"] = None
import numpy, rushlight
try:
    rushlight.load(sys.stdin.buffer)(numpy.ones(2, "float32"))
except rushlight.UnsupportedError as error:
    print(error)
"""


def test_only_a_narrow_result_needs_ml_dtypes_and_nothing_needs_onnx(build_dir):
    node = helper.make_node("Cast", ["x"], ["y"], to=TensorProto.BFLOAT16)
    model = serialize([node], [tensor("x", None)], [tensor("y", None, TensorProto.BFLOAT16)])
    command = [sys.executable, "-c", WITHOUT_EXTRAS]
    done = subprocess.run(command, input=model, cwd=build_dir / "python", capture_output=True)
    assert b"pip install --upgrade ml_dtypes" in done.stdout, done.stderr


@pytest.mark.parametrize(
    "x",
    [
        np.array(WORDS, object),
        np.array(WORDS),
        np.array(WORDS, np.dtypes.StringDType()),
        np.strings.encode(np.array(WORDS)),
        np.array(WORDS, object).T.copy().T,
    ],
    ids=["objects", "unicode", "any length", "bytes", "strided"],
)
def test_strings_come_back_as_objects(x):
    model = rushlight.load(unary_model("Transpose", dtype=object))
    assert model.inputs[0].dtype == object
    assert_array_equal(model(x), np.array(WORDS, object).T, strict=True)


@pytest.mark.parametrize("x", ["cat", np.empty((0, 2), object), np.array("\udcff", object)])
def test_a_lone_string_no_strings_and_stray_bytes_come_back(x):
    y = rushlight.load(unary_model("Identity", dtype=object))(x)
    assert_array_equal(y, np.array(x, object), strict=True)


def test_objects_that_are_not_strings_are_refused():
    model = rushlight.load(unary_model("Identity", dtype=object))
    with pytest.raises(rushlight.BadInputError, match=r'"x".*holds a NoneType'):
        model.run({"x": np.array(["a", None])})
    with pytest.raises(rushlight.BadInputError, match="cannot write"):
        model.run({"x": np.array(["a"])}, out={"y": np.array([""], object)})


def identity_of(type_proto):
    ports = [[helper.make_value_info(name, type_proto)] for name in "xy"]
    return rushlight.load(serialize([helper.make_node("Identity", ["x"], ["y"])], *ports))


@pytest.mark.parametrize("count", [0, 1, 3])
def test_a_sequence_is_a_list_whose_arrays_outlive_the_input(count):
    model, items = identity_of(SEQUENCE), [np.full((n, 2), n, np.float32).T for n in range(count)]
    assert model.outputs == [rushlight.Port("y", np.float32, None, sequence=True)]
    expected = [item.copy() for item in items]
    (result,) = model.run({"x": items})
    for item in items:
        item += 1
    assert type(result) is list
    for got, wanted in zip(result, expected, strict=True):
        assert_array_equal(got, wanted, strict=True)


@pytest.mark.parametrize("wrong", [np.ones(2, np.float32), [np.ones(2)], [None], None])
def test_a_sequence_takes_only_a_list_of_its_type(wrong):
    with pytest.raises(rushlight.BadInputError, match='"x"'):
        identity_of(SEQUENCE).run({"x": wrong})


def test_an_optional_is_none_or_what_it_holds():
    x = np.ones(2, np.float32)
    maybe_tensor, maybe_list = (
        identity_of(helper.make_optional_type_proto(inner)) for inner in (FLOATS, SEQUENCE)
    )
    assert (maybe_tensor.inputs[0].optional, maybe_tensor.inputs[0].sequence) == (True, False)
    assert maybe_tensor.run({"x": None}) == maybe_list.run({"x": None}) == [None]
    assert maybe_list.run({"x": []}) == [[]]
    assert_array_equal(maybe_tensor(x), x, strict=True)
    assert_array_equal(maybe_list([x]), [x])
