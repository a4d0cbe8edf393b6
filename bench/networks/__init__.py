"""The catalog's convolutional networks in PyTorch."""

from collections.abc import Callable

from torch import nn
from torchvision import models

from bench.catalog import ConvNet
from bench.networks.conv_head import with_conv_head
from bench.networks.mobile_unet import MobileUNet
from bench.networks.seeding import seeded
from bench.networks.style import style_transfer
from bench.networks.super_resolution import super_resolution
from bench.networks.u2net import u2net, u2netp

_ARCHITECTURES: dict[str, Callable[[], nn.Module]] = {
    "u2net": u2net,
    "u2netp": u2netp,
    "mobile_unet": MobileUNet,
    "resnet18": models.resnet18,
    "mobilenet_v2": models.mobilenet_v2,
    "style": style_transfer,
    "super_resolution": super_resolution,
}


def build(model: ConvNet) -> nn.Module:
    """Returns the network in evaluation mode, with the same weights at every call."""
    if model.name == "resnet18_conv_head":
        return with_conv_head(seeded(models.resnet18, model.shape))
    return seeded(_ARCHITECTURES[model.name], model.shape)
