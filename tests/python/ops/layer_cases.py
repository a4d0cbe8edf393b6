"""A model of one node, and the ways to run it."""

import numpy as np
import onnxruntime
from onnx import helper
from onnx.reference import ReferenceEvaluator
from onnx_models import make_model

import rushlight

TOLERANCES = {"float64": 1e-11, "float32": 5e-5, "float16": 1e-2}


def drawer(seed, dtype=np.float32):
    """A function that gives other normal numbers in each call."""
    rng = np.random.default_rng(seed)
    return lambda *shape: np.asarray(rng.standard_normal(shape)).astype(dtype)


def strided(array):
    """The same elements, with the first axis innermost and gaps between them."""
    if array.ndim == 0:
        return array
    return np.asfortranarray(np.repeat(array, 2, axis=0))[::2]


class Case:
    """An input of None is absent; those whose places are in `constant` are weights."""

    def __init__(self, operator, inputs, outputs=1, opset=22, constant=(), **attributes):
        domain, _, op_type = operator.rpartition("::")
        names = ["" if array is None else f"x{i}" for i, array in enumerate(inputs)]
        given = {i: np.asarray(array) for i, array in enumerate(inputs) if array is not None}
        self.feeds = {names[i]: array for i, array in given.items() if i not in constant}
        weights = {names[i]: array for i, array in given.items() if i in constant}
        results = [f"y{i}" for i in range(outputs)] if isinstance(outputs, int) else outputs
        node = helper.make_node(op_type, names, results, domain=domain, **attributes)
        self.model = make_model([node], self.feeds, weights, filter(None, results), opset)
        if domain:
            self.model.opset_import.append(helper.make_opsetid(domain, 1))

    def load(self, threads=2):
        return rushlight.load(self.model.SerializeToString(), threads=threads)

    def run(self, threads=2):
        return self.load(threads).run(self.feeds)

    def onnx_runtime(self):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        session = onnxruntime.InferenceSession(self.model.SerializeToString(), options)
        return session.run(None, self.feeds)

    def reference(self):
        return ReferenceEvaluator(self.model).run(None, self.feeds)

    def expect(self, *expected, tolerance=None):
        model = self.load()
        for feeds in self.feeds, {name: strided(array) for name, array in self.feeds.items()}:
            for ours, theirs in zip(model.run(feeds), expected, strict=True):
                bound = tolerance or TOLERANCES.get(ours.dtype.name, 0)
                np.testing.assert_allclose(ours, theirs, rtol=bound, atol=bound, strict=True)

    def matches_onnx_runtime(self):
        self.expect(*self.onnx_runtime())

    def matches_reference(self):
        self.expect(*self.reference())
