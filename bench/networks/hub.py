"""The catalog's transformers, with their trained weights."""

from typing import Any

import torch
import transformers
from torch import Tensor

from bench.catalog import Transformer
from bench.networks.language import Decoder, Encoder, Field, Wrapper
from bench.networks.seeding import pictures
from bench.sounds import voice

_TOKENS = 128
_CACHED_TOKENS = 64
_PIXEL_SPREAD = 0.5
_SAMPLE_RATE = 16_000


def load(model: Transformer) -> tuple[Wrapper, dict[str, Tensor]]:
    """Returns the network, and the inputs that are timed."""
    match model.name:
        case "minilm":
            encoder = Encoder(pretrained("AutoModel", model.repository))
            return encoder, encoder.example(1, _TOKENS)
        case "whisper_encoder":
            speech = Field(pretrained("AutoModel", model.repository).encoder, "last_hidden_state")
            return speech, {"input_features": _spectrogram_of_a_voice()}
        case "vit":
            vit = Field(pretrained("AutoModelForImageClassification", model.repository), "logits")
            return vit, {"pixel_values": pictures((1, 3, 224, 224)) * _PIXEL_SPREAD}
        case "gpt2":
            decoder = Decoder(pretrained("AutoModelForCausalLM", model.repository))
            return decoder, decoder.example(1, 1, _CACHED_TOKENS)
        case "wav2vec2":
            letters = Field(pretrained("AutoModelForCTC", model.repository), "logits")
            return letters, {"input_values": _standardised_voice()}
    raise KeyError(model.name)


def pretrained(task: str, repository: str) -> Any:
    """`task` names one of the package's classes."""
    package: Any = transformers
    package.logging.disable_progress_bar()
    return getattr(package, task).from_pretrained(repository)


def _spectrogram_of_a_voice() -> Any:
    """On noise, Whisper is so ill-conditioned that no two engines agree within the tolerance."""
    package: Any = transformers
    extract = package.WhisperFeatureExtractor()
    samples = voice(seconds=30, rate=_SAMPLE_RATE)
    return extract(samples, sampling_rate=_SAMPLE_RATE, return_tensors="pt").input_features


def _standardised_voice() -> Tensor:
    samples = torch.from_numpy(voice(seconds=5, rate=_SAMPLE_RATE)).float()[None]
    return (samples - samples.mean()) / samples.std()
