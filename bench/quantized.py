"""Which quantised models are timed, and where their files lie."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path

from bench.catalog import MODEL_DIR, MODELS, Model


class Method(Enum):
    STATIC = "int8"
    DYNAMIC = "dynamic int8"
    BLOCKS = "4-bit"
    BLOCKS_LEVEL_4 = "4-bit at accuracy level 4"


@dataclass(frozen=True)
class Quantized:
    model: Model
    method: Method

    @property
    def path(self) -> Path:
        return MODEL_DIR / f"{self.model.name}.{self.method.name.lower()}.onnx"


QUANTIZED = (
    Quantized(MODELS["mobilenet_v2"], Method.STATIC),
    Quantized(MODELS["resnet18"], Method.STATIC),
    Quantized(MODELS["minilm"], Method.DYNAMIC),
    Quantized(MODELS["gpt2"], Method.BLOCKS),
    Quantized(MODELS["gpt2"], Method.BLOCKS_LEVEL_4),
)
