"""The benchmark's encoders, and MiniLM in the other forms in which people ship it."""

import numpy as np
import onnx
import pytest
from onnxruntime.transformers import float16, optimizer
from real_models import assert_agree, cached, from_hub, onnx_runtime

import rushlight
from bench.accuracy import relative_error
from bench.catalog import EXPORTERS, TRANSFORMERS, read_arrays
from bench.export import ensure_onnx, ensure_reference

MINILM = "Xenova/all-MiniLM-L6-v2"
SIZES = [(1, 128), (1, 1), (1, 7), (3, 33), (8, 16), (2, 257), (1, 512), (1, 7)]


def sentences(batch, length):
    """Each row of the batch has more padding than the last."""
    lengths = np.linspace(length, (length + 1) // 2, batch).round()
    mask = (np.arange(length) < lengths[:, None]).astype(np.int64)
    tokens = np.random.default_rng([batch, length]).integers(1000, 30_000, (batch, length))
    return {"input_ids": tokens * mask, "attention_mask": mask, "token_type_ids": 0 * mask}


@pytest.fixture(scope="module")
def published():
    return from_hub(MINILM, "onnx/model.onnx")


@pytest.fixture(scope="module")
def answers(published):
    run = onnx_runtime(published)
    return {size: run(sentences(*size)) for size in set(SIZES)}


@pytest.mark.parametrize("exporter", EXPORTERS)
@pytest.mark.parametrize("name", ["minilm", "whisper_encoder", "vit"])
def test_the_benchmarks_encoders_match_pytorch(name, exporter):
    model = TRANSFORMERS[name]
    ensure_reference(model)
    loaded = rushlight.load(ensure_onnx(model, exporter, model.sizing))
    outputs = loaded.run(read_arrays(model.input_path))
    assert_agree(outputs, list(read_arrays(model.expected_path).values()))


def test_one_loaded_minilm_takes_any_length_and_batch(published, answers):
    model = rushlight.load(published)
    for size in SIZES:
        assert_agree(model.run(sentences(*size)), answers[size])


def test_minilm_as_onnx_runtimes_optimiser_fuses_it(published, answers):
    def write(path):
        optimizer.optimize_model(str(published), opt_level=0).save_model_to_file(str(path))

    path = cached("fused.onnx", write)
    assert {"Attention", "SkipLayerNormalization"} <= {
        node.op_type for node in onnx.load(path).graph.node if node.domain == "com.microsoft"
    }
    model = rushlight.load(path)
    for size in [(1, 7), (3, 33)]:
        assert_agree(model.run(sentences(*size)), answers[size])


def assert_as_near_to_float32_as_onnx_runtime(path, answers):
    """Rounding at every layer makes any two engines differ by about what the format loses."""
    ours, theirs = rushlight.load(path).run, onnx_runtime(path)
    for size in [(1, 7), (3, 33), (1, 128)]:
        (exact,) = answers[size]
        (output,), (rival,) = ours(sentences(*size)), theirs(sentences(*size))
        assert (output.shape, output.dtype) == (rival.shape, rival.dtype)
        assert np.linalg.norm(output - exact) <= 1.2 * np.linalg.norm(rival - exact)


def test_quantised_minilm(answers):
    assert_as_near_to_float32_as_onnx_runtime(
        from_hub(MINILM, "onnx/model_quantized.onnx"), answers
    )


def test_half_precision_minilm(published, answers):
    def write(path):
        onnx.save(float16.convert_float_to_float16(onnx.load(published), keep_io_types=True), path)

    model = rushlight.load(cached("float16.onnx", write))
    for size in [(1, 7), (3, 33)]:
        error = relative_error(model.run(sentences(*size)), answers[size])
        assert error <= 10 * np.finfo(np.float16).eps
