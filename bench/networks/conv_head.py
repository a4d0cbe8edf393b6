"""A ResNet whose classifier is written as a 1x1 convolution."""

from torch import nn


def with_conv_head(resnet: nn.Module) -> nn.Module:
    """Returns a network with the weights, and so the answers, of a torchvision ResNet."""
    *body, linear = resnet.children()
    assert isinstance(linear, nn.Linear)
    head = nn.Conv2d(linear.in_features, linear.out_features, 1)
    head.load_state_dict({"weight": linear.weight[:, :, None, None], "bias": linear.bias})
    return nn.Sequential(*body, head, nn.Flatten()).eval().requires_grad_(False)
