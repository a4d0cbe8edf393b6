"""The ONNX project's own backend suite, run on rushlight.backend at the suite's own tolerances.

A case passes, or stands in one of the tables below. None may give a wrong answer.
"""

import functools
import re
import warnings

import numpy as np
import onnxruntime
import pytest
from onnx.backend.test import BackendTest
from onnx.backend.test.loader import load_model_tests
from onnx.reference import ReferenceEvaluator

import rushlight
import rushlight.backend

LEAST_SHARE = 0.97
TRAINING = "test_(adagrad|adam|(nesterov_)?momentum|gradient|training_|batchnorm.*training_mode)"

# Cases that the load refuses as unsupported, and why.
REFUSED = {
    "test_ai_onnx_ml_.*": "ai.onnx.ml is classical machine learning, not neural networks",
    "test_image_decoder_.*": "the caller decodes pictures",
    "test_regex_full_match_.*": "it would take a regular-expression engine",
    "test_(adagrad|adam|(nesterov_)?momentum|gradient).*": "optimisers and gradients are training",
    "test_flexattention(?!.*expanded).*": "it is an experiment in ai.onnx.preview",
}

# Cases whose stated answer is an unseeded random draw. Their distribution is checked instead.
RANDOM = "test_bernoulli.*"


def by_onnx_runtime(model, feeds):
    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)


def by_reference(model, feeds):
    return ReferenceEvaluator(model).run(None, feeds)


def by_exact_inverse_dft(model, feeds):
    spectrum = np.fft.ifft(feeds["x"].astype(np.float64) @ [1, 1j], axis=1)
    return [np.stack([spectrum.real, spectrum.imag], axis=-1).astype(np.float32)]


# Cases whose stated answer does not follow from the specification: why, and who answers instead.
DISPUTED = {
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True": (
        "it counts what ceil mode adds past the padding in the divisor, as PyTorch does not",
        by_onnx_runtime,
    ),
    "test_logsoftmax_small_log_probability_.*_expanded(_ver18)?": (
        "it states digits that the expanded graph's own sum rounds away",
        by_reference,
    ),
    "test_attention_4d_causal_fp16_expanded": (
        "it states NumPy's float16 rounding, which is itself nearly the tolerance from the answer",
        by_onnx_runtime,
    ),
    "test_dft_inverse(_opset19)?": (
        "it states NumPy's rounding error, 1.9e-7, where the answer is 0",
        by_exact_inverse_dft,
    ),
}

NOT_PASSING = [*REFUSED, RANDOM, *DISPUTED]


class Backend(rushlight.backend.Backend):
    is_compatible = None  # The suite would skip what is not, rather than show the refusal.


class Suite(BackendTest):
    @classmethod
    def assert_similar_outputs(cls, ref_outputs, outputs, *limits, **more):
        """The suite's own comparison, which by itself misses a short sequence and fails on None."""
        assert len(outputs) == len(ref_outputs)
        for expected, actual in zip(ref_outputs, outputs, strict=True):
            if expected is None:
                assert actual is None
            elif isinstance(expected, list):
                assert isinstance(actual, list)
                cls.assert_similar_outputs(expected, actual, *limits, **more)
            else:
                super().assert_similar_outputs([np.asarray(expected)], [actual], *limits, **more)

    @classmethod
    def prepare_model_data(cls, model_test):
        pytest.fail(f"{model_test.name} would be downloaded.")


with warnings.catch_warnings():
    warnings.simplefilter("ignore")  # of the overflows that some cases are made to hold
    GROUPS = Suite(Backend, __name__).test_cases.values()
RUNS = {
    method.removesuffix("_cpu"): getattr(group(method), method)
    for group in GROUPS
    for method in vars(group)
    if method.endswith("_cpu")
}
NODE_CASES = {case.name: case for case in load_model_tests(kind="node")}


def cases(*patterns):
    return [name for name in RUNS if any(re.fullmatch(pattern, name) for pattern in patterns)]


@pytest.fixture(scope="module")
def failure(tmp_path_factory):
    """A function from a case's name to what it raises, or None. Each case runs once."""

    @functools.cache
    def run(name):
        try:
            RUNS[name]()
        except (AssertionError, rushlight.Error) as error:
            return error
        return None

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ONNX_MODELS", str(tmp_path_factory.mktemp("onnx")))
        yield run


@pytest.mark.parametrize("name", sorted(RUNS.keys() - cases(*NOT_PASSING)))
def test_a_case_passes(name, failure):
    if error := failure(name):
        raise error


@pytest.mark.parametrize("name", cases(*REFUSED))
def test_a_listed_case_is_refused_as_unsupported(name, failure):
    assert isinstance(failure(name), rushlight.UnsupportedError)


@pytest.mark.parametrize("pattern", NOT_PASSING)
def test_no_row_of_the_tables_is_stale(pattern, failure):
    assert cases(pattern)
    assert [name for name in cases(pattern) if failure(name) is None] == []


def test_nearly_all_inference_cases_pass(failure):
    inference = [name for name in RUNS if not re.match(TRAINING, name)]
    passed = sum(failure(name) is None for name in inference)
    print(f"{passed} of {len(inference)} inference cases pass")
    assert len(inference) > 1800
    assert passed >= LEAST_SHARE * len(inference)


@pytest.mark.parametrize(
    ("name", "answer"),
    [(name, answer) for pattern, (_, answer) in DISPUTED.items() for name in cases(pattern)],
)
def test_a_disputed_case_agrees_with_another_source(name, answer):
    case = NODE_CASES[name]
    ((inputs, _),) = case.data_sets
    feeds = {port.name: x for port, x in zip(case.model.graph.input, inputs, strict=True)}
    results = Backend.run_model(case.model, feeds)
    Suite.assert_similar_outputs(answer(case.model, feeds), results, case.rtol, case.atol)


@pytest.mark.parametrize("name", cases(RANDOM))
def test_bernoulli_gives_ones_as_often_as_it_should(name):
    case, count = NODE_CASES[name], 400
    (([chances], [stated]),) = case.data_sets
    model = Backend.prepare(case.model, seed=1)
    draws = np.stack([model.run([chances])[0] for _ in range(count)])
    assert (draws.dtype, draws.shape[1:]) == (stated.dtype, stated.shape)
    assert set(np.unique(draws)) == {0, 1}
    if name.endswith("_expanded"):  # ONNX's expansion gives 1 where a draw exceeds the chance.
        chances = 1 - chances
    deviation = np.sqrt(chances * (1 - chances) / count)
    assert np.all(np.abs(draws.mean(axis=0) - chances) <= 5 * deviation)
