"""ONNX's own operator cases: each gives the stated answer, or is refused at load as unsupported."""

import warnings

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx.backend.test.case import node

import rushlight

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    CASES = node.collect_testcases(None)


def load_if_supported(case):
    try:
        return rushlight.load(case.model.SerializeToString(), threads=1)
    except rushlight.UnsupportedError:
        return None


MODELS = {case.name: load_if_supported(case) for case in CASES}


# This case counts what ceil mode adds past the padding in an average's divisor. PyTorch does not,
# nor does ONNX Runtime, whose answer stands in for the stated one.
DISPUTED = "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True"


def as_array(value):
    return onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value


@pytest.mark.parametrize("case", [c for c in CASES if MODELS[c.name]], ids=lambda c: c.name)
def test_a_case_that_loads_gives_the_stated_answer(case):
    model = MODELS[case.name]
    for inputs, outputs in case.data_sets:
        feeds = {port.name: as_array(x) for port, x in zip(model.inputs, inputs, strict=True)}
        answers = outputs
        if case.name == DISPUTED:
            answers = onnxruntime.InferenceSession(case.model.SerializeToString()).run(None, feeds)
        for result, expected in zip(model.run(feeds), answers, strict=True):
            wanted = np.asarray(as_array(expected))
            np.testing.assert_allclose(
                result, wanted, rtol=case.rtol, atol=max(case.atol, 1e-6), strict=True
            )


def test_no_case_that_used_to_load_is_refused():
    assert sum(model is not None for model in MODELS.values()) >= 994
