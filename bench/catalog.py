"""Which models there are and where their files lie. Importing this does not import PyTorch."""

from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
MODEL_DIR = ROOT / "build" / "models"
INPUT_NAME = "image"
EXPORTERS = ("legacy", "dynamo")
SIZINGS = ("fixed", "dynamic")


@dataclass(frozen=True)
class Model:
    name: str
    title: str
    side: int
    channels: int = 3
    outputs: tuple[str, ...] = ("output",)

    @property
    def shape(self) -> tuple[int, int, int, int]:
        """The shape of the input that is timed, and that a fixed export takes."""
        return (1, self.channels, self.side, self.side)

    @property
    def input_path(self) -> Path:
        return MODEL_DIR / f"{self.name}.input.npy"

    @property
    def expected_path(self) -> Path:
        """PyTorch's outputs for the saved input, by name."""
        return MODEL_DIR / f"{self.name}.expected.npz"

    def onnx_path(self, exporter: str, sizing: str) -> Path:
        return MODEL_DIR / f"{self.name}.{exporter}.{sizing}.onnx"


_SALIENCY_MAPS = ("fused", "side1", "side2", "side3", "side4", "side5", "side6")

MODELS = {
    model.name: model
    for model in (
        Model("u2net", "U-2-Net", 320, outputs=_SALIENCY_MAPS),
        Model("u2netp", "U-2-Netp", 320, outputs=_SALIENCY_MAPS),
        Model("mobile_unet", "MobileNetV3 U-Net", 256),
        Model("resnet18", "ResNet-18", 224),
        Model("resnet18_conv_head", "ResNet-18, convolution head", 224),
        Model("mobilenet_v2", "MobileNetV2", 224),
        Model("style", "Style transfer", 256),
        Model("super_resolution", "Super-resolution", 224, channels=1),
    )
}
