"""Tiny seeded transformers give PyTorch's answers through the fused kernels, however exported."""

import re
from functools import cache

import pytest
import torch
import transformers

import rushlight
from bench.accuracy import TOLERANCE, relative_error
from bench.networks.language import Decoder, Encoder
from bench.pytorch import export_onnx, run_eager

SIZES = {"vocab_size": 101, "hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 4}
SETTINGS = {
    "bert": {"intermediate_size": 96},
    "gpt2": {"bos_token_id": 0, "eos_token_id": 0},
    "llama": {"intermediate_size": 96, "num_key_value_heads": 2},
}
NORMS = {"bert": "layer-norm", "gpt2": "layer-norm", "llama": "rms-norm"}
# Opset 17 brings LayerNormalization, 20 Gelu, and 23 Attention, RMSNormalization and
# RotaryEmbedding. The legacy exporter stops at 20, and the other starts at 18.
EXPORTS = [("legacy", 14), ("legacy", 17), ("legacy", 20), ("dynamo", 18), ("dynamo", 23)]
UNFUSED = re.compile(r"(Softmax|Erf|Tanh|Sigmoid)\b")


@cache
def network(family, attention):
    """The usual initial weights are so small that attention would only average."""
    settings = SIZES | SETTINGS[family] | {"initializer_range": 0.15}
    config = transformers.AutoConfig.for_model(family, **settings)
    task, wrap = transformers.AutoModelForCausalLM, Decoder
    if family == "bert":
        task, wrap = transformers.AutoModel, Encoder
    with torch.random.fork_rng():
        torch.manual_seed(0)
        wrapped = wrap(task.from_config(config, attn_implementation=attention))
        for parameter in wrapped.parameters():
            if parameter.ndim == 1:
                parameter += 0.2 * torch.randn_like(parameter)
    return wrapped


def examples(wrapped):
    """Batch, length and, for a decoder, cached length."""
    if isinstance(wrapped, Encoder):
        return [wrapped.example(*size) for size in [(1, 1), (3, 19), (2, 150)]]
    return [wrapped.example(*size) for size in [(1, 9, 0), (1, 1, 9), (3, 4, 15), (2, 70, 80)]]


@pytest.mark.parametrize(("source", "opset"), EXPORTS)
@pytest.mark.parametrize("attention", ["eager", "sdpa"])
@pytest.mark.parametrize("family", SETTINGS)
def test_matches_pytorch_through_the_fused_kernels(family, attention, source, opset, tmp_path):
    wrapped = network(family, attention)
    path = tmp_path / "transformer.onnx"
    options = {"dynamic": wrapped.axes, "outputs": wrapped.outputs, "opset": opset}
    export_onnx(wrapped, wrapped.traced, path, source, **options)
    model = rushlight.load(path, threads=2)

    for inputs in examples(wrapped):
        feeds = {name: tensor.numpy() for name, tensor in inputs.items()}
        assert relative_error(model.run(feeds), run_eager(wrapped, *inputs.values())) <= TOLERANCE

    steps = model.profile(feeds)
    kernels = [step.kernel for step in steps]
    assert sum("attention" in kernel for kernel in kernels) == 1
    assert sum(NORMS[family] in kernel for kernel in kernels) == 3
    assert [step.operation for step in steps if UNFUSED.match(step.operation)] == []
