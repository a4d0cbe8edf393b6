"""A network with seeded weights that make a comparison mean something, and its inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import nn

from bench.networks.seeding import pictures, seeded
from bench.saving import Arguments

_LEAST_VARIANCE = 0.01
_NORMS = (nn.BatchNorm1d, nn.BatchNorm2d, nn.BatchNorm3d)


@dataclass(frozen=True)
class Subject:
    network: nn.Module
    draw: Callable[[int], Arguments]
    """Makes the arguments of a call from a seed."""


def of_pictures(architecture: Callable[[], nn.Module], shape: Sequence[int]) -> Subject:
    return Subject(enlivened(architecture, shape), lambda seed: (pictures(shape, seed),))


def enlivened(architecture: Callable[[], nn.Module], shape: Sequence[int] = (1, 2, 2)) -> nn.Module:
    """Like `seeded`, for any architecture. `shape` matters only if it has batch norms."""
    network = seeded(lambda: _with_loose_parameters_drawn(architecture()), shape)
    for layer in network.modules():
        if isinstance(layer, _NORMS) and layer.running_var is not None:
            # After global pooling, two pictures hardly differ, and the norm would magnify rounding.
            layer.running_var.clamp_(min=_LEAST_VARIANCE)
    return network


def _with_loose_parameters_drawn(network: nn.Module) -> nn.Module:
    """Draws what `seeded` leaves: layer scales and position tables start near zero, unseen."""
    for parameter in network.parameters():
        if parameter.abs().max() < 0.2:
            parameter.add_(torch.randn_like(parameter) * _spread(parameter))
    for layer in network.modules():
        if isinstance(layer, nn.BatchNorm1d) and layer.running_mean is not None:
            assert layer.running_var is not None
            layer.running_mean.normal_(std=0.2)
            layer.running_var.uniform_(0.5, 1.5)
            layer.weight.uniform_(0.4, 1.0)
    return network


def _spread(parameter: torch.Tensor) -> float:
    """Keeps the variance of what a matrix multiplies."""
    is_matrix = parameter.ndim > 1 and len(parameter) > 1
    return min(0.2, float(parameter[0].numel() ** -0.5)) if is_matrix else 0.2
