"""Models of the `transformers` package as functions of plain tensors, which is what exports."""

from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from bench.decoding import PAST, PRESENT
from bench.pytorch import Axes

_TOKEN_AXES = {0: "batch", 1: "length"}


class Wrapper(nn.Module):
    """Holds a model in evaluation mode, with what an exporter needs to know of it."""

    def __init__(self, model: nn.Module, outputs: Sequence[str]) -> None:
        super().__init__()
        self.model: Any = model
        self.outputs = outputs
        self.axes: Axes = {}
        self.traced: dict[str, Tensor] = {}
        """Inputs for a dynamic export, in which the free dimensions differ and none is one."""
        self.eval().requires_grad_(False)


class Encoder(Wrapper):
    """A model like BERT."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__(model, ["last_hidden_state"])
        self.traced = self.example(2, 5)
        self.axes = dict.fromkeys(self.traced, _TOKEN_AXES)

    def example(self, batch: int, length: int) -> dict[str, Tensor]:
        """Random tokens. Each row of the batch ends in one more padding token than the last."""
        return {
            "input_ids": _tokens(self.model.config, batch, length),
            "attention_mask": _padding_mask(batch, length).flip(1),
            "token_type_ids": torch.zeros(batch, length, dtype=torch.int64),
        }

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Any:
        return self.model(
            input_ids, attention_mask=attention_mask, token_type_ids=token_type_ids
        ).last_hidden_state


class Decoder(Wrapper):
    """A model like GPT-2, whose cache goes in and out under the names that hub files give it."""

    def __init__(self, model: Any) -> None:
        layers = range(model.config.num_hidden_layers)
        parts = [f"{layer}.{part}" for layer in layers for part in ("key", "value")]
        super().__init__(model, ["logits", *(PRESENT + part for part in parts)])
        self.past = [PAST + part for part in parts]
        self.traced = self.example(2, 3, 5)
        self.axes = {
            "input_ids": _TOKEN_AXES,
            "attention_mask": {0: "batch", 1: "total"},
            "position_ids": _TOKEN_AXES,
            **{name: {0: "batch", 2: "past"} for name in self.past},
        }

    def example(self, batch: int, length: int, past: int = 0) -> dict[str, Tensor]:
        """Random tokens after a random cache. Each row starts with one more padding token."""
        config = self.model.config
        heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
        shape = (batch, heads, past, config.hidden_size // config.num_attention_heads)
        generator = torch.Generator().manual_seed(past)
        return {
            "input_ids": _tokens(config, batch, length),
            "attention_mask": _padding_mask(batch, past + length),
            "position_ids": torch.arange(past, past + length).repeat(batch, 1),
            **{name: torch.randn(shape, generator=generator) for name in self.past},
        }

    def forward(
        self, input_ids: Tensor, attention_mask: Tensor, position_ids: Tensor, *past: Tensor
    ) -> tuple[Tensor, ...]:
        cache: Any = transformers.DynamicCache(zip(past[::2], past[1::2], strict=True))
        logits = self.model(
            input_ids, cache=cache, attention_mask=attention_mask, position_ids=position_ids
        ).logits
        return (logits, *(part for layer in cache.layers for part in (layer.keys, layer.values)))


class Field(Wrapper):
    """A model of one input, of whose results only the named ones are kept."""

    def __init__(self, model: nn.Module, *outputs: str) -> None:
        super().__init__(model, outputs)

    def forward(self, values: Tensor) -> tuple[Tensor, ...]:
        results = self.model(values)
        return tuple(results[name] for name in self.outputs)


def _tokens(config: Any, batch: int, length: int) -> Tensor:
    generator = torch.Generator().manual_seed(length)
    return torch.randint(config.vocab_size, (batch, length), generator=generator)


def _padding_mask(batch: int, length: int) -> Tensor:
    padding = torch.arange(batch).clamp(max=length - 1)
    return (torch.arange(length) >= padding[:, None]).long()
