"""A one-stage detector in the manner of YOLOv8n: split-and-gather stages, a neck, three heads."""

import torch
from torch import Tensor, nn
from torch.nn import functional

_CLASSES = 80
_BINS = 16
"""Each side of a box is predicted as a distribution over this many distances."""
_HEAD_WIDTHS = (64, 128, 256)


def _unit(inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False),
        nn.BatchNorm2d(outputs),
        nn.SiLU(),
    )


class _Stage(nn.Module):
    """Half of the channels go through a chain of blocks, and every link's result is kept."""

    def __init__(self, inputs: int, outputs: int, links: int, *, residual: bool) -> None:
        super().__init__()
        half = outputs // 2
        self.residual = residual
        self.enter = _unit(inputs, outputs)
        self.chain = nn.ModuleList(
            nn.Sequential(_unit(half, half, 3), _unit(half, half, 3)) for _ in range(links)
        )
        self.leave = _unit((2 + links) * half, outputs)

    def forward(self, x: Tensor) -> Tensor:
        parts = list(self.enter(x).chunk(2, dim=1))
        for link in self.chain:
            parts.append(parts[-1] + link(parts[-1]) if self.residual else link(parts[-1]))
        gathered: Tensor = self.leave(torch.cat(parts, dim=1))
        return gathered


class _Pyramid(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.enter = _unit(channels, channels // 2)
        self.leave = _unit(2 * channels, channels)

    def forward(self, x: Tensor) -> Tensor:
        parts = [self.enter(x)]
        for _ in range(3):
            parts.append(functional.max_pool2d(parts[-1], 5, 1, 2))
        gathered: Tensor = self.leave(torch.cat(parts, dim=1))
        return gathered


def _halving(inputs: int, outputs: int, links: int) -> nn.Module:
    return nn.Sequential(
        _unit(inputs, outputs, 3, 2), _Stage(outputs, outputs, links, residual=True)
    )


def _head(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        _unit(inputs, outputs, 3), _unit(outputs, outputs, 3), nn.Conv2d(outputs, outputs, 1)
    )


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="nearest")


class Detector(nn.Module):
    """Returns four distances to a box's sides, and each class's score, for every anchor."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_unit(3, 16, 3, 2), _halving(16, 32, 1), _halving(32, 64, 2))
        self.middle = _halving(64, 128, 2)
        self.coarse = nn.Sequential(_halving(128, 256, 1), _Pyramid(256))
        self.up_middle = _Stage(384, 128, 1, residual=False)
        self.up_fine = _Stage(192, 64, 1, residual=False)
        self.halve_fine = _unit(64, 64, 3, 2)
        self.down_middle = _Stage(192, 128, 1, residual=False)
        self.halve_middle = _unit(128, 128, 3, 2)
        self.down_coarse = _Stage(384, 256, 1, residual=False)
        self.boxes = nn.ModuleList(_head(width, 4 * _BINS) for width in _HEAD_WIDTHS)
        self.scores = nn.ModuleList(_head(width, _CLASSES) for width in _HEAD_WIDTHS)
        self.bins = nn.Buffer(torch.arange(float(_BINS))[:, None])

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(image)
        middle = self.middle(fine)
        coarse = self.coarse(middle)
        middle = self.up_middle(torch.cat((_doubled(coarse), middle), dim=1))
        fine = self.up_fine(torch.cat((_doubled(middle), fine), dim=1))
        middle = self.down_middle(torch.cat((self.halve_fine(fine), middle), dim=1))
        coarse = self.down_coarse(torch.cat((self.halve_middle(middle), coarse), dim=1))
        maps = (fine, middle, coarse)
        boxes, scores = (
            torch.cat([head(x).flatten(2) for head, x in zip(heads, maps, strict=True)], dim=2)
            for heads in (self.boxes, self.scores)
        )
        distances = (boxes.reshape(boxes.shape[0], 4, _BINS, -1).softmax(2) * self.bins).sum(2)
        return torch.cat((distances, scores.sigmoid()), dim=1)
