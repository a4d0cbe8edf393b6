"""The catalog's convolutional networks in PyTorch."""

from collections.abc import Callable

from torch import nn
from torchvision import models

from bench.catalog import ConvNet
from bench.networks.conv_head import with_conv_head
from bench.networks.deeplab import DeepLab
from bench.networks.detector import Detector
from bench.networks.mobile_unet import MobileUNet
from bench.networks.seeding import seeded
from bench.networks.style import style_transfer
from bench.networks.super_resolution import super_resolution
from bench.networks.u2net import u2net, u2netp


def _convnext_tiny() -> nn.Module:
    """Its blocks start out scaled by a millionth, which would hide whatever they computed."""
    network: nn.Module = models.convnext_tiny(layer_scale=0.5)
    return network


_ARCHITECTURES: dict[str, Callable[[], nn.Module]] = {
    "u2net": u2net,
    "u2netp": u2netp,
    "mobile_unet": MobileUNet,
    "resnet18": models.resnet18,
    "mobilenet_v2": models.mobilenet_v2,
    "style": style_transfer,
    "super_resolution": super_resolution,
    "efficientnet_b0": models.efficientnet_b0,
    "convnext_tiny": _convnext_tiny,
    "deeplabv3": DeepLab,
    "detector": Detector,
}


def build(model: ConvNet) -> nn.Module:
    """Returns the network in evaluation mode, with the same weights at every call."""
    if model.name == "resnet18_conv_head":
        return with_conv_head(seeded(models.resnet18, model.shape))
    return seeded(_ARCHITECTURES[model.name], model.shape)
