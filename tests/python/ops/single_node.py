"""Runs one ONNX node, in Rushlight and in the implementations that it is checked against."""

import numpy as np
import onnxruntime
from onnx import helper
from onnx.reference import ReferenceEvaluator
from onnx_models import make_model

import rushlight


class Node:
    """Inputs are arrays, or None for one that is absent. Those in `constants` are initialisers."""

    def __init__(self, op_type, *inputs, opset=29, constants=(), outputs=1, **attributes):
        domain, _, op_type = op_type.rpartition("::")
        names = ["" if value is None else f"x{i}" for i, value in enumerate(inputs)]
        arrays = {name: np.asarray(v) for name, v in zip(names, inputs, strict=True) if name}
        fixed = {names[i]: arrays.pop(names[i]) for i in constants if names[i]}
        results = [f"y{i}" for i in range(outputs)]
        node = helper.make_node(op_type, names, results, domain=domain, **attributes)
        self.feeds = arrays
        self.model = make_model([node], arrays, fixed, results, opset)
        if domain:
            self.model.opset_import.append(helper.make_opsetid(domain, 1))

    def run(self):
        model = rushlight.load(self.model.SerializeToString(), threads=2)
        return one_or_all(model.run(self.feeds))

    def reference(self):
        with np.errstate(all="ignore"):
            return one_or_all(ReferenceEvaluator(self.model).run(None, self.feeds))

    def onnx_runtime(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        session = onnxruntime.InferenceSession(self.model.SerializeToString(), options)
        return one_or_all(session.run(None, self.feeds))


def one_or_all(results):
    return results[0] if len(results) == 1 else results


def sample(dtype, *shape, seed=0):
    """Normal floats, or integers from the whole of the type's range."""
    random = np.random.default_rng([seed, *shape])
    if np.issubdtype(dtype, np.integer):
        info = np.iinfo(dtype)
        return random.integers(info.min, info.max, shape, dtype=dtype, endpoint=True)
    return random.standard_normal(shape).astype(dtype)


def assert_same(actual, expected):
    """The same type, shape and values, where NaN equals NaN and the zeros differ."""
    expected = np.asarray(expected)
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "iubO":
        np.testing.assert_array_equal(actual, expected)
        return
    with np.errstate(invalid="ignore"):
        actual, expected = actual.astype(np.float64), expected.astype(np.float64)
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(
        np.signbit(actual[actual == 0]), np.signbit(expected[actual == 0])
    )


def assert_close(actual, expected, dtype=None):
    """To within a few of the type's last digits, so float64 cannot have been float32 on the way."""
    expected = np.asarray(expected)
    assert actual.dtype == (dtype or expected.dtype)
    assert actual.shape == expected.shape
    tolerance = {"float64": 1e-13, "float32": 1e-5, "float16": 1e-3}[actual.dtype.name]
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)
