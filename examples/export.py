"""Fetches an example's model from huggingface.co, and saves all that the program needs."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn import functional as F

import rushlight

REPOSITORIES = {
    "classify": "microsoft/resnet-50",
    "detect": "facebook/detr-resnet-50",
    "sentence": "distilbert/distilbert-base-uncased-finetuned-sst-2-english",
    "transcribe": "openai/whisper-tiny",
}


class Outputs(nn.Module):
    """Some fields of a Transformers model's result, as a tuple."""

    def __init__(self, model: nn.Module, *fields: str) -> None:
        super().__init__()
        self.model = model
        self.fields = fields

    def forward(self, x: Tensor) -> tuple[Tensor, ...]:
        result = self.model(x)
        return tuple(result[field] for field in self.fields)


def _by_heads(attention: Any, rows: Tensor) -> Tensor:
    """From [length, width] to [heads, length, width of a head]."""
    return rows.reshape(rows.shape[0], attention.num_heads, attention.head_dim).transpose(0, 1)


def _keys_and_values(attention: Any, rows: Tensor) -> list[Tensor]:
    return [_by_heads(attention, project(rows)) for project in (attention.k_proj, attention.v_proj)]


def _attend(attention: Any, row: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    query = _by_heads(attention, attention.q_proj(row))
    heads = F.scaled_dot_product_attention(query[None], keys[None], values[None])
    result: Tensor = attention.out_proj(heads.reshape(1, -1))
    return result


class WhisperEncoder(nn.Module):
    """Gives the keys and values by which each of the decoder's layers attends to the sound."""

    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.whisper: Any = whisper

    def forward(self, features: Tensor) -> Tensor:
        rows = self.whisper.model.encoder(features).last_hidden_state[0]
        layers = self.whisper.model.decoder.layers
        return torch.stack(
            [each for layer in layers for each in _keys_and_values(layer.encoder_attn, rows)]
        )


class WhisperDecoder(nn.Module):
    """One step: the next token's scores, and the cache with this token's keys and values."""

    def __init__(self, whisper: Any) -> None:
        super().__init__()
        self.whisper: Any = whisper

    def forward(
        self, token: Tensor, position: Tensor, sound: Tensor, cache: Tensor
    ) -> tuple[Tensor, Tensor]:
        decoder = self.whisper.model.decoder
        row = decoder.embed_tokens(token) + F.embedding(position, decoder.embed_positions.weight)
        added: list[Tensor] = []
        for layer in decoder.layers:
            own = (len(added), len(added) + 1)
            normal = layer.self_attn_layer_norm(row)
            added += _keys_and_values(layer.self_attn, normal)
            row = row + _attend(
                layer.self_attn, normal, *(torch.cat([cache[i], added[i]], 1) for i in own)
            )
            normal = layer.encoder_attn_layer_norm(row)
            row = row + _attend(layer.encoder_attn, normal, *(sound[i] for i in own))
            row = row + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(row))))
        logits = self.whisper.proj_out(decoder.layer_norm(row))
        return logits, torch.cat([cache, torch.stack(added)], 2)


def export_classify(repository: str, folder: Path) -> None:
    model = transformers.AutoModelForImageClassification.from_pretrained(repository)
    rushlight.export(Outputs(model, "logits"), torch.randn(1, 3, 224, 224), folder / "model.onnx")
    model.config.save_pretrained(folder)


def export_detect(repository: str, folder: Path) -> None:
    model = transformers.AutoModelForObjectDetection.from_pretrained(repository)
    detector = Outputs(model, "logits", "pred_boxes")
    rushlight.export(
        detector, torch.randn(1, 3, 256, 320), folder / "model.onnx", {"x": [2, 3]}, capture="trace"
    )
    model.config.save_pretrained(folder)


def export_sentence(repository: str, folder: Path) -> None:
    model = transformers.AutoModelForSequenceClassification.from_pretrained(repository)
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    ids = tokenizer("An example of a sentence.", return_tensors="pt").input_ids
    rushlight.export(Outputs(model, "logits"), ids, folder / "model.onnx", {"x": [1]})
    model.config.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def export_transcribe(repository: str, folder: Path) -> None:
    whisper = transformers.WhisperForConditionalGeneration.from_pretrained(repository).float()
    features = torch.rand(1, whisper.config.num_mel_bins, 3000)
    # On noise, PyTorch's own float32 is further from its float64 than the usual tolerance.
    rushlight.export(WhisperEncoder(whisper), features, folder / "encoder.onnx", tolerance=0.01)
    with torch.no_grad():
        sound = WhisperEncoder(whisper)(features)
    step = (torch.tensor([7]), torch.tensor([3]), sound, sound[:, :, :3].clone())
    rushlight.export(WhisperDecoder(whisper), step, folder / "decoder.onnx", {"cache": [2]})
    transformers.AutoTokenizer.from_pretrained(repository).save_pretrained(folder)
    always = np.array(whisper.generation_config.suppress_tokens, np.int64)
    at_first = np.append(always, whisper.generation_config.begin_suppress_tokens)
    np.savez(folder / "suppressed.npz", always=always, at_first=at_first)


EXPORTS = {
    "classify": export_classify,
    "detect": export_detect,
    "sentence": export_sentence,
    "transcribe": export_transcribe,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=EXPORTS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", help="another of its kind, such as openai/whisper-small")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    EXPORTS[options.name](options.model or REPOSITORIES[options.name], options.folder)
    print(f"wrote {options.folder}")


if __name__ == "__main__":
    main()
