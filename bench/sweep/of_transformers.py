"""Architectures of the `transformers` package, with few and narrow layers."""

from typing import Any

import torch
import transformers
from torch import Tensor, nn

from bench.networks.language import Decoder, Encoder, Wrapper
from bench.networks.seeding import pictures
from bench.saving import Arguments
from bench.sweep.catalog import Entry
from bench.sweep.subject import Subject, enlivened

_VOCABULARY = 1000
_SIZES = {"hidden_size": 128, "num_hidden_layers": 3, "num_attention_heads": 4}
_SPECIAL_TOKENS = {"bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0}
_WHISPER = {
    "d_model": 128,
    "max_source_positions": 100,
    "decoder_start_token_id": 1,
    **{
        f"{half}_{name}": size
        for half in ("encoder", "decoder")
        for name, size in {"layers": 2, "attention_heads": 4, "ffn_dim": 512}.items()
    },
}


class _Transcriber(Wrapper):
    def __init__(self, model: nn.Module) -> None:
        super().__init__(model, ["logits"])

    def forward(self, input_features: Tensor, decoder_input_ids: Tensor) -> Any:
        return self.model(input_features, decoder_input_ids=decoder_input_ids).logits


def build(entry: Entry) -> Subject:
    match entry.name:
        case "bert":
            encoder = Encoder(_model("AutoModel", "bert", intermediate_size=512, **_SIZES))
            return Subject(encoder, lambda seed: _with_tokens(encoder.example(2, 24), seed))
        case "gpt2":
            decoder = Decoder(_model("AutoModelForCausalLM", "gpt2", **_SIZES))
            return Subject(decoder, lambda seed: _with_tokens(decoder.example(2, 5, 11), seed))
        case "whisper":
            speech = _Transcriber(_model("AutoModelForSpeechSeq2Seq", "whisper", **_WHISPER))
            return Subject(speech, lambda seed: (pictures((1, 80, 200), seed), _tokens(seed, 1, 7)))
    raise KeyError(entry.name)


def _model(task: str, family: str, **settings: int) -> nn.Module:
    package: Any = transformers
    config = package.AutoConfig.for_model(
        family, vocab_size=_VOCABULARY, **_SPECIAL_TOKENS, **settings
    )
    return enlivened(lambda: getattr(package, task).from_config(config))


def _with_tokens(example: dict[str, Tensor], seed: int) -> Arguments:
    return tuple((example | {"input_ids": _tokens(seed, *example["input_ids"].shape)}).values())


def _tokens(seed: int, *shape: int) -> Tensor:
    return torch.randint(_VOCABULARY, shape, generator=torch.Generator().manual_seed(seed))
