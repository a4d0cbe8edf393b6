"""A style-transfer generator after Johnson et al. (2016), with CycleGAN's 7x7 ends and tanh."""

from torch import Tensor, nn

_RESIDUAL_BLOCKS = 5


def _conv(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Module:
    padding = [nn.ReflectionPad2d(kernel // 2)] if kernel > 1 else []
    return nn.Sequential(
        *padding,
        nn.Conv2d(inputs, outputs, kernel, stride),
        nn.InstanceNorm2d(outputs, affine=True),
    )


def _double(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(
        nn.ConvTranspose2d(inputs, outputs, 3, stride=2, padding=1, output_padding=1),
        nn.InstanceNorm2d(outputs, affine=True),
    )


def _with_relu(layer: nn.Module) -> nn.Module:
    return nn.Sequential(layer, nn.ReLU())


class _Residual(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.first = _with_relu(_conv(channels, channels, 3))
        self.second = _conv(channels, channels, 3)

    def forward(self, x: Tensor) -> Tensor:
        change: Tensor = self.second(self.first(x))
        return x + change


def style_transfer() -> nn.Module:
    """The network returns a picture in -1..1, each side rounded up to a multiple of four."""
    return nn.Sequential(
        _with_relu(_conv(3, 32, 7)),
        _with_relu(_conv(32, 64, 3, stride=2)),
        _with_relu(_conv(64, 128, 3, stride=2)),
        *(_Residual(128) for _ in range(_RESIDUAL_BLOCKS)),
        _with_relu(_conv(128, 128, 1)),
        _with_relu(_double(128, 64)),
        _with_relu(_double(64, 32)),
        nn.ReflectionPad2d(3),
        nn.Conv2d(32, 3, 7),
        nn.Tanh(),
    )
