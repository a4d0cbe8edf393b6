"""Seeded inputs and weights that behave like photographs and trained networks.

With PyTorch's initial weights, activations die out within a few layers and every batch norm is
the identity, so a comparison of outputs would pass whatever the early layers computed.
"""

import math
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn

_WEIGHT_SEED = 1
_CALIBRATION_SEED = 2
_CALIBRATION_BATCH = 2
_NORMS = (nn.BatchNorm2d, nn.BatchNorm3d, nn.InstanceNorm2d, nn.GroupNorm, nn.LayerNorm)


def pictures(shape: Sequence[int], seed: int = 0) -> Tensor:
    """Returns noise of unit variance with a photograph's spectrum, which falls as 1/frequency."""
    height, width = shape[-2:]
    noise = torch.randn(tuple(shape), generator=torch.Generator().manual_seed(seed))
    frequency = torch.hypot(torch.fft.fftfreq(height)[:, None], torch.fft.rfftfreq(width))
    spectrum = torch.fft.rfft2(noise) / frequency.clamp(min=1 / max(height, width))
    batch: Tensor = torch.fft.irfft2(spectrum, s=(height, width))
    return (batch / batch.std()).contiguous()


def seeded(architecture: Callable[[], nn.Module], shape: Sequence[int]) -> nn.Module:
    """Builds a network for inputs like `shape`, in evaluation mode."""
    with torch.random.fork_rng(), torch.no_grad():
        torch.manual_seed(_WEIGHT_SEED)
        network = architecture()
        for layer in network.modules():
            _draw_weights(layer)
        _calibrate(network, pictures((_CALIBRATION_BATCH, *shape[1:]), _CALIBRATION_SEED))
    return network.eval().requires_grad_(False)


def _draw_weights(layer: nn.Module) -> None:
    if isinstance(layer, nn.Conv2d | nn.Conv3d | nn.ConvTranspose2d | nn.Linear):
        layer.weight.normal_(std=1 / math.sqrt(layer.weight[0].numel()))
        if layer.bias is not None:
            layer.bias.normal_(std=0.1)
    elif isinstance(layer, _NORMS) and layer.weight is not None:
        layer.weight.uniform_(0.4, 1.0)
        layer.bias.normal_(mean=0.2, std=0.3)


def _calibrate(network: nn.Module, batch: Tensor) -> None:
    """Sets every batch norm's running statistics to those of its input."""
    kinds = (nn.BatchNorm2d, nn.BatchNorm3d)
    norms = [layer for layer in network.modules() if isinstance(layer, kinds)]
    if not norms:
        return
    network.eval()
    for norm in norms:
        norm.momentum = 1.0
        norm.train()
    network(batch)
