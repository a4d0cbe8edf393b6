"""U-2-Net (Qin et al., 2020): a U-Net whose every stage is a residual U-Net."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


def _conv(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


def _halve(x: Tensor) -> Tensor:
    return functional.max_pool2d(x, 2, stride=2, ceil_mode=True)


def _resize_like(x: Tensor, other: Tensor) -> Tensor:
    resized: Tensor = functional.interpolate(x, size=other.shape[2:], mode="bilinear")
    return resized


class ResidualU(nn.Module):
    """The paper's RSU block. A dilated one widens its view by dilation instead of pooling."""

    def __init__(
        self, depth: int, inputs: int, middle: int, outputs: int, *, dilated: bool = False
    ) -> None:
        super().__init__()
        self.outputs = outputs
        self.pools = not dilated
        dilations = [2**level if dilated else 1 for level in range(depth - 1)]
        self.entry = _conv(inputs, outputs)
        self.first = _conv(outputs, middle)
        self.down = nn.ModuleList(_conv(middle, middle, rate) for rate in dilations[1:])
        self.bottom = _conv(middle, middle, 2 * dilations[-1])
        self.up = nn.ModuleList(_conv(2 * middle, middle, rate) for rate in dilations[:0:-1])
        self.last = _conv(2 * middle, outputs)

    def forward(self, x: Tensor) -> Tensor:
        residual = self.entry(x)
        skips = [self.first(residual)]
        for conv in self.down:
            skips.append(conv(_halve(skips[-1]) if self.pools else skips[-1]))
        x = self.bottom(skips[-1])
        for conv in self.up:
            x = conv(torch.cat((x, skips.pop()), dim=1))
            if self.pools:
                x = _resize_like(x, skips[-1])
        return torch.add(self.last(torch.cat((x, skips.pop()), dim=1)), residual)


class U2Net(nn.Module):
    """Returns the fused saliency map, then the six side maps from the finest to the coarsest."""

    def __init__(self, encoder: Sequence[ResidualU], decoder: Sequence[ResidualU]) -> None:
        super().__init__()
        self.encoder = nn.ModuleList(encoder)
        self.decoder = nn.ModuleList(decoder)
        tapped = [*reversed(decoder), encoder[-1]]
        self.sides = nn.ModuleList(nn.Conv2d(stage.outputs, 1, 3, padding=1) for stage in tapped)
        self.fuse = nn.Conv2d(len(tapped), 1, 1)

    def forward(
        self, image: Tensor
    ) -> tuple[Tensor, Tensor, Tensor, Tensor, Tensor, Tensor, Tensor]:
        skips: list[Tensor] = []
        for stage in self.encoder:
            skips.append(stage(_halve(skips[-1]) if skips else image))
        features = [skips.pop()]
        for stage in self.decoder:
            skip = skips.pop()
            features.append(stage(torch.cat((_resize_like(features[-1], skip), skip), dim=1)))
        maps: list[Tensor] = []
        for side in self.sides:
            logits = side(features.pop())
            maps.append(_resize_like(logits, maps[0]) if maps else logits)
        maps.insert(0, self.fuse(torch.cat(maps, dim=1)))
        # TorchScript has no tuple of any length.
        fused, side1, side2, side3, side4, side5, side6 = [torch.sigmoid(x) for x in maps]
        return fused, side1, side2, side3, side4, side5, side6


def u2net() -> U2Net:
    """The full model, of 44.0 M parameters."""
    encoder = [
        ResidualU(7, 3, 32, 64),
        ResidualU(6, 64, 32, 128),
        ResidualU(5, 128, 64, 256),
        ResidualU(4, 256, 128, 512),
        ResidualU(4, 512, 256, 512, dilated=True),
        ResidualU(4, 512, 256, 512, dilated=True),
    ]
    decoder = [
        ResidualU(4, 1024, 256, 512, dilated=True),
        ResidualU(4, 1024, 128, 256),
        ResidualU(5, 512, 64, 128),
        ResidualU(6, 256, 32, 64),
        ResidualU(7, 128, 16, 64),
    ]
    return U2Net(encoder, decoder)


def u2netp() -> U2Net:
    """The small model, of 1.13 M parameters."""
    encoder = [
        ResidualU(7, 3, 16, 64),
        *(ResidualU(depth, 64, 16, 64) for depth in (6, 5, 4)),
        ResidualU(4, 64, 16, 64, dilated=True),
        ResidualU(4, 64, 16, 64, dilated=True),
    ]
    decoder = [
        ResidualU(4, 128, 16, 64, dilated=True),
        *(ResidualU(depth, 128, 16, 64) for depth in (4, 5, 6, 7)),
    ]
    return U2Net(encoder, decoder)
