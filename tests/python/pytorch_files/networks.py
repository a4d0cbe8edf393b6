"""The networks of the committed files. Those quote its lines: after a change, make them again."""

import enum
from typing import NamedTuple

import torch
from torch import Tensor, nn


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 4, 3, padding=1), nn.BatchNorm2d(4), nn.ReLU(), nn.Dropout(0.5)
        )
        self.head = nn.Linear(4, 5)
        self.features[1].running_mean.normal_()
        self.features[1].running_var.uniform_(0.5, 2)

    def forward(self, image):
        pooled = self.features(image).mean((2, 3))
        return self.head(pooled)


class SharedWeights(nn.Module):
    """Its weights share storage, begin past its start, are transposed and are channels-last."""

    def __init__(self):
        super().__init__()
        pool = torch.randn(100)
        self.linear = nn.Linear(4, 6)
        self.linear.weight = nn.Parameter(pool[7:31].view(6, 4))
        self.pointwise = nn.Conv2d(4, 6, 1)
        self.pointwise.weight = nn.Parameter(pool[7:31].view(6, 4, 1, 1))
        self.pointwise.bias = nn.Parameter(pool[40:58:3])
        self.transposed = nn.Linear(6, 4)
        self.transposed.weight = nn.Parameter(pool[7:31].view(6, 4).t())
        self.channels_last = nn.Conv2d(6, 2, 3).to(memory_format=torch.channels_last)
        self.register_buffer("repeated", pool[90:94].expand(2, 4))

    def forward(self, image):
        rows = self.transposed(self.linear(image.mean((2, 3))))
        return self.channels_last(self.pointwise(image)), rows + self.repeated


class Summary(NamedTuple):
    total: Tensor
    calls: int


class Accumulator(nn.Module):
    def __init__(self):
        super().__init__()
        self.register_buffer("total", torch.zeros(3))
        self.calls = 0

    def forward(self, x: Tensor, scale: float = 1.0):
        if x.size(0) != 3:
            raise ValueError("three numbers, please")
        self.total += x * scale
        self.calls += 1
        return self.total / self.calls

    @torch.jit.export
    def reset(self):
        self.total.zero_()
        self.calls = 0

    @torch.jit.export
    def summarise(self, groups: dict[str, list[Tensor]]):
        sums = {name: torch.stack(group).sum(0) for name, group in groups.items()}
        return sums, Summary(self.total.clone(), self.calls)


class Colour(enum.Enum):
    RED = 1
    GREEN = 2


class Interval:
    def __init__(self, low: float, high: float):
        self.low = low
        self.high = high


class Attributes(nn.Module):
    """It has an attribute of each kind that TorchScript pickles."""

    absent: int | None
    nothing: list[str]
    summary: Summary

    def __init__(self):
        super().__init__()
        self.ints = [0, 255, 256, 65536, -1, 2**31, -(2**63), 2**63 - 1]
        self.floats = [0.1, float("-inf")]
        self.flags = [True, False]
        self.words = {"né": ["a", ""], "": ["b"]}
        self.by_number = {3: 0.5}
        self.absent = None
        self.nothing = []
        self.colour = Colour.GREEN
        self.summary = Summary(torch.ones(1), 7)
        self.interval = Interval(-1.5, 2.5)
        self.device = torch.device("cpu")
        self.dtype = torch.float64
        self.waves = torch.tensor([[1 + 2j, 3 - 4j], [5j, 6]]).t()[1:]
        kinds = [torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64, torch.bool]
        kinds += [torch.float16, torch.bfloat16, torch.float64]
        self.tensors = [torch.tensor([0, 1, 100]).to(kind) for kind in kinds]
        self.empty = torch.zeros(0, 2)
        self.scalar = torch.tensor(2.5)

    def forward(self, x):
        return x.to(self.device, self.dtype).clamp(self.interval.low, self.interval.high)

    @torch.jit.export
    def plain(self):
        collections = (self.ints, self.floats, self.flags, self.words, self.by_number, self.nothing)
        return collections, self.absent, self.colour == Colour.GREEN, self.summary.calls

    @torch.jit.export
    def arrays(self):
        as_floats = [tensor.float() for tensor in self.tensors]
        return as_floats, torch.view_as_real(self.waves), self.empty, self.scalar


class Gate(nn.Module):
    def __init__(self):
        super().__init__()
        self.linear = nn.Linear(3, 3)
        self.register_buffer("total", torch.zeros(3))

    def forward(self, x):
        self.total.add_(x.sum(0))
        y = self.linear(x) + self.total
        return torch.cond(x.sum() > 0, torch.sin, torch.cos, (y,))
