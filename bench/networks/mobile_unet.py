"""A segmentation U-Net for phones: a MobileNetV3-Small encoder and a separable decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchvision import models

# The encoder's last block at strides 2, 4, 8 and 16, and its channels.
_SKIP_CHANNELS = {0: 16, 1: 16, 3: 24, 8: 48}
_ENCODER_CHANNELS = 576
_DECODER_CHANNELS = (128, 64, 32, 16)


def _separable(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(inputs, inputs, 3, padding=1, groups=inputs, bias=False),
        nn.BatchNorm2d(inputs),
        nn.ReLU(),
        nn.Conv2d(inputs, outputs, 1, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(),
    )


class MobileUNet(nn.Module):
    """Returns a mask in 0..1 of the image's size."""

    def __init__(self) -> None:
        super().__init__()
        self.encoder = models.mobilenet_v3_small().features
        self.tapped = list(_SKIP_CHANNELS)
        self.decoder = nn.ModuleList()
        channels = _ENCODER_CHANNELS
        for skip, width in zip(reversed(_SKIP_CHANNELS.values()), _DECODER_CHANNELS, strict=True):
            self.decoder.append(
                nn.Sequential(_separable(channels + skip, width), _separable(width, width))
            )
            channels = width
        self.head = nn.Conv2d(channels, 1, 1)

    def forward(self, image: Tensor) -> Tensor:
        x = image
        skips = []
        for index, block in enumerate(self.encoder):
            x = block(x)
            if index in self.tapped:
                skips.append(x)
        for stage in self.decoder:
            skip = skips.pop()
            x = functional.interpolate(x, size=skip.shape[2:], mode="bilinear")
            x = stage(torch.cat((x, skip), dim=1))
        logits = functional.interpolate(self.head(x), size=image.shape[2:], mode="bilinear")
        return torch.sigmoid(logits)
