"""The sub-pixel network of Shi et al. (2016), at the widths of PyTorch's ONNX tutorial."""

from torch import nn

_SCALE = 3


def super_resolution() -> nn.Module:
    """The network enlarges a picture's luma three times."""
    return nn.Sequential(
        nn.Conv2d(1, 64, 5, padding=2),
        nn.ReLU(),
        nn.Conv2d(64, 64, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(64, 32, 3, padding=1),
        nn.ReLU(),
        nn.Conv2d(32, _SCALE**2, 3, padding=1),
        nn.PixelShuffle(_SCALE),
    )
