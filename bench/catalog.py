"""Which models there are and where their files lie. Importing this does not import PyTorch."""

import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bench.accuracy import Array
from bench.formats import FORMATS, SUFFIXES, file_name

ROOT = Path(__file__).resolve().parent.parent
MODEL_DIR = ROOT / "build" / "models"
INPUT_NAME = "image"
EXPORTERS = ("legacy", "dynamo")
SIZINGS = ("fixed", "dynamic")
PUBLISHED = "published"
"""Stands for an exporter, where a model's file is the one that the hub has."""


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    sizing: str = field(default="fixed", kw_only=True)
    """Of the export that is timed."""
    published_in: str | None = field(default=None, kw_only=True)
    """A repository on the hub with someone else's export, as onnx/model.onnx."""
    steps: int = field(default=0, kw_only=True)
    """For a decoder, how many tokens it is asked for, starting from the saved inputs."""

    @property
    def label(self) -> str:
        return self.title

    @property
    def input_path(self) -> Path:
        """The inputs that are timed, and that a fixed export takes, by name."""
        return MODEL_DIR / f"{self.name}.input.npz"

    @property
    def expected_path(self) -> Path:
        """PyTorch's outputs for the saved inputs, by name and in order."""
        return MODEL_DIR / f"{self.name}.expected.npz"

    def sources(self, exporters: Sequence[str]) -> Sequence[str]:
        """Where its files come from. A published file is held beside both exporters'."""
        return (PUBLISHED, *EXPORTERS) if self.published_in else exporters

    def onnx_path(self, exporter: str, sizing: str) -> Path:
        return MODEL_DIR / f"{self.name}.{exporter}.{sizing}.onnx"

    @property
    def formats(self) -> Sequence[str]:
        """Those of PyTorch's own that it is saved in."""
        return [form for form in FORMATS if form != "decomposed"]

    def saved_path(self, form: str, sizing: str) -> Path:
        """Only a .pt2 states its sizes. One TorchScript file serves for both sizings."""
        stem = f"{self.name}.{sizing}" if SUFFIXES[form] == ".pt2" else self.name
        return MODEL_DIR / file_name(stem, form)


@dataclass(frozen=True)
class ConvNet(Model):
    """A network of bench/networks, with seeded weights."""

    side: int
    channels: int = 3
    outputs: tuple[str, ...] = ("output",)

    @property
    def label(self) -> str:
        return f"{self.title}, {self.side}²"

    @property
    def shape(self) -> tuple[int, int, int, int]:
        return (1, self.channels, self.side, self.side)


@dataclass(frozen=True)
class Transformer(Model):
    """A trained model from the hub."""

    repository: str

    @property
    def formats(self) -> Sequence[str]:
        """PyTorch cannot script the models of the `transformers` package."""
        return [form for form in super().formats if form != "scripted"]


_SALIENCY_MAPS = ("fused", "side1", "side2", "side3", "side4", "side5", "side6")

CONV_NETS = {
    model.name: model
    for model in (
        ConvNet("u2net", "U-2-Net", 320, outputs=_SALIENCY_MAPS),
        ConvNet("u2netp", "U-2-Netp", 320, outputs=_SALIENCY_MAPS),
        ConvNet("mobile_unet", "MobileNetV3 U-Net", 256),
        ConvNet("resnet18", "ResNet-18", 224),
        ConvNet("resnet18_conv_head", "ResNet-18, convolution head", 224),
        ConvNet("mobilenet_v2", "MobileNetV2", 224),
        ConvNet("style", "Style transfer", 256),
        ConvNet("super_resolution", "Super-resolution", 224, channels=1),
    )
}

TRANSFORMERS = {
    model.name: model
    for model in (
        Transformer(
            "minilm",
            "all-MiniLM-L6-v2, 128 tokens",
            "sentence-transformers/all-MiniLM-L6-v2",
            sizing="dynamic",
            published_in="Xenova/all-MiniLM-L6-v2",
        ),
        Transformer("whisper_encoder", "Whisper-tiny encoder, 30 s", "openai/whisper-tiny"),
        Transformer("vit", "ViT-B/16, 224²", "google/vit-base-patch16-224"),
        Transformer(
            "gpt2", "GPT-2, each token", "openai-community/gpt2", sizing="dynamic", steps=32
        ),
    )
}

MODELS: dict[str, Model] = {**CONV_NETS, **TRANSFORMERS}

HELD_OUT: dict[str, Model] = {
    model.name: model
    for model in (
        ConvNet("efficientnet_b0", "EfficientNet-B0", 224),
        ConvNet("convnext_tiny", "ConvNeXt-Tiny", 224),
        ConvNet("deeplabv3", "DeepLabV3-MobileNetV3", 512),
        ConvNet("detector", "YOLO-style detector", 640),
        Transformer("wav2vec2", "wav2vec2-base, 5 s", "facebook/wav2vec2-base-960h"),
    )
}
"""Timed, but never tuned on: they show whether a gain carries over to other networks."""

EVERY_MODEL = MODELS | HELD_OUT


def export_apart(
    names: Sequence[str], exporter: str, sizing: str | None = None, formats: Sequence[str] = ()
) -> None:
    """Exports in another process, to keep PyTorch's threads and memory out of this one."""
    choice = ["--models", *names, "--exporters", exporter]
    choice += ["--sizings", sizing] if sizing else []
    choice += ["--formats", *formats] if formats else []
    subprocess.run([sys.executable, "-m", "bench.export", *choice], cwd=ROOT, check=True)


def read_arrays(path: Path) -> dict[str, Array]:
    with np.load(path) as saved:
        return dict(saved)
