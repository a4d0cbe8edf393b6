"""Greedy decoding gives the tokens that PyTorch's `generate` gives."""

import numpy as np
import pytest
import torch
from real_models import assert_agree, cached

import rushlight
from bench.catalog import EXPORTERS, TRANSFORMERS, read_arrays
from bench.decoding import PAST, by_hand, greedy
from bench.engines import fed_back
from bench.export import ensure_onnx
from bench.networks.hub import pretrained

GPT2 = TRANSFORMERS["gpt2"]
PROMPTS = {
    "one": ["The lighthouse keeper climbed the stairs, and"],
    "padded": ["A candle", "In the morning, the ships came"],
}
TOKENS = 24


def write_answers(path):
    tokenizer = pretrained("AutoTokenizer", GPT2.repository)
    tokenizer.pad_token = tokenizer.eos_token
    prompt = tokenizer(PROMPTS[path.stem], padding=True, padding_side="left", return_tensors="pt")
    result = pretrained("AutoModelForCausalLM", GPT2.repository).generate(
        **prompt,
        max_new_tokens=TOKENS,
        do_sample=False,
        output_logits=True,
        return_dict_in_generate=True,
    )
    logits = torch.stack(result.logits, dim=1)
    np.savez(path, **prompt, tokens=result.sequences[:, -TOKENS:], logits=logits)


def first_inputs(model, answers):
    mask = answers["attention_mask"]
    empty = np.empty((len(mask), 12, 0, 64), np.float32)
    return {
        "input_ids": answers["input_ids"],
        "attention_mask": mask,
        "position_ids": np.maximum(mask.cumsum(axis=1) - 1, 0),
        **{port.name: empty for port in model.inputs if port.name.startswith(PAST)},
    }


def through_arrays(model):
    return by_hand(model.run, [port.name for port in model.outputs])


@pytest.fixture(scope="module", params=EXPORTERS)
def model(request):
    return rushlight.load(ensure_onnx(GPT2, request.param, "dynamic"))


@pytest.mark.parametrize("stepper", [fed_back, through_arrays])
def test_decodes_one_prompt_after_another_token_for_token(model, stepper):
    step = stepper(model)
    for name in PROMPTS:
        answers = read_arrays(cached(f"{name}.npz", write_answers))
        logits = greedy(step, first_inputs(model, answers), TOKENS)
        assert_agree([logits.argmax(axis=-1), logits], [answers["tokens"], answers["logits"]])
