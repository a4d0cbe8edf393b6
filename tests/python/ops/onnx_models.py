"""Small ONNX models, written by hand."""

import numpy as np
from onnx import helper, numpy_helper


def port(name, array):
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(array.dtype), array.shape
    )


def make_model(nodes, inputs, constants=None, outputs=("y",), opset=19):
    graph = helper.make_graph(
        nodes,
        "test",
        [port(name, array) for name, array in inputs.items()],
        [helper.make_empty_tensor_value_info(name) for name in outputs],
        [numpy_helper.from_array(np.asarray(v), name) for name, v in (constants or {}).items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=9)


def normal(*shape):
    return np.random.default_rng(shape).standard_normal(shape, dtype=np.float32)
